"""What runs inside the warm-up and sampling loops, as the host runtime traced it."""

import re
from collections import Counter

import pytest
from programs import COPY_PROGRAMS, case_names, run

ACQUIRES = re.compile(r"^\w*(Malloc|Free|Create|Destroy|Register)")
SMALL_CASES = dict.fromkeys([*COPY_PROGRAMS, "hipPerfMemFill"], ("--sizes", "4k")) | {
    "hipPerfDispatchSpeed": ("--quick",),
    "hipPerfDeviceHeapMemory": (),
}


@pytest.mark.parametrize("program", COPY_PROGRAMS)
def test_counts_are_exact(program):
    def calls_and_batches(warmups, iterations):
        done = run(program, "--sizes", "4k", "-W", warmups, "-I", iterations, trace=True)
        assert {(row["warmups"], row["iterations"], len(row["samples"])) for row in done.rows} == {
            (warmups, iterations, iterations)
        }
        batches = Counter()
        for row in done.rows:
            api = row["axes"]["api"]
            batches[api] += 1 if api == "hipMemcpy3DBatchAsync" else row["batch"]
        return Counter(done.calls), batches

    few, batches = calls_and_batches(0, 1)
    many, _ = calls_and_batches(3, 5)
    assert {api: many[api] - few[api] for api in batches} == {
        api: 7 * batch for api, batch in batches.items()
    }


def test_a_blocking_copy_runs_once_for_each_count():
    done = run("hipPerfMemcpy1D", "-t", "4", "-W", "3", "-I", "5", trace=True)
    assert done.calls.count("hipMemcpy") == 8


@pytest.mark.parametrize("program", SMALL_CASES)
def test_nothing_is_allocated_inside_the_loops(program):
    def acquisitions(count):
        done = run(program, *SMALL_CASES[program], "-W", count, "-I", count, trace=True)
        assert done.names() == case_names(program, *SMALL_CASES[program])
        return [call for call in done.calls if ACQUIRES.search(call)], len(done.calls)

    (few, few_calls), (many, many_calls) = acquisitions(1), acquisitions(4)
    assert few == many != []
    assert many_calls > few_calls


def test_a_cold_case_has_one_pass_and_no_hidden_warm_up():
    done = run("hipPerfDispatchSpeed", "-t", "3", "-W", "5", "-I", "5", trace=True)
    work = [call for call in done.calls if re.search("Launch|Memcpy|Memset", call)]
    assert work == ["hipLaunchKernel dispatchedKernel"] * 10 + ["hipMemcpy"]


def test_dispatch_warms_up_with_one_dispatch_and_waits_as_its_row_says():
    done = run("hipPerfDispatchSpeed", "-t", "71", "-I", "1", trace=True)
    steps = {
        "hipLaunchKernel dispatchedKernel": "k",
        "hipEventRecord": "e",
        "hipDeviceSynchronize": "S",
    }
    sequence = "".join(steps.get(call, "") for call in done.calls)
    assert sequence == "ekeSS" + ("eke" * 10 + "S") * 10 + "SS"


@pytest.mark.parametrize(
    ("name", "env", "gated"),
    [
        ("H2D/pinned", {}, True),
        ("H2D/pageable", {}, False),
        ("H2H/pinned-pinned", {}, False),
        ("H2D/pinned", {"HIP_LAUNCH_BLOCKING": "1"}, False),
        ("H2D/pinned", {"ROCP_TOOL_LIB": "profiler.so"}, False),
    ],
)
def test_the_gate_is_used_only_where_nothing_blocks(name, env, gated):
    done = run(
        "hipPerfMemcpy1D",
        "--filter",
        f"Async/{name}/4KiB",
        "-W",
        "1",
        "-I",
        "3",
        trace=True,
        env=env,
    )
    assert done.calls.count("hipLaunchKernel waitAtGate") == (3 if gated else 0)
    assert ("ungated" in done.rows[0]["flags"]) == bool(env)


def test_a_copy_with_a_stream_is_timed_until_it_is_done():
    args = "--filter", "^hipMemcpyWithStream/D2D/4KiB", "-W", "0", "-I", "3"
    calls = run("hipPerfMemcpy1D", *args, trace=True).calls
    after = [calls[i + 1] for i, call in enumerate(calls) if call == "hipMemcpyWithStream"]
    assert after == ["hipStreamSynchronize"] * 3
