"""Ranks the GPUs of one model against their median. docs/fleet.md gives the reasons."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from hipperf.dates import UNDATED
from hipperf.fleet.faults import Fault, gather
from hipperf.fleet.gpus import MAX_AGE, Gpu, Model
from hipperf.grouping import grouped
from hipperf.model import CaseKey

MIN_GPUS = 3  # with two GPUs, nothing shows which of them is unusual
SPREADS = 6.0  # a slow GPU is at least this many of a case's usual spreads above the median
MAD_TO_DEVIATION = 1.4826
MIN_SLOW_CASES = 3
MIN_ROUNDS = 3
UNSTEADY_RANGE = 0.1  # between the logarithms of a best and a worst round
GROSS_RATIO = 1.5  # a GPU that takes this long in most cases is slow, whatever their spread
LONE_RATIO = 1.8  # a slow case that takes this long needs no others beside it
# A short call may take twice as long in one process as in the next, on a healthy GPU.
SHORT_NS, SHORT_LONE_RATIO = 100e3, 2.5
BLATANT_RATIO = 4.0  # a case that takes this long is slow, whatever its spread

Array = NDArray[np.float64]


@dataclass(frozen=True)
class SlowCase:
    name: str
    program: str
    time_ns: float
    median_ns: float
    repeated: bool  # measured in MIN_ROUNDS or more, and slow in all


@dataclass(frozen=True)
class Standing:
    gpu: Gpu
    verdict: str  # one of VERDICTS
    failures: list[str]
    speed: float | None  # the geometric mean over its cases; the fleet's median is 1
    compared_cases: int
    slow_cases: list[SlowCase]  # worst first
    absent_cases: list[CaseKey] = field(default_factory=list)  # which only its peers' files mention
    stale_cases: int = 0  # how many it measured long before its peers did


@dataclass(frozen=True)
class Group:
    model: Model
    compared_cases: int
    standings: list[Standing]  # worst first
    labels: dict[CaseKey, str]  # the name, with the program if another has that name too
    faults: list[Fault] = field(default_factory=list)


VERDICTS = (
    "failed",
    "slow",
    "unhealthy",
    "disturbed",
    "stale",
    "suspect",
    "unranked",
    "incomplete",
    "ok",
)


def _matrix(gpus: list[Gpu], cases: list[CaseKey], value: Callable[[Gpu, CaseKey], float]) -> Array:
    """Returns a matrix with a row for each GPU and a column for each case. NaN is unmeasured."""
    matrix = np.empty((len(gpus), len(cases)))
    for row, gpu in zip(matrix, gpus, strict=True):
        row[:] = [value(gpu, case) if case in gpu.times else math.nan for case in cases]
    return matrix


def _round_range(gpu: Gpu, case: CaseKey) -> float:
    """Returns the worst round over the best. Older files count only where rounds are too few."""
    rounds = gpu.times[case]
    if len(rounds) < MIN_ROUNDS:
        rounds = gpu.rounds(case)[:MIN_ROUNDS]
    return max(rounds) / min(rounds)


def _middle(matrix: Array, upper: bool) -> Array:
    """Returns each column's median. Of two middle values it takes one, and not their mean."""
    counts = np.count_nonzero(~np.isnan(matrix), axis=0)
    rows = counts // 2 if upper else (counts - 1) // 2
    middle: Array = np.sort(matrix, axis=0)[rows, np.arange(matrix.shape[1])]
    return middle


def _thresholds(excess: Array, ranges: Array, tolerance: float) -> Array:
    """Returns for each case how far above the median a GPU must be to count as slow."""
    between_gpus = MAD_TO_DEVIATION * np.nanmedian(np.abs(excess), axis=0)
    spread = np.maximum(between_gpus, np.nanmedian(ranges, axis=0))
    unsteady = np.sum(ranges > UNSTEADY_RANGE, axis=0) > np.sum(~np.isnan(ranges), axis=0) / 4
    floor = np.log(np.maximum(1 + tolerance, np.where(unsteady, GROSS_RATIO, 1)))
    # If half of the GPUs are slow, they pull the median up and make the spread seem wide.
    blatant = _middle(excess, upper=False) + math.log(max(BLATANT_RATIO, 1 + tolerance))
    thresholds: Array = np.minimum(np.maximum(floor, SPREADS * spread), blatant)
    return thresholds


def _stale_counts(gpus: list[Gpu], cases: list[CaseKey], max_age: float) -> list[int]:
    """Returns for each GPU how many cases it measured more than `max_age` before the median GPU."""
    dates = _matrix(gpus, cases, lambda gpu, case: gpu.earlier_dates.get(case, gpu.date))
    dates[dates == UNDATED] = math.nan
    return list(map(int, np.sum(dates < _middle(dates, upper=True) - max_age, axis=1)))


def _labels(cases: Collection[CaseKey]) -> dict[CaseKey, str]:
    uses = Counter(case.name for case in cases)
    return {
        case: f"{case.name} in {case.program}" if uses[case.name] > 1 else case.name
        for case in cases
    }


