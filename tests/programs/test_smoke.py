"""--smoke runs each kind of case once, verifies it, and neither prints nor judges a time."""

import json
import re

import pytest
from programs import PROGRAMS, case_names, run

# These time calls that only create or query something, so no fault in a copy or kernel shows.
MOVE_NO_DATA = {"hipPerfEventApi", "hipPerfHostNumaAlloc", "hipPerfMemPoolApi"}
CASE_LINE = re.compile(r"\w+\[\d+\] +\S+ +passed(  unverified)?")


def kinds(program, *args):
    """Each case's axes with their amounts left out, by the case's number."""
    cases = run(program, "--list", *args).result["cases"]
    return {
        case["index"]: json.dumps({n: v * isinstance(v, str) or 0 for n, v in case["axes"].items()})
        for case in cases
    }


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_program_passes_and_gives_no_figure(program):
    done = run(program, "--smoke")
    assert done.code == 0, done.err
    # The host platform has no library of matrix products.
    names = [name for name in case_names(program, "--smoke") if name != "products/library"]
    assert done.names("passed") == names
    assert done.rows == done.result["pending"] == []
    assert done.result["context"]["smoke"] is True

    banner, legend, *cases, verdict = done.lines
    assert (banner[0], legend[0], verdict) == ("#", "#", "PASSED!")
    assert len(cases) == len(done.result["passed"])
    assert [line for line in cases if not CASE_LINE.fullmatch(line)] == []


@pytest.mark.parametrize("program", PROGRAMS)
def test_each_kind_of_case_runs_once_under_its_usual_number(program):
    every, chosen = kinds(program), kinds(program, "--smoke")
    assert sorted(chosen.values()) == sorted(set(every.values()))
    assert chosen.items() <= every.items()


@pytest.mark.parametrize("program", sorted(set(PROGRAMS) - MOVE_NO_DATA))
@pytest.mark.parametrize("fault", ["drop", "corrupt"])
def test_spoiled_work_fails_the_self_test(program, fault):
    done = run(program, "--smoke", fault=fault)
    assert done.code == 1
    assert done.names("failed")
    assert done.lines[-1] == "error: TEST FAILED"


def test_a_program_that_knows_nothing_of_it_does_the_least_work():
    done = run("hipPerfExample", "--smoke", trace=True)
    assert done.names("passed") == ["example/H2D/registered/4KiB"]
    # A warm-up and a sample of two calls each, and the sample behind the gate.
    assert done.calls.count("hipMemcpyAsync") == 4
    assert done.calls.count("hipLaunchKernel waitAtGate") == 1
    assert run("hipPerfExample", "--smoke", fault="drop:hipMemcpyAsync:3").code == 1


def test_a_large_size_is_cut_down_and_named_for_what_ran():
    assert case_names("hipPerfDevMemReadSpeed", "--smoke") == ["device-memory/read/16KiB"]


def test_cases_that_are_chosen_one_by_one_run_as_they_are():
    assert run("hipPerfMemcpy1D", "--smoke", "-t", "0,1").names("passed") == [
        "hipMemcpy/H2D/pageable/4KiB",
        "hipMemcpy/H2D/pageable/4MiB",
    ]
    assert case_names("hipPerfExample", "--smoke", "--quick", "--sizes", "1M,2M") == [
        "example/H2D/registered/1MiB",
        "example/H2D/registered/2MiB",
    ]


def test_a_hang_leaves_the_later_cases_pending():
    done = run("hipPerfMemcpy", "--smoke", "-t", "0-2", "--timeout", 0.2, fault="hang:hipMemcpy:5")
    numbers = [[row["index"] for row in done.result[s]] for s in ("passed", "failed", "pending")]
    assert (done.code, numbers) == (1, [[0], [1], [2]])
