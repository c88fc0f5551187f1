"""Searches each machine, and puts what it finds in terms of files, dates and cases."""

import math
from dataclasses import dataclass, field, replace
from statistics import median

import numpy as np

from hipperf.grouping import grouped
from hipperf.history import causes, failures
from hipperf.history.detection import detect
from hipperf.history.machines import Machine, Use
from hipperf.history.model import MIN_NIGHTS, MIN_STEP_NIGHTS, TIME, Change, Figure, Shape, Status
from hipperf.history.reading import File
from hipperf.history.series import is_ratio
from hipperf.results.context import Difference
from hipperf.results.model import CaseKey
from hipperf.stats import medians

# The values before and after a change are the medians of at most this many nights.
NEAR_NIGHTS = 10


@dataclass(frozen=True)
class Moved:
    """One figure of a finding."""

    column: int
    figure: Figure
    before: float | None
    after: float | None
    change: float | None  # 0.1 if it costs 10% more; None if some of its values are not above 0


@dataclass(frozen=True)
class Finding:
    machine: Machine
    status: Status
    shape: Shape
    plausible: tuple[int, int]  # the earliest and the latest night on which it may have begun
    repaired: int | None
    cases: list[CaseKey]  # the clearest first
    moved: list[Moved] = field(default_factory=list)  # empty if the cases began to fail
    reasons: list[str] = field(default_factory=list)  # why they failed
    excess: float = 0  # as in Change
    is_repeat: bool = False  # true on one GPU of a pool that has the same finding

    @property
    def kind(self) -> str:
        return "failure" if not self.moved else "step" if self.shape.is_step else "drift"

    @property
    def is_open(self) -> bool:
        return self.status in (Status.STANDS, Status.SUSPECT)

    @property
    def leading(self) -> list[Moved]:
        """Returns the times that moved, or the metrics if no time did."""
        return [one for one in self.moved if one.figure.metric == TIME] or self.moved

    @property
    def change(self) -> float | None:
        ratios = [one.change for one in self.leading if one.change is not None]
        return median(ratios) if ratios else None

    def file(self, night: int) -> File:
        return self.machine.nights[night].file_with(self.cases[0])

    @property
    def sides(self) -> tuple[File, File]:
        """Returns the last file that surely lacks the change, and the first that surely has it."""
        case, nights = self.cases[0], self.machine.nights
        earlier = (self.file(night) for night in reversed(range(self.plausible[0])))
        old = next((one for one in earlier if case in one.traits), None)
        old = old or nights[max(self.plausible[0] - 1, 0)].file_with(case)
        return old, self.file(max(self.plausible[1], self.shape.end))

    @property
    def context(self) -> list[Difference]:
        return causes.differences(*self.sides)

    @property
    def command(self) -> str:
        return causes.command(*self.sides, self.cases)

    @property
    def program(self) -> str | None:
        return causes.common_program(self.cases)

    @property
    def among(self) -> list[CaseKey]:
        """Returns the cases of its program if it has one, and otherwise all cases."""
        program = self.program
        return [case for case in self.machine.table.traits if program in (None, case.program)]

    @property
    def axes(self) -> list[str]:
        return causes.common_axes(self.cases, self.among, self.machine.table.traits)


def _of_change(machine: Machine, change: Change) -> Finding:
    table, columns, (start, end) = machine.table, list(change.sizes), change.shape
    values = table.values[:, columns]
    first, stop = (
        max(change.window[0], start - NEAR_NIGHTS),
        min(change.window[1], end + NEAR_NIGHTS),
    )
    # A drift may begin on the second night and end on the last, so it is given a few of its own.
    reach = 0 if change.shape.is_step else 2
    before, after = values[first : start + reach], values[end - reach : stop]
    moved = [
        Moved(
            column,
            table.figures[column],
            None if math.isnan(old) else old,
            None if math.isnan(new) else new,
            math.expm1(min(change.sizes[column], 100)) if has_ratio else None,
        )
        for column, old, new, has_ratio in zip(
            columns,
            medians(before).tolist(),
            medians(after).tolist(),
            is_ratio(values),
            strict=True,
        )
    ]
    cases = list(dict.fromkeys(one.figure.case for one in moved))
    when = change.shape, change.plausible, change.repaired
    return Finding(machine, change.status, *when, cases, moved, excess=change.excess)


