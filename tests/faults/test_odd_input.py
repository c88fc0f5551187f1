"""Every option with values that it cannot take, and every program with odd sizes."""

import re

import pytest
from programs import ONE_PASS, PROGRAMS, run

COPY = "hipPerfMemcpy1D"
NUMBERS = ("--warmups", "--gpu", "--N", "--verbose", "--textureFilterMode", "--tests")
SIGNED = ("--debug", "--memsetval", "--memsetD8val", "--memsetD16val", "--memsetD32val")
POSITIVE = ("--sizes", "--iterations", "--max-time", "--timeout", "--threadsPerBlock")
POSITIVE += ("--blocksPerCU",)
JUNK = ["", " ", "x", "1x", "nan", "inf", "1e400", "\u0661", "--list", "9" * 20, "-" + "9" * 20]
REGEXES = ["", "(", "[", "*", "a{2,1}", r"(a)\1", "a{9999999999}", "(a{999}){999}", "(" * 3999]
BAD_VALUES = {
    **dict.fromkeys(SIGNED, JUNK),
    **dict.fromkeys(NUMBERS, (*JUNK, "-2")),
    **dict.fromkeys(POSITIVE, (*JUNK, "-2", "0")),
    "--filter": [*REGEXES, "a" * 4001],
    **dict.fromkeys(("--judge", "--limits"), ("", "a" * 4001)),
    "--json": ["", "-x", "--quick", "/", "no/such/folder", "%", "a" * 300, "a" * 4001],
}
PAST_THE_LIMIT = {
    "--tests": ["134", "0-134", "3-1", "0,", "2147483648"],
    "--gpu": ["2", "2147483647"],
    "--sizes": ["1025G", "0:4k", "4k:1", "1:2:3", "4k,", ",".join(map(str, range(1, 4098)))],
    "--warmups": ["1000000001"],
    "--iterations": ["1000000001"],
    "--max-time": ["1000001"],
    "--timeout": ["1000001"],
    "--threadsPerBlock": ["1025"],
    "--N": ["1025G"],
    "--memsetval": ["256", "-129"],
}


def test_the_table_has_every_option_that_takes_a_value():
    assert set(re.findall(r"(--[\w-]+) [A-Z]+ ", run(COPY, "--help").out)) == BAD_VALUES.keys()


@pytest.mark.parametrize("option", BAD_VALUES)
def test_a_bad_value_is_refused_with_what_the_option_takes(option):
    for value in [*BAD_VALUES[option], *PAST_THE_LIMIT.get(option, [])]:
        done = run(COPY, option, value)
        assert (done.code, done.out, done.result) == (2, "", None), value
        assert re.search(f"{option} (takes|cannot write)", done.err), value


@pytest.mark.parametrize("program", PROGRAMS)
def test_odd_sizes_are_verified_or_skipped(program):
    done = run(program, "--quick", "--sizes", "1,3,65,4097", *ONE_PASS)
    if "this program has no sizes" not in done.err:
        assert done.code == 0, done.out + done.err
        assert done.rows


@pytest.mark.parametrize(
    ("mask", "gpu", "bus"), [("3", 0, 3), ("2,0", 0, 2), ("2,0", 1, 0), ("1,9,2", 0, 1)]
)
def test_under_a_mask_the_address_is_that_of_the_device_used(mask, gpu, bus):
    env = {"HIPPERF_HOST_DEVICES": "4", "HIP_VISIBLE_DEVICES": mask}
    done = run(COPY, "--gpu", gpu, "-t", "0", *ONE_PASS, env=env)
    assert done.lines[0].endswith(f"ffff:{bus:02}:00.0")
    assert done.result["context"]["device"]["pci_address"] == f"ffff:{bus:02}:00.0"
    assert done.result["context"]["environment"]["HIP_VISIBLE_DEVICES"] == mask
    original = run("hipPerfMemset", "--gpu", gpu, "-t", "0", *ONE_PASS, env=env)
    assert f"running on bus 0x{bus} " in original.out
    assert "--gpu takes 0 to " in run(COPY, "--gpu", "2", env=env).err
