"""Searches each machine, and puts what it finds in terms of files, dates and cases."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median
from typing import NamedTuple

from hipperf.arguments import without_options
from hipperf.history import detection, failures
from hipperf.history.machines import Machine, Use
from hipperf.history.model import MIN_NIGHTS, MIN_STEP_NIGHTS, TIME, Change, Figure, Status, Traits
from hipperf.history.reading import File
from hipperf.history.series import is_ratio
from hipperf.results.accepted import Accepted
from hipperf.results.context import Difference, differences
from hipperf.results.model import CaseKey, Results
from hipperf.results.reproduce import Commands, program_arguments
from hipperf.stats import medians

# The values before and after a change are the medians of at most this many nights.
NEAR_NIGHTS = 10
# A few cases of a change may be there by chance, so this share of them is taken for all.
NEARLY_ALL = 0.9
CONFIRMING_CASES = 4  # the clearest cases of a finding, which its command measures
# These keys of the context say which file of a night it is.
IGNORED_KEYS = ("program", "rank", "local_rank")


class Moved(NamedTuple):
    """One figure of a finding."""

    column: int
    figure: Figure
    before: float | None
    after: float | None
    change: float | None  # 0.1 if it costs 10% more; None if some of its values are not above 0


def _nearly_all_have(words: list[str], count: int) -> list[str]:
    """`words` are the programs or the axes' values of `count` cases."""
    return [word for word, times in Counter(words).items() if times >= NEARLY_ALL * count]


@dataclass(kw_only=True)
class Finding(Change):
    """A change, with the machine whose nights and columns it is about."""

    machine: Machine
    is_repeat: bool = False  # true on one GPU of a pool that has the same finding
    accepted: dict[CaseKey, str] = field(default_factory=dict)  # why --accept allows a case's loss

    @cached_property
    def moved(self) -> list[Moved]:
        table, (start, end) = self.machine.table, self.shape
        values = table.values[:, list(self.sizes)]
        first = max(self.window[0], start - NEAR_NIGHTS)
        stop = min(self.window[1], end + NEAR_NIGHTS)
        # A drift may begin on the second night and end on the last, so it gets a few of its own.
        reach = 0 if self.shape.is_step else 2
        before, after = (
            [None if math.isnan(value) else value for value in medians(side).tolist()]
            for side in (values[first : start + reach], values[end - reach : stop])
        )
        changes = [
            math.expm1(min(size, 100)) if has_ratio else None
            for size, has_ratio in zip(self.sizes.values(), is_ratio(values), strict=True)
        ]
        figures = [table.figures[column] for column in self.sizes]
        return list(map(Moved, self.sizes, figures, before, after, changes))

    @cached_property
    def cases(self) -> list[CaseKey]:
        """Returns the clearest first."""
        return list(self.failures or dict.fromkeys(one.figure.case for one in self.moved))

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(reason for own in self.failures.values() for reason in own))

    @property
    def kind(self) -> str:
        return "failure" if self.failures else "step" if self.shape.is_step else "drift"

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
    def sides(self) -> tuple[Results, Results]:
        """Returns the last file that surely lacks the change, and the first that surely has it."""
        earliest, latest = self.plausible
        earlier = map(self.file, reversed(range(earliest)))
        old = next((one for one in earlier if self.cases[0] in one.traits), None)
        old = old or self.file(max(earliest - 1, 0))
        return old.header, self.file(max(latest, self.shape.end)).header

    @property
    def context(self) -> list[Difference]:
        return [one for one in differences(*self.sides) if one.key not in IGNORED_KEYS]

    @property
    def command(self) -> str:
        """A figure can depend on the cases before it, so a quick program runs whole."""
        cases, (old, new) = self.cases[:CONFIRMING_CASES], self.sides
        is_whole = new.is_quick or any(case.name == case.program for case in cases)
        # The nights of a pool may have had any of a host's GPUs.
        words = without_options(("--gpu",), program_arguments(new.context))
        new = replace(new, context=new.context | {"program_arguments": words})
        return Commands(old, new).of_both(cases, "" if is_whole else None)

    @property
    def program(self) -> str | None:
        programs = [case.program for case in self.cases]
        return next(iter(_nearly_all_have(programs, len(programs))), None)

    @property
    def among(self) -> list[CaseKey]:
        """Returns the cases of its program if it has one, and otherwise all cases."""
        program = self.program
        return [case for case in self.machine.table.traits if program in (None, case.program)]

    @property
    def axes(self) -> list[str]:
        """Returns the values of axes that set its cases apart from the others in `among`."""
        traits = self.machine.table.traits
        own, usual = (
            _nearly_all_have([v for c in cases for v in traits.get(c, Traits()).axes], len(cases))
            for cases in (self.cases, self.among)
        )
        return [value for value in own if value not in usual] if len(self.cases) > 1 else []


