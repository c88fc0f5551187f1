"""Judges the speed of each GPU among the others of its model.

A GPU is slow if several cases exceed their limits (limits.py), or one exceeds them grossly, in
every one of MIN_ROUNDS rounds. With fewer rounds a slow process cannot be told from a slow GPU, so
it is only a suspect.
"""

import math
from collections import Counter
from collections.abc import Callable
from itertools import takewhile
from statistics import median_high
from typing import NamedTuple

import numpy as np

from hipperf.fleet import limits
from hipperf.fleet.gpus import Gpu
from hipperf.fleet.limits import BLATANT, GROSS
from hipperf.fleet.runs import MIN_ROUNDS
from hipperf.results.model import CaseKey
from hipperf.stats import Floats
from hipperf.verdict import DEFAULT_MUST_CATCH, QUORUM_PERCENT

MIN_GPUS = 3  # with two GPUs, nothing shows which of them is unusual
MIN_SLOW_CASES = 3
MUST_CATCH = math.log(1 + DEFAULT_MUST_CATCH)


class SlowCase(NamedTuple):
    name: str
    program: str
    time_ns: float
    median_ns: float  # the model's time, which is the median GPU's unless that is slow itself
    repeated: bool  # measured in MIN_ROUNDS or more, and slow in all


class Speed(NamedTuple):
    verdict: str  # slow, suspect, unranked, noisy or ok
    relative: float | None  # the geometric mean over its cases; the model's is 1
    compared_cases: int
    judged_share: float  # of the model's warm cases, those in which a doubling would show
    slow_cases: list[SlowCase]  # worst first
    erratic_cases: list[CaseKey]  # slow in some rounds only


class Spread(NamedTuple):
    """How a model's GPUs differ in a case. An excess is the log of a time over the model's."""

    case: CaseKey
    gpus: list[Gpu]  # the slowest, the median and the fastest
    excesses: list[float]  # of those three
    limit: float  # the excess beyond which the case is slow


class ModelTimes:
    """The times of one model's GPUs, in the cases that two or more of them measured."""

    def __init__(self, gpus: list[Gpu], tolerance: float) -> None:
        counts = Counter(case for gpu in gpus for case in gpu.times)
        self._cases = [case for case, count in counts.items() if count > 1]
        self.is_ranked = np.array([counts[case] >= MIN_GPUS for case in self._cases], dtype=bool)
        self._tolerance = math.log(1 + tolerance)
        best, middle, worst = (
            np.array([self._logs(gpu, pick) for gpu in gpus])
            for pick in (min, median_high, lambda times: max(times) if times[1:] else math.nan)
        )
        self._limits = limits.of_model(best, middle, worst, tolerance)
        self.spreads = []
        for at, excess in enumerate((best - self._limits.reference).T):
            order = np.argsort(-excess)[: counts[self._cases[at]]]  # NaN comes last
            picked = order[[0, (len(order) - 1) // 2, -1]]
            three, limit = [gpus[one] for one in picked], self._limits.slow[at]
            self.spreads.append(Spread(self._cases[at], three, list(excess[picked]), limit))

    def _logs(self, gpu: Gpu, pick: Callable[[list[float]], float]) -> Floats:
        return np.log([pick(gpu.times[c]) if c in gpu.times else math.nan for c in self._cases])

    def _slow_case(self, gpu: Gpu, at: int, limit: float) -> SlowCase:
        """Rounds of older files can confirm that a case is slow, but can never clear it."""
        case, reference = self._cases[at], self._limits.reference[at]
        slow_rounds = takewhile(lambda time: math.log(time) - reference > limit, gpu.rounds(case))
        repeated = len(list(slow_rounds)) >= MIN_ROUNDS and bool(self.is_ranked[at])
        time = min(gpu.times[case])
        return SlowCase(case.name, case.program, time, math.exp(reference), repeated)

    def judge(self, gpu: Gpu, asked: set[CaseKey]) -> Speed:
        """`asked` holds the warm cases that the GPU should be judged on."""
        reference, slow, alone = self._limits
        excess = self._logs(gpu, min) - reference
        is_compared = self.is_ranked & ~np.isnan(excess)
        compared = excess[is_compared]
        # A wide --tolerance is the user's choice, so it does not count as noise.
        shows_doubling = (alone < MUST_CATCH) | (alone <= self._tolerance)
        gross = max(GROSS, self._tolerance)
        if 2 * np.count_nonzero(compared > gross) > compared.size:
            slow = np.where(shows_doubling, np.minimum(slow, gross), slow)
        columns = sorted(map(int, np.flatnonzero(excess > slow)), key=lambda at: -excess[at])
        slow_cases = {at: self._slow_case(gpu, at, slow[at]) for at in columns}
        repeated = [at for at, case in slow_cases.items() if case.repeated]

        # One bad round in three or more does not count against a GPU.
        second_worst = self._logs(gpu, lambda times: sorted(times)[-2 if times[2:] else -1])
        is_erratic = (second_worst - reference > alone) & ~(excess > slow)
        is_wild = second_worst - reference > max(BLATANT, self._tolerance)
        is_asked = np.array([case in asked for case in self._cases], dtype=bool)
        is_judged = is_asked & is_compared & shows_doubling
        steady = np.count_nonzero(is_judged & ~is_erratic)
        quorum = QUORUM_PERCENT * len(asked) / 100
        erratic = []
        if is_wild.any() or steady < quorum <= np.count_nonzero(is_judged):
            columns_hit = np.flatnonzero((is_erratic | is_wild) & ~(excess > alone))
            erratic = [self._cases[at] for at in columns_hit]

        # One or two mildly slow cases must not condemn a GPU whose others were disturbed.
        needed = max(1, min(MIN_SLOW_CASES, len(gpu.times.keys() | gpu.disturbed)))
        # A disturbance may also have slowed rows that have no flag.
        sure = np.maximum(alone, BLATANT) if gpu.disturbed else alone
        if len(repeated) >= needed or (excess > sure)[repeated].any():
            verdict = "slow"
        # With few rounds, a healthy GPU is mildly slow in some of many cases.
        elif len(columns) >= max(needed, compared.size // 10) or (excess > alone).any() or erratic:
            verdict = "suspect"
        elif 2 * compared.size <= len(asked):
            verdict = "unranked"
        else:
            verdict = "noisy" if steady < quorum else "ok"
        relative = math.exp(min(-compared.mean(), 700)) if compared.size else None
        share = steady / max(1, len(asked))
        return Speed(verdict, relative, compared.size, share, list(slow_cases.values()), erratic)
