"""A real Open MPI job on this machine, with one rank slowed, and the documented acceptance."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

from judging import judged
from programs import BUILD

from hipperf.cli import main

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
LOOPBACK = ["--host", "localhost:4", "--mca", "oob_tcp_if_include", "lo", "--mca", "btl", "self"]


def test_fleet_names_the_slowed_rank(tmp_path, capsys):
    # Copies that fit in a core's own cache and in a time slice barely feel a busy machine.
    run = [
        *(sys.executable, "-m", "hipperf", "run", BUILD, "-o", tmp_path, "--rounds", "4"),
        *("--programs", "hipPerfMemcpy1D", "--filter", "^hipMemcpyAsync/(H2D|D2H)/pinned"),
        *("--", "--sizes", "128k,256k", "--iterations", "100"),
    ]
    slow_rank_2 = '[ "$OMPI_COMM_WORLD_RANK" = 2 ] && export HIPPERF_HOST_FAULT=slow; exec "$@"'
    job = subprocess.run(
        [*MPIRUN, *LOOPBACK, "-n", "4", "sh", "-c", slow_rank_2, "sh", *run],
        env=os.environ | {"HIPPERF_HOST_DEVICES": "4"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert job.returncode == 0, job.stdout + job.stderr

    code = main(["fleet", str(tmp_path), "--tolerance", "100", "--format", "json"])
    found = json.loads(capsys.readouterr().out)
    (group,) = found["groups"]
    verdicts = sorted((gpu["rank"], gpu["device"], gpu["verdict"]) for gpu in group["gpus"])
    assert verdicts == [(0, 0, "ok"), (1, 1, "ok"), (2, 2, "slow"), (3, 3, "ok")], group
    assert (code, found["missing"], found["unreadable"]) == (1, [], [])


def test_the_documented_acceptance_run_checks_ecc_and_the_links_speed(tmp_path, capsys):
    page = (Path(__file__).parents[2] / "docs/check-a-cluster.md").read_text().replace("\\\n", "")
    line = next(line for line in page.splitlines() if "mpirun" in line and "-o results" in line)
    words = shlex.split(line.partition("hipperf run build")[2])
    (tmp_path / "results").mkdir()
    job = subprocess.run(
        [sys.executable, "-m", "hipperf", "run", BUILD, *words, "--rounds", "1"],
        env=os.environ | {"HIPPERF_HOST_DEVICES": "2"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert job.returncode == 0, job.stdout + job.stderr
    [path] = (tmp_path / "results").iterdir()
    document = json.loads(path.read_text())
    names = {row["name"] for row in document["benchmarks"] + document["skipped"]}
    assert {"doctor/memory/read", "doctor/link/H2D"} <= names
    assert not any("gpu1" in name for name in names)  # that would disturb another rank

    # The host platform has no such sensors, so the doctor's readings are filled in.
    context = document["context"]
    assert {"uncorrected_errors", "gigatransfers_per_second"} <= context["checkup"].keys()
    context["checkup"] |= {"uncorrected_errors": 2, "gigatransfers_per_second": 2.5}
    context["device"]["link"] = {"gigatransfers_per_second": 32}
    path.write_text(json.dumps(judged(document)))
    assert main(["fleet", str(path), "--format", "json"]) == 1
    [group] = json.loads(capsys.readouterr().out)["groups"]
    bad = {fault["name"] for fault in group["faults"] if fault["verdict"] == "bad"}
    assert bad >= {"ecc", "link-speed"}
