"""Tests whether the time of each case has changed by more than the minimum effect.

The tests are t-tests. A rank test would be too weak: with 8 rounds a side, its smallest p-value is
1/12870. A case is `same` if its whole 90% interval lies within the minimum effect, so a loss close
to that effect stays `too noisy`.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

from hipperf import stats
from hipperf.compare.evidence import Pair, Pairs
from hipperf.compare.model import CaseVerdict
from hipperf.results.model import CaseKey
from hipperf.stats import ALPHA, PAIRS_PER_WINSORIZED, Estimate

# `hipperf ab` looks at a case when it has one of these numbers of rounds, and when time runs out.
LADDER = (3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 96, 128)
# In some small cases one side of each pair is up to this much slower, and chance decides which.
# Ruling that out takes the factor times the rounds that a verdict needs otherwise.
LARGEST_CHANCE_CHANGE = math.log1p(0.25)
CHANCE_ROUNDS_FACTOR = 1.5


class TimeTest(NamedTuple):
    verdict: CaseVerdict
    detectable: float  # the least log ratio that is called slower nine times in ten
    is_unconfirmed: bool  # it passes the test for `slower`, but lacks the rounds for that


@dataclass(frozen=True)
class TimeRule:
    margin: float  # the minimum effect, as a log ratio
    rounds_needed: int
    # If undecided cases got further pairs of processes, this is how many a suspect could have had.
    reach: int | None

    @property
    def looks(self) -> int:
        """Each look is a chance of a false alarm, so each gets only a part of alpha."""
        return 1 if self.reach is None else len(LADDER) + 1

    @property
    def rounds_to_clear(self) -> int:
        """A case may be cleared early only if the run could have given a suspect enough rounds."""
        return LADDER[0] if (self.reach or 0) >= self.rounds_needed else self.rounds_needed

    def testable(self, pairs: Pairs) -> Pairs:
        """Returns the cases with enough rounds and, if there are any, those that lost one round."""
        if all(pair.rounds < self.rounds_to_clear for pair in pairs.values()):
            return {}
        return {key: pair for key, pair in pairs.items() if pair.rounds >= self.rounds_to_clear - 1}

    def _above(self, shifts: dict[CaseKey, Estimate], alpha: float) -> set[CaseKey]:
        """Returns the cases that have risen by more than the margin.

        With many looks, the first test keeps the chance of blaming any unchanged case below alpha.
        The second is milder, because its only error is to report a loss that is a little too small.
        """
        if self.reach is None:
            return stats.holm({key: s.p_above(self.margin) for key, s in shifts.items()}, alpha)
        risen = stats.holm({key: s.p_above(0) for key, s in shifts.items()}, alpha / self.looks)
        return stats.benjamini_hochberg({key: shifts[key].p_above(self.margin) for key in risen})

    def rounds_to_report(self, may_be_chance: bool) -> float:
        if self.reach is None:
            return 0
        factor = CHANCE_ROUNDS_FACTOR if may_be_chance else 1
        return max(self.rounds_needed, min(factor * self.rounds_needed, self.reach))

    def _detectable(self, pair: Pair, verdict: CaseVerdict, alpha: float) -> float:
        if self.reach is None:
            return pair.shift.detectable(self.margin, alpha)
        # With such a loss, the case would have had more rounds. One that is still undecided has
        # shown that none were to be had for it.
        more = 0 if verdict is CaseVerdict.NOISY else max(self.reach - pair.rounds, 0)
        error = pair.shift.error * math.sqrt(pair.rounds / (pair.rounds + more))
        # A case that was cleared in few rounds is probably noisier than those rounds showed.
        error *= pair.shift.freedom / (pair.shift.freedom - 2) if more and pair.ratios else 1
        then = Estimate(0, error, pair.shift.freedom + more * (1 - 2 / PAIRS_PER_WINSORIZED))
        return max(then.detectable(0, alpha / self.looks), then.detectable(self.margin, ALPHA))

    def test(self, pairs: Pairs, alpha: float) -> dict[CaseKey, TimeTest]:
        """`alpha` is the allowed chance of calling any unchanged case slower."""
        slower = self._above({key: pair.shift for key, pair in pairs.items()}, alpha)
        faster = self._above({key: -pair.shift for key, pair in pairs.items()}, ALPHA)
        tests = {}
        for key, pair in pairs.items():
            verdict = CaseVerdict.NOISY
            if key in slower or key in faster:
                may_be_chance = abs(pair.shift.value) <= LARGEST_CHANCE_CHANGE
                if pair.rounds >= self.rounds_to_report(may_be_chance):
                    verdict = CaseVerdict.SLOWER if key in slower else CaseVerdict.FASTER
            elif max(map(abs, pair.shift.interval())) < self.margin:
                verdict = CaseVerdict.SAME
            detectable = self._detectable(pair, verdict, alpha / len(pairs))
            is_unconfirmed = key in slower and verdict is CaseVerdict.NOISY
            tests[key] = TimeTest(verdict, detectable, is_unconfirmed)
        return tests
