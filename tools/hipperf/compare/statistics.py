"""The statistical tests. They work on logarithms of times, with one time from each process."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

import scipy  # it loads scipy.special, which takes a third of a second, only on first use

ALPHA = 0.05
POWER = 0.9  # how often a loss must be caught to count as detectable
MIN_ROUNDS = 4
ROUNDS_PER_TRIMMED = 8
# Timers advance in steps, so a few rounds can agree exactly. At least this noise is assumed.
NOISE_FLOOR = 0.003

Claim = TypeVar("Claim", bound=Hashable)


@dataclass(frozen=True)
class Side:
    """The rounds of one case in one file."""

    center: float
    variance: float  # of the center
    freedom: int


@dataclass(frozen=True)
class Shift:
    """An estimate of log(new time / old time)."""

    estimate: float
    error: float
    freedom: float

    def __neg__(self) -> "Shift":
        return Shift(-self.estimate, self.error, self.freedom)

    def p_above(self, bound: float) -> float:
        """Returns the p-value for the claim that the true shift is above the bound."""
        return float(scipy.special.stdtr(self.freedom, (bound - self.estimate) / self.error))

    def p_below(self, bound: float) -> float:
        return float(scipy.special.stdtr(self.freedom, (self.estimate - bound) / self.error))

    def interval(self) -> tuple[float, float]:
        """Returns the 90% interval. Each end is a one-sided test at ALPHA, as equivalence needs."""
        reach = float(scipy.special.stdtrit(self.freedom, 1 - ALPHA)) * self.error
        return self.estimate - reach, self.estimate + reach

    def detectable(self, bound: float, alpha: float) -> float:
        """Returns the least true shift for which p_above(bound) <= alpha has the chance POWER."""
        to_pass = -scipy.special.stdtrit(self.freedom, alpha)
        for_bad_luck = scipy.special.stdtrit(self.freedom, POWER)
        return bound + float(to_pass + for_bad_luck) * self.error


def rounds_needed(case_count: int) -> int:
    """Returns the number of rounds that each side needs before a case can get a verdict.

    Many cases settle at one of two speeds in each process. With n rounds a side, all old rounds
    are fast and all new rounds slow by chance in up to 1 of 4**n comparisons. So the more cases
    there are, the more rounds it takes to keep that accident rare.
    """
    return next((n for n in range(MIN_ROUNDS, 8) if case_count / 4**n <= ALPHA), 8)


def summarize(times: Sequence[float]) -> Side:
    return summarize_logs(list(map(math.log, times)))


def summarize_logs(logs: Sequence[float]) -> Side:
    """Returns Yuen's trimmed mean. Only slow rounds are trimmed, as disturbances only add time."""
    logs = sorted(logs)
    count = len(logs) - len(logs) // ROUNDS_PER_TRIMMED
    winsorized = [min(value, logs[count - 1]) for value in logs]
    middle = fmean(winsorized)
    squares = sum((value - middle) ** 2 for value in winsorized)
    variance = max(squares / max(count - 1, 1), NOISE_FLOOR**2) / count
    return Side(fmean(logs[:count]), variance, count - 1)


def shift(old: Side, new: Side) -> Shift:
    """Welch's comparison, which allows the sides unequal noise and unequal numbers of rounds."""
    variance = old.variance + new.variance
    freedom = variance**2 / sum(side.variance**2 / side.freedom for side in (old, new))
    return Shift(new.center - old.center, math.sqrt(variance), freedom)


def holm(p_values: dict[Claim, float], alpha: float = ALPHA) -> set[Claim]:
    """Returns the claims to accept, so that the chance of any false claim is at most alpha."""
    accepted: set[Claim] = set()
    for name in sorted(p_values, key=p_values.__getitem__):
        if p_values[name] * (len(p_values) - len(accepted)) > alpha:
            break
        accepted.add(name)
    return accepted
