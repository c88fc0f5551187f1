"""Asks a program which cases it has, without measuring them."""

import msgspec

from hipperf.processes.process import Job, run_for_json
from hipperf.processes.stopping import Stop
from hipperf.results.model import CaseAxes

LIMIT_SECONDS = 30


class Listed(CaseAxes):
    name: str = ""
    index: int = 0


class _Catalogue(msgspec.Struct):
    cases: list[Listed]


def listed_cases(command: list[str], variables: dict[str, str], stop: Stop) -> list[Listed]:
    """Returns the cases, or an empty list if the program writes no catalogue."""
    _, text = run_for_json(Job([*command, "--list"], variables, LIMIT_SECONDS), stop)
    try:
        return msgspec.json.decode(text, type=_Catalogue).cases
    except ValueError:
        return []
