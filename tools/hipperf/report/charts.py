"""Chooses the curves against size to plot, from the cases' names."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import methodcaller

from hipperf.grouping import grouped
from hipperf.report.runs import Case, Run, positive

MAX_CURVES = 10  # in one chart: the colours that can be told apart
MAX_CHARTS = 72
MAX_CHARTS_OF_PROGRAM = 8

# These come first on the page, and are the last to be left out.
LEADING_PROGRAMS = (
    "hipPerfTransferStrategy",
    "hipPerfMemBandwidth",
    "hipPerfLaunchLatency",
    "hipPerfMemcpy1D",
)
UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40}
_SIZE = re.compile(rf"(\d{{1,15}})({'|'.join(UNITS)})((?:x\d{{1,6}}){{0,2}})")
_DIRECTIONS = {"H2D", "D2H", "D2D", "H2H", "peer"}


@dataclass
class Curve:
    """The cases whose names differ only in a size."""

    program: str
    parts: tuple[str, ...]  # of the name, without the size
    points: dict[int, list[tuple[int, Case]]] = field(default_factory=dict)  # by run; by bytes

    @property
    def has_bandwidth(self) -> bool:
        points = (point for run in self.points.values() for point in run)
        return any(case.gigabytes_per_second for _, case in points)

    def part(self, position: int) -> str:
        return self.parts[position] if position < len(self.parts) else ""


@dataclass(frozen=True)
class Chart:
    program: str
    curves: list[Curve]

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


def in_page_order(programs: Iterable[str]) -> list[str]:
    places = {program: place for place, program in enumerate(LEADING_PROGRAMS)}
    return sorted(programs, key=lambda program: (places.get(program, len(places)), program))


def split_size(name: str) -> tuple[tuple[str, ...], int] | None:
    """The name's other parts, and its bytes. The rows and slices of a shape stay in the name."""
    parts = name.split("/")
    for position in reversed(range(len(parts))):
        if match := _SIZE.fullmatch(parts[position]):
            number, unit, shape = match.groups()
            size = int(number) * UNITS[unit] * math.prod(map(int, shape.split("x")[1:]))
            parts[position : position + 1] = [shape] if shape else []
            return (tuple(parts), size) if positive(size) else None
    return None


def _curves(runs: list[Run]) -> list[Curve]:
    curves: dict[tuple[str, ...], Curve] = {}
    for number, run in enumerate(runs):
        for case in run.cases.values():
            if (split := split_size(case.name)) and positive(case.microseconds):
                parts, size = split
                curve = curves.setdefault((case.program, *parts), Curve(case.program, parts))
                curve.points.setdefault(number, []).append((size, case))
    for curve in curves.values():
        for points in curve.points.values():
            points.sort(key=lambda point: point[0])
    return [curve for curve in curves.values() if max(map(len, curve.points.values())) > 1]


def _kind(curve: Curve) -> tuple[object, ...]:
    """Curves share a chart only if they go the same way, and all or none have a bandwidth."""
    return (curve.has_bandwidth, *(part for part in curve.parts if part in _DIRECTIONS))


def _divide(curves: list[Curve]) -> list[list[Curve]]:
    """Splits a crowded chart by the part of the names that gives the fewest charts."""
    if len(curves) <= MAX_CURVES:
        return [curves]
    positions = range(max(len(curve.parts) for curve in curves))
    ways = [grouped(curves, methodcaller("part", position)) for position in positions]
    fewest = min((way for way in ways if len(way) > 1), key=len, default={})
    if not fewest or len(fewest) > MAX_CHARTS_OF_PROGRAM:
        return [curves[start : start + MAX_CURVES] for start in range(0, len(curves), MAX_CURVES)]
    return [chart for group in fewest.values() for chart in _divide(group)]


def size_charts(runs: list[Run]) -> tuple[list[Chart], int]:
    """The charts to draw, and how many more there would be."""
    by_program = grouped(_curves(runs), lambda curve: curve.program)
    charts, total = [], 0
    for program in in_page_order(by_program):
        kinds = grouped(by_program[program], _kind).values()
        groups = [group for curves in kinds for group in _divide(curves)]
        charts += [Chart(program, group) for group in groups[:MAX_CHARTS_OF_PROGRAM]]
        total += len(groups)
    del charts[MAX_CHARTS:]
    return charts, total - len(charts)
