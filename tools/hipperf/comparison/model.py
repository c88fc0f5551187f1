"""The outcome of a comparison, and what follows from it."""

from collections import Counter
from dataclasses import dataclass
from enum import Enum

from hipperf.errors import EXIT_BAD, EXIT_CANNOT_JUDGE, EXIT_OK


class Verdict(Enum):
    """The verdicts in the order in which they are listed, with the worst first."""

    FAILED = "failed"
    VANISHED = "vanished"
    SLOWER = "slower"
    NOISY = "too noisy"
    TOO_FEW_ROUNDS = "too few rounds"
    STILL_FAILING = "still failing"
    FASTER = "faster"
    ADDED = "added"
    SAME = "same"


REGRESSIONS = (Verdict.FAILED, Verdict.VANISHED, Verdict.SLOWER)


@dataclass(frozen=True)
class Case:
    """The verdict on one case. A change is a fraction of the old time: 0.05 is 5% longer."""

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

    def count(self, *verdicts: Verdict) -> int:
        return sum(case.verdict in verdicts for case in self.cases)

    @property
    def counts(self) -> dict[str, int]:
        return Counter(case.verdict.value for case in self.cases)

    @property
    def exit_code(self) -> int:
        if self.count(*REGRESSIONS):
            return EXIT_BAD
        return EXIT_OK if self.count(Verdict.SAME, Verdict.FASTER) else EXIT_CANNOT_JUDGE

    def looks_slower(self, case: Case) -> bool:
        return case.change is not None and case.change > self.min_effect

    @property
    def suspects(self) -> list[str]:
        """Returns the cases for which more rounds could confirm or rule out a regression."""
        return [
            case.name
            for case in self.cases
            if case.verdict in (Verdict.SLOWER, Verdict.TOO_FEW_ROUNDS)
            or (case.verdict is Verdict.NOISY and self.looks_slower(case))
        ]

    @property
    def conclusion(self) -> str:
        headline = {
            EXIT_OK: "No regression found",
            EXIT_BAD: "Regression",
            EXIT_CANNOT_JUDGE: "Cannot judge",
        }[self.exit_code]
        counts = ", ".join(f"{count} {verdict}" for verdict, count in self.counts.items())
        text = f"{headline}: {counts or 'the files have no case in common'}."
        if self.count(Verdict.TOO_FEW_ROUNDS):
            return f"{text} A verdict needs {self.rounds_needed} rounds a side: see --rounds."
        if self.exit_code == EXIT_CANNOT_JUDGE and self.count(Verdict.NOISY):
            return f"{text} Run more rounds, or raise --min-effect."
        return text
