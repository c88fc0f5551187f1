"""Turns a table into the series that are searched: all cases together, groups and single figures.

A night that is slow for all cases would hide a small change in a few. So that common level is
taken out of every series, and is searched as a series of its own.
"""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hipperf.grouping import grouped
from hipperf.history import robust
from hipperf.history.model import Flags, Indices, NightlyTable
from hipperf.stats import Floats, medians

# With fewer cases, their median says more about some of them than about the night.
MIN_CASES_FOR_COMMON_LEVEL = 6
# Metrics and cold cases are "rough": they are often one reading or a tail.
LEAST_ROUGH_EFFECT = 0.1


class Thresholds(NamedTuple):
    alpha: float  # how often all series of this kind in an unchanged history may give a finding
    suspect_sigmas: float  # the last night is suspect if it is this far above the usual ones


KINDS = {
    "common": Thresholds(0.008, 3.5),
    "program": Thresholds(0.016, 6.0),
    "axis": Thresholds(0.003, 7.0),
    "time": Thresholds(0.005, 8.0),
    "rough": Thresholds(0.002, 12.0),
}


class SeriesColumns(NamedTuple):
    """The figures that one series is made of."""

    kind: str  # a key of KINDS
    columns: Indices


def is_ratio(values: Floats) -> Flags:
    """Returns for each column whether all its values have a logarithm."""
    return np.asarray(~(values <= 0).any(axis=0))


def log_costs(table: NightlyTable) -> Floats:
    """Returns logarithms that rise as a figure gets worse, and have a median of 0."""
    values = table.values.copy()
    # A count may be 0. Such a series is moved up until it is positive, which keeps its order.
    odd = values[:, ~is_ratio(values)]
    largest = np.fmax.reduce(np.abs(odd))
    values[:, ~is_ratio(values)] = 1 + (odd - np.fmin.reduce(odd)) / np.where(largest, largest, 1)
    costs = np.log(values) * [1 if one.better == "lower" else -1 for one in table.figures]
    centred: Floats = costs - medians(costs)
    return centred


def _common_level(costs: Floats) -> Floats:
    measured = np.isfinite(costs).sum(axis=1)
    enough = measured >= max(MIN_CASES_FOR_COMMON_LEVEL, np.median(measured) / 4)
    return np.where(enough, medians(costs.T), np.nan)


def _slopes(costs: Floats, common: Floats) -> Floats:
    """Returns how far each figure follows the common level from one night to the next.

    On a busy host, a launch follows it fully and a kernel's bandwidth not at all.
    """
    moves, jumps = np.diff(common)[:, None], np.diff(costs, axis=0)
    # The largest moves may be changes, which say nothing about an ordinary night.
    usual = np.abs(moves) <= np.quantile(np.abs(moves), 0.9, method="lower")
    moves = np.where(usual & np.isfinite(jumps), moves, np.nan)
    squares = robust.means(moves**2) + (robust.LEAST_NOISE / 10) ** 2
    slopes = np.ones(costs.shape[1])
    for _ in range(3):
        rest = jumps - slopes * moves
        reach = 4 * medians(np.abs(rest))
        slopes += robust.means(np.clip(rest, -reach, reach) * moves) / squares
    return np.clip(slopes, 0, 1.5)


class Matrix:
    """Some series, with their noise, and with their bad nights pulled in."""

    def __init__(self, values: Floats) -> None:
        self.values = values

    @cached_property
    def sigmas(self) -> Floats:
        return robust.noise(self.values)

    @cached_property
    def clean(self) -> Floats:
        return robust.cleaned(self.values, self.sigmas)

    @cached_property
    def clean_but_newest(self) -> Floats:
        """Cleaning takes the last two values for bad nights, but a suspect is about those."""
        later_values = np.cumsum(np.isfinite(self.values[::-1]), axis=0)[::-1]
        sigmas = np.minimum(self.sigmas, 3 * robust.median_jumps(self.values))
        clean = robust.cleaned(self.values, sigmas)
        return np.where(later_values <= robust.MEDIAN_NIGHTS // 2, self.values, clean)


class AllSeries:
    def __init__(self, table: NightlyTable, min_effect: float, moved: Collection[int] = ()) -> None:
        """Some column must have MIN_NIGHTS nights. The common level leaves out those in `moved`."""
        self.table = table
        self.raw = Matrix(log_costs(table))
        self.is_rough = np.array(
            [bool(one.metric) or table.traits[one.case].is_cold for one in table.figures]
        )
        rough_effect = max(min_effect, LEAST_ROUGH_EFFECT)
        self.margins: Floats = np.log1p(np.where(self.is_rough, rough_effect, min_effect))
        judged = table.judged
        self.times = judged[~self.is_rough[judged]]
        self.common = _common_level(self.raw.values[:, np.setdiff1d(self.times, list(moved))])
        shifts = np.nan_to_num(self.common)
        self.own = Matrix(self.raw.values - np.outer(shifts, _slopes(self.raw.values, shifts)))
        groups = self._groups(judged)
        singles = [
            SeriesColumns("rough" if self.is_rough[column] else "time", np.array([column]))
            for column in judged
        ]
        # Each of `groups` has a column in `searched`. The first is the common level.
        self.groups = [SeriesColumns("common", self.times), *groups, *singles]
        self.least_sizes = np.array(
            [self.margins[one.columns].min(initial=np.inf) for one in self.groups]
        )
        numbers = {case: number for number, case in enumerate(table.traits)}
        self.case_numbers = np.array([numbers[one.case] for one in table.figures])
        together = [
            robust.pooled(self.own.values[:, own], self.own.sigmas[own]) for _, own in groups
        ]
        self.searched = Matrix(
            np.column_stack([self.common, *together, self.own.values[:, judged]])
        )

    def _groups(self, judged: Indices) -> list[SeriesColumns]:
        """Returns each program, each value of an axis, and a program's like rough figures."""
        figures, times = self.table.figures, self.times.tolist()
        by_axis: dict[str, list[int]] = {}
        for column in times:
            for value in self.table.traits[figures[column].case].axes:
                by_axis.setdefault(value, []).append(column)
        rough = judged[self.is_rough[judged]].tolist()
        kinds = {
            "program": grouped(times, lambda column: figures[column].case.program).values(),
            "axis": by_axis.values(),
            "rough": grouped(
                rough, lambda column: (figures[column].case.program, figures[column].metric)
            ).values(),
        }
        distinct: dict[tuple[int, ...], str] = {}
        for kind, sets in kinds.items():
            for columns in sets:
                if len(columns) > 1 or kind == "program":
                    distinct.setdefault(tuple(columns), kind)
        return [SeriesColumns(kind, np.array(columns)) for columns, kind in distinct.items()]
