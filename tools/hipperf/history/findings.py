"""Searches each kind of machine, and puts what it finds in terms of files, dates and cases."""

import math
from collections import Counter
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from hipperf.comparison.model import Difference
from hipperf.comparison.rows import MAX_LOG_RATIO
from hipperf.errors import EXIT_BAD, EXIT_CANNOT_JUDGE, EXIT_OK
from hipperf.grouping import grouped
from hipperf.history import causes, gaps, robust
from hipperf.history.detection import detect
from hipperf.history.machines import Machine
from hipperf.history.model import TIME, CaseKey, Change, Figure, Shape, Status
from hipperf.history.reading import File
from hipperf.history.shapes import MIN_STEP_NIGHTS
from hipperf.history.signals import MIN_NIGHTS, is_ratio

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

    @property
    def kind(self) -> str:
        return "failure" if not self.moved else "step" if self.shape.is_step else "drift"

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


@dataclass(frozen=True)
class Searched:
    """What was found for one kind of machine."""

    machine: Machine
    findings: list[Finding]
    judged: set[CaseKey]  # the cases that have enough nights
    absences: list[gaps.Absence]
    never_passed: list[CaseKey]
    unwatched_nights: int  # the newest nights, if they have no figure that counts


@dataclass(frozen=True)
class History:
    machines: list[Searched]
    unreadable: list[str]
    not_read: list[str]

    @property
    def findings(self) -> list[Finding]:
        return [finding for one in self.machines for finding in one.findings]

    @property
    def counts(self) -> Counter[Status]:
        return Counter(finding.status for finding in self.findings)

    @property
    def exit_code(self) -> int:
        if self.counts[Status.STANDS]:
            return EXIT_BAD
        is_watched = any(
            one.judged and one.unwatched_nights < MIN_STEP_NIGHTS for one in self.machines
        )
        return EXIT_OK if is_watched else EXIT_CANNOT_JUDGE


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
            math.expm1(min(change.sizes[column], MAX_LOG_RATIO)) if has_ratio else None,
        )
        for column, old, new, has_ratio in zip(
            columns,
            robust.medians(before).tolist(),
            robust.medians(after).tolist(),
            is_ratio(values),
            strict=True,
        )
    ]
    cases = list(dict.fromkeys(one.figure.case for one in moved))
    when = change.shape, change.plausible, change.repaired
    return Finding(machine, change.status, *when, cases, moved)


def _of_failures(machine: Machine, failures: list[gaps.Failure]) -> list[Finding]:
    together = grouped(failures, lambda one: (one.status, one.night, one.repaired))
    return [
        Finding(
            machine,
            status,
            Shape(night, night),
            (night, night),
            repaired,
            cases=[one.case for one in own],
            reasons=list(dict.fromkeys(one.reason for one in own)),
        )
        for (status, night, repaired), own in together.items()
    ]


def search(machine: Machine, min_effect: float, since: float) -> Searched:
    """`min_effect` is a fraction. A regression from before the date `since` is accepted."""
    first_watched = sum(night.files[-1].date < since for night in machine.nights)
    table = machine.table
    known = np.isfinite(table.values)
    enough = np.flatnonzero(known.sum(axis=0) >= MIN_NIGHTS)
    failures, never_passed = gaps.failures(machine, first_watched)
    findings = _of_failures(machine, failures)
    if len(enough):
        found = detect(table, min_effect, first_watched)
        findings += [_of_change(machine, change) for change in found]
    findings.sort(key=lambda one: (list(Status).index(one.status), -one.shape.start))
    judged = {table.figures[column].case for column in enough}
    unwatched = int(np.cumprod(known[::-1].sum(axis=1) == 0).sum())
    return Searched(machine, findings, judged, gaps.absences(machine), never_passed, unwatched)
