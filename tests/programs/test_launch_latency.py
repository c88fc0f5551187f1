"""hipPerfLaunchLatency: its cases, what each one calls, and that lost launches are noticed."""

import re

import pytest
from programs import ONE_PASS, assert_every_case_fails, case_names, run

PROGRAM = "hipPerfLaunchLatency"
WAITS = ("spin-on-stream", "spin-on-event", "hipStreamSynchronize", "blocking-event")
SINGLE_LAUNCHES = [
    "launch/enqueue/idle",
    "launch/enqueue/back-to-back",
    "launch/device/alone",
    *(f"launch/round-trip/{wait}" for wait in WAITS),
]
BATCHES = {
    "launch/device/batched": 64,
    **{f"launch/graph/nodes/{nodes}": nodes for nodes in (1, 10, 100, 1000)},
    **{f"launch/throughput/streams/{2**power}": 2048 for power in range(7)},
    **{f"launch/throughput/threads/{threads}": 2048 for threads in (2, 4, 8)},
}
LAUNCH = "hipLaunchKernel emptyKernel"
# test_further_cases.py has the cases after these.
EMPTY_KERNELS = ("--tests", f"0-{len(SINGLE_LAUNCHES) + len(BATCHES)}")


def calls_of(name, iterations):
    done = run(PROGRAM, "--filter", f"^{name}$", "-W", 0, "-i", iterations, trace=True)
    assert done.code == 0, done.err
    return done.calls


def test_case_numbers():
    batches = list(BATCHES)
    assert case_names(PROGRAM, *EMPTY_KERNELS) == [
        "launch/first",
        *SINGLE_LAUNCHES[:3],
        batches[0],
        *SINGLE_LAUNCHES[3:],
        *batches[1:],
    ]


def test_lines_agree_with_the_result_file():
    done = run(PROGRAM, *EMPTY_KERNELS, *ONE_PASS)
    assert (done.code, done.names()) == (0, case_names(PROGRAM, *EMPTY_KERNELS))
    lines = [line for line in done.lines if line.startswith(PROGRAM)]
    for line, row in zip(lines, done.rows, strict=True):
        label, name, microseconds, unit = line.split()[:4]
        assert (label, name, unit) == (f"{PROGRAM}[{row['index']}]", row["name"], "us")
        assert float(microseconds) == pytest.approx(row["real_time"] / 1e3, abs=1e-3)
        assert row["verified"]
        assert row["batch"] == BATCHES.get(name, 1)
        if name in BATCHES:
            rate = float(re.search(r" launches_per_second=(\S+)", line)[1])
            assert rate == pytest.approx(1e9 / row["real_time"], rel=1e-3)
    assert "p99_us" not in done.out


def test_single_launches_have_a_tail_from_many_samples():
    done = run(PROGRAM, "--filter", "enqueue|alone|round-trip")
    assert done.names() == SINGLE_LAUNCHES
    tails = re.findall(r" n=10000 .* p99_us=(\S+)", done.out)
    for tail, row in zip(tails, done.rows, strict=True):
        assert float(tail) == pytest.approx(row["p99"] / 1e3, rel=1e-3)


def test_nothing_runs_before_the_first_launch():
    done = run(PROGRAM, "-t", 0, "-W", 5, "-i", 5, trace=True)
    work = [call for call in done.calls if re.match("hipLaunch|hipMemset|hipMemcpy", call)]
    assert work == ["hipLaunchKernel firstKernel"]
    assert "cold" in done.rows[0]["flags"]


@pytest.mark.parametrize(
    ("name", "call", "per_pass"),
    [
        ("enqueue/idle", "hipStreamSynchronize", 1),
        ("enqueue/back-to-back", "hipStreamSynchronize", 0),
        ("device/batched", LAUNCH, 64),
        ("round-trip/spin-on-stream", "hipStreamQuery", 2),
        ("round-trip/spin-on-event", "hipEventQuery", 2),
        ("round-trip/hipStreamSynchronize", "hipStreamSynchronize", 1),
        ("round-trip/blocking-event", "hipEventSynchronize", 1),
        ("graph/nodes/10", "hipGraphLaunch", 1),
        ("graph/nodes/10", LAUNCH, 0),
        ("throughput/streams/64", LAUNCH, 2048),
        ("throughput/threads/4", LAUNCH, 2048),
        ("throughput/threads/4", "hipSetDevice", 0),
    ],
)
def test_calls_in_one_pass(name, call, per_pass):
    one, two = (calls_of(f"launch/{name}", passes).count(call) for passes in (1, 2))
    assert two - one == per_pass


def test_a_graph_has_its_nodes():
    calls = calls_of("launch/graph/nodes/100", 1)
    captured = calls[calls.index("hipStreamBeginCapture") : calls.index("hipStreamEndCapture")]
    assert captured.count(LAUNCH) == 100


def test_threads_follow_the_chosen_device():
    done = run(PROGRAM, "--gpu", 1, "--filter", "threads", *ONE_PASS)
    assert (done.code, len(done.rows)) == (0, 3)


@pytest.mark.parametrize(
    ("fault", "cases"),
    [
        ("drop", "launch"),
        ("drop:hipLaunchKernel", "launch"),
        ("drop:hipGraphLaunch", "graph"),
        ("drop:hipGraphLaunch:3", "nodes/10$"),
        ("drop:emptyKernel:2", "round-trip"),
        ("drop:emptyKernel:3", "round-trip"),
    ],
)
def test_lost_launches_give_no_figure(fault, cases):
    done = run(PROGRAM, "--filter", cases, "-W", 1, "-i", 2, fault=fault)
    assert (done.code, done.rows) == (1, [])
    assert done.names("failed") == case_names(PROGRAM, "--filter", cases)
    assert all("verification failed" in row["reason"] for row in done.result["failed"])


@pytest.mark.parametrize("cases", ["nodes/10+$", "threads"])
def test_an_error_in_a_capture_or_a_thread_fails_only_its_case(cases):
    done = run(PROGRAM, "--filter", cases, *ONE_PASS, fault="error:emptyKernel:5")
    first, *others = case_names(PROGRAM, "--filter", cases)
    assert (done.code, done.names("failed"), done.names()) == (1, [first], others)
    assert "hipErrorUnknown" in done.err


@pytest.mark.parametrize(
    ("cases", "fault", "reason"),
    [
        ("distinct", "drop:nextKernel:3", "ran in their turn"),
        ("pending-wait", "drop:passBaton:3", "ran in their turn"),
        ("waiters/[14]", "drop:consumerKernel", "or not at all"),
    ],
)
def test_distinct_kernels_and_pending_waits_are_verified(cases, fault, reason):
    assert_every_case_fails(PROGRAM, "--filter", cases, fault=fault, reason=reason)
