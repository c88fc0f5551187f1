"""Gives each GPU its verdict among the others of its model.

A GPU is slow if several cases exceed their limits (limits.py), or one exceeds them grossly, in
every one of MIN_ROUNDS rounds. With fewer rounds a slow process cannot be told from a slow GPU, so
it is only a suspect.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from itertools import chain, takewhile
from statistics import median_high

import numpy as np

from hipperf.fleet import limits, missing, peers
from hipperf.fleet.faults import Fault, gather
from hipperf.fleet.gpus import MAX_AGE, MIN_ROUNDS, VERIFICATION, Gpu, Model
from hipperf.fleet.jobs import SAME_JOB_SECONDS
from hipperf.fleet.limits import BLATANT, GROSS
from hipperf.results.model import CaseKey
from hipperf.stats import Floats
from hipperf.verdict import DEFAULT_MUST_CATCH, QUORUM_PERCENT

MIN_GPUS = 3  # with two GPUs, nothing shows which of them is unusual
MIN_SLOW_CASES = 3
MUST_CATCH = math.log(1 + DEFAULT_MUST_CATCH)
VERDICTS = (
    "failed",
    "slow",
    "unhealthy",
    "disturbed",
    "stale",
    "suspect",
    "mismatched",
    "unranked",
    "unchecked",
    "incomplete",
    "noisy",
    "ok",
)


@dataclass(frozen=True)
class SlowCase:
    name: str
    program: str
    time_ns: float
    median_ns: float  # the model's time, which is the median GPU's unless that is slow itself
    repeated: bool  # measured in MIN_ROUNDS or more, and slow in all


@dataclass
class Standing:
    gpu: Gpu
    verdict: str = ""  # one of VERDICTS
    failures: list[str] = field(default_factory=list)
    speed: float | None = None  # the geometric mean over its cases; the model's is 1
    compared_cases: int = 0
    judged_share: float = 0  # of the model's warm cases, those in which a doubling would show
    slow_cases: list[SlowCase] = field(default_factory=list)  # worst first
    erratic_cases: list[CaseKey] = field(default_factory=list)  # slow in some rounds only
    absent_cases: list[CaseKey] = field(default_factory=list)  # or with fewer rounds than its peers
    absent_checks: list[str] = field(default_factory=list)  # their titles
    stale_cases: int = 0  # how many it measured long before its peers did
    missed_job: bool = False  # a later job has no file of its rank


@dataclass(frozen=True)
class Ranking:
    model: Model
    compared_cases: int
    standings: list[Standing]  # worst first
    labels: dict[CaseKey, str]  # the name, with the program if another has that name too
    faults: list[Fault]


def _labels(cases: Collection[CaseKey]) -> dict[CaseKey, str]:
    uses = Counter(case.name for case in cases)
    return {
        case: f"{case.name} in {case.program}" if uses[case.name] > 1 else case.name
        for case in cases
    }


class _Speeds:
    """The times of one model's GPUs, in the cases that two or more of them measured."""

    def __init__(self, gpus: list[Gpu], tolerance: float) -> None:
        counts = Counter(case for gpu in gpus for case in gpu.times)
        self.cases = [case for case, count in counts.items() if count > 1]
        self.is_ranked = np.array([counts[case] >= MIN_GPUS for case in self.cases], dtype=bool)
        self._gpus, self._least = gpus, math.log(1 + tolerance)
        best = self._matrix(min)
        worst = self._matrix(lambda times: max(times) if len(times) > 1 else math.nan)
        self._limits = limits.of_model(best, self._matrix(median_high), worst, tolerance)
        self._excess = best - self._limits.reference
        # One bad round in three or more does not count against a GPU.
        second_worst = self._matrix(lambda times: sorted(times)[-2 if len(times) > 2 else -1])
        self._repeated_excess = second_worst - self._limits.reference

    def _matrix(self, pick: Callable[[list[float]], float]) -> Floats:
        matrix = np.empty((len(self._gpus), len(self.cases)))
        for row, gpu in zip(matrix, self._gpus, strict=True):
            row[:] = [pick(gpu.times[c]) if c in gpu.times else math.nan for c in self.cases]
        return np.log(matrix)

    def _slow_case(self, gpu: Gpu, at: int, limit: float) -> SlowCase:
        """Rounds of older files can confirm that a case is slow, but can never clear it."""
        case, reference = self.cases[at], self._limits.reference[at]
        slow_rounds = takewhile(lambda time: math.log(time) - reference > limit, gpu.rounds(case))
        repeated = len(list(slow_rounds)) >= MIN_ROUNDS and bool(self.is_ranked[at])
        return SlowCase(
            case.name, case.program, min(gpu.times[case]), math.exp(reference), repeated
        )

    def judge(self, row: int, standing: Standing, asked: set[CaseKey]) -> set[str]:
        """Fills in the GPU's figures, and returns the verdicts that follow from them.

        `asked` holds the warm cases that the GPU should be judged on.
        """
        gpu, excess, alone = standing.gpu, self._excess[row], self._limits.alone
        ranked = excess[self.is_ranked & ~np.isnan(excess)]
        standing.compared_cases = ranked.size
        standing.speed = math.exp(min(-ranked.mean(), 700)) if ranked.size else None

        # A wide --tolerance is the user's choice, so it does not count as noise.
        is_sharp = (alone < MUST_CATCH) | (alone <= self._least)
        slow, gross = self._limits.slow, max(GROSS, self._least)
        if 2 * np.count_nonzero(ranked > gross) > ranked.size:
            slow = np.where(is_sharp, np.minimum(slow, gross), slow)
        columns = sorted(
            map(int, np.flatnonzero(excess > slow)), key=excess.__getitem__, reverse=True
        )
        standing.slow_cases = [self._slow_case(gpu, at, slow[at]) for at in columns]
        repeated = [at for at, c in zip(columns, standing.slow_cases, strict=True) if c.repeated]

        is_erratic = (self._repeated_excess[row] > alone) & ~(excess > slow)
        is_wild = self._repeated_excess[row] > max(BLATANT, self._least)
        is_asked = np.array([case in asked for case in self.cases], dtype=bool)
        is_judged = is_asked & self.is_ranked & is_sharp & ~np.isnan(excess)
        steady = np.count_nonzero(is_judged & ~is_erratic)
        standing.judged_share = steady / max(1, len(asked))
        is_short = 100 * steady < QUORUM_PERCENT * len(asked)
        is_noisy = 100 * np.count_nonzero(is_judged) < QUORUM_PERCENT * len(asked)
        if is_wild.any() or (is_short and not is_noisy):
            erratic = np.flatnonzero((is_erratic | is_wild) & ~(excess > alone))
            standing.erratic_cases = [self.cases[at] for at in erratic]

        # One or two mildly slow cases must not condemn a GPU whose others were disturbed.
        needed = max(1, min(MIN_SLOW_CASES, len(gpu.times.keys() | gpu.disturbed)))
        # A disturbance may also have slowed rows that have no flag.
        sure = np.maximum(alone, BLATANT) if gpu.disturbed else alone
        applies = {
            "slow": len(repeated) >= needed or (excess > sure)[repeated].any(),
            # With few rounds, a healthy GPU is mildly slow in some of many cases.
            "suspect": len(columns) >= max(needed, ranked.size // 10)
            or (excess > alone).any()
            or standing.erratic_cases,
            "unranked": 2 * ranked.size <= len(asked),
            "noisy": is_short,
        }
        return {verdict for verdict, holds in applies.items() if holds}


def _warm_cases(gpu: Gpu) -> set[CaseKey]:
    return {*gpu.times, *gpu.disturbed, *gpu.earlier_times}


class _Expectations:
    """What the GPUs of one model have measured and checked, and when."""

    def __init__(self, gpus: list[Gpu]) -> None:
        self._size = len(gpus)
        self._ran = Counter(chain.from_iterable(map(_warm_cases, gpus)))
        self.labels = _labels(self._ran)
        self._dates: dict[CaseKey, float] = {}
        for gpu in gpus:
            for case in gpu.times:
                date = gpu.earlier_dates.get(case, gpu.date)
                self._dates[case] = max(date, self._dates.get(case, date))
        # A repaired node may have been checked more thoroughly than the rest need to be.
        first_runs = [gpu for gpu in gpus if not gpu.replaced_files]
        examples = first_runs if 2 * len(first_runs) >= len(gpus) else gpus
        self._cases = {case for gpu in examples for case in _warm_cases(gpu)}
        self._rounds: Counter[CaseKey] = Counter()
        for gpu in examples:
            self._rounds |= Counter({c: min(len(t), MIN_ROUNDS) for c, t in gpu.times.items()})
        self._checks = {c.name: c.title for gpu in examples for c in gpu.checks_that_are("ok")}
        self._checks.pop(VERIFICATION, None)

    def cases_of(self, gpu: Gpu) -> set[CaseKey]:
        """Returns the cases that a GPU must have. A few that only a minority ran are not asked."""
        known = {*_warm_cases(gpu), *gpu.skipped, *gpu.cold_rounds}
        # The doctor copies to each of the other GPUs, so every GPU lacks the copy to itself.
        to_itself = f"doctor/peer/gpu{gpu.place.device}"
        cases = self._cases - {case for case in self._cases - known if case.name == to_itself}
        rare = {case for case in cases - known if 2 * self._ran[case] < max(self._size, MIN_GPUS)}
        return cases - rare if 100 * len(cases - rare) >= QUORUM_PERCENT * len(cases) else cases

    def _is_absent(self, gpu: Gpu, case: CaseKey) -> bool:
        """One round may have been skipped."""
        if case in gpu.times and case not in gpu.disturbed:
            return len(gpu.times[case]) + (case in gpu.skipped) < self._rounds[case]
        return case not in gpu.disturbed and case not in gpu.failures

    def _lost_cases(self, gpu: Gpu) -> list[str]:
        """An unusual skip is a failure, because a lost link or lost memory makes a case skip."""
        if gpu.disturbances["shared"]:
            return []  # the other process may have held the memory
        return [
            f"{self.labels[case]}: skipped, though most of this model measured it: {reason}"
            for case, reason in gpu.skipped.items()
            if 2 * self._ran[case] > self._size and case not in gpu.times
            if case not in gpu.disturbed
        ]

    def _is_old(self, gpu: Gpu, case: CaseKey, max_age: float) -> bool:
        """An earlier file does not stand in for a case that other ranks of the newest job ran."""
        latest = self._dates[case]
        is_of_job = gpu.runs[0].world_size and abs(latest - gpu.date) <= SAME_JOB_SECONDS
        age = SAME_JOB_SECONDS if is_of_job else max_age
        return gpu.earlier_dates.get(case, gpu.date) < latest - age

    def standing(self, gpu: Gpu, newest: float, max_age: float) -> Standing:
        """`newest` is the date of the fleet's newest file."""
        stale = [
            c for c in gpu.times if gpu.date < newest - max_age or self._is_old(gpu, c, max_age)
        ]
        return Standing(
            gpu,
            failures=[*chain.from_iterable(gpu.failures.values()), *self._lost_cases(gpu)],
            absent_cases=sorted(case for case in self.cases_of(gpu) if self._is_absent(gpu, case)),
            absent_checks=[title for name, title in self._checks.items() if not gpu.has_made(name)],
            stale_cases=len(stale),
        )


def _verdict(standing: Standing, of_speed: set[str]) -> str:
    gpu = standing.gpu
    applies = {
        "failed": standing.failures,
        "unhealthy": gpu.checks_that_are("bad"),
        "disturbed": gpu.disturbed,
        "stale": standing.stale_cases or standing.missed_job,
        "mismatched": any(check.name == peers.DRIVER for check in gpu.checks_that_are("warn")),
        "unchecked": gpu.unchecked_files,
        "incomplete": standing.absent_cases or standing.absent_checks,
        "ok": True,
    }
    return next(verdict for verdict in VERDICTS if verdict in of_speed or applies.get(verdict))


def worst_first(standing: Standing) -> tuple[int, int, str, float]:
    """Speed says little about an unhealthy GPU, so those of one host are kept together."""
    gpu = standing.gpu
    label = gpu.label if standing.verdict == "unhealthy" else ""
    bad_checks = len(gpu.checks_that_are("bad"))
    return VERDICTS.index(standing.verdict), -bad_checks, label, standing.speed or 0


def rank(fleet: list[Gpu], tolerance: float, max_age: float = MAX_AGE) -> list[Ranking]:
    """Ranks each model's GPUs. A case may always take the share `tolerance` longer."""
    newest = max((gpu.date for gpu in fleet), default=0)
    left_over = missing.left_over(fleet)
    rankings = []
    for model, gpus in peers.by_model(fleet).items():
        speeds, expected = _Speeds(gpus, tolerance), _Expectations(gpus)
        standings = [expected.standing(gpu, newest, max_age) for gpu in gpus]
        for row, standing in enumerate(standings):
            standing.missed_job = standing.gpu.runs[0] in left_over
            of_speed = speeds.judge(row, standing, expected.cases_of(standing.gpu))
            standing.verdict = _verdict(standing, of_speed)
        standings.sort(key=worst_first)
        faults = gather([one.gpu for one in standings])
        compared = int(speeds.is_ranked.sum())
        rankings.append(Ranking(model, compared, standings, expected.labels, faults))
    return rankings
