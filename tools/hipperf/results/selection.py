"""Narrows results to the cases that --filter and --axis choose."""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hipperf import arguments
from hipperf.errors import UserError
from hipperf.grouping import grouped
from hipperf.results.axes import values_by_axis
from hipperf.results.model import CaseAxes, Results, Unmeasured
from hipperf.text import listing

MAX_LISTED_AXES = 60

_DECIMAL = re.compile(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
# A size as the programs' --sizes takes it. A leading 0x means hexadecimal, and a leading 0 octal.
_SIZE = re.compile(r"(0x[0-9a-f]{1,16}|0[0-7]{0,22}|[1-9][0-9]{0,19})\s*(?:b|([kmg])(?:i?b)?)?")
_SIZE_FACTORS = {None: 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30}


def add_filter_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--filter",
        type=arguments.regex,
        metavar="REGEX",
        help="only cases whose name holds a match",
    )


def add_axis_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--axis",
        type=arguments.axis,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="only cases with this value, as in direction=H2D or bytes=4k; may be repeated",
    )


def _size(text: str) -> int | None:
    match = _SIZE.fullmatch(text.strip().lower())
    if not match:
        return None
    base = 16 if match[1].startswith("0x") else 8 if match[1].startswith("0") else 10
    return int(match[1], base) * _SIZE_FACTORS[match[2]]


def _means(text: str, value: str | float, unit: str) -> bool:
    """Says whether the text that the user typed stands for an axis's value."""
    if isinstance(value, str):
        return text == value
    if _DECIMAL.fullmatch(number := text.removesuffix(unit)):
        return float(number) == value
    return unit == "B" and _size(text) == value


class AxisChoice:
    """The --axis options. Values of one name are alternatives, and every name must hold."""

    def __init__(self, settings: Sequence[tuple[str, str]] = ()) -> None:
        self.settings = list(settings)
        by_name = grouped(settings, lambda setting: setting[0])
        self._wanted = {name: [text for _, text in group] for name, group in by_name.items()}

    def __bool__(self) -> bool:
        return bool(self.settings)

    @property
    def words(self) -> list[str]:
        """Returns the options as they go on a command line."""
        return [word for name, text in self.settings for word in ("--axis", f"{name}={text}")]

    def _holds(self, name: str, row: CaseAxes) -> bool:
        unit = row.axis_units.get(name, "")
        return name in row.axes and any(
            _means(text, row.axes[name], unit) for text in self._wanted[name]
        )

    def matches(self, row: CaseAxes) -> bool:
        return all(self._holds(name, row) for name in self._wanted)

    def advice(self, rows: Iterable[CaseAxes]) -> str:
        """Explains why none of the rows matches, by naming what the user can choose instead."""
        rows = list(rows)
        known = values_by_axis(rows)
        for name in self._wanted:
            if name not in known:
                names = listing(sorted(known), MAX_LISTED_AXES) or "none"
                return f"there is no axis {name!r}; the axes are: {names}"
        held: list[str] = []
        for name in self._wanted:
            matching = [row for row in rows if self._holds(name, row)]
            if not matching:
                among = f"with that {' and '.join(held)}, " if held else ""
                if values := values_by_axis(rows).get(name):
                    return f"{among}the values of {name} are: {listing(values)}"
                return f"{among}no case has the axis {name!r}"
            rows = matching
            held.append(name)
        return "the matching cases were skipped"


def _narrowed(side: Results, chosen: set[str], by_program: dict[str, set[str]]) -> Results:
    reached = {(row.program, row.name, row.round) for row in side.rows}

    def matters(failure: Unmeasured) -> bool:
        """A crash is recorded under the program's name. It matters if it cost a chosen case."""
        return failure.name in chosen or any(
            (failure.name, name, failure.round) not in reached
            for name in by_program.get(failure.name, ())
        )

    # Advice rests on all the cases of its program, so it is kept whole or not at all.
    programs = {row.program for row in side.rows if row.name in chosen}
    return replace(
        side,
        cases={name: rows for name, rows in side.cases.items() if name in chosen},
        skipped=[row for row in side.skipped if row.name in chosen],
        failed=list(filter(matters, side.failed)),
        advice=tuple(item for item in side.advice if item.program in programs),
    )


def select(
    sides: list[Results], pattern: re.Pattern[str] | None, axes: AxisChoice | None = None
) -> list[Results]:
    """Keeps a case in every file if it matches in any of them.

    The same case can have other axes in an older file, and must not seem to be missing there.
    """
    if not (pattern or axes):
        return sides
    rows = [row for side in sides for row in side.rows if not pattern or pattern.search(row.name)]
    chosen = {row.name for row in rows if not axes or axes.matches(row)}
    by_program: dict[str, set[str]] = defaultdict(set)
    for side in sides:
        for name in chosen & side.cases.keys():
            for row in side.cases[name]:
                by_program[row.program].add(name)
    selected = [_narrowed(side, chosen, by_program) for side in sides]
    if any(side.cases or side.failed for side in selected):
        return selected
    words = [f"--filter {pattern.pattern!r}"] if pattern else []
    words += axes.words if axes else []
    advice = f": {axes.advice(rows)}" if axes and rows else ""
    raise UserError(f"{' '.join(words)} matches no case that ran{advice}")