def _failures(gpu: Gpu, usual: set[CaseKey], labels: dict[CaseKey, str]) -> list[str]:
    """Counts unusual skips as failures, because a lost link or lost memory makes a case skip."""
    if gpu.disturbances["shared"]:
        return gpu.failures  # the other process may have held the memory
    return gpu.failures + [
        f"{labels[case]}: skipped, though most of this model measured it: {reason}"
        for case, reason in gpu.skipped.items()
        if case in usual and case not in gpu.times and case not in gpu.disturbed
    ]


def _absent_cases(gpu: Gpu, expected: set[CaseKey]) -> list[CaseKey]:
    """The doctor copies to each of the other GPUs, so every GPU lacks the copy to itself."""
    to_itself = f"doctor/peer/gpu{gpu.place.device}"
    return sorted(case for case in expected - gpu.cases - gpu.failed if case.name != to_itself)


def _slow_case(gpu: Gpu, case: CaseKey, log_median: float, threshold: float) -> SlowCase:
    """Rounds of older files can confirm that a case is slow, but can never clear it."""
    slow_rounds = takewhile(lambda time: math.log(time) - log_median > threshold, gpu.rounds(case))
    return SlowCase(
        name=case.name,
        program=case.program,
        time_ns=min(gpu.times[case]),
        median_ns=math.exp(log_median),
        repeated=len(list(slow_rounds)) >= MIN_ROUNDS,
    )


def _is_enough_alone(case: SlowCase, gpu: Gpu) -> bool:
    ratio = case.time_ns / case.median_ns
    if gpu.disturbances:
        return ratio > BLATANT_RATIO  # the disturbance may also have slowed rows that have no flag
    return ratio > (SHORT_LONE_RATIO if case.median_ns < SHORT_NS else LONE_RATIO)


def _verdict(standing: Standing, fleet_cases: int) -> str:
    gpu, compared, slow = standing.gpu, standing.compared_cases, standing.slow_cases
    # One or two mildly slow cases must not condemn a GPU just because its others were disturbed.
    needed = max(1, min(MIN_SLOW_CASES, compared + len(gpu.disturbed.difference(gpu.times))))

    def are_enough(cases: list[SlowCase]) -> bool:
        return len(cases) >= needed or any(_is_enough_alone(case, gpu) for case in cases)

    applies = {
        "failed": standing.failures,
        "slow": are_enough([case for case in slow if case.repeated]),
        "unhealthy": gpu.checks_that_are("bad"),
        "disturbed": gpu.disturbances,
        "stale": standing.stale_cases,
        "suspect": are_enough(slow),
        "unranked": 2 * compared <= fleet_cases,
        "incomplete": standing.absent_cases,
        "ok": True,
    }
    return next(verdict for verdict in VERDICTS if applies[verdict])


def _worst_first(standing: Standing) -> tuple[int, int, str, float]:
    """Speed says little about an unhealthy GPU, so those of one host are kept together."""
    gpu = standing.gpu
    label = gpu.label if standing.verdict == "unhealthy" else ""
    bad_checks = len(gpu.checks_that_are("bad"))
    return VERDICTS.index(standing.verdict), -bad_checks, label, standing.speed or 0


def _rank_group(model: Model, gpus: list[Gpu], tolerance: float, max_age: float) -> Group:
    counts = Counter(case for gpu in gpus for case in gpu.times)
    cases = [case for case, count in counts.items() if count >= MIN_GPUS]
    best = np.log(_matrix(gpus, cases, lambda gpu, case: min(gpu.times[case])))
    median = np.nanmedian(best, axis=0)
    excess = best - median
    threshold = _thresholds(excess, np.log(_matrix(gpus, cases, _round_range)), tolerance)
    gross = math.log(max(GROSS_RATIO, 1 + tolerance))
    ran = counts + Counter(case for gpu in gpus for case in gpu.disturbed.difference(gpu.times))
    usual = {case for case, count in ran.items() if 2 * count > len(gpus)}
    usual_cases = sum(ran[case] >= MIN_GPUS for case in usual)
    expected = {case for case, count in ran.items() if 2 * count >= len(gpus) and count > 1}
    labels = _labels(ran)

    standings = []
    for gpu, row, stale in zip(gpus, excess, _stale_counts(gpus, cases, max_age), strict=True):
        measured = row[~np.isnan(row)]
        is_gross = 2 * np.count_nonzero(measured > gross) > measured.size
        own = np.minimum(threshold, gross) if is_gross else threshold
        columns = sorted(np.flatnonzero(row > own), key=row.__getitem__, reverse=True)
        standing = Standing(
            gpu=gpu,
            verdict="",
            failures=_failures(gpu, usual, labels),
            speed=math.exp(min(-measured.mean(), 700)) if measured.size else None,
            compared_cases=measured.size,
            slow_cases=[_slow_case(gpu, cases[at], median[at], own[at]) for at in columns],
            absent_cases=_absent_cases(gpu, expected),
            stale_cases=stale,
        )
        standings.append(replace(standing, verdict=_verdict(standing, usual_cases)))
    standings.sort(key=_worst_first)
    return Group(model, len(cases), standings, labels, gather([one.gpu for one in standings]))


def rank(gpus: list[Gpu], tolerance: float, max_age: float = MAX_AGE) -> list[Group]:
    """Ranks each model's GPUs. A case may always exceed the median by the share `tolerance`."""
    by_model = grouped(gpus, lambda gpu: gpu.model)
    return [_rank_group(model, by_model[model], tolerance, max_age) for model in sorted(by_model)]
