"""Estimates a change from the slices that pairs of processes took in turns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul
from statistics import fmean, median

from hipperf.compare.statistics import Shift
from hipperf.results.model import Measurement

# A few pairs can agree by chance. So a case's own variance is mixed with what is to be expected:
# that of its slices, and this deviation between pairs. The expectation counts as three pairs.
USUAL_DEVIATION = 0.01
PRIOR_FREEDOM = 3
# One pair in this many is winsorized at each end. More would make a case with two speeds look
# steady when one speed is merely rare.
PAIRS_PER_WINSORIZED = 16


@dataclass(frozen=True, slots=True)
class Ratio:
    """What one pair of processes says about log(new time / old time)."""

    log: float
    error: float = 0  # the standard error that the scatter of the slices alone gives


def ratio_of(old: Measurement, new: Measurement) -> Ratio | None:
    """Sets each slice against the other side's slices just before and after it."""
    first, second = (new.slices, old.slices) if old.turn else (old.slices, new.slices)
    neighbours = [*zip(first, second, strict=False), *zip(first[1:], second, strict=False)]
    logs = sorted(math.log(b) - math.log(a) for a, b in neighbours if a > 0 and b > 0)
    if not logs:
        return None
    # The distance of the quartiles, over the root of the count, is about the median's error.
    spread = logs[-1 - len(logs) // 4] - logs[len(logs) // 4]
    return Ratio(median(logs) * (-1 if old.turn else 1), spread / math.sqrt(len(first)))


def shift(ratios: Sequence[Ratio]) -> Shift:
    """Returns a weighted mean, in which a pair with scattered slices counts for less.

    The error comes from how far the pairs really disagree, as in the method of Hartung and Knapp,
    so it stays honest if the weights are wrong. The most extreme pairs are winsorized.
    """
    ranked = sorted(ratio.log for ratio in ratios)
    cut = len(ranked) // PAIRS_PER_WINSORIZED
    kept = len(ranked) - 2 * cut
    logs = [min(max(ratio.log, ranked[cut]), ranked[-1 - cut]) for ratio in ratios]
    # No pair counts for more than the typical one, or a few lucky pairs could decide alone.
    typical = median(ratio.error for ratio in ratios)
    weights = [1 / (USUAL_DEVIATION**2 + max(ratio.error, typical) ** 2) for ratio in ratios]
    mean = sum(map(mul, weights, logs)) / sum(weights)
    # Each of these squares is about 1 if the pairs vary as expected.
    squares = sum(weight * (log - mean) ** 2 for weight, log in zip(weights, logs, strict=True))
    freedom = kept - 1 + PRIOR_FREEDOM
    variance = (squares + PRIOR_FREEDOM) / freedom / (fmean(weights) * kept)
    return Shift(mean, math.sqrt(variance), freedom)
