"""hipPerfDoctor, under host faults and with made-up trees in place of /sys and /proc."""

import json
import os
import shutil
import struct
import subprocess
from dataclasses import asdict

import pytest
from programs import BUILD, ROOT, preloading, run

from hipperf.cli import main
from hipperf.results import health, reader
from hipperf.run.record import Record

DOCTOR = "hipPerfDoctor"
PORT = "sys/devices/pciffff:00/ffff:ff:01.0"
GPU = f"{PORT}/ffff:00:00.0"
KFD = "sys/class/kfd/kfd"
# This link is so slow that a CPU's copies exceed it, which would make the doctor distrust it. So a
# test of the link selects one case, and takes too few samples for its figure to count. The
# doctor then ends with 77, unless something is bad.
LINK = {"max_link_speed": "16.0 GT/s PCIe", "max_link_width": 16}
LINK |= {"current_link_speed": "16.0 GT/s PCIe", "current_link_width": 16}
NO_FIGURE = ("--filter", "link/H2D", "--iterations", 1)
NEEDED = ("--filter", "memory|compute|H2D|D2H|cpu-copy", "--iterations", 9)
ALL_NEEDED = "memory read, memory write, memory test, FP32, FP64, link to GPU, link from GPU"
HEALTHY_TREE = {
    **{f"{hop}/{name}": text for hop in (PORT, GPU) for name, text in LINK.items()},
    f"{GPU}/unique_id": "0123456789abcdef",
    f"{GPU}/hwmon/hwmon3/freq1_input": 2_100_000_000,
    f"{GPU}/hwmon/hwmon3/power1_cap": 750_000_000,
    f"{GPU}/hwmon/hwmon3/power1_cap_default": 750_000_000,
    f"{GPU}/ras/umc_err_count": "ue: 0\nce: 2\nde: 0",
    f"{GPU}/ras/gfx_err_count": "ue: 0\nce: 1",
    f"{GPU}/ras/gpu_vram_bad_pages": "0x00000001 : 0x00001000 : R",
    f"{GPU}/pcie_replay_count": 4,
    f"{KFD}/topology/nodes/1/properties": "location_id 0\ndomain 65535",
    f"{KFD}/topology/nodes/1/gpu_id": 7,
    f"{KFD}/proc/100/queues/0/gpuid": 7,
    "sys/module/amdgpu/version": "6.16.6",
    "proc/self/cgroup": "0::/job/step",
    "sys/fs/cgroup/job/step/cpu.max": "max 100000",
}
# Revision 1.3 of gpu_metrics, with the bit of a temperature limit set.
TOO_HOT = struct.pack("<HBB108xQ", 120, 1, 3, 1 << 33)


def numa_nodes(count):
    """The variables that give hwloc a made-up machine in place of this one."""
    return {"HWLOC_COMPONENTS": "synthetic,stop", "HWLOC_SYNTHETIC": f"node:{count} pu:2"}


def made_up_tree(root, changes):
    for name, content in (HEALTHY_TREE | changes).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if type(content) is bytes else f"{content}\n".encode())
    (root / GPU / "driver").symlink_to("../amdgpu")
    (root / "sys/bus/pci/devices").mkdir(parents=True)
    (root / "sys/bus/pci/devices/ffff:00:00.0").symlink_to(root / GPU)
    return {"HIPPERF_HOST_ROOT": str(root)} | numa_nodes(1)


def checks_of(done):
    return {check["name"]: check for check in done.result["findings"]}


def findings_of(done):
    """Leaves out what this machine's own CPUs give."""
    found = {name: check["verdict"] for name, check in checks_of(done).items() if check["cause"]}
    if len(os.sched_getaffinity(0)) < 2 and "only one" in checks_of(done)["cpu-quota"]["cause"]:
        del found["cpu-quota"]
    return found


def assert_shown(done, name):
    check = checks_of(done)[name]
    place = next(n for n, line in enumerate(done.lines) if line[9:].startswith(check["title"]))
    assert done.lines[place].split()[0] == check["verdict"]
    assert [line.strip() for line in done.lines[place + 1 : place + 3]] == [
        check["cause"],
        check["advice"],
    ]


