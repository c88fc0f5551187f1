"""Estimates a change from the slices that pairs of processes took in turns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from hipperf.comparison.statistics import Shift
from hipperf.model import Measurement

# A few pairs can agree by chance. So a case's own variance is mixed with what is to be expected:
# that of its slices, and this deviation between pairs. The expectation counts as three pairs.
USUAL_DEVIATION = 0.01
PRIOR_FREEDOM = 3
# Trimming sooner would make a case with two speeds look steady when one speed is merely rare.
PAIRS_PER_TRIMMED = 16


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
    """Returns the trimmed mean, with Yuen's variance moderated towards the expected one."""
    logs = sorted(ratio.log for ratio in ratios)
    cut = len(logs) // PAIRS_PER_TRIMMED
    kept = logs[cut : len(logs) - cut]
    winsorized = [kept[0]] * cut + kept + [kept[-1]] * cut
    middle = fmean(winsorized)
    squares = sum((log - middle) ** 2 for log in winsorized)
    expected = USUAL_DEVIATION**2 + median(ratio.error for ratio in ratios) ** 2
    freedom = len(kept) - 1 + PRIOR_FREEDOM
    variance = (squares + PRIOR_FREEDOM * expected) / freedom
    return Shift(fmean(kept), math.sqrt(variance / len(kept)), freedom)
