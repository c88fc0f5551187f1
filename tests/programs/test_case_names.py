"""Case names and numbers are public. A program may gain cases at its end, and nothing else."""

from pathlib import Path

import pytest
from programs import PROGRAMS, run

_, *SECTIONS = Path(__file__).with_name("case_names.txt").read_text().split("\n\n")
RELEASED = {program: cases for program, *cases in map(str.splitlines, SECTIONS)}


@pytest.mark.parametrize("program", RELEASED)
def test_no_case_is_renamed_or_renumbered(program):
    cases = RELEASED[program]
    assert cases
    assert run(program, "--list").lines[: len(cases)] == cases


def test_every_program_is_still_built():
    assert len(RELEASED) >= 40
    assert set(RELEASED) <= set(PROGRAMS)
