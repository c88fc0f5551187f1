"""`hipperf smoke` gives one table and one file, whatever becomes of the programs."""

import json
import os
import subprocess
import sys

import pytest
from programs import BUILD, ROOT, case_names
from scripted_builds import add_program


def hipperf(folder, *words, isolated=True, **variables):
    """With -S, Python sees no installed package, as on a machine that has only the checkout."""
    return subprocess.run(
        [sys.executable, *["-S"] * isolated, "-m", "hipperf", *map(str, words)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT / "tools")} | variables,
        capture_output=True,
        text=True,
        timeout=120,
    )


def saved(folder):
    return json.loads((folder / "hipperf-smoke.json").read_text())


def test_the_table_gives_each_reason_and_the_file_the_versions(tmp_path):
    programs = "hipPerfEventApi,hipPerfMemcpy,*All2All"
    faulty = {"HIPPERF_HOST_DEVICES": "1", "HIPPERF_HOST_FAULT": "corrupt:hipMemcpy"}
    done = hipperf(tmp_path, "smoke", BUILD, "--programs", programs, **faulty)
    assert done.returncode == 1, done.stderr
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert lines[1:4] == [
        "hipPerfBufferCopySpeedAll2All skipped 0 72 0",
        "72 skipped: needs two GPUs",
        "hipPerfMemcpy failed 0 0 1",
    ]
    assert lines[4].startswith("failed: [0] small-copy/H2D/pageable/64B: verification failed")
    assert lines[5] == "hipPerfEventApi passed 11 0 0"

    file = saved(tmp_path)
    assert file["table"] == done.stdout.splitlines()[:-1]
    assert [len(file[section]) for section in ("passed", "skipped", "failed")] == [11, 72, 1]
    assert {"runtime_version", "driver_version", "hipperf_version"} <= file["context"].keys()
    assert file["context"]["system"]["kernel"] == os.uname().release
    assert list(file["output"]) == ["hipPerfMemcpy"]

    refusal = hipperf(tmp_path, "compare", *["hipperf-smoke.json"] * 2, isolated=False)
    assert refusal.returncode != 0
    assert "self-test" in refusal.stderr


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (("--launcher", "timeout --preserve-status -s KILL 1"), "crashed: Killed"),
        (("--time-limit", "1"), "did not end within 1 s (--time-limit)"),
    ],
)
def test_a_case_that_never_ends_is_named_and_the_rest_still_run(tmp_path, words, reason):
    fault = "hang:hipEventQuery"  # Three cases call this.
    done = hipperf(
        tmp_path, "smoke", BUILD, "--programs", "*EventApi", *words, HIPPERF_HOST_FAULT=fault
    )
    file = saved(tmp_path)
    names = case_names("hipPerfEventApi")
    assert done.returncode == 1
    assert [(row["name"], row["reason"]) for row in file["failed"]] == [
        (name, reason) for name in names[7:10]
    ]
    assert [row["name"] for row in file["passed"]] == names[:7] + names[10:]


def test_a_launcher_that_finds_a_fault_at_the_end_fails_the_program(tmp_path):
    launcher = """sh -c '"$@"; echo 2 leaks; exit 3' sanitizer"""
    done = hipperf(tmp_path, "smoke", BUILD, "--programs", "hipPerfMemcpy", "--launcher", launcher)
    assert done.returncode == 1
    assert "failed: hipPerfMemcpy: exit code 3: 2 leaks" in done.stdout


@pytest.mark.parametrize("launcher", ["true", """sh -c 'timeout -s KILL 0.5 "$@"; exit 0' hide"""])
def test_a_launcher_that_always_succeeds_passes_nothing(tmp_path, launcher):
    words = ("--programs", "hipPerfMemcpy", "--launcher", launcher)
    done = hipperf(tmp_path, "smoke", BUILD, *words, HIPPERF_HOST_FAULT="hang:hipMemcpy")
    [failure] = saved(tmp_path)["failed"]
    assert done.returncode == 1
    assert failure["reason"].startswith("ended without passing")


def test_without_a_gpu_it_says_why(tmp_path):
    done = hipperf(tmp_path, "smoke", BUILD, "--programs", "compute", HIPPERF_HOST_DEVICES="0")
    assert done.returncode == 1
    assert done.stdout.count("found no usable GPU") == len(saved(tmp_path)["failed"]) == 2


@pytest.mark.parametrize(("code", "verdict"), [(0, "passed"), (77, "skipped"), (1, "failed")])
def test_a_classic_program_is_judged_by_its_exit_code(tmp_path, code, verdict):
    add_program(tmp_path / "build", "classic", then=f"echo PASSED; exit {code}")
    assert hipperf(tmp_path, "smoke").returncode == code
    assert [row["name"] for row in saved(tmp_path)[verdict]] == ["classic"]


@pytest.mark.parametrize("words", [("--launcher", "no-such-tool"), ("-o", "missing/file.json")])
def test_bad_usage_is_refused_before_anything_runs(tmp_path, words):
    done = hipperf(tmp_path, "smoke", BUILD, *words)
    assert (done.returncode, done.stdout) == (2, "")
    assert words[1] in done.stderr
