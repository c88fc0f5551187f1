"""Ranks the GPUs of one model against their median. docs/fleet.md gives the reasons."""

import math
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hipperf.fleet.gpus import Case, Gpu, Model
from hipperf.grouping import grouped

MIN_GPUS = 3  # with two GPUs, nothing shows which of them is unusual
SPREADS = 6.0  # a slow GPU is at least this many of a case's usual spreads above the median
MAD_TO_DEVIATION = 1.4826
MIN_SLOW_CASES = 3
MIN_ROUNDS = 3
UNSTEADY_RANGE = 0.1  # between the logarithms of a best and a worst round
GROSS_RATIO = 1.5  # a GPU that takes this long in most cases is slow, whatever their spread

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


@dataclass(frozen=True)
class Group:
    model: Model
    compared_cases: int
    standings: list[Standing]  # worst first
    labels: dict[Case, str]  # the name, with the program if another has that name too


VERDICTS = ("failed", "slow", "disturbed", "suspect", "unranked", "ok")


def _log_times(gpus: list[Gpu], cases: list[Case], pick: Callable[[list[float]], float]) -> Array:
    """Returns a matrix with a row for each GPU and a column for each case. NaN is unmeasured."""
    times = np.empty((len(gpus), len(cases)))
    for row, gpu in zip(times, gpus, strict=True):
        row[:] = [pick(gpu.times[case]) if case in gpu.times else math.nan for case in cases]
    return np.log(times, out=times)


def _thresholds(excess: Array, ranges: Array, tolerance: float) -> Array:
    """Returns for each case how far above the median a GPU must be to count as slow."""
    between_gpus = MAD_TO_DEVIATION * np.nanmedian(np.abs(excess), axis=0)
    spread = np.maximum(between_gpus, np.nanmedian(ranges, axis=0))
    unsteady = np.sum(ranges > UNSTEADY_RANGE, axis=0) > np.sum(~np.isnan(ranges), axis=0) / 4
    floor = np.log(np.maximum(1 + tolerance, np.where(unsteady, GROSS_RATIO, 1)))
    thresholds: Array = np.maximum(floor, SPREADS * spread)
    return thresholds


def _labels(cases: Collection[Case]) -> dict[Case, str]:
    uses = Counter(case.name for case in cases)
    return {
        case: f"{case.name} in {case.program}" if uses[case.name] > 1 else case.name
        for case in cases
    }


def _failures(gpu: Gpu, usual: set[Case], labels: dict[Case, str]) -> list[str]:
    """Counts unusual skips as failures, because a lost link or lost memory makes a case skip."""
    if gpu.disturbances["shared"]:
        return gpu.failures  # the other process may have held the memory
    return gpu.failures + [
        f"{labels[case]}: skipped, though most of this model measured it: {reason}"
        for case, reason in gpu.skipped.items()
        if case in usual and case not in gpu.times and case not in gpu.disturbed
    ]


def _verdict(gpu: Gpu, compared: int, fleet_cases: int, slow: list[SlowCase]) -> str:
    # One or two slow cases must not condemn a GPU just because its others were disturbed.
    needed = max(1, min(MIN_SLOW_CASES, compared + len(gpu.disturbed.difference(gpu.times))))
    if sum(case.repeated for case in slow) >= needed:
        return "slow"
    if gpu.disturbances:
        return "disturbed"
    if len(slow) >= needed:
        return "suspect"
    return "ok" if 2 * compared > fleet_cases else "unranked"


def _rank_group(model: Model, gpus: list[Gpu], tolerance: float) -> Group:
    counts = Counter(case for gpu in gpus for case in gpu.times)
    cases = [case for case, count in counts.items() if count >= MIN_GPUS]
    best, worst = _log_times(gpus, cases, min), _log_times(gpus, cases, max)
    median = np.nanmedian(best, axis=0)
    excess = best - median
    threshold = _thresholds(excess, worst - best, tolerance)
    gross = math.log(max(GROSS_RATIO, 1 + tolerance))
    ran = counts + Counter(case for gpu in gpus for case in gpu.disturbed.difference(gpu.times))
    usual = {case for case, count in ran.items() if 2 * count > len(gpus)}
    usual_cases = sum(ran[case] >= MIN_GPUS for case in usual)
    labels = _labels(ran)

    standings = []
    for gpu, row in zip(gpus, excess, strict=True):
        measured = row[~np.isnan(row)]
        is_gross = 2 * np.count_nonzero(measured > gross) > measured.size
        columns = np.flatnonzero(row > (np.minimum(threshold, gross) if is_gross else threshold))
        slow = [
            SlowCase(
                name=cases[column].name,
                program=cases[column].program,
                time_ns=min(gpu.times[cases[column]]),
                median_ns=math.exp(median[column]),
                repeated=len(gpu.times[cases[column]]) >= MIN_ROUNDS,
            )
            for column in sorted(columns, key=row.__getitem__, reverse=True)
        ]
        speed = math.exp(min(-measured.mean(), 700)) if measured.size else None
        failures = _failures(gpu, usual, labels)
        verdict = "failed" if failures else _verdict(gpu, measured.size, usual_cases, slow)
        standings.append(Standing(gpu, verdict, failures, speed, measured.size, slow))
    standings.sort(key=lambda standing: (VERDICTS.index(standing.verdict), standing.speed or 0))
    return Group(model, len(cases), standings, labels)


def rank(gpus: list[Gpu], tolerance: float) -> list[Group]:
    """Ranks each model's GPUs. A case may always exceed the median by the share `tolerance`."""
    by_model = grouped(gpus, lambda gpu: gpu.model)
    return [_rank_group(model, by_model[model], tolerance) for model in sorted(by_model)]
