"""Chooses the curves to plot. A curve joins cases that differ only in one amount, such as bytes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from operator import methodcaller
from typing import NamedTuple

from hipperf.grouping import grouped
from hipperf.report.runs import BANDWIDTH, LARGEST_PLOTTED, Run, RunCase, positive
from hipperf.results.axes import DIRECTIONS, labels

MAX_CURVES = 10  # in one chart, because no more colours can be told apart
MAX_CHARTS_OF_PROGRAM = 8
MAX_JOINED_RATIO = 100  # A line across a wider gap would suggest figures that nobody measured.


class Amount(NamedTuple):
    """An axis whose values are numbers. A count has an empty unit."""

    name: str
    unit: str


def gaps(amounts: list[float]) -> list[int]:
    """Returns the position of each of the rising amounts that is too far from the one before it.

    Zero has no ratio to another amount, so a line from zero may reach any amount below 1000.
    """
    return [
        position
        for position, (low, high) in enumerate(pairwise(amounts), start=1)
        if (high > MAX_JOINED_RATIO * low if low > 0 else high >= 1000)
    ]


@dataclass(frozen=True)
class Curve:
    against: Amount
    parts: tuple[str, ...]  # the labels of the other axes
    cases: list[RunCase]  # of all runs

    def lines(self) -> dict[Run, dict[float, RunCase]]:
        """Returns each run's cases by their amounts, which rise."""
        lines: dict[Run, dict[float, RunCase]] = {}
        for case in sorted(self.cases, key=lambda case: _amounts(case)[self.against]):
            lines.setdefault(case.run, {})[_amounts(case)[self.against]] = case
        return lines

    def part(self, position: int) -> str:
        return self.parts[position] if position < len(self.parts) else ""


def title_and_labels(chart: list[Curve]) -> tuple[str, list[str]]:
    """The parts that all curves share are the title, and the others are each curve's label."""
    differs = [len(set(words)) > 1 for words in zip_longest(*(curve.parts for curve in chart))]
    title = "/".join(part for at, part in enumerate(chart[0].parts) if not differs[at])
    own = ["/".join(part for at, part in enumerate(one.parts) if differs[at]) for one in chart]
    return title, [label or title for label in own]


def _amounts(case: RunCase) -> dict[Amount, float]:
    """Returns the amounts of a case that a chart can show. Sizes need a logarithmic scale."""
    amounts = {}
    for name, value in sorted(case.description.axes.items()):
        unit = case.description.axis_units.get(name, "")
        if isinstance(value, str) or abs(value) >= LARGEST_PLOTTED:
            continue
        if unit != "B" or positive(value):
            amounts[Amount(name, unit)] = value
    return amounts


def _best_amount(cases: list[RunCase]) -> Amount:
    """Of the amounts that these cases share, returns the one that makes the best curves.

    That is the one that puts the most cases on a curve, and then the one with the most values.
    """
    distinct = {case.name: case for case in cases}.values()

    def merit(amount: Amount) -> tuple[int, int, bool]:
        lengths = Counter(labels(case.description, [amount.name]) for case in distinct).values()
        values = {case.description.axes[amount.name] for case in distinct}
        return sum(length for length in lengths if length > 1), len(values), amount.unit == "B"

    return max(_amounts(cases[0]), key=merit)


def _curves(cases: list[RunCase]) -> Iterator[Curve]:
    curves: dict[tuple[Amount, tuple[str, ...]], list[RunCase]] = {}
    for alike in grouped(filter(_amounts, cases), lambda case: tuple(_amounts(case))).values():
        against = _best_amount(alike)
        for case in alike:
            curves.setdefault((against, labels(case.description, [against.name])), []).append(case)
    for (against, parts), own in curves.items():
        if max(Counter(case.run for case in own).values()) > 1:
            yield Curve(against, parts, own)


def _kind(curve: Curve) -> tuple[object, ...]:
    """Curves share a chart if their amount and direction agree, and all or none move bytes."""
    directions = (part for part in curve.parts if part in DIRECTIONS)
    return curve.against, any(BANDWIDTH in case.figures for case in curve.cases), *directions


def _divide(curves: list[Curve]) -> list[list[Curve]]:
    """Splits a crowded chart by the axis that gives the fewest charts."""
    if len(curves) <= MAX_CURVES:
        return [curves]
    positions = range(max(len(curve.parts) for curve in curves))
    ways = [grouped(curves, methodcaller("part", position)) for position in positions]
    fewest = min((way for way in ways if len(way) > 1), key=len, default={})
    if not fewest or len(fewest) > MAX_CHARTS_OF_PROGRAM:
        return [curves[start : start + MAX_CURVES] for start in range(0, len(curves), MAX_CURVES)]
    return [chart for group in fewest.values() for chart in _divide(group)]


def charts(cases: list[RunCase]) -> list[list[Curve]]:
    """Returns the curves of each chart that the cases of one program make."""
    return [chart for alike in grouped(_curves(cases), _kind).values() for chart in _divide(alike)]
