"""Looks for signs of a loss in the cases that were not judged. Such a sign blocks a pass."""

import math
from statistics import median

from hipperf.compare.evidence import Pair, Rounds
from hipperf.compare.intermittent import FAR_FACTOR
from hipperf.stats import ALPHA, Shift
from hipperf.verdict import GROSS_RATIO

# One process that is far slower may have met a pause of the host. This many are a sign.
LEAST_FAR_ROUNDS = 2
# A noisy case looks grossly slower above such a log ratio, with such a p-value. The smaller ratio
# needs firmer evidence, because many healthy cases settle at one of two speeds that far apart.
GROSS_CHANGES = ((math.log(GROSS_RATIO), 0.002), (math.log(2), ALPHA))


def _times(side: Rounds) -> list[float]:
    """Includes the disturbed rounds, which cannot convict a case but must not hide its loss."""
    return [*side.times.values(), *(row.p10 for row in side.disturbed)]


def of_noisy_case(pair: Pair) -> str:
    """Returns why a case that had enough rounds looks grossly worse, or else ""."""
    old, new = _times(pair.old), _times(pair.new)
    if any(pair.change > log and pair.shift.p_above(0) <= alpha for log, alpha in GROSS_CHANGES):
        return "it looks grossly slower"
    far = sum(time > FAR_FACTOR * max(old) for time in new)
    if far >= LEAST_FAR_ROUNDS:
        return f"it took over {FAR_FACTOR} times as long in {far} of {len(new)} processes"
    return ""


def least_noticed(shift: Shift) -> float:
    """Returns the least log ratio that of_noisy_case() would notice nine times in ten."""
    # A test at 0.5 asks only that the estimate is above the bound.
    return min(
        max(shift.detectable(log, 0.5), shift.detectable(0, alpha)) for log, alpha in GROSS_CHANGES
    )


def of_untested_case(pair: Pair, min_effect: float) -> str:
    """Returns why a case that lacks usable rounds looks worse, or else "".

    A smaller loss counts here than in a noisy case, because measuring again would settle it.
    """
    old, new = _times(pair.old), _times(pair.new)
    ratio = median(new) / median(old)
    is_apart = median(new) > max(old) and ratio > 1 + min_effect
    if is_apart or ratio > GROSS_RATIO or max(new) > FAR_FACTOR * max(old):
        return "the rounds that it has look slower"
    return ""
