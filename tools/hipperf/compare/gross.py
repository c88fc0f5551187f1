"""Looks for gross losses that the test of the times has not shown. Any of them blocks a pass."""

import math
from statistics import median

from hipperf.compare.evidence import Pair, Rounds
from hipperf.stats import ALPHA, ROUNDS_PER_TRIMMED, Estimate
from hipperf.verdict import GROSS_RATIO

# Most cases that settle at one of two speeds by chance stay within this factor on a GPU.
FAR_FACTOR = 3
# A wait that sleeps can just exceed it. In pairs, further rounds can settle that, so a loss between
# the two factors only blocks a pass until they have.
FAR_FACTOR_IN_PAIRS = 4
# One process that is far slower may have met a pause of the host. These many are needed.
FAR_ROUNDS_TO_WARN = 2
FAR_ROUNDS_TO_FAIL = 3
# A noisy case looks grossly slower above such a log ratio, with such a p-value. The smaller ratio
# needs firmer evidence, because many healthy cases settle at one of two speeds that far apart.
GROSS_CHANGES = ((math.log(GROSS_RATIO), 0.002), (math.log(2), ALPHA))


def _all_times(side: Rounds) -> list[float]:
    """Includes the disturbed rounds, which cannot convict a case but must not hide its loss."""
    return [*side.times.values(), *(row.p10 for row in side.disturbed)]


def far_slower(pair: Pair) -> str:
    """Returns the reason if so many of NEW's processes are far slower that it is a regression.

    The t-test misses this, because the slow processes inflate the variance that it divides by.
    """
    if pair.rounds < FAR_ROUNDS_TO_FAIL:
        return ""
    old, new = sorted(pair.old.times.values()), pair.new.times.values()
    slowest = old[-1 - len(old) // ROUNDS_PER_TRIMMED]
    bound = slowest * (FAR_FACTOR_IN_PAIRS if pair.ratios else FAR_FACTOR)
    far = [time for time in new if time > bound]
    if len(far) < max(FAR_ROUNDS_TO_FAIL, len(new) / 4) + sum(time > bound for time in old):
        return ""
    factor = min(far) / old[len(old) // 2]
    return f"at least {factor:.1f} times as long in {len(far)} of {len(new)} processes"


def in_noisy_case(pair: Pair) -> str:
    """Returns why a case that had enough rounds looks grossly worse, or else ""."""
    old, new, shift = _all_times(pair.old), _all_times(pair.new), pair.shift
    if any(shift.value > log and shift.p_above(0) <= alpha for log, alpha in GROSS_CHANGES):
        return "it looks grossly slower"
    far = sum(time > FAR_FACTOR * max(old) for time in new)
    if far >= FAR_ROUNDS_TO_WARN:
        return f"it took over {FAR_FACTOR} times as long in {far} of {len(new)} processes"
    return ""


def least_noticed(shift: Estimate) -> float:
    """Returns the least log ratio that in_noisy_case() would notice nine times in ten."""
    # A test at 0.5 asks only that the estimate is above the bound.
    return min(
        max(shift.detectable(log, 0.5), shift.detectable(0, alpha)) for log, alpha in GROSS_CHANGES
    )


def in_untested_case(pair: Pair, margin: float) -> str:
    """Returns why a case that lacks usable rounds looks worse, or else "".

    A smaller loss counts here than in a noisy case, because measuring again would settle it.
    """
    old, new = _all_times(pair.old), _all_times(pair.new)
    ratio = median(new) / median(old)
    is_apart = median(new) > max(old) and ratio > math.exp(margin)
    if is_apart or ratio > GROSS_RATIO or max(new) > FAR_FACTOR * max(old):
        return "the rounds that it has look slower"
    return ""
