"""The nights of one kind of machine as a table, and the changes that are found in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hipperf.results.model import CaseKey
from hipperf.stats import Floats

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

TIME = ""  # the `metric` of a case's own time
MIN_NIGHTS = 8  # a figure with fewer is not judged
MIN_STEP_NIGHTS = 3  # a change that lasts fewer may be a bad night


class Figure(NamedTuple):
    """What one series follows: the time of a case, or one of its metrics."""

    case: CaseKey
    metric: str = TIME
    unit: str = "ns"
    better: str = "lower"

    @property
    def label(self) -> str:
        return f"{self.case.name} [{self.metric}]" if self.metric else self.case.name


class Traits(NamedTuple):
    axes: tuple[str, ...] = ()  # such as direction=H2D
    is_cold: bool = False


@dataclass(frozen=True)
class NightlyTable:
    figures: list[Figure]
    traits: dict[CaseKey, Traits]
    values: Floats  # a row for each night and a column for each figure; NaN if not measured
    rounds: float  # the processes that a value usually comes from

    @property
    def judged(self) -> Indices:
        """Returns the columns that have enough nights."""
        return np.flatnonzero(np.isfinite(self.values).sum(axis=0) >= MIN_NIGHTS)


class Shape(NamedTuple):
    """When a change happened, in numbers of nights. A step has the same `start` and `end`."""

    start: int  # the first night that shows some of the change
    end: int  # the first night that shows all of it

    @property
    def is_step(self) -> bool:
        return self.start == self.end

    def overlaps(self, other: "Shape") -> bool:
        return self.start <= other.end and other.start <= self.end

    def profile(self, nights: Indices) -> Floats:
        """Returns the share of the change that each of these nights shows."""
        return design([self], nights)[:, 0]


def design(shapes: Sequence[Shape], nights: Indices) -> Floats:
    """Returns a column with the profile of each shape, and a last one of ones."""
    starts, ends = np.array([*shapes, (-1, -1)]).T
    shares: Floats = (nights[:, None] - starts + 1) / (ends - starts + 1)
    return shares.clip(0, 1)


class Status(Enum):
    """The order is that of a report."""

    STANDS = "regression"
    SUSPECT = "suspect"
    REPAIRED = "repaired"
    ACCEPTED = "accepted"
    RETIRED = "retired"
    IMPROVEMENT = "improvement"


@dataclass(kw_only=True)
class Change:
    """Figures that moved together, or cases that began to fail together."""

    status: Status
    shape: Shape
    plausible: tuple[int, int]  # the earliest and the latest night on which it may have begun
    repaired: int | None = None  # the first night that was well again, if that is known
    failures: dict[CaseKey, list[str]] = field(default_factory=dict)  # with their reasons
    # By column of the table, with the clearest first. Each is log(new cost / old cost).
    sizes: dict[int, float] = field(default_factory=dict)
    window: tuple[int, int] = (0, 0)  # the nights around it without another step, as in range()
    is_common: bool = False  # true if it moved the level that all cases have in common
    excess: float = 0  # of a suspect: the most that one of the searched series has risen

    @property
    def is_open(self) -> bool:
        return self.status in (Status.STANDS, Status.SUSPECT)
