"""The outcome of a comparison, and what follows from it."""

import math
from collections import Counter
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from hipperf.errors import EXIT_BAD, EXIT_CANNOT_JUDGE, EXIT_OK


class Verdict(Enum):
    """The verdicts in the order in which they are listed, with the worst first."""

    FAILED = "failed"
    VANISHED = "vanished"
    SLOWER = "slower"
    NOISY = "too noisy"
    TOO_FEW_ROUNDS = "too few rounds"
    DISTURBED = "disturbed"
    STILL_FAILING = "still failing"
    FASTER = "faster"
    ADDED = "added"
    SAME = "same"


REGRESSIONS = (Verdict.FAILED, Verdict.VANISHED, Verdict.SLOWER)
UNDECIDED = (Verdict.NOISY, Verdict.TOO_FEW_ROUNDS, Verdict.DISTURBED, Verdict.STILL_FAILING)
# --must-catch asks for this share of the warm cases.
MUST_CATCH_PERCENT = 90
# A comparison in which a larger share of the cases is `disturbed` does not pass.
MOST_DISTURBED_PERCENT = 10


@dataclass(frozen=True)
class Case:
    """The verdict on one case, group or metric. A change of 0.05 means 5% more time."""

    name: str
    program: str
    verdict: Verdict
    old_rounds: int
    new_rounds: int
    old_ns: float | None
    new_ns: float | None
    change: float | None
    interval: tuple[float, float] | None
    reason: str
    command: str
    detectable: float | None = None  # the smallest change that is caught nine times in ten
    metric: str | None = None  # the metric's name, if the row is about one
    group: str | None = None  # "program" or "axis", if the row is about a group
    part_of: str | None = None  # the name of the slower group that the case belongs to
    is_cold: bool = False
    pairs: int = 0  # the pairs of processes that the change rests on, or 0 for whole rounds
    alone: str = ""  # why `hipperf ab` measured it in whole rounds
    # If its time or a metric looks worse, this is the chance of such figures without any change.
    p_value: float = 1
    is_unconfirmed: bool = False  # it passes the test for `slower`, but lacks the rounds for that

    @property
    def is_case(self) -> bool:
        return self.metric is None and self.group is None


@dataclass(frozen=True)
class Coverage:
    """What a comparison could have seen. Cases that only NEW has are not counted."""

    cases: int
    cleared: int  # shown to be the same or faster
    undecided: int
    down_to: float | None  # the largest detectable loss among the cleared cases
    warm: int
    caught: int | None  # the warm cases in which the loss of --must-catch is detectable

    def __str__(self) -> str:
        percent = math.ceil((self.down_to or 0) * 1000) / 10
        cleared = f"{self.cleared} of {self.cases} cases"
        return f"{cleared}, down to {percent:g}%; {self.undecided} undecided"


