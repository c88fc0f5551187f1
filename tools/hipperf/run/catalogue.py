"""Asks a program which cases it has, without measuring them."""

import tempfile
from pathlib import Path

import msgspec

from hipperf.processes.process import json_option, run_process
from hipperf.processes.stopping import Stop
from hipperf.results.model import CaseAxes

LIMIT_SECONDS = 30


class _Catalogue(msgspec.Struct):
    cases: list[CaseAxes]


def listed_cases(command: list[str], variables: dict[str, str], stop: Stop) -> list[CaseAxes]:
    """Returns the axes of each case, or an empty list if the program writes no catalogue."""
    with tempfile.TemporaryDirectory(prefix="hipperf-") as folder:
        path = Path(folder, "catalogue.json")
        command = [*command, "--list", *json_option(path)]
        run_process(command, variables, LIMIT_SECONDS, stop, lambda: None)
        try:
            return msgspec.json.decode(path.read_bytes(), type=_Catalogue).cases
        except (OSError, ValueError):
            return []
