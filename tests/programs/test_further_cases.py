"""The cases that stand for AMD's newer programs, and the atomics."""

import pytest
from programs import ONE_PASS, assert_every_case_fails, case_names, run

BUFFER, LAUNCH, LINK = "hipPerfBufferCopySpeed", "hipPerfLaunchLatency", "hipPerfLinkBandwidth"
MEMORY, POOL, VOLUME = "hipPerfMemBandwidth", "hipPerfMemPoolApi", "hipPerfMemcpy3D"
ODD_SIZE = ("--sizes", "4097")
# The program, its selection, the number of cases, and the calls and kernels that do their work.
GROUPS = [
    (BUFFER, (*ODD_SIZE, "--filter", "peer|no-cu|uncached"), 11, ["hipMemcpyAsync"]),
    ("hipPerfMemcpy1D", ("--filter", "advancing"), 2, ["hipMemcpyAsync"]),
    ("hipPerfMemsetApi", ("--filter", "advancing"), 2, ["hipMemsetAsync"]),
    (VOLUME, ("--filter", "3DAsync.*512B.*/8-copies"), 3, ["hipMemcpy3DAsync"]),
    (VOLUME, ("--filter", "Batch.*512B.*/8-copies"), 3, ["hipMemcpy3DBatchAsync"]),
    (LINK, (*ODD_SIZE, "--filter", "^stream-copies"), 6, ["hipMemcpyAsync"]),
    (LINK, (*ODD_SIZE, "--filter", "^round-trip"), 2, ["hipMemcpyAsync", "invertBytes"]),
    (MEMORY, ("--filter", "^atomics/[dpm]"), 6, ["addInMemory"]),
    (MEMORY, ("--filter", "^atomics/shared"), 2, ["addInSharedMemory"]),
    (LAUNCH, ("--filter", "throughput/all-gpus"), 1, ["emptyKernel"]),
    (LAUNCH, ("--filter", "/jobs/"), 2, ["hipMemcpyAsync", "answerKernel"]),
    (LAUNCH, ("--filter", r"/busy/streams/\d\d?$"), 3, ["busyKernel"]),
    (LAUNCH, ("--filter", "after-null-copy"), 8, ["hipMemcpyAsync", "busyKernel"]),
]


@pytest.mark.parametrize(("program", "selection", "count"), [group[:3] for group in GROUPS])
def test_every_case_passes_and_is_verified(program, selection, count):
    done = run(program, *selection, *ONE_PASS)
    assert (done.code, [row["verified"] for row in done.rows]) == (0, [True] * count), done.err


@pytest.mark.parametrize("fault", ["drop", "corrupt"])
@pytest.mark.parametrize(
    ("program", "selection", "target"),
    [(program, cases, target) for program, cases, _, targets in GROUPS for target in targets],
)
def test_spoiled_work_gives_no_figure(program, selection, target, fault):
    reason = "validation failed" if program == BUFFER else "verification failed"
    assert_every_case_fails(program, *selection, fault=f"{fault}:{target}", reason=reason)


@pytest.mark.parametrize(
    ("program", "case", "fault"),
    [
        (LINK, "round-trip/pinned/16B", "drop:invertBytes:2"),
        (MEMORY, "atomics/device/one-address", "drop:addInMemory:2"),
        (LAUNCH, "busy/streams/2$", "drop:busyKernel:4"),
        (LAUNCH, "jobs/one-gpu", "drop:answerKernel:48"),
    ],
)
def test_a_good_warm_up_does_not_vouch_for_the_samples(program, case, fault):
    assert_every_case_fails(program, "--filter", case, fault=fault, reason="verification failed")


def test_the_further_kinds_of_buffer_copy_have_the_released_form_of_line():
    cases = "device-to-(peer|uncached)|no-cu|pinned-to-uncached"
    done = run(BUFFER, "--sizes", "4k", "--filter", cases)
    assert done.lines[3].startswith("Legend: P2P")
    assert [line.split("\t")[1:5] for line in done.lines[4:-1]] == [
        ["(    4096 bytes)", ends, "i:1000", "(GB/s) perf"]
        for ends in ("s:hM d:P2P", "s:hM d:NoCU", "s:hM d:hMUC", "s:hHM d:hMUC")
    ]
    assert [row["bytes"] for row in done.rows] == [4096, 4096, 8192, 4096]


def test_buffer_copies_keep_their_numbers_with_one_gpu():
    one_gpu = {"HIPPERF_HOST_DEVICES": "1"}
    assert run(BUFFER, "--list", env=one_gpu).lines == run(BUFFER, "--list").lines
    done = run(BUFFER, "--filter", "peer", env=one_gpu)
    assert [row["reason"] for row in done.result["skipped"]] == ["needs two GPUs"] * 4


def test_a_batch_and_its_loop_are_both_reported_for_one_copy():
    done = run(VOLUME, "--filter", "D2D/512B.*/128-copies", *ONE_PASS, trace=True)
    assert [(row["bytes"], row["batch"]) for row in done.rows] == [(512 * 16 * 4, 128)] * 2
    assert done.calls.count("hipMemcpy3DAsync") == 2 * 128
    assert done.calls.count("hipMemcpy3DBatchAsync") == 2


def test_copies_across_the_link_count_every_stream_and_both_ways():
    cases = "^stream-copies/H2D|^round-trip/pinned"
    done = run(LINK, "--sizes", "4k", "--filter", cases, *ONE_PASS)
    assert [row["bytes"] // 4096 for row in done.rows] == [1, 4, 16, 2]


def test_the_rate_of_atomics_follows_from_the_time_of_a_launch():
    [row] = run(MEMORY, "--filter", "atomics/pinned/many", *ONE_PASS).rows
    assert row["counters"] == {
        "atomics": 2 * 256 * 2,
        "atomics_per_second": pytest.approx(1024e9 / row["real_time"], rel=1e-3),
    }


def test_threads_are_spread_over_every_gpu_from_the_chosen_one():
    three_gpus = {"HIPPERF_HOST_DEVICES": "3"}
    done = run(LAUNCH, "--gpu", 2, "--filter", "all-gpus|jobs", *ONE_PASS, env=three_gpus)
    assert [row["batch"] for row in done.rows] == [3 * 2048, 4 * 6, 3 * 4 * 6]
    alone = run(LAUNCH, "--filter", "all-gpus", env={"HIPPERF_HOST_DEVICES": "1"})
    assert [row["reason"] for row in alone.result["skipped"]] == ["needs two GPUs"] * 2


def test_a_fragmented_pool_reports_what_it_holds():
    selection = ("--sizes", "1M", "--filter", "fragmented")
    assert case_names(POOL, *selection) == ["hipMallocAsync/fragmented/1MiB"]
    [row] = run(POOL, *selection, *ONE_PASS).rows
    assert row["counters"]["reserved_mib"] >= row["counters"]["used_mib"] == 6
    assert_every_case_fails(POOL, *selection, fault="drop:hipFreeAsync", reason="still in use")
