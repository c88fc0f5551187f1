"""Gathers result files into runs. The page overlays runs, and each has one figure for a case."""

import statistics
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from hipperf.errors import UserError
from hipperf.grouping import grouped
from hipperf.results.model import COUNTS, DISTURBANCES, Measurement, Results, Unmeasured, number
from hipperf.results.reader import check_same_kind
from hipperf.results.summary import Summary, summarize

LETTERS = "ABCDEF"  # of the runs. No more line styles can be told apart.
LARGEST_PLOTTED = 1e24
NOTABLE_RATIO = 1.05  # a smaller change from run A is neither counted nor coloured


def positive(value: object) -> float | None:
    """Returns the value if a logarithmic scale can show it, and otherwise None."""
    return number(value, above=1e-9, below=LARGEST_PLOTTED)


class Quantity(NamedTuple):
    """What a figure measures: the time, the bandwidth or a metric."""

    name: str
    unit: str
    better: str = ""  # "lower", "higher" or "none" for a metric

    @property
    def is_directed(self) -> bool:
        return self.better in ("lower", "higher")

    @property
    def label(self) -> str:
        """Returns a heading such as "upload_us (µs, lower is better)"."""
        notes = ["µs" if self.unit == "us" else self.unit] if self.unit else []
        notes += [f"{self.better} is better"] if self.is_directed else []
        return f"{self.name} ({', '.join(notes)})" if notes else self.name


TIME = Quantity("Time", "µs")
BANDWIDTH = Quantity("Bandwidth", "GB/s")
TAIL = Quantity("99th percentile", "µs")


@dataclass(frozen=True)
class RunCase:
    """One case of one run."""

    name: str  # as Run.name_of gives it
    run: "Run"
    rounds: list[Measurement]
    description: Measurement  # the row that gives the case its program and its axes
    figures: dict[Quantity, float]  # each is the median over the rounds
    before: "RunCase | None"  # the same case in the first run, if this is a later one

    @property
    def program(self) -> str:
        return self.description.program

    @property
    def slowdown(self) -> float | None:
        """Returns its time over that in the first run, or None if there is none to compare."""
        before = self.before and positive(self.before.figures[TIME])
        return positive(self.figures[TIME] / before) if before else None

    @property
    def direction(self) -> str:
        ratio = self.slowdown or 1
        return (
            "slower" if ratio >= NOTABLE_RATIO else "faster" if ratio <= 1 / NOTABLE_RATIO else ""
        )

    @property
    def flags(self) -> list[str]:
        """Returns the flags that half of the rounds have, and a disturbance of any round."""
        counts = Counter(flag for one in self.rounds for flag in one.flags)
        half = len(self.rounds) / 2
        return [flag for flag, count in counts.items() if count >= half or flag in DISTURBANCES]

    @property
    def limit(self) -> tuple[str, float] | None:
        """Returns the name of the hardware's limit, and its GB/s."""
        limit = self.rounds[0].limit
        if limit and positive(limit.bytes_per_second) and BANDWIDTH in self.figures:
            return limit.name, limit.bytes_per_second / 1e9
        return None


@dataclass(eq=False)
class Run:
    """One file, or the files that different programs wrote on one GPU."""

    number: int
    files: list[Results]
    whole_files: list[Results]  # as they were before --axis narrowed them
    letter: str  # empty if the page has no other run
    shared_names: set[str]  # the names that two programs use in some run
    cases: dict[str, RunCase] = field(default_factory=dict, repr=False)

    @cached_property
    def summaries(self) -> list[Summary]:
        return list(map(summarize, self.whole_files))

    def name_of(self, row: Measurement | Unmeasured) -> str:
        """Returns a name that tells the case from all others, and is the same in every run."""
        return f"{row.name} in {row.program}" if row.name in self.shared_names else row.name

    def lettered(self, text: str) -> str:
        return f"{self.letter}: {text}" if self.letter else text

    @property
    def label(self) -> str:
        more = f" and {len(self.files) - 1} more" if len(self.files) > 1 else ""
        path = Path(self.files[0].source)
        return f"{Path(path.parent.name, path.name)}{more}"


