"""Judges the figures that a case reports beside its time, such as enqueue_us."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from hipperf.comparison import statistics
from hipperf.comparison.evidence import History, Key, Pair
from hipperf.comparison.model import Verdict
from hipperf.comparison.statistics import Shift
from hipperf.model import Measurement, Metric

# A metric is often one reading or a tail, so it varies more than a case's 10th percentile does.
LEAST_MIN_EFFECT = 0.1
TAIL = "p99"
NANOSECONDS = {"ns": 1.0, "us": 1e3, "ms": 1e6, "s": 1e9}


@dataclass(frozen=True)
class Reading:
    """One metric of one case in both files."""

    key: Key
    name: str
    unit: str
    rounds: tuple[int, int]
    old: float  # the median of the rounds
    new: float
    shift: Shift  # above 0 if NEW is worse, whichever direction is better
    beyond_time: Shift  # what is left of `shift` when each value is divided by the case's time
    is_ratio: bool  # false if a value was 0 or less, so that `shift` is no ratio of the values


def _directed(row: Measurement) -> Iterator[Metric]:
    yield from (metric for metric in row.metrics if metric.better != "none")
    if row.p99 and not any(metric.name.startswith(TAIL) for metric in row.metrics):
        yield Metric(TAIL, "ns", row.p99, "lower")


def _series(history: History) -> dict[tuple[str, str, str], list[tuple[float, float]]]:
    """Returns the value and the case's time in each process, by name, unit and direction."""
    series: dict[tuple[str, str, str], list[tuple[float, float]]] = {}
    for row in history.rows:
        for metric in {metric.name: metric for metric in _directed(row)}.values():
            if metric.value is not None:
                label = metric.name, metric.unit, metric.better
                series.setdefault(label, []).append((metric.value, row.median))
    return series


def _reading(key: Key, label: tuple[str, str, str], *sides: list[tuple[float, float]]) -> Reading:
    name, unit, better = label
    values = [value for side in sides for value, _ in side]
    least, scale = min(values), max(map(abs, values)) or 1

    def log_cost(value: float) -> float:
        # 0 has no logarithm. Both sides are then moved up alike, which keeps their order.
        log = math.log(value) if least > 0 else math.log1p((value - least) / scale)
        return log if better == "lower" else -log

    costs = ([log_cost(value) for value, _ in side] for side in sides)
    relative = ([log_cost(value) - math.log(time) for value, time in side] for side in sides)
    old, new = (median(value for value, _ in side) for side in sides)
    shift = statistics.shift(*map(statistics.summarize_logs, costs))
    beyond_time = statistics.shift(*map(statistics.summarize_logs, relative))
    rounds = len(sides[0]), len(sides[1])
    return Reading(key, name, unit, rounds, old, new, shift, beyond_time, least > 0)


def readings(pairs: dict[Key, Pair]) -> list[Reading]:
    """Returns the metrics with a direction that both files have in nearly every round."""
    found = []
    for key, pair in pairs.items():
        old, new = _series(pair.old), _series(pair.new)
        least = max(pair.rounds - 1, statistics.MIN_ROUNDS - 1)
        found += [
            _reading(key, label, old[label], new[label])
            for label in new
            if min(len(old.get(label, ())), len(new[label])) >= least
        ]
    return found


def changed(
    tested: list[Reading], timed: dict[Key, Verdict], min_effect: float, alpha: float
) -> Iterator[tuple[Reading, Verdict]]:
    """Yields the metrics that are worse or better, unless they only follow their case's time.

    `timed` says which cases are already reported as slower or faster.
    """
    margin = math.log1p(max(min_effect, LEAST_MIN_EFFECT))
    for reading in tested:
        for verdict, p_value, bound in (
            (Verdict.SLOWER, Shift.p_above, margin),
            (Verdict.FASTER, Shift.p_below, -margin),
        ):
            shifts = [reading.shift]
            if timed.get(reading.key) is verdict:
                shifts.append(reading.beyond_time)
            if all(p_value(shift, bound) <= alpha / len(tested) for shift in shifts):
                yield reading, verdict
