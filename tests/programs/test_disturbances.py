"""The flags `shared` and `throttled`, with the host platform's faults in place of a real cause."""

import json

import pytest
from programs import BUILD, run

from hipperf.cli import main

FAULTS = [("busy", "shared"), ("throttle", "throttled")]
COPIES = ["--quick", "--filter", "^hipMemcpy(Async)?/(H2D|D2H)/pinned/4KiB$"]


def flagged(done):
    return [[flag for flag in row["flags"] if flag in ("shared", "throttled")] for row in done.rows]


@pytest.mark.parametrize(("fault", "flag"), FAULTS)
def test_rows_are_flagged_from_the_start_of_the_disturbance_with_one_warning(fault, flag):
    done = run("hipPerfMemcpy1D", *COPIES, fault=f"{fault}:hipMemcpyAsync")
    assert (done.code, flagged(done)) == (0, [[], [], [flag], [flag]])
    assert [flag in line for line in done.lines if "/4KiB" in line] == [False, False, True, True]
    assert done.err.count("warn: ") == done.err.count(f"`{flag}`") == 1


@pytest.mark.parametrize("cases", ["cold1 cold2", "cold1 warm cold2"])
def test_cold_rows_are_flagged_too(cases):
    done = run("turnsProgram", "--quick", fault="busy", env={"CASES": cases})
    assert flagged(done) == [["shared"]] * len(cases.split())


@pytest.mark.parametrize(("fault", "flag"), FAULTS)
def test_ab_neither_blames_the_code_nor_passes(capsys, fault, flag):
    words = ["--programs", "hipPerfMemcpy1D", *COPIES, "--extra-rounds", "0", "--format", "json"]
    assert main(["ab", str(BUILD), *words, "--new-env", f"HIPPERF_HOST_FAULT={fault}"]) == 125
    out, err = capsys.readouterr()
    assert json.loads(out)["counts"] == {"disturbed": 4}
    assert err.count(f"`{flag}`") == 1
