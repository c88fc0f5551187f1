"""Works out how long each case may take on a model of GPU.

A disturbance can only add time, so a GPU's time is that of its best round. The reference is the
median GPU, but at most LEAD above the fastest, so that a sick majority does not set the standard.
A case's spread is the usual gap between a GPU's rounds, or the narrowest range that holds half of
the GPUs if that is wider. A case is slow beyond the tolerance and a number of spreads. On a healthy
GPU some cases take twice as long in one process as in the next, so the noisiest get more room.
The constants were chosen on recordings of one H200.

All times are logarithms, so a difference is a ratio. A matrix has a row for each GPU and a column
for each case, and NaN where the GPU did not measure the case.
"""

from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hipperf.stats import Floats, quantiles
from hipperf.verdict import GROSS_RATIO, QUORUM_PERCENT

GROSS = log(GROSS_RATIO)
MARGIN = log(1.1)  # the most that the rounds of a steady case differ
LEAD = log(1.05)  # the fastest GPU may be this much better than what is asked of its model
SLOW_SPREADS, ALONE_SPREADS = 15, 25
NEARLY_DOUBLE = log(1.8)
BLATANT = log(5)  # no recorded case varied this much on a healthy GPU
# A call that only runs on the CPU may take twice as long in one process as in the next.
SHORT_CALL, SECOND_SPEED = log(2e3), log(2.5)
STEADY_SPREAD = 0.02  # a case with a second speed has always varied more
SHORT_CALL_WEIGHT = 0.2  # the share of that which counts when the noisiest cases are chosen
SMALL_FLEET = 8
SPREAD_BY_CHANCE = 8  # a few rounds may be this many times steadier than their case
NOISIEST_SHARE = 0.09  # of the cases; a little less than a pass may leave unjudged


class Limits(NamedTuple):
    """Each array has a value for each case. The limits are distances from the reference."""

    reference: Floats  # what the model can do
    slow: Floats  # beyond this, a case is slow
    alone: Floats  # beyond this, it needs no other slow case beside it


def _shortest_half(best: Floats) -> Floats:
    """Returns the narrowest range that holds half of the GPUs, which sick ones do not widen."""
    ordered = np.sort(best, axis=0)
    halves = np.maximum(2, (np.count_nonzero(~np.isnan(best), axis=0) + 1) // 2)
    widths = np.zeros(best.shape[1])
    for half in np.unique(halves):
        columns = ordered[:, halves == half]
        widths[halves == half] = np.nanmin(columns[half - 1 :] - columns[: 1 - half], axis=0)
    return widths


def _fastest(middle: Floats, slow: Floats) -> Floats:
    """Returns the time of the fastest GPU. One that leads in a single case may be a freak."""
    first, second = np.sort(middle, axis=0)[:2]
    leads = np.count_nonzero(second - middle > slow, axis=1)
    is_trusted = leads[np.nanargmin(middle, axis=0)] >= min(2, middle.shape[1])
    fastest: Floats = np.where(is_trusted, first, second)
    return fastest


def _noisiest(noise: Floats) -> NDArray[np.intp]:
    count = min(round(NOISIEST_SHARE * noise.size), noise.size * (100 - QUORUM_PERCENT) // 100)
    return np.argsort(-noise, kind="stable")[:count]


def of_model(best: Floats, middle: Floats, worst: Floats, tolerance: float) -> Limits:
    """Takes each GPU's best, middle and worst round. Every case needs two GPUs or more.

    `worst` is NaN where a GPU ran a single round. A case may always exceed the reference by the
    share `tolerance`.
    """
    median = quantiles(best, 0.5)
    if not median.size:
        return Limits(median, median, median)
    swings = np.where(best - median < GROSS, worst - best, np.nan)
    large_swing, largest_swing = quantiles(swings, 0.97), quantiles(swings, 1)
    spread = np.maximum(quantiles(swings, 0.5), _shortest_half(best))
    spread = np.maximum(spread, np.minimum(SPREAD_BY_CHANCE * spread, np.median(spread)))
    alone = np.clip(ALONE_SPREADS * spread, GROSS, NEARLY_DOUBLE)
    alone = np.maximum(alone, quantiles(swings, 0.75) + MARGIN)

    # The noisiest cases get room for a second speed, even though that hides a doubling.
    # The rounds of a small fleet may not have shown that speed yet.
    second_speed = np.where(spread > STEADY_SPREAD, SECOND_SPEED, 0)
    is_short = median < SHORT_CALL
    room = np.maximum(largest_swing + MARGIN, (is_short | (len(best) < SMALL_FLEET)) * second_speed)
    noisiest = _noisiest(largest_swing + SHORT_CALL_WEIGHT * is_short * second_speed)
    alone[noisiest] = np.maximum(alone, room)[noisiest]

    least = log(1 + tolerance)
    alone = np.maximum(np.minimum(alone, BLATANT), least)
    slow = np.where(large_swing > MARGIN, alone, np.clip(SLOW_SPREADS * spread, least, alone))
    return Limits(np.minimum(median, _fastest(middle, slow) + LEAD), slow, alone)
