"""Gathers result files into runs. The page overlays runs, and each has one figure for a case."""

import statistics
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from hipperf.errors import UserError
from hipperf.grouping import grouped
from hipperf.results.axes import PEAK_FAMILIES
from hipperf.results.model import DISTURBANCES, Better, Measurement, Results, Unmeasured, number
from hipperf.results.reader import check_same_kind

MAX_RUNS = 6  # because no more line styles can be told apart


def positive(value: object) -> float | None:
    """Returns the value if a logarithmic scale can show it, and otherwise None."""
    return number(value, above=1e-9, below=1e24)


def plottable(value: float) -> bool:
    return abs(value) < 1e24


class MetricKind(NamedTuple):
    """A metric without its value."""

    name: str
    unit: str
    better: Better

    @property
    def label(self) -> str:
        """Returns a heading such as "upload_us (µs, lower is better)"."""
        notes = ["µs" if self.unit == "us" else self.unit] if self.unit else []
        notes += [] if self.better == "none" else [f"{self.better} is better"]
        return f"{self.name} ({', '.join(notes)})" if notes else self.name


@dataclass(frozen=True)
class Limit:
    name: str
    gigabytes_per_second: float


@dataclass(frozen=True)
class Case:
    """One case of one run. Each figure is the median over the rounds."""

    name: str  # as Run.name_of gives it
    program: str
    microseconds: float
    gigabytes_per_second: float | None
    limit: Limit | None
    flags: tuple[str, ...]
    rounds: list[Measurement]
    description: Measurement  # the row that gives the case its axes
    metrics: dict[MetricKind, float]

    def metric(self, kind: MetricKind) -> float | None:
        return self.metrics.get(kind)

    @property
    def is_peak(self) -> bool:
        return self.description.axes.get("family") in PEAK_FAMILIES

    @property
    def share_of_limit(self) -> float | None:
        if self.limit is None or self.gigabytes_per_second is None:
            return None
        return self.gigabytes_per_second / self.limit.gigabytes_per_second

    def samples_us(self) -> list[float]:
        values = (value for one in self.rounds for value in one.samples)
        return [time / 1e3 for time in map(positive, values) if time]

    def p99_us(self) -> float | None:
        tails = [tail for one in self.rounds if (tail := positive(one.p99))]
        return statistics.median(tails) / 1e3 if tails else None


def _limit(row: Measurement) -> Limit | None:
    if row.limit and (rate := positive(row.limit.bytes_per_second)):
        return Limit(row.limit.name, rate / 1e9)
    return None


def _metrics(rounds: list[Measurement]) -> dict[MetricKind, float]:
    values: dict[MetricKind, list[float]] = {}
    for metric in (metric for one in rounds for metric in one.metrics):
        if metric.value is not None and plottable(metric.value):
            kind = MetricKind(metric.name, metric.unit, metric.better)
            values.setdefault(kind, []).append(metric.value)
    return {kind: statistics.median(own) for kind, own in values.items()}


def _flags(rounds: list[Measurement]) -> tuple[str, ...]:
    """Returns the flags that half of the rounds have, and a disturbance of any round."""
    counts = Counter(flag for one in rounds for flag in one.flags)
    return tuple(
        flag for flag, count in counts.items() if 2 * count >= len(rounds) or flag in DISTURBANCES
    )


def _case(name: str, rounds: list[Measurement]) -> Case:
    first = rounds[0]
    rates = [rate for one in rounds if (rate := positive(one.bytes_per_second))]
    return Case(
        name=name,
        program=first.program,
        microseconds=statistics.median(one.median for one in rounds) / 1e3,
        gigabytes_per_second=statistics.median(rates) / 1e9 if rates else None,
        limit=_limit(first),
        flags=_flags(rounds),
        rounds=rounds,
        description=first,
        metrics=_metrics(rounds),
    )


def _setting(result: Results) -> list[object]:
    software = ("driver_release", "driver_version", "runtime_library", "environment")
    return [result.context.get(key) for key in ("host_name", "device", "labels", *software)]


def _keys(result: Results) -> set[tuple[str, str]]:
    return {(row.program, row.name) for row in result.rows}


def _overlap(one: Results, other: Results) -> bool:
    """A crash is recorded under the program's name, and may stand for any of its cases."""
    return any(
        not _keys(first).isdisjoint(
            (row.program, name) for row in second.rows for name in (row.name, row.program)
        )
        for first, second in ((one, other), (other, one))
    )


@dataclass
class Run:
    """One file, or the files that different programs wrote on one GPU."""

    letter: str
    files: list[Results] = field(default_factory=list)
    cases: dict[str, Case] = field(default_factory=dict)
    shared_names: set[str] = field(default_factory=set)  # used by two programs in some run

    def name_of(self, row: Measurement | Unmeasured) -> str:
        """Returns a name that tells the case from all others, and is the same in every run."""
        return f"{row.name} in {row.program}" if row.name in self.shared_names else row.name

    @property
    def label(self) -> str:
        more = f" and {len(self.files) - 1} more" if len(self.files) > 1 else ""
        path = Path(self.files[0].source)
        return f"{Path(path.parent.name, path.name)}{more}"

    def is_continued_by(self, result: Results) -> bool:
        same_setting = _setting(self.files[0]) == _setting(result)
        return same_setting and not any(_overlap(file, result) for file in self.files)


def _shared_names(run: Run) -> set[str]:
    keys = {key for file in run.files for key in _keys(file)}
    crashes = {(row.program, row.program) for file in run.files for row in file.failed}
    uses = Counter(name for _, name in keys - crashes)
    return {name for name, count in uses.items() if count > 1}


def _collect_cases(runs: list[Run]) -> None:
    shared_names = {name for run in runs for name in _shared_names(run)}
    for run in runs:
        run.shared_names = shared_names
        rows = (row for file in run.files for rows in file.cases.values() for row in rows)
        run.cases = {name: _case(name, own) for name, own in grouped(rows, run.name_of).items()}


def _agree_on_axes(runs: list[Run]) -> None:
    """Gives a case the same axes in every run, so that its curves are overlaid.

    Axes that a program declared are preferred to those that the migration made from a name.
    """
    cases = [case for run in runs for case in run.cases.values()]
    cases.sort(key=lambda case: not case.description.migrated)
    descriptions = {case.name: case.description for case in cases}
    for run in runs:
        run.cases = {
            name: replace(case, description=descriptions[name]) for name, case in run.cases.items()
        }


def gather(files: list[Results]) -> list[Run]:
    runs: list[Run] = []
    for result in files:
        check_same_kind(files[0], result)
        run = next((run for run in reversed(runs) if run.is_continued_by(result)), None)
        if run is None:
            if len(runs) == MAX_RUNS:
                raise UserError(f"{result.source}: a page overlays at most {MAX_RUNS} runs")
            runs.append(run := Run(chr(ord("A") + len(runs))))
        run.files.append(result)
    _collect_cases(runs)
    _agree_on_axes(runs)
    return runs
