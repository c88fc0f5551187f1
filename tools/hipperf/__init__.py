"""Runs, compares and plots the results of the hipperf benchmarks.

The functions import what they need as they are called, so that every command starts quickly.
"""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from hipperf import errors

if TYPE_CHECKING:
    from hipperf.compare.outcome import Outcome
    from hipperf.results.model import Results

__version__ = "0.1.0"
__all__ = ["compare", "errors", "load"]

# The first import of this package would replace the function `compare`, so it must come before it.
import_module("hipperf.compare")


def load(path: str | PathLike[str]) -> "Results":
    """Reads a result file. Raises hipperf.errors.UserError if it is missing or damaged."""
    from hipperf.results import reader

    return reader.read(Path(path).expanduser())


def compare(
    old: "Results | str | PathLike[str]", new: "Results | str | PathLike[str]"
) -> "Outcome":
    """Judges `new` against `old` as `hipperf compare` does. Each is a path, or from `load`."""
    from hipperf.compare import data, document, judging, outcome

    old, new = (load(one) if isinstance(one, str | PathLike) else one for one in (old, new))
    found = judging.compare(old, new)
    verdict, cases = document.of(found, everything=True).verdict, [*map(data.record, found.cases)]
    return outcome.Outcome(verdict.exit_code, verdict.closing_line, found.notes, cases)
