"""Chooses the curves to plot. A curve joins cases that differ only in one amount, such as bytes."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from operator import methodcaller
from typing import NamedTuple

from hipperf.grouping import grouped
from hipperf.report import layout
from hipperf.report.figures import Quantity, quantities
from hipperf.report.runs import Case, Run, plottable, positive
from hipperf.results.axes import DIRECTIONS, labels

MAX_CURVES = 10  # in one chart, because no more colours can be told apart
MAX_CHARTS = 72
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


@dataclass
class Curve:
    program: str
    against: Amount
    parts: tuple[str, ...]  # the labels of the other axes
    points: dict[int, list[tuple[float, Case]]] = field(default_factory=dict)  # by run, rising

    @property
    def cases(self) -> list[Case]:
        return [case for points in self.points.values() for _, case in points]

    @property
    def has_bandwidth(self) -> bool:
        return any(case.gigabytes_per_second for case in self.cases)

    def part(self, position: int) -> str:
        return self.parts[position] if position < len(self.parts) else ""


@dataclass(frozen=True)
class Chart:
    """The parts that all curves share are the title, and the others are each curve's label."""

    program: str
    curves: list[Curve]

    @property
    def against(self) -> Amount:
        return self.curves[0].against

    @property
    def cases(self) -> list[Case]:
        return [case for curve in self.curves for case in curve.cases]

    @property
    def amounts(self) -> list[float]:
        runs = (points for curve in self.curves for points in curve.points.values())
        return sorted({amount for points in runs for amount, _ in points})

    @property
    def runs(self) -> list[int]:
        return sorted({run for curve in self.curves for run in curve.points})

    @property
    def has_lines(self) -> bool:
        runs = (points for curve in self.curves for points in curve.points.values())
        return any(len(gaps([amount for amount, _ in own])) < len(own) - 1 for own in runs)

    @property
    def quantities(self) -> list[Quantity]:
        return quantities(self.cases)

    def _is_shared(self, position: int) -> bool:
        return len({curve.part(position) for curve in self.curves}) == 1

    @property
    def title(self) -> str:
        parts = enumerate(self.curves[0].parts)
        return "/".join(part for position, part in parts if self._is_shared(position))

    @property
    def labels(self) -> list[str]:
        return [
            "/".join(part for at, part in enumerate(curve.parts) if not self._is_shared(at))
            or self.title
            for curve in self.curves
        ]


def _amounts(case: Case) -> dict[Amount, float]:
    """Returns the amounts of a case that a chart can show. Sizes need a logarithmic scale."""
    row = case.description
    amounts = {
        Amount(name, row.axis_units.get(name, "")): value
        for name, value in sorted(row.axes.items())
        if not isinstance(value, str)
    }
    return {
        amount: value
        for amount, value in amounts.items()
        if (positive(value) if amount.unit == "B" else plottable(value))
    }


def _best_amount(cases: list[Case]) -> Amount:
    """Of the amounts that these cases share, returns the one that makes the best curves.

    That is the one that puts the most cases on a curve, and then the one with the most values.
    """
    distinct = {case.name: case for case in cases}.values()

    def merit(amount: Amount) -> tuple[int, int, bool]:
        lengths = Counter(labels(case.description, [amount.name]) for case in distinct).values()
        values = {case.description.axes[amount.name] for case in distinct}
        return sum(length for length in lengths if length > 1), len(values), amount.unit == "B"

    return max(_amounts(cases[0]), key=merit)


def _curves(runs: list[Run]) -> list[Curve]:
    def sort_of(case: Case) -> tuple[object, ...]:
        return case.program, *_amounts(case)

    numbered = [
        (number, case)
        for number, run in enumerate(runs)
        for case in run.cases.values()
        if _amounts(case) and positive(case.microseconds)
    ]
    alike = grouped((case for _, case in numbered), sort_of)
    best = {sort: _best_amount(cases) for sort, cases in alike.items()}
    curves: dict[tuple[object, ...], Curve] = {}
    for number, case in numbered:
        against = best[sort_of(case)]
        key = case.program, against, labels(case.description, [against.name])
        curve = curves.setdefault(key, Curve(*key))
        curve.points.setdefault(number, []).append((_amounts(case)[against], case))
    for curve in curves.values():
        for points in curve.points.values():
            points.sort(key=lambda point: point[0])
    return [curve for curve in curves.values() if max(map(len, curve.points.values())) > 1]


def _kind(curve: Curve) -> tuple[object, ...]:
    """Curves share a chart if their amount and direction agree, and all or none move bytes."""
    directions = (part for part in curve.parts if part in DIRECTIONS)
    return curve.against, curve.has_bandwidth, *directions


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


def all_charts(runs: list[Run]) -> dict[str, list[Chart]]:
    """Returns the charts of each program, before the page's limits apply."""
    return {
        program: [
            Chart(program, group)
            for alike in grouped(curves, _kind).values()
            for group in _divide(alike)
        ]
        for program, curves in grouped(_curves(runs), lambda curve: curve.program).items()
    }


def size_charts(runs: list[Run]) -> tuple[list[Chart], int]:
    """Returns the charts to draw, and the number of charts that are left out."""
    chosen, left_out = layout.fit(runs, all_charts(runs), MAX_CHARTS_OF_PROGRAM, MAX_CHARTS)
    return [chart for charts in chosen.values() for chart in charts], left_out
