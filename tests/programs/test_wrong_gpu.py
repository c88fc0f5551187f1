"""A program that has no code for a GPU says so before it launches anything there."""

import pytest
from programs import run

REMEDY = (
    "no code for GPU {}, Host CPU (not a GPU) (foreign). It was built for host. "
    "Configure the build with -DGPU_TARGETS={}"
)


def on_machine(foreign, program, *args):
    return run(program, "--smoke", *args, trace=True, env={"HIPPERF_HOST_FOREIGN_DEVICE": foreign})


@pytest.mark.parametrize("program", ["hipPerfDispatchSpeed", "hipPerfMemcpy1D"])
def test_it_names_the_gpu_the_targets_and_the_option(program):
    done = on_machine("0", program)
    assert done.code == 1
    assert REMEDY.format(0, "foreign") in done.err
    assert not any(call.startswith("hipLaunchKernel") for call in done.calls)


def test_an_earlier_gpu_without_code_is_the_one_that_is_named():
    done = on_machine("0", "hipPerfDispatchSpeed", "--gpu", 1)
    assert done.code == 1
    assert REMEDY.format(0, "'foreign;host'") in done.err
    assert "or hide that GPU" in done.err


def test_only_the_cases_that_need_another_such_gpu_are_skipped():
    done = on_machine("1", "hipPerfMemcpy1D", "--filter", "^hipMemcpy/(D2D|peer/enabled)")
    assert (done.code, done.names("passed")) == (0, ["hipMemcpy/D2D/4KiB"])
    [skip] = done.result["skipped"]
    assert REMEDY.format(1, "'foreign;host'") in skip["reason"]


def test_the_check_loads_no_code_ahead_of_a_cold_case():
    done = run("hipPerfLaunchLatency", "-t", 0, trace=True)
    assert done.code == 0
    assert "hipFuncGetAttributes" not in done.calls
    assert done.result["context"]["built_for"] == ["host"]
