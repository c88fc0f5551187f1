"""The verdict that every judging command gives: a list of subjects, and what follows from it.

A command first lists what it was asked about. Its rules then clear, fail or doubt each subject:

    verdict = Verdict("hipperf fleet", Headlines("PASSED", "FAILED", "UNDECIDED"))
    gpu = verdict.ask("MI300X", "node3 GPU 1")
    gpu.doubt("stale", "its results are a month old", remedy="Run the check on it again.")
    verdict.exit_code, verdict.closing_line  # 125, "UNDECIDED: 1 stale. Run the check on it again."

A subject that no rule touches stays not judged, so a forgotten case can never give a pass. The
order of the rules does not matter: a failure outranks a doubt, and a doubt outranks a clearance.
"""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import NamedTuple

from hipperf.errors import EXIT_BAD, EXIT_CANNOT_JUDGE, EXIT_OK
from hipperf.grouping import grouped

# A pass needs this share of the subjects in each pool to be cleared.
QUORUM_PERCENT = 90
# By default, a case is cleared only if this loss would have been caught. 1.0 is a doubling.
DEFAULT_MUST_CATCH = 1.0
# A case that is not judged blocks a pass if it seems to take this many times as long.
GROSS_RATIO = 1.5


class State(Enum):
    FAILED = "failed"
    NOT_JUDGED = "not judged"
    CLEARED = "cleared"


class Need(IntEnum):
    """What a pass needs of a subject. A failed subject gives exit code 1 whatever its need."""

    NOTHING = 0  # such as a cold case, or one that only the new side has
    QUORUM = 1  # nine in ten of its pool must be cleared, so a few noisy cases may be left
    CLEARED = 2


class Headlines(NamedTuple):
    """The words with which a command's closing line begins. Scripts grep for them."""

    passed: str
    failed: str
    undecided: str


@dataclass
class Subject:
    """One thing that a command was asked about, such as a case, a GPU or a file."""

    group: str  # such as its program or its model of GPU
    name: str  # CI systems follow a subject by its group and name, so keep figures out of them
    need: Need = Need.CLEARED
    pool: str = ""  # the subjects that share a quorum, such as the cases of one GPU
    host: str = ""  # the node of a cluster that it belongs to, if that is known
    state: State = State.NOT_JUDGED
    word: str = "not judged"  # what the closing line counts it as, such as "slower"
    reason: str = "no rule judged it"
    remedy: str = ""  # what to do next, as a sentence that is the same for all subjects of a kind
    details: list[str] = field(default_factory=list)
    is_covered: bool = False  # not judged, but the loss that a pass rules out would have shown
    _is_touched: bool = False

    def _set(self, state: State, word: str, reason: str, remedy: str = "") -> None:
        self.state, self.word, self.reason, self.remedy = state, word, reason, remedy
        self._is_touched = True

    def clear(self, word: str, reason: str = "") -> None:
        """Says that the subject was shown to be fine, unless another rule says otherwise."""
        if not self._is_touched:
            self._set(State.CLEARED, word, reason)

    def doubt(self, word: str, reason: str, remedy: str = "", blocks: bool = False) -> None:
        """Says that it cannot be judged. With `blocks`, that rules out a pass whatever its need."""
        is_weightier = blocks and self.need is not Need.CLEARED
        if self.state is State.FAILED:
            return
        if is_weightier or not self._is_touched or self.state is State.CLEARED:
            self._set(State.NOT_JUDGED, word, reason, remedy)
        if blocks:
            self.need = Need.CLEARED

    def fail(self, word: str, reason: str, remedy: str = "") -> None:
        """Says that something was shown to be wrong. The first such reason is kept."""
        if self.state is not State.FAILED:
            self._set(State.FAILED, word, reason, remedy)


@dataclass
class Verdict:
    title: str  # such as "hipperf fleet"
    headlines: Headlines
    subjects: list[Subject] = field(default_factory=list)
    scope: str = ""  # a sentence that says which loss would have been found

    def ask(self, group: str, name: str, need: Need = Need.CLEARED, pool: str = "") -> Subject:
        self.subjects.append(subject := Subject(group, name, need, pool))
        return subject

    def that_are(self, state: State) -> list[Subject]:
        return [subject for subject in self.subjects if subject.state is state]

    @property
    def obstacles(self) -> list[Subject]:
        """Returns the subjects that stand in the way of a pass because they were not judged."""
        pooled = (subject for subject in self.subjects if subject.need is Need.QUORUM)
        short_pools = {
            pool
            for pool, members in grouped(pooled, lambda subject: subject.pool).items()
            if 100 * sum(one.state is State.CLEARED or one.is_covered for one in members)
            < QUORUM_PERCENT * len(members)
        }
        return [
            subject
            for subject in self.that_are(State.NOT_JUDGED)
            if subject.need is Need.CLEARED
            or (
                subject.need is Need.QUORUM
                and subject.pool in short_pools
                and not subject.is_covered
            )
        ]

    @property
    def exit_code(self) -> int:
        if self.that_are(State.FAILED):
            return EXIT_BAD
        return EXIT_OK if self.that_are(State.CLEARED) and not self.obstacles else EXIT_CANNOT_JUDGE

    @property
    def tally(self) -> str:
        """Returns the counts with the worst first, as in "2 slower, 5 too noisy, 40 same"."""
        counts = Counter(subject.word for state in State for subject in self.that_are(state))
        return ", ".join(f"{count} {word}" for word, count in counts.items()) or "nothing to judge"

    @property
    def remedies(self) -> list[str]:
        """Returns what to do next about the subjects that decided the exit code."""
        deciding = self.that_are(State.FAILED) or self.obstacles
        if not (deciding or self.that_are(State.CLEARED)):
            deciding = self.subjects
        return list(dict.fromkeys(subject.remedy for subject in deciding if subject.remedy))

    @property
    def closing_line(self) -> str:
        passed, failed, undecided = self.headlines
        headline = {EXIT_OK: passed, EXIT_BAD: failed}.get(self.exit_code, undecided)
        return " ".join(filter(None, [f"{headline}: {self.tally}.", self.scope, *self.remedies]))
