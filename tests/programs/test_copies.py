"""The copy programs cover every API, and notice whatever spoils a copy."""

import pytest
from programs import COPY_PROGRAMS, ONE_PASS, assert_every_case_fails, case_names, run

WITH_ASYNC = (
    "Memcpy MemcpyHtoD MemcpyDtoH MemcpyDtoD MemcpyToSymbol MemcpyFromSymbol "
    "Memcpy2D MemcpyParam2D Memcpy2DToArray Memcpy2DFromArray Memcpy3D"
)
APIS = {f"hip{name}{suffix}" for name in WITH_ASYNC.split() for suffix in ("", "Async")}
APIS |= {"hipMemcpyWithStream", "hipMemcpyHtoA", "hipMemcpyAtoH", "hipMemcpy3DBatchAsync"}
SMALL = ("--sizes", "4,4097")


def apis_of(program):
    return sorted({name.split("/")[0] for name in case_names(program)})


def test_all_26_apis_have_cases():
    assert len(APIS) == 26
    assert {api for program in COPY_PROGRAMS for api in apis_of(program)} == APIS


def test_large_and_unaligned_shapes_are_there():
    assert "hipMemcpyAsync/H2D/pinned/512MiB" in case_names("hipPerfMemcpy1D")
    assert "hipMemcpy2D/D2H/pinned/1000Bx1024/unaligned-pitch" in case_names("hipPerfMemcpy2D")


@pytest.mark.parametrize("program", COPY_PROGRAMS)
def test_every_direction_passes_at_odd_sizes(program):
    done = run(program, *SMALL, *ONE_PASS)
    assert done.code == 0, done.err
    assert done.names() == case_names(program, *SMALL)
    assert all(row["verified"] for row in done.rows)


@pytest.mark.parametrize("program", COPY_PROGRAMS)
@pytest.mark.parametrize("fault", ["corrupt", "drop"])
@pytest.mark.parametrize("selection", [SMALL, ("--quick",)])
def test_every_case_fails_under_a_fault(program, fault, selection):
    done = run(program, *selection, *ONE_PASS, fault=fault)
    assert (done.code, done.rows) == (1, [])
    assert done.names("failed") == case_names(program, *selection)
    assert "GB/s" not in done.out
    assert "PASSED" not in done.out
    assert done.lines[-1] == "error: TEST FAILED"


@pytest.mark.parametrize("program", COPY_PROGRAMS)
@pytest.mark.parametrize("fault", ["corrupt", "drop"])
def test_a_fault_in_the_measured_call_alone_is_caught(program, fault):
    for api in apis_of(program):
        cases = (*SMALL, "--filter", f"^{api}/")
        assert_every_case_fails(program, *cases, fault=f"{fault}:{api}", reason="first bad byte at")


def test_the_first_bad_offset_is_the_corrupted_byte():
    assert_every_case_fails(
        "hipPerfMemcpy1D", "--sizes", 4097, fault="corrupt", reason="at offset 2048:"
    )


def test_a_good_warm_up_does_not_vouch_for_the_timed_copies():
    done = run("hipPerfMemcpy1D", "-t", "0", "-W", "3", "-I", "2", fault="drop:hipMemcpy:4")
    assert "first bad byte at offset 0:" in done.err


@pytest.mark.parametrize("program", ["hipPerfMemcpy1D", "hipPerfMemcpy2D", "hipPerfMemcpy3D"])
def test_a_byte_past_the_end_is_caught(program):
    assert_every_case_fails(
        program, "--sizes", 4097, fault="overrun", reason="guard or padding byte"
    )


def test_peer_access_is_on_only_in_the_enabled_case():
    for name, switches in (("enabled", 2), ("disabled", 0)):
        done = run(
            "hipPerfMemcpy1D", "--filter", f"^hipMemcpy/peer/{name}/4KiB", *ONE_PASS, trace=True
        )
        assert len(done.rows) == 1
        assert done.calls.count("hipDeviceEnablePeerAccess") == switches
        assert done.calls.count("hipDeviceDisablePeerAccess") == switches