def test_on_the_host_platform_it_passes_and_says_that_this_is_no_gpu():
    done = run(DOCTOR, env=numa_nodes(1))
    assert done.code == 0
    assert done.lines[-2:] == [done.result["answer"], "PASSED!"]
    assert "which is no GPU. Nothing is bad" in done.result["answer"]
    assert len(done.lines) == 4 + sum(3 if c["cause"] else 1 for c in done.result["findings"])
    assert checks_of(done)["numa"]["verdict"] == "ok"
    assert checks_of(done)["link-to-gpu"]["verdict"] == "ok"
    assert all(row["verified"] for row in done.rows)
    assert done.result["context"]["machine"]["kernel"] == os.uname().release


@pytest.mark.parametrize(
    ("words", "env", "unjudged"),
    [
        (["--filter", "launch"], {}, ALL_NEEDED),
        (["--tests", "0,1,2,10-14"], {}, "link from GPU"),
        (["--filter", "read|H2D|D2H|cpu-copy"], {}, "memory write, memory test, FP32, FP64"),
        (["--iterations", "1"], {}, ALL_NEEDED.replace("memory test, ", "")),
        ([], {"HIPPERF_HOST_FAULT": "nomem:hipMalloc"}, ALL_NEEDED),
    ],
)
def test_without_the_memory_and_the_link_it_does_not_pass(words, env, unjudged):
    done = run(DOCTOR, "--iterations", 9, *words, env=env)
    assert (done.code, done.result["verdict"]) == (77, "undecided")
    assert f"could not be made: {unjudged}. " in done.lines[-1]
    assert "Run hipPerfDoctor in full" in done.lines[-1]
    assert "PASSED" not in done.out


def test_a_self_test_passes_and_claims_no_health():
    done = run(DOCTOR, "--all-gpus", "--smoke")
    assert (done.code, done.lines) == (0, ["The self-test passed on GPU 0, 1.", "PASSED!"])
    assert "does not judge the GPU's health" in done.err


@pytest.mark.parametrize(
    ("program", "doctor", "code"), [(0, 0, 0), (77, 0, 0), (0, 77, 77), (0, 1, 1), (1, 77, 1)]
)
def test_the_script_passes_only_if_the_doctor_does(tmp_path, program, doctor, code):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "build").mkdir()
    shutil.copy(ROOT / "scripts/perf", tmp_path / "scripts")
    (tmp_path / "scripts/packages.sh").write_text("need_build_tools() { :; }; cmake() { :; }")
    for name, ending in ("hipPerfOther", program), (DOCTOR, doctor):
        (tmp_path / name).write_text(f"#!/bin/sh\nexit {ending}")
        (tmp_path / name).chmod(0o755)
        (tmp_path / "build" / name).symlink_to(tmp_path / name)
    assert subprocess.run([tmp_path / "scripts/perf"]).returncode == code


def test_a_slow_link_is_bad_and_named_and_the_command_agrees():
    done = run(DOCTOR, *NEEDED, fault="slow-link")
    assert (done.code, done.lines[-1]) == (1, "error: TEST FAILED")
    assert done.lines[-2].endswith("These checks are bad: link to GPU, link from GPU.")
    assert (done.result["verdict"], done.result["context"]["complete"]) == ("bad", True)
    assert_shown(done, "link-to-gpu")
    checkup = health.checkup_of(reader.from_document(done.result, "file"))
    assert [asdict(check) for check in checkup.checks] == done.result["findings"]


@pytest.mark.parametrize(
    ("fault", "env", "code", "name", "cause"),
    [
        ("busy", {}, 77, "other-users", "Another process is using the GPU"),
        ("throttle", {}, 1, "throttling", "held down by a pretended fault"),
        ("corrupt:hipMemcpyAsync", {}, 1, "verification", "doctor/link/H2D: "),
        ("", {"HIP_LAUNCH_BLOCKING": "1"}, 1, "variables", "HIP_LAUNCH_BLOCKING=1"),
        ("", {"HSA_ENABLE_SDMA": "0"}, 77, "variables", "HSA_ENABLE_SDMA=0"),
        ("", numa_nodes(2), 77, "numa", "several NUMA nodes"),
    ],
)
def test_a_fault_or_a_variable_is_found(fault, env, code, name, cause):
    done = run(DOCTOR, *NO_FIGURE, fault=fault, env=env)
    assert done.code == code
    assert cause in checks_of(done)[name]["cause"]
    assert_shown(done, name)


