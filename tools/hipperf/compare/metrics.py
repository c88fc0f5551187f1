"""Judges the figures that a case reports beside its time, such as enqueue_us."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from hipperf import stats
from hipperf.compare.evidence import LEAST_PAIRED_SHARE, Pairs, Rounds
from hipperf.compare.model import CaseVerdict, Entry, as_ratio
from hipperf.compare.times import TimeRule
from hipperf.results.model import CaseKey, Measurement

# A metric is often one reading or a tail, so it varies more than a case's 10th percentile does.
LEAST_MARGIN = math.log1p(0.1)
# It can also settle at one of two levels that are this far apart.
LARGEST_CHANCE_CHANGE = math.log(2)
# A metric that looks worse is worth more rounds below this p-value.
SUSPICIOUS = 0.01
NANOSECONDS = {"ns": 1.0, "us": 1e3, "ms": 1e6, "s": 1e9}

Values = list[tuple[float, Measurement]]  # the value in each process, with the process's row


@dataclass(frozen=True)
class Reading:
    """One metric of one case in both files."""

    key: CaseKey
    name: str
    unit: str
    better: str
    old: Values
    new: Values

    def shift(self, beyond_time: bool = False) -> stats.Estimate:
        """Returns how much worse NEW is, or what is left of that relative to the case's time."""
        values = [value for value, _ in self.old + self.new]
        least, scale = min(values), max(map(abs, values)) or 1

        def cost(value: float, row: Measurement) -> float:
            # 0 has no logarithm. Both sides are then moved up alike, which keeps their order.
            log = math.log(value) if least > 0 else math.log1p((value - least) / scale)
            return (log if self.better == "lower" else -log) - beyond_time * math.log(row.median)

        olds = {row.pair: cost(value, row) for value, row in self.old if row.pair and row.slices}
        paired = [cost(value, row) - olds[row.pair] for value, row in self.new if row.pair in olds]
        if len(paired) >= LEAST_PAIRED_SHARE * max(len(self.old), len(self.new)):
            return stats.paired_mean(list(map(stats.Ratio, paired)))
        old, new = (stats.trimmed_mean(cost(*one) for one in side) for side in (self.old, self.new))
        return new - old

    def entry(self, verdict: CaseVerdict) -> Entry:
        program, name = self.key
        entry = Entry(name, program, verdict, len(self.old), len(self.new), metric=self.name)
        old, new = (median(value for value, _ in side) for side in (self.old, self.new))
        entry.reason = f"{self.name} went from {old:.6g} to {new:.6g} {self.unit}".rstrip()
        if factor := NANOSECONDS.get(self.unit):
            entry.old_ns, entry.new_ns = old * factor, new * factor
        if all(value > 0 for value, _ in self.old + self.new):  # or else the shift is no ratio
            entry.set_change(self.shift())
        return entry


def _by_metric(side: Rounds) -> dict[tuple[str, str, str], Values]:
    series: dict[tuple[str, str, str], Values] = defaultdict(list)
    for row in side.rows.values():
        for metric in row.judged_metrics.values():
            if metric.value is not None:
                series[metric.name, metric.unit, metric.better].append((metric.value, row))
    return series


def readings(pairs: Pairs) -> Iterator[Reading]:
    """Yields the metrics with a direction that both files have in nearly every round."""
    for key, pair in pairs.items():
        old, new = _by_metric(pair.old), _by_metric(pair.new)
        for label in new:
            if min(len(old[label]), len(new[label])) >= max(pair.rounds, stats.MIN_ROUNDS) - 1:
                yield Reading(key, *label, old[label], new[label])


def changed(
    tested: list[Reading], cases: dict[CaseKey, Entry], rule: TimeRule, alpha: float
) -> list[Entry]:
    """Returns the metrics that are worse or better, unless they only follow their case's time.

    A case whose metric only looks worse gets that metric's p-value, and thus more rounds.
    """
    margin = max(rule.margin, LEAST_MARGIN)
    shifts = [(reading, reading.shift()) for reading in tested]
    found = []
    for reading, shift in shifts:
        case = cases[reading.key]
        verdict = CaseVerdict.SLOWER if shift.value > 0 else CaseVerdict.FASTER
        follows_time = verdict is (CaseVerdict.SLOWER if case.part_of else case.verdict)
        claims = [shift, reading.shift(beyond_time=True)] if follows_time else [shift]
        p_value = max((one if shift.value > 0 else -one).p_above(margin) for one in claims)
        if p_value > alpha / rule.looks / len(tested):
            continue
        rounds = 1 + min(len(reading.old), len(reading.new))  # A metric may lack one round.
        if rounds >= rule.rounds_to_report(abs(shift.value) <= LARGEST_CHANCE_CHANGE):
            found.append(reading.entry(verdict))
        elif rounds >= rule.rounds_needed and shift.value > 0:
            case.doubted_metrics[reading.name] = as_ratio(shift.value) - 1
    settled = {entry.key for entry in found if entry.verdict is CaseVerdict.SLOWER}
    for reading, shift in shifts:
        if reading.key not in settled and (p_value := shift.p_above(margin)) < SUSPICIOUS:
            cases[reading.key].p_value = min(cases[reading.key].p_value, p_value)
    return found
