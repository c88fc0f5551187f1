"""Sorts the rows of two files into cases, and the rows of a case into processes."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from statistics import geometric_mean, median

from hipperf import stats
from hipperf.grouping import grouped
from hipperf.results.model import CaseKey, Measurement, Results, Unmeasured, unlike_lines
from hipperf.stats import Estimate, Ratio

# A round's number, and which use of that number it is. Joined files each count from round 0.
Round = tuple[int, int]
# A case is judged by its pairs of processes if at least this share of its rounds took turns.
LEAST_PAIRED_SHARE = 0.75


@dataclass
class Rounds:
    """What happened to one case in one file."""

    rows: dict[Round, Measurement] = field(default_factory=dict)  # one from each process
    # The 10th percentile of each process's samples, since a disturbance can only add time.
    times: dict[Round, float] = field(default_factory=dict)
    disturbed: list[Measurement] = field(default_factory=list)  # these are not in `rows`
    failures: list[Unmeasured] = field(default_factory=list)
    passes: int = 0  # the processes in which it did not fail
    skips: list[Unmeasured] = field(default_factory=list)

    @cached_property
    def mean(self) -> Estimate:
        return stats.trimmed_mean(map(math.log, self.times.values()))

    @property
    def was_measured(self) -> bool:
        return bool(self.rows or self.disturbed)


@dataclass
class Pair:
    """One case in both files."""

    old: Rounds
    new: Rounds

    @property
    def rounds(self) -> int:
        return min(len(self.old.rows), len(self.new.rows))

    @property
    def was_measured(self) -> bool:
        return self.old.was_measured and self.new.was_measured

    @cached_property
    def unlike_lines(self) -> str:
        """Returns why the two sides' figures of --figure do not say the same thing, or else ""."""
        old, new = ([r.printed for r in s.rows.values() if r.printed] for s in (self.old, self.new))
        return unlike_lines(old, new)

    @cached_property
    def ratios(self) -> dict[Round, Ratio]:
        """Returns the ratio in each round that took turns, or none if too few of them did."""
        olds = {row.pair: row for row in self.old.rows.values() if row.pair and row.slices}
        found = {
            key: ratio_of(olds[row.pair], row)
            for key, row in self.new.rows.items()
            if row.slices and row.pair in olds
        }
        if len(found) < LEAST_PAIRED_SHARE * max(len(self.old.rows), len(self.new.rows)):
            return {}
        return {key: ratio for key, ratio in found.items() if ratio}

    @cached_property
    def shift(self) -> Estimate:
        """Returns log(new time / old time)."""
        ratios = self.ratios.values()
        return stats.paired_mean(ratios) if ratios else self.new.mean - self.old.mean


Pairs = dict[CaseKey, Pair]


def ratio_of(old: Measurement, new: Measurement) -> Ratio | None:
    """Sets each slice against the other side's slices just before and after it."""
    first, second = (new.slices, old.slices) if old.turn else (old.slices, new.slices)
    neighbours = [*zip(first, second, strict=False), *zip(first[1:], second, strict=False)]
    logs = sorted(math.log(b) - math.log(a) for a, b in neighbours if a > 0 and b > 0)
    if not logs:
        return None
    # The distance of the quartiles, over the root of the count, is about the median's error.
    spread = logs[-1 - len(logs) // 4] - logs[len(logs) // 4]
    return Ratio(median(logs) * (-1 if old.turn else 1), spread / math.sqrt(len(first)))


def _processes(rows: list[Measurement]) -> dict[Round, list[Measurement]]:
    """A process runs each index once, so a repeat of a round and an index is another process.

    A row that repeats the figures too comes from a file that was joined twice, and is left out.
    """
    distinct = {(row.round, row.index, row.p10, row.median, row.p99): row for row in rows}
    uses: dict[tuple[int, int | None], int] = defaultdict(int)
    processes = defaultdict(list)
    for row in distinct.values():
        processes[row.round, uses[row.round, row.index]].append(row)
        uses[row.round, row.index] += 1
    return processes


def _by_case(results: Results, spoilt: set[tuple[str, str]]) -> dict[CaseKey, Rounds]:
    cases: dict[CaseKey, Rounds] = defaultdict(Rounds)
    rounds_of_program: dict[str, set[Round]] = defaultdict(set)
    for key, of_case in grouped(chain(*results.cases.values()), lambda row: row.key).items():
        own = cases[key]
        for number, rows in _processes(of_case).items():
            own.passes += 1
            rounds_of_program[key.program].add(number)
            if any(row.disturbances or (row.pair, row.name) in spoilt for row in rows):
                own.disturbed += rows
            else:
                # A case that one process measured twice is still one piece of evidence.
                own.rows[number] = rows[0]
                own.times[number] = geometric_mean(r.p10 for r in rows) if rows[1:] else rows[0].p10
    for skip in results.skipped:
        cases[skip.key].skips.append(skip)
    for key, failures in grouped(results.failed, lambda row: row.key).items():
        own = cases[key]
        own.failures = failures
        if not own.passes and (key.program == key.name or failures[0].index is None):
            # A crash has no row when it does not happen, so its program's rounds stand in.
            ran = Counter(number for number, _ in rounds_of_program[key.program])
            own.passes = (ran - Counter(row.round for row in failures)).total()
    return cases


def pair_up(old_results: Results, new_results: Results) -> Pairs:
    """Returns every case of either file."""
    # What disturbed one process of a pair disturbed the other too.
    rows = chain(*old_results.cases.values(), *new_results.cases.values())
    spoilt = {(row.pair, row.name) for row in rows if row.pair and row.disturbances}
    old, new = _by_case(old_results, spoilt), _by_case(new_results, spoilt)
    left = grouped((k for k in old if k not in new and old[k].was_measured), lambda key: key.name)
    arrived = grouped((k for k in new if k not in old), lambda key: key.name)
    for name in left.keys() & arrived.keys():
        if len(left[name]) == len(arrived[name]) == 1:  # the case moved to another program
            old[arrived[name][0]] = old.pop(left[name][0])
    return {
        key: Pair(old[key], new[key])
        for key in old | new
        # A crash has the name of its program, and is no case of NEW's if only OLD had it.
        if key in new or key.program != key.name or old[key].was_measured
    }
