"""Looks for signs of a loss in the cases that were not judged. Such a sign blocks a pass."""

import math
from statistics import median

from hipperf.comparison.evidence import History, Pair
from hipperf.comparison.intermittent import FAR_FACTOR
from hipperf.verdict import GROSS_RATIO

# One process that is far slower may have met a pause of the host. This many are a sign.
LEAST_FAR_ROUNDS = 2


def _times(history: History) -> list[float]:
    """Includes the disturbed rounds, which cannot convict a case but must not hide its loss."""
    return [*history.times.values(), *(row.p10 for row in history.disturbed)]


def of_noisy_case(pair: Pair) -> str:
    """Returns why a case that had enough rounds looks grossly worse, or else ""."""
    old, new = _times(pair.old), _times(pair.new)
    low, _ = pair.shift.interval()
    if low > 0 and pair.change > math.log(GROSS_RATIO):
        return "it looks grossly slower"
    far = sum(time > FAR_FACTOR * max(old) for time in new)
    if far >= LEAST_FAR_ROUNDS:
        return f"it took over {FAR_FACTOR} times as long in {far} of {len(new)} processes"
    return ""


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
