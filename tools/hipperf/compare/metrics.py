"""Judges the figures that a case reports beside its time, such as enqueue_us."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import median

from hipperf import stats
from hipperf.compare.evidence import LEAST_PAIRED_SHARE, Pair, Rounds
from hipperf.compare.model import CaseVerdict
from hipperf.results.model import CaseKey, Measurement
from hipperf.stats import Shift

# A metric is often one reading or a tail, so it varies more than a case's 10th percentile does.
LEAST_MIN_EFFECT = 0.1
NANOSECONDS = {"ns": 1.0, "us": 1e3, "ms": 1e6, "s": 1e9}

Label = tuple[str, str, str]  # a metric's name, unit and direction
Values = list[tuple[float, Measurement]]


@dataclass(frozen=True)
class Reading:
    """One metric of one case in both files."""

    key: CaseKey
    name: str
    unit: str
    rounds: tuple[int, int]
    old: float  # the median of the rounds
    new: float
    shift: Shift  # above 0 if NEW is worse, whichever direction is better
    beyond_time: Shift  # what is left of `shift` when each value is divided by the case's time
    is_ratio: bool  # false if a value was 0 or less, so that `shift` is no ratio of the values


def _series(side: Rounds) -> dict[Label, Values]:
    """Returns the value in each process, with the process's row."""
    series: dict[Label, Values] = {}
    for row in side.rows:
        for metric in row.judged_metrics.values():
            if metric.value is not None:
                label = metric.name, metric.unit, metric.better
                series.setdefault(label, []).append((metric.value, row))
    return series


def _shift(sides: tuple[Values, ...], log: Callable[[float, Measurement], float]) -> Shift:
    """Compares the processes pair by pair if most of them took turns, and else as two samples."""
    olds = {row.pair: log(value, row) for value, row in sides[0] if row.pair and row.slices}
    paired = [
        stats.Ratio(log(value, row) - olds[row.pair]) for value, row in sides[1] if row.pair in olds
    ]
    if len(paired) >= LEAST_PAIRED_SHARE * max(map(len, sides)):
        return stats.paired_shift(paired)
    logs = ([log(value, row) for value, row in side] for side in sides)
    return stats.shift(*map(stats.summarize_logs, logs))


def _reading(key: CaseKey, label: Label, *sides: Values) -> Reading:
    name, unit, better = label
    values = [value for side in sides for value, _ in side]
    least, scale = min(values), max(map(abs, values)) or 1

    def log_cost(value: float, _row: Measurement) -> float:
        # 0 has no logarithm. Both sides are then moved up alike, which keeps their order.
        log = math.log(value) if least > 0 else math.log1p((value - least) / scale)
        return log if better == "lower" else -log

    old, new = (median(value for value, _ in side) for side in sides)
    shift = _shift(sides, log_cost)
    beyond_time = _shift(sides, lambda value, row: log_cost(value, row) - math.log(row.median))
    rounds = len(sides[0]), len(sides[1])
    return Reading(key, name, unit, rounds, old, new, shift, beyond_time, least > 0)


def margin_for(min_effect: float) -> float:
    return math.log1p(max(min_effect, LEAST_MIN_EFFECT))


def readings(pairs: dict[CaseKey, Pair]) -> list[Reading]:
    """Returns the metrics with a direction that both files have in nearly every round."""
    found = []
    for key, pair in pairs.items():
        old, new = _series(pair.old), _series(pair.new)
        least = max(pair.rounds - 1, stats.MIN_ROUNDS - 1)
        found += [
            _reading(key, label, old[label], new[label])
            for label in new
            if min(len(old.get(label, ())), len(new[label])) >= least
        ]
    return found


def changed(
    tested: list[Reading],
    timed: dict[CaseKey, CaseVerdict],
    min_effect: float,
    alpha: float,
    least_rounds: int = 0,
) -> Iterator[tuple[Reading, CaseVerdict]]:
    """Yields the metrics that are worse or better, unless they only follow their case's time.

    `timed` says which cases are already reported as slower or faster.
    """
    margin = margin_for(min_effect)
    for reading in (one for one in tested if min(one.rounds) >= least_rounds):
        for verdict, p_value, bound in (
            (CaseVerdict.SLOWER, Shift.p_above, margin),
            (CaseVerdict.FASTER, Shift.p_below, -margin),
        ):
            shifts = [reading.shift]
            if timed.get(reading.key) is verdict:
                shifts.append(reading.beyond_time)
            if all(p_value(shift, bound) <= alpha / len(tested) for shift in shifts):
                yield reading, verdict
