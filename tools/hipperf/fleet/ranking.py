"""Ranks the GPUs of one model against their median. docs/fleet.md gives the reasons."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hipperf.fleet.gpus import Gpu, Model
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
    time_ns: float
    median_ns: float
    repeated: bool  # measured in MIN_ROUNDS or more, and slow in all


@dataclass(frozen=True)
class Standing:
    gpu: Gpu
    verdict: str  # failed, slow, suspect, unranked or ok
    failures: list[str]
    speed: float | None  # the geometric mean over its cases; the fleet's median is 1
    compared_cases: int
    slow_cases: list[SlowCase]  # worst first


@dataclass(frozen=True)
class Group:
    model: Model
    compared_cases: int
    standings: list[Standing]  # worst first


VERDICTS = ("failed", "slow", "suspect", "unranked", "ok")


def _log_times(gpus: list[Gpu], names: list[str], pick: Callable[[list[float]], float]) -> Array:
    """Returns a matrix with a row for each GPU and a column for each case. NaN is unmeasured."""
    times = np.empty((len(gpus), len(names)))
    for row, gpu in zip(times, gpus, strict=True):
        row[:] = [pick(gpu.times[name]) if name in gpu.times else math.nan for name in names]
    return np.log(times, out=times)


def _thresholds(excess: Array, ranges: Array, tolerance: float) -> Array:
    """Returns for each case how far above the median a GPU must be to count as slow."""
    between_gpus = MAD_TO_DEVIATION * np.nanmedian(np.abs(excess), axis=0)
    spread = np.maximum(between_gpus, np.nanmedian(ranges, axis=0))
    unsteady = np.sum(ranges > UNSTEADY_RANGE, axis=0) > np.sum(~np.isnan(ranges), axis=0) / 4
    floor = np.log(np.maximum(1 + tolerance, np.where(unsteady, GROSS_RATIO, 1)))
    thresholds: Array = np.maximum(floor, SPREADS * spread)
    return thresholds


def _failures(gpu: Gpu, usual: set[str]) -> list[str]:
    """Counts unusual skips as failures, because a lost link or lost memory makes a case skip."""
    return gpu.failures + [
        f"{name}: skipped, though most of this model measured it: {reason}"
        for name, reason in gpu.skipped.items()
        if name in usual and name not in gpu.times
    ]


def _verdict(compared: int, fleet_cases: int, slow: list[SlowCase]) -> str:
    needed = max(1, min(MIN_SLOW_CASES, compared))
    if sum(case.repeated for case in slow) >= needed:
        return "slow"
    if len(slow) >= needed:
        return "suspect"
    return "ok" if 2 * compared > fleet_cases else "unranked"


def _rank_group(model: Model, gpus: list[Gpu], tolerance: float) -> Group:
    counts = Counter(name for gpu in gpus for name in gpu.times)
    names = [name for name, count in counts.items() if count >= MIN_GPUS]
    best, worst = _log_times(gpus, names, min), _log_times(gpus, names, max)
    median = np.nanmedian(best, axis=0)
    excess = best - median
    threshold = _thresholds(excess, worst - best, tolerance)
    gross = math.log(max(GROSS_RATIO, 1 + tolerance))
    usual = {name for name, count in counts.items() if 2 * count > len(gpus)}
    usual_cases = len(usual.intersection(names))

    standings = []
    for gpu, row in zip(gpus, excess, strict=True):
        measured = row[~np.isnan(row)]
        is_gross = 2 * np.count_nonzero(measured > gross) > measured.size
        columns = np.flatnonzero(row > (np.minimum(threshold, gross) if is_gross else threshold))
        slow = [
            SlowCase(
                name=names[column],
                time_ns=min(gpu.times[names[column]]),
                median_ns=math.exp(median[column]),
                repeated=len(gpu.times[names[column]]) >= MIN_ROUNDS,
            )
            for column in sorted(columns, key=row.__getitem__, reverse=True)
        ]
        speed = math.exp(min(-measured.mean(), 700)) if measured.size else None
        failures = _failures(gpu, usual)
        verdict = "failed" if failures else _verdict(measured.size, usual_cases, slow)
        standings.append(Standing(gpu, verdict, failures, speed, measured.size, slow))
    standings.sort(key=lambda standing: (VERDICTS.index(standing.verdict), standing.speed or 0))
    return Group(model, len(names), standings)


def rank(gpus: list[Gpu], tolerance: float) -> list[Group]:
    """Ranks each model's GPUs. A case may always exceed the median by the share `tolerance`."""
    by_model = grouped(gpus, lambda gpu: gpu.model)
    return [_rank_group(model, by_model[model], tolerance) for model in sorted(by_model)]