def test_a_case_that_failed_has_no_figure():
    done = run(DOCTOR, "--quick", fault="drop:hipMemcpyAsync")
    assert checks_of(done)["link-to-gpu"]["figure"] == "not measured"


def test_a_healthy_set_up_is_read_and_has_no_finding(tmp_path):
    done = run(DOCTOR, *NO_FIGURE, env=made_up_tree(tmp_path, {}))
    assert (done.code, findings_of(done)) == (77, {})
    figures = {name: c["figure"] for name, c in checks_of(done).items() if c["verdict"] == "ok"}
    assert figures.items() >= {
        ("link-width", "x16"),
        ("numa", "GPU on node 0"),
        ("link-speed", "16.0 GT/s under load"),
        ("power-cap", "750 W"),
        ("ecc", "0, and 3 corrected"),
        ("retired-memory", "1 rows or pages"),
        ("link-errors", "0 on PCIe"),
        ("other-users", "0 seen, no load"),
    }
    context = done.result["context"]
    assert (context["device"]["uuid"], context["driver_release"]) == (
        "GPU-0123456789abcdef",
        "6.16.6",
    )


# Revision 1.8 counts cycles, and the layout of 1.10 is not known.
@pytest.mark.parametrize(("minor", "verdict"), [(3, "ok"), (8, "ok"), (10, "unknown")])
def test_throttling_is_ok_only_if_the_driver_could_have_reported_it(tmp_path, minor, verdict):
    table = {f"{GPU}/gpu_metrics": struct.pack("<HBB116x", 120, 1, minor)}
    done = run(DOCTOR, *NO_FIGURE, env=made_up_tree(tmp_path, table))
    assert checks_of(done)["throttling"]["verdict"] == verdict


def at_both_ends(name, text):
    return {f"{hop}/{name}": text for hop in (PORT, GPU)}


NARROW, SLOW = at_both_ends("current_link_width", 8), at_both_ends("current_link_speed", "8.0 GT/s")
VERSION_1 = {"proc/self/cgroup": "5:cpuset:/\n4:cpu,cpuacct:/job"}
VERSION_1 |= {f"sys/fs/cgroup/cpu/job/cpu.cfs_{n}_us": 100000 for n in ("quota", "period")}


@pytest.mark.parametrize(
    ("changes", "code", "name", "verdict"),
    [
        (NARROW, 1, "link-width", "bad"),
        (NARROW | {f"{PORT}/max_link_width": 8}, 77, "link-width", "warn"),
        (NARROW | {f"{PORT}/max_link_width": 32}, 77, "link-width", "warn"),
        (SLOW, 1, "link-speed", "bad"),
        (SLOW | {f"{PORT}/max_link_width": 32}, 77, "link-speed", "warn"),
        (SLOW | {f"{PORT}/max_link_speed": "8.0 GT/s"}, 77, "link-speed", "warn"),
        ({"sys/fs/cgroup/job/cpu.max": "50000 100000"}, 77, "cpu-quota", "warn"),
        (VERSION_1, 77, "cpu-quota", "warn"),
        ({f"{GPU}/gpu_metrics": TOO_HOT}, 1, "throttling", "bad"),
        ({f"{GPU}/hwmon/hwmon3/power1_cap": 400_000_000}, 77, "power-cap", "warn"),
        ({f"{GPU}/ras/gfx_err_count": "ue: 1\nce: 0"}, 1, "ecc", "bad"),
        ({f"{GPU}/ras/aca_umc": "ue: 0\nce: 0\nde: 1"}, 1, "ecc", "bad"),
        ({f"{GPU}/ras/gpu_vram_bad_pages": "0x1 : 0x1000 : F"}, 1, "retired-memory", "bad"),
        ({f"{KFD}/proc/200/queues/0/gpuid": 7}, 77, "other-users", "warn"),
        ({f"{GPU}/gpu_busy_percent": 99}, 77, "other-users", "unknown"),
    ],
)
def test_a_fault_of_the_set_up_is_found_and_nothing_is_changed(
    tmp_path, changes, code, name, verdict
):
    env = made_up_tree(tmp_path, changes)
    files = [tmp_path / file for file in HEALTHY_TREE | changes]
    before = [file.read_bytes() for file in files]
    done = run(DOCTOR, *NO_FIGURE, env=env)
    assert (done.code, findings_of(done)) == (code, {name: verdict})
    assert_shown(done, name)
    assert [file.read_bytes() for file in files] == before