@dataclass(frozen=True)
class Difference:
    """A key of the context whose values differ. A side that lacks the key has None."""

    key: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class Comparison:
    old: str
    new: str
    min_effect: float
    rounds_needed: int
    cases: list[Case]  # the worst first
    differences: list[Difference]
    notes: list[str]
    must_catch: float | None = None  # the loss that --must-catch names, as a fraction

    def count(self, *verdicts: Verdict) -> int:
        return sum(case.verdict in verdicts for case in self.cases)

    @property
    def counts(self) -> dict[str, int]:
        """Counts the verdicts of the cases, without those of groups and metrics."""
        return Counter(case.verdict.value for case in self.cases if case.is_case)

    @cached_property
    def coverage(self) -> Coverage:
        cases = [case for case in self.cases if case.is_case and case.verdict is not Verdict.ADDED]
        same = [case for case in cases if case.verdict is Verdict.SAME]
        faster = [case for case in cases if case.verdict is Verdict.FASTER]
        warm = [case for case in cases if not case.is_cold]
        return Coverage(
            cases=len(cases),
            cleared=len(same) + len(faster),
            undecided=sum(case.verdict in UNDECIDED for case in cases),
            down_to=max((case.detectable or 0 for case in same or faster), default=None),
            warm=len(warm),
            caught=sum(map(self.would_catch, warm)) if self.must_catch else None,
        )

    @cached_property
    def shared_names(self) -> set[str]:
        """Returns the names that cases of several programs have."""
        counts = Counter(case.name for case in self.cases if case.is_case)
        return {name for name, count in counts.items() if count > 1}

    def would_catch(self, case: Case) -> bool:
        return case.detectable is not None and case.detectable <= (self.must_catch or math.inf)

    @property
    def is_too_coarse(self) -> bool:
        """Says whether the loss of --must-catch would have been missed in too many cases."""
        caught = self.coverage.caught
        return caught is not None and 100 * caught < MUST_CATCH_PERCENT * max(self.coverage.warm, 1)

    @property
    def unconfirmed(self) -> int:
        return sum(case.is_unconfirmed for case in self.cases)

    @property
    def is_too_disturbed(self) -> bool:
        return 100 * self.count(Verdict.DISTURBED) > MOST_DISTURBED_PERCENT * self.coverage.cases

    @property
    def exit_code(self) -> int:
        if self.count(*REGRESSIONS):
            return EXIT_BAD
        passes = self.coverage.cleared and not (self.is_too_coarse or self.is_too_disturbed)
        return EXIT_OK if passes and not self.unconfirmed else EXIT_CANNOT_JUDGE

    def looks_slower(self, case: Case) -> bool:
        return case.change is not None and case.change > self.min_effect

    @property
    def suspects(self) -> list[str]:
        """Returns the cases for which more rounds could confirm or rule out a regression."""
        names = (
            case.name
            for case in self.cases
            if not case.group
            and (
                case.verdict in (Verdict.SLOWER, Verdict.TOO_FEW_ROUNDS)
                or case.part_of
                or (case.verdict is Verdict.NOISY and self.looks_slower(case))
                or (self.is_too_coarse and case.detectable and not self.would_catch(case))
            )
        )
        return list(dict.fromkeys(names))

    @property
    def tally(self) -> str:
        """Returns the counts in words, as in "1 group slower, 2 slower, 40 same"."""
        words = []
        for verdict in Verdict:
            rows = [case for case in self.cases if case.verdict is verdict]
            for noun, count in (
                ("", sum(case.is_case for case in rows)),
                ("group", sum(bool(case.group) for case in rows)),
                ("metric", sum(case.metric is not None for case in rows)),
            ):
                plural = "s" if noun and count > 1 else ""
                words += [f"{count} {noun}{plural}".rstrip() + f" {verdict.value}"] if count else []
        return ", ".join(words) or "the files have no case in common"

    @property
    def advice(self) -> str:
        if self.is_too_disturbed:
            return "Measure again when the GPU is free and cool."
        if self.unconfirmed:
            return f"Probably slower, but short of rounds: {self.unconfirmed}. Raise --budget."
        if self.count(Verdict.TOO_FEW_ROUNDS):
            return f"A verdict needs {self.rounds_needed} rounds a side: see --rounds."
        if self.exit_code != EXIT_CANNOT_JUDGE:
            return ""
        if self.must_catch and self.must_catch <= self.min_effect:
            return "Set --min-effect below --must-catch."
        if self.must_catch and self.is_too_coarse and self.coverage.warm:
            return "Run more rounds, or lower --min-effect."
        return "Run more rounds, or raise --min-effect." if self.count(Verdict.NOISY) else ""

    @property
    def conclusion(self) -> str:
        coverage = self.coverage
        if self.exit_code == EXIT_BAD:
            text = f"Regression: {self.tally}."
        elif self.exit_code == EXIT_CANNOT_JUDGE:
            text = f"Cannot judge: {self.tally}."
            if self.must_catch and self.is_too_coarse:
                text += (
                    f" A loss of {self.must_catch * 100:g}% would have been caught in"
                    f" {coverage.caught} of {coverage.warm} warm cases, and --must-catch asks for"
                    f" {MUST_CATCH_PERCENT}% of them."
                )
        elif 2 * coverage.cleared > coverage.cases:
            text = f"No regression found: {self.tally}. No regression in {coverage}."
        else:
            text = f"No regression found in only {coverage}: {self.tally}."
        return f"{text} {self.advice}".rstrip()
