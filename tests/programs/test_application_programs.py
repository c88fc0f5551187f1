"""The programs for graphs, scattered copies, loading, memory, processes and waiting."""

import math
import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from programs import BUILD, ONE_PASS, assert_every_case_fails, case_names, run

# For each program, the cases that neither move nor compute data.
MOVE_NO_DATA = {
    "hipPerfGraph": "^$",
    "hipPerfScatterCopy": "^$",
    "hipPerfFileUpload": "^$",
    "hipPerfManagedMemory": "^$",
    "hipPerfStartup": "^$",
    "hipPerfWait": "^$",
    "hipPerfVirtualMemory": "hipMem(Unmap|Release|AddressFree)",
    "hipPerfIpc": "/close|memory/(export|open)",
    "hipPerfOverlap": "(Free|[Rr]egister|Module).*/caller/idle",
}


@pytest.mark.parametrize("program", MOVE_NO_DATA)
@pytest.mark.parametrize("fault", ["drop", "corrupt"])
def test_spoiled_work_gives_no_figure(program, fault):
    done = run(program, "--smoke", fault=fault)
    assert done.code == 1
    assert [n for n in done.names("passed") if not re.search(MOVE_NO_DATA[program], n)] == []
    assert sorted(done.names("passed") + done.names("failed")) == sorted(
        case_names(program, "--smoke")
    )


@pytest.mark.parametrize(
    ("program", "cases", "fault"),
    [
        ("hipPerfGraph", "update-all/10$", "drop:hipGraphExecUpdate"),
        ("hipPerfGraph", "update-node/10$", "drop:hipGraphExecKernelNodeSetParams"),
        ("hipPerfGraph", "(build|instantiate|first-launch|replay)/1[02]$", "drop:hipGraphLaunch"),
        ("hipPerfGraph", "chain/kernel/(replay|destroy)/10$", "drop:hipGraphLaunch:2"),
        ("hipPerfScatterCopy", "(pack|kernel)/512B", "drop:copyBlocks"),
        ("hipPerfScatterCopy", "H2D/pinned/pack/512B", "drop:hipMemcpyAsync:2"),
        ("hipPerfScatterCopy", "D2H/pinned/pack/512B", "drop:hipMemcpyAsync:2"),
        ("hipPerfScatterCopy", "batch/4KiB", "corrupt:hipMemcpyBatchAsync"),
        ("hipPerfVirtualMemory", "grow/.*-copy/2MiB", "drop:hipMemcpyAsync"),
        ("hipPerfGraph", "allocation/direct/12", "drop:hipFreeAsync"),
        ("hipPerfVirtualMemory", "grow/pool-copy/2MiB", "drop:hipFreeAsync"),
        ("hipPerfVirtualMemory", "grow/map/2MiB", "drop:hipMemsetAsync:3"),
        ("hipPerfManagedMemory", "(to-|both).*64KiB", "drop:copyAcrossLink"),
        ("hipPerfIpc", "copy-.*2MiB", "drop:hipMemcpyAsync"),
        ("hipPerfIpc", "round-trip|event/(export|open)", "drop:passBaton"),
        ("hipPerfWait", "chain/10-", "drop:hipStreamWaitEvent"),
        ("hipPerfOverlap", "hipFree/.*/kernel", "drop:holdingKernel"),
        ("hipPerfOverlap", "compute|urgent", "corrupt:multiplyAndUndo"),
    ],
)
def test_each_kind_of_lost_work_is_noticed(program, cases, fault):
    assert_every_case_fails(program, "--filter", cases, fault=fault, reason="verification failed")


@pytest.mark.parametrize(
    ("program", "case", "fault"),
    [
        ("hipPerfFileUpload", "/mmap/1MiB", "hipMemcpyAsync:3"),
        ("hipPerfManagedMemory", "to-device/faults/64KiB", "copyAcrossLink:3"),
        ("hipPerfGraph", "copy/replay/10$", "hipGraphLaunch:4"),
        ("hipPerfScatterCopy", "D2H/pinned/pack/512B", "copyBlocks:3"),
        ("hipPerfLinkBandwidth", "round-trip/pinned/64KiB", "invertBytes:3"),
        ("hipPerfOverlap", "pinned-H2D/caller/idle", "hipMemcpyAsync:3"),
        ("hipPerfOverlap", "H2D/two-streams", "multiplyAndUndo:3"),
        ("hipPerfTransferStrategy", "H2D/pinned/4KiB", "hipMemcpyAsync:3"),
    ],
)
def test_work_that_ends_after_the_first_sample_gives_no_figure(program, case, fault):
    options = ("--warmups", 1, "--iterations", 3)
    assert_every_case_fails(
        program,
        "--filter",
        case,
        fault=f"drop:{fault}",
        reason="verification failed",
        options=options,
    )


@pytest.mark.parametrize(
    ("program", "sizes"),
    [
        ("hipPerfScatterCopy", "1,17,4097"),
        ("hipPerfFileUpload", "1,4097,35000001"),  # The last goes round the staging ring.
        ("hipPerfVirtualMemory", "1,70001"),
        ("hipPerfManagedMemory", "9,8193"),
        ("hipPerfIpc", "1,70001"),
    ],
)
def test_odd_sizes_are_verified(program, sizes):
    done = run(program, "--sizes", sizes, "--warmups", 0, "--iterations", 1)
    assert done.code == 0, done.err
    assert done.names() == case_names(program, "--sizes", sizes)