# A count grows when the link is read under load, in the middle of the run.
ERRORS_IN_MID_RUN = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
FILE* fopen64(const char* path, const char* mode) {
  FILE* (*real)(const char*, const char*) = dlsym(RTLD_NEXT, "fopen64");
  if (strstr(path, "current_link_speed")) {
    FILE* counts = real(getenv("COUNTS"), "w");
    fputs(getenv("LATER"), counts);
    fclose(counts);
  }
  return real(path, mode);
}
"""


def test_errors_that_are_new_during_the_run_are_findings(tmp_path):
    preload = preloading(ERRORS_IN_MID_RUN, tmp_path)
    for number, (file, later, name, cause) in enumerate([
        ("ras/umc_err_count", "ue: 0\nce: 7", "ecc", "corrected errors during this check, 5 in"),
        ("ras/umc_err_count", "ue: 1\nde: 2", "ecc", "not correct errors during this check, 3 in"),
        ("ras/aca_xgmi_wafl", "ce: 4", "link-errors", "damaged packets"),
        ("pcie_replay_count", "5", "link-errors", "send packets again"),
    ]):  # fmt: skip
        root = tmp_path / str(number)
        env = made_up_tree(root, {f"{GPU}/ras/aca_xgmi_wafl": "ce: 3"}) | preload
        done = run(DOCTOR, *NO_FIGURE, env=env | {"COUNTS": f"{root}/{GPU}/{file}", "LATER": later})
        assert cause in checks_of(done)[name]["cause"]


def test_a_numa_node_without_cpus_does_not_hide_where_the_gpu_is():
    env = numa_nodes(1) | {"HWLOC_SYNTHETIC": "pack:1 [numa] [numa] pu:2"}
    check = checks_of(run(DOCTOR, *NO_FIGURE, env=env))["numa"]
    assert (check["verdict"], check["figure"]) == ("ok", "GPU on node 0")


SLURM = {"SLURM_PROCID": "6", "SLURM_STEP_NUM_TASKS": "7", "SLURM_STEP_TASKS_PER_NODE": "2(x3),1"}


@pytest.mark.parametrize(
    ("env", "ranks"),
    [
        ({"PALS_RANKID": "9", "PALS_LOCAL_SIZE": "4"}, 4),
        (SLURM | {"SLURM_NODEID": "2"}, 2),
        (SLURM | {"SLURM_NODEID": "3", "PMIX_RANK": "6"}, 1),
        (SLURM | {"FLUX_TASK_RANK": "6", "FLUX_JOB_SIZE": "28"}, None),
    ],
)
def test_the_file_has_the_number_of_ranks_on_this_node(env, ranks):
    assert run(DOCTOR, *NO_FIGURE, env=env).result["context"].get("local_size") == ranks


def test_with_every_fault_at_once_it_fits_the_screen_and_explains_the_bad_ones(tmp_path):
    changes = NARROW | SLOW | VERSION_1 | {f"{GPU}/gpu_metrics": TOO_HOT}
    changes |= {f"{GPU}/ras/gfx_err_count": "ue: 1", f"{GPU}/hwmon/hwmon3/power1_cap": 1}
    env = made_up_tree(tmp_path, changes) | {"HSA_CU_MASK": "0:\n\n\n\x1b[2J"}
    done = run(DOCTOR, *NO_FIGURE, env=env, merged=True)
    assert len(findings_of(done)) >= 7
    assert len(done.lines) <= 40
    assert "\x1b" not in done.out
    assert "more checks found nothing" in done.out
    for name in ("link-width", "link-speed", "throttling", "ecc"):
        assert_shown(done, name)


@pytest.mark.parametrize(
    ("env", "cases", "code", "last_lines"),
    [
        ({}, NEEDED, 0, ["Nothing is bad on GPU 0, 1, 2."]),
        ({"HIPPERF_HOST_FAULT": "busy"}, NEEDED, 77, ["Could not judge GPU 0, 1, 2."]),
        (None, NO_FIGURE, 1, ["Could not judge GPU 1, 2.", "Something is bad on GPU 0."]),
    ],
)
def test_all_gpus_are_checked_in_turn_each_with_its_file(tmp_path, env, cases, code, last_lines):
    env = made_up_tree(tmp_path / "root", NARROW) if env is None else env
    words = "--all-gpus", *cases, "--json", tmp_path / "a b.json"
    done = run(DOCTOR, *words, env=env | {"HIPPERF_HOST_DEVICES": "3"})
    assert (done.code, [line for line in done.lines if line in last_lines]) == (code, last_lines)
    files = [json.loads((tmp_path / f"a b-gpu{gpu}.json").read_text()) for gpu in range(3)]
    assert [file["context"]["device"]["id"] for file in files] == [0, 1, 2]


@pytest.mark.parametrize(
    ("words", "env", "code", "message"),
    [
        (["--gpu", "1"], {}, 2, "--gpu does not go with --all-gpus"),
        (["--tests", "99"], {}, 2, "--tests takes"),
        (["--json", "/dev/null"], {}, 2, "'/dev/null': not a regular file"),
        (["--json", "-"], {}, 2, "so it needs a path"),
        ([], {"HIPPERF_HOST_DEVICES": "0"}, 1, "No GPU!"),
    ],
)
def test_all_gpus_says_once_why_it_cannot_start(words, env, code, message):
    done = run(DOCTOR, "--all-gpus", *words, env=env, merged=True)
    assert (done.code, done.out.count(message)) == (code, 1)


def test_a_bad_verdict_fails_a_run_which_keeps_the_readings(tmp_path, monkeypatch, capsys):
    for name, value in made_up_tree(tmp_path, SLOW).items():
        monkeypatch.setenv(name, value)
    path = tmp_path / "run.json"
    programs = f"hipPerfDotProduct,{DOCTOR}"
    words = "--programs", programs, "--rounds", "1", "--quick", "-o", str(path)
    assert main(["run", str(BUILD), *words, "--", "--iterations", "1"]) == 1
    assert health.checkup_of(reader.read(path)).answer.endswith("bad: link speed.")
    assert "warn: hipPerfDoctor says: " in capsys.readouterr().err


def test_a_run_keeps_a_fault_that_one_round_alone_saw():
    record = Record({}, None)
    for lanes, cause, errors in (16, "its power cap", 0), (4, "its temperature", 2), (16, None, 0):
        readings = {"lanes": lanes, "throttled_by": cause, "new_corrected_errors": errors}
        record.add({"context": {"checkup": readings}}, 0)
    worst = {"lanes": 4, "throttled_by": "its temperature", "new_corrected_errors": 2}
    assert record.document()["context"]["checkup"] == worst


@pytest.mark.parametrize(("taken", "code"), [(0, 77), (1, 0)])
def test_a_gpu_that_another_process_has_to_itself_is_skipped(taken, code):
    env = {"HIPPERF_HOST_TAKEN_DEVICE": str(taken)}
    done = run(DOCTOR, *NEEDED, "--filter", f"{NEEDED[1]}|peer", env=env)
    assert done.code == code
    assert f"another process has GPU {taken} to itself" in done.err
    assert ("not judged; run again" in done.err) == (code == 77)


def test_a_large_node_has_only_the_next_seven_peers_measured():
    done = run(DOCTOR, "--list", "--gpu", 60, env={"HIPPERF_HOST_DEVICES": "64"})
    peers = [case["axes"]["gpu"] for case in done.result["cases"] if "gpu" in case["axes"]]
    assert peers == ["61", "62", "63", "0", "1", "2", "3"]
