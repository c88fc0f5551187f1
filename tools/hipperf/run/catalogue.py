"""Asks a program which cases it has, without measuring them."""

import msgspec

from hipperf.processes.process import Job, run_for_json
from hipperf.processes.stopping import Stop
from hipperf.results.model import CaseAxes

LIMIT_SECONDS = 30


class _Catalogue(msgspec.Struct):
    cases: list[CaseAxes]


def listed_cases(command: list[str], variables: dict[str, str], stop: Stop) -> list[CaseAxes]:
    """Returns the axes of each case, or an empty list if the program writes no catalogue."""
    _, text = run_for_json(Job([*command, "--list"], variables, LIMIT_SECONDS), stop)
    try:
        return msgspec.json.decode(text, type=_Catalogue).cases
    except ValueError:
        return []
