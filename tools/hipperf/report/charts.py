"""Chooses the charts. A curve joins cases that differ only in one amount, such as bytes."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from hipperf.grouping import grouped
from hipperf.report.runs import BANDWIDTH, LARGEST_PLOTTED, TIME, Quantity, RunCase, positive
from hipperf.results.axes import DIRECTIONS, labels

MAX_CHARTS = 8
MAX_CURVES = 8  # in one chart
LEAST_POINTS = 3  # of a curve, or bars of a chart
# The cases that answer each question, by the start of their names.
QUESTIONS = {
    "Which host memory is fastest to the GPU?": ("transfer/H2D/", BANDWIDTH),
    "Which host memory is fastest from the GPU?": ("transfer/D2H/", BANDWIDTH),
    "What does a small copy cost?": ("small-copy/", TIME),
    "How should scattered blocks be copied?": ("scatter/H2D/pinned/(?!whole)", BANDWIDTH),
    "How fast are reads as the data outgrows the caches?": ("working-set/", BANDWIDTH),
    "How long does one read of GPU memory take?": ("latency/device/", TIME),
    "Is a graph faster than direct launches?": ("graph/chain/kernel/(direct|replay)/", TIME),
    "What does a launch cost with more streams?": ("launch/throughput/streams/", TIME),
}


class Amount(NamedTuple):
    """An axis whose values are numbers. A count has an empty unit."""

    name: str
    unit: str


class Curve(NamedTuple):
    against: Amount
    parts: tuple[str, ...]  # the labels of the other axes
    cases: list[RunCase]  # of all runs, with the amounts rising

    def amount(self, case: RunCase) -> float:
        return _amounts(case)[self.against]

    @property
    def is_long(self) -> bool:
        return max(Counter(case.run for case in self.cases).values()) >= LEAST_POINTS


class Chart(NamedTuple):
    """Its curves are all long or all short. Short ones are drawn as bars, at the largest amount."""

    question: str  # empty if the chart answers none of the QUESTIONS
    quantity: Quantity
    curves: list[Curve]

    def subject_and_labels(self) -> tuple[str, list[str]]:
        """The parts that all curves share are the subject, and the others each curve's label."""
        parts = [curve.parts for curve in self.curves]
        differs = [len(set(words)) > 1 for words in zip_longest(*parts)]
        subject = "/".join(part for at, part in enumerate(parts[0]) if not differs[at])
        own = ["/".join(part for at, part in enumerate(one) if differs[at]) for one in parts]
        return subject, [label or subject for label in own]


def _amounts(case: RunCase) -> dict[Amount, float]:
    """Returns the amounts of a case that a chart can show. Sizes need a logarithmic scale."""
    units = case.description.axis_units
    return {
        Amount(name, units.get(name, "")): value
        for name, value in sorted(case.description.axes.items())
        if not isinstance(value, str) and abs(value) < LARGEST_PLOTTED
        if units.get(name) != "B" or positive(value)
    }


def _curves(cases: list[RunCase]) -> Iterator[Curve]:
    """Of several amounts, uses the one with the longest curve, and of equal ones the size."""
    for amounts, alike in grouped(cases, lambda case: tuple(_amounts(case))).items():
        ways = {one: _curves_against(one, alike) for one in amounts}
        merit = {a: (max(len(c.cases) for c in own), a.unit == "B") for a, own in ways.items()}
        yield from ways[max(merit, key=merit.__getitem__)] if ways else []


def _curves_against(against: Amount, cases: list[RunCase]) -> list[Curve]:
    by_parts = grouped(cases, lambda case: labels(case.description, [against.name]))
    return [
        Curve(against, parts, sorted(own, key=lambda case: _amounts(case)[against]))
        for parts, own in by_parts.items()
    ]


def _answers(cases: list[RunCase]) -> Iterator[Chart]:
    for question, (pattern, quantity) in QUESTIONS.items():
        own = [case for case in cases if re.match(pattern, case.name) and quantity in case.figures]
        for curves in grouped(_curves(own), lambda curve: curve.against).values():
            long = [curve for curve in curves if curve.is_long]
            if long or len(curves) >= LEAST_POINTS:
                yield Chart(question, quantity, (long or curves)[:MAX_CURVES])


def _others(cases: list[RunCase]) -> Iterator[Chart]:
    """Draws the bandwidth or else the time, and each metric that has a direction and is not 0."""

    def kind(curve: Curve) -> tuple[object, ...]:
        return curve.against, BANDWIDTH in curve.cases[0].figures, *DIRECTIONS & set(curve.parts)

    for own in grouped(cases, lambda case: case.program).values():
        for alike in grouped((one for one in _curves(own) if one.is_long), kind).values():
            for start in range(0, len(alike), MAX_CURVES):
                curves = alike[start : start + MAX_CURVES]
                figures = [
                    pair for c in curves for case in c.cases for pair in case.figures.items()
                ]
                yield Chart("", BANDWIDTH if kind(curves[0])[1] else TIME, curves)
                metrics = (one for one, value in figures if value and one.is_directed)
                yield from (Chart("", metric, curves) for metric in dict.fromkeys(metrics))


def choose(cases: list[RunCase]) -> tuple[list[Chart], int]:
    """Returns the charts to draw, and how many more there are.

    Beside the answers to the QUESTIONS, the other charts are drawn only if all of them fit.
    """
    cases = [case for case in cases if positive(case.figures[TIME])]
    answers = list(_answers(cases))
    used = {case.name for chart in answers for curve in chart.curves for case in curve.cases}
    others = _others([case for case in cases if case.name not in used])
    charts = answers + sorted(others, key=lambda chart: chart.quantity.is_directed)
    drawn = answers if answers and len(charts) > MAX_CHARTS else charts[:MAX_CHARTS]
    return drawn, len(charts) - len(drawn)
