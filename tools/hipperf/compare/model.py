"""The outcome of a comparison, and what follows from it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from hipperf.compare.evidence import Pairs
from hipperf.results.context import Difference
from hipperf.results.model import CaseKey
from hipperf.stats import Estimate
from hipperf.verdict import DEFAULT_MUST_CATCH, QUORUM_PERCENT

# exp() overflows above this value. Only a damaged file has such a ratio.
MAX_LOG_RATIO = 700.0


class CaseVerdict(Enum):
    """What a comparison can find about a case, with the worst first."""

    FAILED = "failed"
    VANISHED = "vanished"
    SLOWER = "slower"
    ACCEPTED = "accepted"
    NOISY = "too noisy"
    TOO_FEW_ROUNDS = "too few rounds"
    DISTURBED = "disturbed"
    STILL_FAILING = "still failing"
    FASTER = "faster"
    ADDED = "added"
    SKIPPED = "skipped"
    SAME = "same"


REGRESSIONS = (CaseVerdict.FAILED, CaseVerdict.VANISHED, CaseVerdict.SLOWER)
NOT_TIMED = (CaseVerdict.TOO_FEW_ROUNDS, CaseVerdict.DISTURBED, CaseVerdict.STILL_FAILING)
UNDECIDED = (CaseVerdict.NOISY, *NOT_TIMED)
UNCHANGED_OR_FASTER = (CaseVerdict.SAME, CaseVerdict.FASTER)
CLEARED = (*UNCHANGED_OR_FASTER, CaseVerdict.ACCEPTED)


def as_ratio(log: float) -> float:
    return math.exp(min(log, MAX_LOG_RATIO))


@dataclass(frozen=True)
class Gain:
    """A function or a library that takes longer in NEW, in nanoseconds for one operation."""

    function: str | None  # None for a whole library
    library: str
    added_ns: float


@dataclass
class Entry:
    """The verdict on one case, group or metric. A change of 0.05 means 5% more time."""

    name: str
    program: str
    verdict: CaseVerdict
    old_rounds: int = 0
    new_rounds: int = 0
    old_ns: float | None = None
    new_ns: float | None = None
    change: float | None = None
    interval: tuple[float, float] | None = None
    reason: str = ""
    command: str = ""
    why: str = ""  # where the added time went, if it looks slower
    cause: str = ""  # the same as one word (why.py)
    profile: Sequence[Gain] = ()
    detectable: float | None = None  # the smallest change that is caught nine times in ten
    least_found: float = math.inf  # the smallest that would at least have blocked a pass
    metric: str | None = None  # the metric's name, if the row is about one
    group: str | None = None  # "program" or "axis", if the row is about a group
    members: Sequence[CaseKey] = ()  # of a group
    part_of: str | None = None  # the name of the slower group that the case belongs to
    is_cold: bool = False
    has_unlike_lines: bool = False  # --figure read lines that cannot be compared
    is_optional: bool = False  # OLD was not meant to have a figure for it
    pairs: int = 0  # the pairs of processes that the change rests on, or 0 for whole rounds
    alone: str = ""  # why `hipperf ab` measured it in whole rounds
    # If its time or a metric looks worse, this is the chance of such figures without any change.
    p_value: float = 1
    warning: str = ""  # why this case, which is not judged, rules out a pass
    # The losses of the metrics that are probably worse, but lack rounds.
    doubted_metrics: dict[str, float] = field(default_factory=dict)

    @property
    def key(self) -> CaseKey:
        return CaseKey(self.program, self.name)

    @property
    def is_case(self) -> bool:
        return self.metric is None and self.group is None

    @property
    def is_cold_and_noisy(self) -> bool:
        """That is what most cold cases are, so they are counted and listed apart."""
        return self.is_cold and self.verdict is CaseVerdict.NOISY

    def set_change(self, shift: Estimate) -> None:
        self.change, low, high = (as_ratio(log) - 1 for log in (shift.value, *shift.interval()))
        self.interval = low, high


@dataclass(frozen=True)
class Flaw:
    """Something that makes a comparison as a whole unfit for a pass."""

    name: str
    reason: str
    remedy: str
    voids_times: bool = True  # the times then show neither a loss nor the lack of one


@dataclass(frozen=True)
class Comparison:
    old: str
    new: str
    min_effect: float
    rounds_needed: int
    cases: list[Entry]  # the worst first
    differences: list[Difference]
    notes: list[str]
    must_catch: float | None = None  # the loss that --must-catch names, as a fraction
    flaws: Sequence[Flaw] = ()
    pairs: Pairs = field(default_factory=dict, repr=False)  # the rows that were judged

    def count(self, *verdicts: CaseVerdict) -> int:
        return sum(case.verdict in verdicts for case in self.cases)

    @property
    def counts(self) -> dict[str, int]:
        """Counts the verdicts of the cases, without those of groups and metrics."""
        return Counter(case.verdict.value for case in self.cases if case.is_case)

    @cached_property
    def needed(self) -> list[Entry]:
        """Returns the cases of which a pass needs nine in ten: the warm ones, if there are any.

        Those that OLD lacks count only if they are most of all, since then little was compared.
        """
        cases = [case for case in self.cases if case.is_case]
        if 2 * sum(case.is_optional for case in cases) <= len(cases):
            cases = [case for case in cases if not case.is_optional]
        return [case for case in cases if not case.is_cold] or cases

    @cached_property
    def shared_names(self) -> set[str]:
        """Returns the names that cases of several programs have."""
        counts = Counter(case.name for case in self.cases if case.is_case)
        return {name for name, count in counts.items() if count > 1}

    @property
    def loss_to_catch(self) -> float:
        """A user who sets a minimum effect near a doubling cannot mean to catch one."""
        return self.must_catch or max(DEFAULT_MUST_CATCH, 2 * self.min_effect)

    def would_catch(self, case: Entry) -> bool:
        return case.verdict is CaseVerdict.ACCEPTED or case.least_found <= self.loss_to_catch

    @cached_property
    def caught(self) -> int:
        return sum(map(self.would_catch, self.needed))

    @property
    def is_too_coarse(self) -> bool:
        return 100 * self.caught < QUORUM_PERCENT * len(self.needed)

    def looks_slower(self, case: Entry) -> bool:
        return case.change is not None and case.change > self.min_effect
