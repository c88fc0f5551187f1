"""Sorts the rows of two files into cases, and the rows of a case into processes."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from statistics import geometric_mean

from hipperf.compare import ratios, statistics
from hipperf.compare.ratios import Ratio
from hipperf.compare.statistics import Shift, Side
from hipperf.grouping import grouped
from hipperf.results.model import Measurement, Results, Unmeasured

# A case is known by its program and its name, because two programs may use the same name.
Key = tuple[str, str]
# A round's number, and which use of that number it is. Joined files each count from round 0.
Round = tuple[int, int]
# A case is judged by its pairs of processes if at least this share of its rounds took turns.
LEAST_PAIRED_SHARE = 0.75


@dataclass
class History:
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
        return statistics.summarize(list(self.times.values()))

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

    old: History
    new: History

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
            key: ratios.ratio_of(olds[row.pair], row)
            for key, (row, *_) in self.new.processes.items()
            if row.slices and row.pair in olds
        }
        if len(found) < LEAST_PAIRED_SHARE * max(self.old.rounds, self.new.rounds):
            return {}
        return {key: ratio for key, ratio in found.items() if ratio}

    @cached_property
    def shift(self) -> Shift:
        if self.ratios:
            return ratios.shift(list(self.ratios.values()))
        return statistics.shift(self.old.side, self.new.side)

    @property
    def change(self) -> float:
        """Returns log(new time / old time). Unlike `shift`, it needs only one round a side."""
        return self.shift.estimate if self.ratios else self.new.side.center - self.old.side.center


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


def _key(row: Measurement | Unmeasured) -> Key:
    return row.program, row.name


def _histories(results: Results, spoilt: set[tuple[str, str]]) -> dict[Key, History]:
    histories = {}
    rounds_of_program: dict[str, set[Round]] = {}
    for rows in results.cases.values():
        for key, own in grouped(rows, _key).items():
            processes = _processes(own)
            history = histories[key] = History(passes=len(processes))
            for number, measured in processes.items():
                if any(row.disturbances or (row.pair, row.name) in spoilt for row in measured):
                    history.disturbed += measured
                else:
                    history.processes[number] = measured
            rounds_of_program.setdefault(key[0], set()).update(processes)
    for key, skips in grouped(results.skipped, _key).items():
        histories.setdefault(key, History()).skips = skips
    for key, failures in grouped(results.failed, _key).items():
        history = histories.setdefault(key, History())
        history.failures = failures
        if not history.passes and (key[0] == key[1] or failures[0].index is None):
            # A crash has no row when it does not happen, so its program's rounds stand in.
            ran = Counter(number for number, _ in rounds_of_program.get(key[0], ()))
            history.passes = (ran - Counter(row.round for row in failures)).total()
    return histories


def pair_up(old_results: Results, new_results: Results) -> dict[Key, Pair]:
    """Returns every case of either file."""
    # What disturbed one process of a pair disturbed the other too.
    spoilt = {
        (row.pair, row.name)
        for results in (old_results, new_results)
        for rows in results.cases.values()
        for row in rows
        if row.pair and row.disturbances
    }
    old, new = _histories(old_results, spoilt), _histories(new_results, spoilt)
    left = grouped(
        (key for key in old if key not in new and old[key].was_measured), lambda key: key[1]
    )
    arrived = grouped((key for key in new if key not in old), lambda key: key[1])
    for name in left.keys() & arrived.keys():
        if len(left[name]) == len(arrived[name]) == 1:  # the case moved to another program
            old[arrived[name][0]] = old.pop(left[name][0])
    pairs = {key: Pair(old.get(key) or History(), new.get(key) or History()) for key in old | new}
    return {
        key: pair
        for key, pair in pairs.items()
        # A crash has the name of its program, and is no case of NEW's if only OLD had it.
        if key in new or key[0] != key[1] or pair.old.was_measured
    }