def _of_failures(machine: Machine, first_watched: int) -> list[Finding]:
    spells = failures.spells(machine, first_watched)
    together = grouped(spells, lambda one: (one.status, one.night, one.repaired))
    return [
        Finding(
            machine,
            status,
            Shape(night, night),
            (night, night),
            repaired,
            cases=[one.case for one in own],
            reasons=list(dict.fromkeys(reason for one in own for reason in one.reasons)),
        )
        for (status, night, repaired), own in together.items()
    ]


def _only_on_gpu(own: list[Finding], of_pool: list[Finding]) -> list[Finding]:
    """Returns the failures of a GPU's newest night that the pool takes to be over.

    The other GPUs of a pool may pass for many nights before this one has its next turn.
    """
    known = {case for one in of_pool if one.is_open and not one.moved for case in one.cases}
    return [
        one
        for one in own
        if one.status is Status.STANDS and not known.issuperset(one.cases)
        if any(case in one.cases for f in one.machine.nights[-1].files for case, _ in f.failures)
    ]


def _beside_pool(own: Finding, of_pool: list[Finding]) -> Finding:
    """Marks a GPU's finding that the pool has too. The pool may have seen more nights of it."""
    nights = own.machine.nights
    earliest = nights[max(own.plausible[0] - 2, 0)].date
    latest = nights[min(max(own.plausible[1], own.shape.end) + 1, len(nights) - 1)].files[-1].date
    for other in of_pool:
        pool, sizes = other.machine, (own.change or 0, other.change or 0)
        # A suspect may be only the rest of a step that the GPU's few nights could not prove.
        is_proved = (own.status, other.status) == (Status.SUSPECT, Status.STANDS)
        is_same = (
            own.cases[0] in other.cases
            and earliest <= pool.nights[other.shape.start].date <= latest
            and (is_proved or abs(sizes[0] - sizes[1]) <= abs(sizes[1]) / 2)
            and bool(own.moved and other.moved)
        )
        end = other.shape.start if other.status is not Status.REPAIRED else other.repaired or -1
        # The GPU knows better only if it has had enough nights since the pool was repaired.
        is_behind = len(nights) - own.machine.nights_before(pool.nights[end].date) < MIN_STEP_NIGHTS
        is_settled = is_proved or (other.status is not Status.SUSPECT and is_behind)
        if is_same and (own.status is other.status or is_settled):
            return replace(own, status=other.status, is_repeat=True)
    return own


def search(machines: list[Machine], min_effect: float, since: float) -> list[Finding]:
    """`min_effect` is a fraction. A regression from before the date `since` is accepted."""
    found: dict[Machine, list[Finding]] = {}
    histories = max(
        sum(len(m.nights) >= MIN_NIGHTS for m in machines if m.use is not Use.RETIRED), 1
    )
    for machine in machines:
        first_watched, table = machine.nights_before(since), machine.table
        own = _of_failures(machine, first_watched)
        if machine.pool:
            own = _only_on_gpu(own, found[machine.pool])
        if (np.isfinite(table.values).sum(axis=0) >= MIN_NIGHTS).any():
            changes = detect(table, min_effect, first_watched, histories if machine.pool else 1)
            own += [_of_change(machine, change) for change in changes]
        if machine.pool:
            own = [_beside_pool(one, found[machine.pool]) for one in own]
        if machine.use is Use.RETIRED:
            own = [replace(one, status=Status.RETIRED) if one.is_open else one for one in own]
        own.sort(key=lambda one: (list(Status).index(one.status), -one.shape.start))
        found[machine] = own
    return [finding for own in found.values() for finding in own]