def all_cases(runs: list[Run]) -> list[RunCase]:
    """Returns the cases of all runs, with those of one name next to each other."""
    names = dict.fromkeys(name for run in runs for name in run.cases)
    return [run.cases[name] for name in names for run in runs if name in run.cases]


def _figures(rounds: list[Measurement]) -> dict[Quantity, float]:
    values = {TIME: [one.median / 1e3 for one in rounds]}
    for one in rounds:
        if rate := positive(one.bytes_per_second):
            values.setdefault(BANDWIDTH, []).append(rate / 1e9)
        if tail := positive(one.p99):
            values.setdefault(TAIL, []).append(tail / 1e3)
        for metric in (metric for metric in one.metrics if metric.name not in COUNTS):
            if metric.value is not None and abs(metric.value) < LARGEST_PLOTTED:
                quantity = Quantity(metric.name, metric.unit, metric.better)
                values.setdefault(quantity, []).append(metric.value)
    return {quantity: statistics.median(own) for quantity, own in values.items()}


def _setting(file: Results) -> list[object]:
    software = ("driver_release", "driver_version", "runtime_library", "environment")
    return [file.context.get(key) for key in ("host_name", "device", "labels", *software)]


def _keys(file: Results) -> set[tuple[str, str]]:
    return {(row.program, row.name) for row in file.rows}


def _repeats(one: Results, other: Results) -> bool:
    """A crash is recorded under the program's name, and may stand for any of its cases."""
    crashes = {(row.program, row.program) for row in other.rows}
    return not _keys(one).isdisjoint(_keys(other) | crashes)


def _files_by_run(files: list[Results]) -> list[list[Results]]:
    """A file joins the latest run that has its setting and none of its cases."""
    runs: list[list[Results]] = []
    for file in files:
        check_same_kind(files[0], file)
        for run in reversed(runs):
            is_repeat = any(_repeats(file, other) or _repeats(other, file) for other in run)
            if _setting(run[0]) == _setting(file) and not is_repeat:
                run.append(file)
                break
        else:
            if len(runs) == len(LETTERS):
                raise UserError(f"{file.source}: a page overlays at most {len(LETTERS)} runs")
            runs.append([file])
    return runs


def _shared_names(files: list[Results]) -> set[str]:
    keys = {key for file in files for key in _keys(file)}
    crashes = {(row.program, row.program) for file in files for row in file.failed}
    uses = Counter(name for _, name in keys - crashes)
    return {name for name, count in uses.items() if count > 1}


def gather(files: list[Results], whole_files: list[Results]) -> list[Run]:
    """`files` are the `whole_files` after a selection has narrowed them."""
    whole = dict(zip(map(id, files), whole_files, strict=True))
    groups = _files_by_run(files)
    shared_names = {name for group in groups for name in _shared_names(group)}
    letters = LETTERS if len(groups) > 1 else [""]
    runs = [
        Run(place, group, [whole[id(file)] for file in group], letters[place], shared_names)
        for place, group in enumerate(groups)
    ]

    def measurements(files: list[Results]) -> list[Measurement]:
        return [row for file in files for rows in file.cases.values() for row in rows]

    # A case has the same axes in every run, so that its curves are overlaid. Axes that a program
    # declared are preferred to those that the migration made from a name.
    rows = sorted(measurements(files), key=lambda row: not row.migrated)
    descriptions = {runs[0].name_of(row): row for row in rows}
    for run in runs:
        for name, rounds in grouped(measurements(run.files), run.name_of).items():
            before = runs[0].cases.get(name)
            figures = _figures(rounds)
            run.cases[name] = RunCase(name, run, rounds, descriptions[name], figures, before)
    return runs