def _is_only_on_gpu(failure: Finding, of_pool: list[Finding]) -> bool:
    """Returns whether a GPU's newest night has a failure that the pool takes to be over.

    The other GPUs of a pool may pass for many nights before this one has its next turn.
    """
    known = {case for one in of_pool if one.is_open for case in one.failures}
    newest = {case for file in failure.machine.nights[-1].files for case in file.failures}
    is_new = not known.issuperset(failure.cases) and not newest.isdisjoint(failure.cases)
    return failure.status is Status.STANDS and is_new


def _repeats(own: Finding, of_pool: Finding) -> bool:
    """Returns whether a GPU's finding is the same as one of its pool, which saw more nights."""
    nights, pool = own.machine.nights, of_pool.machine
    earliest = nights[max(own.plausible[0] - 2, 0)].date
    latest = nights[min(max(own.plausible[1], own.shape.end) + 1, len(nights) - 1)].files[-1].date
    is_same_night = earliest <= pool.nights[of_pool.shape.start].date <= latest
    if own.failures or of_pool.failures or not is_same_night or own.cases[0] not in of_pool.cases:
        return False
    if (own.status, of_pool.status) == (Status.SUSPECT, Status.STANDS):
        return True  # It may be only the rest of a step that the GPU's few nights could not prove.
    size = of_pool.change or 0
    if abs((own.change or 0) - size) > abs(size) / 2:
        return False
    end = (of_pool.repaired or -1) if of_pool.status is Status.REPAIRED else of_pool.shape.start
    # The GPU knows better only if it has had enough nights since the pool was repaired.
    is_behind = len(nights) - own.machine.nights_before(pool.nights[end].date) < MIN_STEP_NIGHTS
    return own.status is of_pool.status or (is_behind and of_pool.status is not Status.SUSPECT)


def _accept(findings: list[Finding], accepted: Accepted) -> None:
    """Goes through one machine's findings by date, so that steps which add up count together."""
    ratios: dict[Figure, float] = defaultdict(lambda: 1.0)
    for finding in sorted(findings, key=lambda one: one.shape.start):
        if finding.failures or not finding.is_open:
            continue
        refused = set()
        for _, figure, _, _, change in finding.moved:
            ratios[figure] *= math.inf if change is None else 1 + change
            name, metric = figure.case.name, figure.metric
            if accepted.allows(name, metric, ratios[figure] - 1):
                finding.accepted[figure.case] = str(accepted.of(name, metric))
            else:
                refused.add(figure.case)
        finding.accepted = {
            case: why for case, why in finding.accepted.items() if case not in refused
        }
        if finding.accepted and not refused:
            finding.status = Status.ACCEPTED


def search(machines: list[Machine], min_effect: float, accepted: Accepted) -> list[Finding]:
    """`min_effect` is a fraction. Each pool must come before its GPUs."""
    found: list[Finding] = []
    searched = sum(len(one.nights) >= MIN_NIGHTS for one in machines if one.use is not Use.RETIRED)
    for machine in machines:
        of_pool = [one for one in found if one.machine is machine.pool]
        changes = failures.detect(machine)
        if len(machine.table.judged):
            histories = max(searched, 1) if machine.pool else 1
            changes += detection.detect(machine.table, min_effect, machine.first_watched, histories)
        own = [Finding(machine=machine, **vars(change)) for change in changes]
        if machine.pool:
            own = [one for one in own if not one.failures or _is_only_on_gpu(one, of_pool)]
        _accept(own, accepted)
        for finding in own:
            if same := next((one for one in of_pool if _repeats(finding, one)), None):
                finding.status, finding.is_repeat = same.status, True
            if machine.use is Use.RETIRED and finding.is_open:
                finding.status = Status.RETIRED
        found += sorted(own, key=lambda one: (list(Status).index(one.status), -one.shape.start))
    return found
