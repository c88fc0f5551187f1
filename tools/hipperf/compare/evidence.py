"""Sorts the rows of two files into cases, and the rows of a case into processes."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from statistics import geometric_mean, median

from hipperf import stats
from hipperf.grouping import grouped
from hipperf.results.model import CaseKey, Measurement, Results, Unmeasured
from hipperf.stats import Ratio, Shift, Side

# A round's number, and which use of that number it is. Joined files each count from round 0.
Round = tuple[int, int]
# A case is judged by its pairs of processes if at least this share of its rounds took turns.
LEAST_PAIRED_SHARE = 0.75


@dataclass
class Rounds:
    """What happened to one case in one file."""

    processes: dict[Round, list[Measurement]] = field(default_factory=dict)
    failures: list[Unmeasured] = field(default_factory=list)
    skips: list[Unmeasured] = field(default_factory=list)
    passes: int = 0  # the processes in which it did not fail
    disturbed: list[Measurement] = field(default_factory=list)  # these are not in `processes`

    @cached_property
    def times(self) -> dict[Round, float]:
        """A case that one process measured twice is still one piece of evidence."""
        return {
            key: rows[0].p10 if len(rows) == 1 else geometric_mean(row.p10 for row in rows)
            for key, rows in self.processes.items()
        }

    @cached_property
    def side(self) -> Side:
        return stats.summarize(list(self.times.values()))

    @property
    def rounds(self) -> int:
        return len(self.processes)

    @property
    def was_measured(self) -> bool:
        return bool(self.processes or self.disturbed)

    @property
    def rows(self) -> list[Measurement]:
        """Returns one row from each process."""
        return [rows[0] for rows in self.processes.values()]


@dataclass
class Pair:
    """One case in both files."""

    old: Rounds
    new: Rounds

    @property
    def rounds(self) -> int:
        return min(self.old.rounds, self.new.rounds)

    @property
    def disturbances(self) -> set[str]:
        return {
            flag for row in self.old.disturbed + self.new.disturbed for flag in row.disturbances
        }

    @cached_property
    def ratios(self) -> dict[Round, Ratio]:
        """Returns the ratio in each round that took turns, or none if too few of them did."""
        olds = {row.pair: row for row in self.old.rows if row.pair and row.slices}
        found = {
            key: ratio_of(olds[row.pair], row)
            for key, (row, *_) in self.new.processes.items()
            if row.slices and row.pair in olds
        }
        if len(found) < LEAST_PAIRED_SHARE * max(self.old.rounds, self.new.rounds):
            return {}
        return {key: ratio for key, ratio in found.items() if ratio}

    @cached_property
    def shift(self) -> Shift:
        if self.ratios:
            return stats.paired_shift(list(self.ratios.values()))
        return stats.shift(self.old.side, self.new.side)

    @property
    def change(self) -> float:
        """Returns log(new time / old time). Unlike `shift`, it needs only one round a side."""
        return self.shift.estimate if self.ratios else self.new.side.center - self.old.side.center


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
    uses: dict[tuple[int, int | None], int] = {}
    processes: dict[Round, list[Measurement]] = {}
    for row in distinct.values():
        use = uses[row.round, row.index] = uses.get((row.round, row.index), -1) + 1
        processes.setdefault((row.round, use), []).append(row)
    return processes


def _by_case(results: Results, spoilt: set[tuple[str, str]]) -> dict[CaseKey, Rounds]:
    cases = {}
    rounds_of_program: dict[str, set[Round]] = {}
    for rows in results.cases.values():
        for key, of_case in grouped(rows, lambda row: row.key).items():
            processes = _processes(of_case)
            own = cases[key] = Rounds(passes=len(processes))
            for number, measured in processes.items():
                if any(row.disturbances or (row.pair, row.name) in spoilt for row in measured):
                    own.disturbed += measured
                else:
                    own.processes[number] = measured
            rounds_of_program.setdefault(key.program, set()).update(processes)
    for key, skips in grouped(results.skipped, lambda row: row.key).items():
        cases.setdefault(key, Rounds()).skips = skips
    for key, failures in grouped(results.failed, lambda row: row.key).items():
        own = cases.setdefault(key, Rounds())
        own.failures = failures
        if not own.passes and (key.program == key.name or failures[0].index is None):
            # A crash has no row when it does not happen, so its program's rounds stand in.
            ran = Counter(number for number, _ in rounds_of_program.get(key.program, ()))
            own.passes = (ran - Counter(row.round for row in failures)).total()
    return cases


def pair_up(old_results: Results, new_results: Results) -> dict[CaseKey, Pair]:
    """Returns every case of either file."""
    # What disturbed one process of a pair disturbed the other too.
    spoilt = {
        (row.pair, row.name)
        for results in (old_results, new_results)
        for rows in results.cases.values()
        for row in rows
        if row.pair and row.disturbances
    }
    old, new = _by_case(old_results, spoilt), _by_case(new_results, spoilt)
    left = grouped(
        (key for key in old if key not in new and old[key].was_measured), lambda key: key.name
    )
    arrived = grouped((key for key in new if key not in old), lambda key: key.name)
    for name in left.keys() & arrived.keys():
        if len(left[name]) == len(arrived[name]) == 1:  # the case moved to another program
            old[arrived[name][0]] = old.pop(left[name][0])
    pairs = {key: Pair(old.get(key) or Rounds(), new.get(key) or Rounds()) for key in old | new}
    return {
        key: pair
        for key, pair in pairs.items()
        # A crash has the name of its program, and is no case of NEW's if only OLD had it.
        if key in new or key.program != key.name or pair.old.was_measured
    }
