"""The estimates and tests that the verdicts rest on. They know nothing of files or commands.

Times are given as logarithms, so that a difference is a ratio, and with one time from each process,
because the samples of one process share its conditions and are not independent evidence.
"""

import math
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from operator import mul
from statistics import fmean, median
from typing import TypeVar

import numpy as np
import scipy  # it loads its subpackages, which take up to a second, only on first use
from numpy.typing import NDArray

ALPHA = 0.05
POWER = 0.9  # how often a loss must be caught to count as detectable
MIN_ROUNDS = 4
ROUNDS_PER_TRIMMED = 8
# Timers advance in steps, so a few rounds can agree exactly. At least this noise is assumed.
NOISE_FLOOR = 0.003
# A few pairs can agree by chance. So a case's own variance is mixed with what is to be expected:
# that of its slices, and this deviation between pairs. The expectation counts as three pairs.
USUAL_DEVIATION = 0.01
PRIOR_FREEDOM = 3
# One pair in this many is winsorized at each end. More would make a case with two speeds look
# steady when one speed is merely rare.
PAIRS_PER_WINSORIZED = 16

Floats = NDArray[np.float64]
Claim = TypeVar("Claim", bound=Hashable)


@dataclass(frozen=True)
class Estimate:
    """A figure with a t-distributed error, such as log(new time / old time)."""

    value: float
    error: float
    freedom: float

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, self.error, self.freedom)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """Welch's comparison, which allows unequal noise and unequal numbers of rounds."""
        error = math.hypot(self.error, other.error)
        freedom = error**4 / sum(side.error**4 / side.freedom for side in (self, other))
        return Estimate(self.value - other.value, error, freedom)

    def p_above(self, bound: float) -> float:
        """Returns the p-value for the claim that the true value is above the bound."""
        return float(scipy.special.stdtr(self.freedom, (bound - self.value) / self.error))

    def _reach(self, chance: float) -> float:
        return float(scipy.special.stdtrit(self.freedom, chance)) * self.error

    def interval(self) -> tuple[float, float]:
        """Returns the 90% interval. Each end is a one-sided test at ALPHA, as equivalence needs."""
        return self.value + self._reach(ALPHA), self.value - self._reach(ALPHA)

    def detectable(self, bound: float, alpha: float) -> float:
        """Returns the least true value for which p_above(bound) <= alpha has the chance POWER."""
        return bound - self._reach(alpha) + self._reach(POWER)


@dataclass(frozen=True, slots=True)
class Ratio:
    """What one pair of processes says about log(new time / old time)."""

    log: float
    error: float = 0  # the standard error that the scatter of the slices alone gives


def rounds_needed(case_count: int) -> int:
    """Returns the number of rounds that each side needs before a case can get a verdict.

    Many cases settle at one of two speeds in each process. With n rounds a side, all old rounds
    are fast and all new rounds slow by chance in up to 1 of 4**n comparisons. So the more cases
    there are, the more rounds it takes to keep that accident rare.
    """
    return next((n for n in range(MIN_ROUNDS, 8) if case_count / 4**n <= ALPHA), 8)


def trimmed_mean(logs: Iterable[float]) -> Estimate:
    """Returns Yuen's trimmed mean. Only slow rounds are trimmed, as disturbances only add time."""
    logs = sorted(logs)
    count = len(logs) - len(logs) // ROUNDS_PER_TRIMMED
    winsorized = [min(value, logs[count - 1]) for value in logs]
    middle, freedom = fmean(winsorized), max(count - 1, 1)
    variance = max(sum((value - middle) ** 2 for value in winsorized) / freedom, NOISE_FLOOR**2)
    return Estimate(fmean(logs[:count]), math.sqrt(variance / count), freedom)


def paired_mean(ratios: Collection[Ratio]) -> Estimate:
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
    return Estimate(mean, math.sqrt(variance), freedom)


def fisher(old_failures: int, old_runs: int, new_failures: int, new_runs: int) -> float:
    """Returns the chance that at least this many of the failures fall to NEW if the sides agree."""
    table = [[new_failures, new_runs - new_failures], [old_failures, old_runs - old_failures]]
    return float(scipy.stats.fisher_exact(table, "greater").pvalue)


def holm(p_values: dict[Claim, float], alpha: float = ALPHA) -> set[Claim]:
    """Returns the claims to accept, so that the chance of any false claim is at most alpha."""
    accepted: set[Claim] = set()
    for name in sorted(p_values, key=p_values.__getitem__):
        if p_values[name] * (len(p_values) - len(accepted)) > alpha:
            break
        accepted.add(name)
    return accepted


def benjamini_hochberg(p_values: dict[Claim, float]) -> set[Claim]:
    """Returns the claims to accept, so that the expected share of false ones is at most ALPHA."""
    adjusted = scipy.stats.false_discovery_control(list(p_values.values())) if p_values else []
    return {claim for claim, p in zip(p_values, np.atleast_1d(adjusted), strict=True) if p <= ALPHA}


def at_ranks(ordered: Floats, ranks: NDArray[np.intp]) -> Floats:
    """Returns one value from each column of a matrix whose columns are sorted."""
    picked: Floats = ordered[np.maximum(ranks, 0), np.arange(ordered.shape[1])]
    return picked


def quantiles(matrix: Floats, share: float) -> Floats:
    """Returns the value at that share of each column, rounded down, or 0 for an empty column.

    Here and below, NaN stands for a missing value. numpy's own functions for that are far slower.
    """
    last = np.count_nonzero(~np.isnan(matrix), axis=0) - 1
    return np.nan_to_num(at_ranks(np.sort(matrix, axis=0), (last * share).astype(np.intp)))


def medians(matrix: Floats) -> Floats:
    """Returns the median of each column, or NaN for an empty one."""
    if not len(matrix):
        return np.full(matrix.shape[1], np.nan)
    ordered, counts = np.sort(matrix, axis=0), np.isfinite(matrix).sum(axis=0)
    return (at_ranks(ordered, (counts - 1) // 2) + at_ranks(ordered, counts // 2)) / 2
