"""The rule for a run that gave further pairs of processes to its undecided cases."""

import math
from dataclasses import dataclass, replace

from hipperf import stats
from hipperf.stats import ALPHA, PAIRS_PER_WINSORIZED, Claim, Shift

# A case is looked at when it has one of these numbers of rounds, and when the time runs out.
LADDER = (4, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 96, 128)
# Each look is a chance of a false alarm, so each gets only this part of the allowed chance.
LOOKS = len(LADDER) + 1
# In some small cases one side of each pair is up to this much slower, and chance decides which.
# Ruling that out takes the factor times the rounds that a verdict needs otherwise.
LARGEST_CHANCE_CHANGE = math.log1p(0.25)
CHANCE_ROUNDS_FACTOR = 1.5


@dataclass(frozen=True)
class Sequential:
    reach: int

    def above(self, shifts: dict[Claim, Shift], margin: float, alpha: float) -> set[Claim]:
        """Returns the cases that have certainly risen, and very likely by more than the margin.

        The first test keeps the chance of blaming any unchanged case below alpha. The second is
        milder, because its only error is to report a real loss that is a little too small.
        """
        risen = stats.holm({k: shift.p_above(0) for k, shift in shifts.items()}, alpha / LOOKS)
        return stats.benjamini_hochberg({key: shifts[key].p_above(margin) for key in risen})

    def rounds_to_report(self, shift: Shift, rounds_needed: int) -> float:
        """Returns the rounds that a case needs before it is called slower or faster."""
        if abs(shift.estimate) > LARGEST_CHANCE_CHANGE:
            return rounds_needed
        return max(rounds_needed, min(CHANCE_ROUNDS_FACTOR * rounds_needed, self.reach))

    def detectable(self, shift: Shift, rounds: int, margin: float, alpha: float) -> float:
        """A case with such a loss would not have been cleared, and would have had more rounds."""
        more = max(self.reach - rounds, 0)
        error = shift.error * math.sqrt(rounds / (rounds + more))
        kept = more * (1 - 2 / PAIRS_PER_WINSORIZED)
        then = replace(shift, error=error, freedom=shift.freedom + kept)
        return max(then.detectable(0, alpha / LOOKS), then.detectable(margin, ALPHA))