@pytest.mark.parametrize("cpus", [1, None])
def test_staging_goes_round_its_ring_both_ways(cpus):
    def limit():
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cpus])

    cases = ("--sizes", "35000001", "--filter", "staged", "--warmups", 0, "--iterations", 1)
    done = run("hipPerfTransferStrategy", *cases, preexec_fn=limit)
    assert [row["verified"] for row in done.rows] == [True, True]


@pytest.mark.parametrize("program", sorted(MOVE_NO_DATA.keys() - {"hipPerfIpc"}))
def test_advice_is_printed_with_its_rule_and_saved(program):
    done = run(program, "--quick", *ONE_PASS)
    assert done.result["advice"]
    printed = [line.split() for line in done.lines]
    for advice in done.result["advice"]:
        assert advice["program"] == program
        assert advice["rows"] or advice["answers"]
        for text in (advice["question"], *advice["answers"], "Rule: " + advice["rule"]):
            assert f"# {text}" in done.lines
        for row in advice["rows"]:
            assert " ".join(["#", *row]).split() in printed


def test_a_disturbed_run_gives_no_answer():
    done = run("hipPerfScatterCopy", "--quick", *ONE_PASS, fault="busy")
    [advice] = done.result["advice"]
    assert (advice["rows"], len(advice["answers"])) == ([], 1)
    assert "withheld" in advice["answers"][0]
    assert "# " + advice["answers"][0] in done.lines
    assert "kernel" not in "".join(line for line in done.lines if line.startswith("#"))


def test_the_advice_on_graphs_follows_from_the_figures():
    done = run("hipPerfGraph", "--quick", *ONE_PASS)
    time_of = {row["axes"]["step"]: row["real_time"] for row in done.rows}
    [[*_, answer]] = done.result["advice"][0]["rows"]
    first = time_of["capture"] + time_of["instantiate"] + time_of["first-launch"]
    direct, replay = time_of["direct"], time_of["replay"]
    if 2 * replay < direct:
        assert int(answer) == max(0, math.ceil((first - direct) / (direct - replay)))
    else:
        assert answer == ("never" if 2 * direct < replay else "too close to call")


def test_the_steps_of_start_up_make_up_the_whole():
    [row] = run("hipPerfStartup", "--quick", "--iterations", 1).rows
    steps = {
        name: value
        for name, value in row["counters"].items()
        if name not in ("exit_ms", "context_mib")
    }
    assert len(steps) == 7
    assert row["counters"]["context_mib"] == 8 / 2**20  # On the host platform, a context is free.
    assert min(steps.values()) > 0
    assert sum(steps.values()) == pytest.approx(row["real_time"] / 1e6)


def test_a_failure_in_a_child_names_the_call_and_costs_one_case():
    done = run(
        "hipPerfIpc",
        "--smoke",
        "--filter",
        "memory/(export|close)",
        fault="error:hipIpcOpenMemHandle:1",
    )
    first = done.result["failed"][0]
    assert "in the child process" in first["reason"]
    assert "hipIpcOpenMemHandle" in first["reason"]
    done = run("hipPerfIpc", "--smoke", fault="error:hipIpcOpenEventHandle:2")
    assert "ipc/round-trip/messages" in done.names("passed")


def test_the_option_of_a_child_is_refused_from_a_user():
    done = subprocess.run(
        [BUILD / "hipPerfIpc", "--child-process", "0"],
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 1
    assert "is for the program alone to give" in done.stdout + done.stderr


def until(condition):
    deadline = time.monotonic() + 20
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def is_gone(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def hanging(program, fault, **variables):
    environment = os.environ | {"HIPPERF_HOST_FAULT": f"hang:{fault}"} | variables
    return subprocess.Popen(
        [BUILD / program, "--smoke"], env=environment, stdout=subprocess.DEVNULL
    )


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize(
    ("program", "fault"), [("hipPerfStartup", "triple"), ("hipPerfIpc", "hipIpcOpenMemHandle")]
)
def test_a_killed_run_leaves_no_child(program, fault, stop):
    with hanging(program, fault) as parent:
        try:
            children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
            [child] = until(lambda: children.read_text().split())
        finally:
            parent.send_signal(stop)
    assert until(lambda: is_gone(child))


def test_a_killed_run_leaves_no_file(tmp_path):
    def open_files():
        return [os.path.realpath(link) for link in Path(f"/proc/{process.pid}/fd").iterdir()]

    with hanging("hipPerfFileUpload", "hipMemcpyAsync", TMPDIR=str(tmp_path)) as process:
        try:
            until(lambda: [f for f in open_files() if re.match(f"{tmp_path}.*deleted", f)])
        finally:
            process.kill()
    assert list(tmp_path.iterdir()) == []


def test_a_folder_that_cannot_take_the_file_is_named(tmp_path):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    for folder, cause, limit in (
        (tmp_path / "none", "No such file", None),
        (tmp_path, "too large", small_files),
    ):
        done = run("hipPerfFileUpload", "--quick", env={"TMPDIR": str(folder)}, preexec_fn=limit)
        assert done.code == 77
        assert str(folder) in done.result["skipped"][0]["reason"]
        assert cause in done.result["skipped"][0]["reason"]
