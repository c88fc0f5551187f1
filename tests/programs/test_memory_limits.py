"""Too little memory, sizes past 4 GiB and very long runs. Sanitizers would spoil these."""

import re
import resource

import pytest
from programs import ONE_PASS, PROGRAMS, case_names, run


def limiting(kind, mebibytes):
    return lambda: resource.setrlimit(kind, (mebibytes << 20,) * 2)


def assert_skips_only(done):
    assert done.code in (0, 77), done.out + done.err
    assert done.result["failed"] == []


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_small_device_skips_what_does_not_fit(program):
    done = run(program, "--quick", *ONE_PASS, env={"HIPPERF_HOST_MEMORY_MIB": "1"})
    assert_skips_only(done)
    assert sorted(done.names() + done.names("skipped")) == sorted(case_names(program, "--quick"))


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_largest_size_is_skipped_at_once(program):
    done = run(program, "--sizes", "1024G", "--filter", "[0-9][GT]iB", *ONE_PASS)
    if done.code == 2:
        assert "--sizes does not apply" in done.err
    else:
        assert_skips_only(done)
        assert done.rows == []


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("mebibytes", [24, 64])
def test_a_small_address_space_gives_a_skip_or_a_failure_with_its_cause(program, mebibytes):
    done = run(program, "--quick", *ONE_PASS, preexec_fn=limiting(resource.RLIMIT_AS, mebibytes))
    assert done.code in (0, 1, 77), done.err
    reasons = [row["reason"] for row in done.result["failed"]] if done.result else []
    for reason in reasons or [done.out + done.err] * (done.code == 1):
        assert re.search("[Mm]emory|malloc|cannot start", reason)


@pytest.mark.parametrize(
    ("program", "case", "size", "mebibytes"),
    [
        ("hipPerfMemcpy1D", "^hipMemcpy/H2H/pinned-pinned/", 64, 48),
        # Its copies walk through two buffers of up to 512 MiB.
        ("hipPerfBufferCopySpeedP2P", "uni/hipMemcpyAsync/cpu-timed/gpu0-gpu0/", 16, 400),
    ],
)
def test_ten_million_iterations_take_little_memory(program, case, size, mebibytes):
    args = "--filter", case, "--sizes", size, "--iterations", 10_000_000
    done = run(program, *args, preexec_fn=limiting(resource.RLIMIT_DATA, mebibytes))
    assert [row["iterations"] * row["batch"] for row in done.rows] == [10_000_000]


def test_an_odd_size_past_4_gib_is_verified_to_its_end():
    args = "--sizes", (4 << 30) + 3, "--filter", "^buffer-set/hipMemset/", "-W", "0", "-I", "1"
    done = run("hipPerfMemset", *args, fault="overrun")
    if done.code == 77:
        pytest.skip(done.result["skipped"][0]["reason"])
    # The guard is looked at only once every byte before it is right.
    assert f"first bad guard or padding byte at offset {(4 << 30) + 3}:" in done.out
