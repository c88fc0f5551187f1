"""What the page overlays: runs, each with one figure for each case."""

import statistics
from dataclasses import dataclass, field
from pathlib import Path

from hipperf.errors import UserError
from hipperf.results import Json, Measurement, Results, check_same_kind, number

MAX_RUNS = 6  # as many as line styles can tell apart


def positive(value: object) -> float | None:
    """The value, if an axis can hold it."""
    return number(value, above=1e-9, below=1e24)


@dataclass(frozen=True)
class Limit:
    name: str
    gigabytes_per_second: float


@dataclass(frozen=True)
class Case:
    """The median over the rounds."""

    name: str
    program: str
    microseconds: float
    gigabytes_per_second: float | None
    limit: Limit | None
    flags: tuple[str, ...]
    rounds: list[Measurement]

    @property
    def share_of_limit(self) -> float | None:
        if self.limit is None or self.gigabytes_per_second is None:
            return None
        return self.gigabytes_per_second / self.limit.gigabytes_per_second

    def samples_us(self) -> list[float]:
        lists = [one.row.get("samples") for one in self.rounds]
        values = (value for samples in lists if isinstance(samples, list) for value in samples)
        return [time / 1e3 for time in map(positive, values) if time]

    def p99_us(self) -> float | None:
        tails = [tail for one in self.rounds if (tail := positive(one.row.get("p99")))]
        return statistics.median(tails) / 1e3 if tails else None


def _limit(row: Json) -> Limit | None:
    limit = row.get("limit")
    if isinstance(limit, dict) and (rate := positive(limit.get("bytes_per_second"))):
        return Limit(str(limit.get("name")), rate / 1e9)
    return None


def _case(rounds: list[Measurement]) -> Case:
    first = rounds[0]
    rates = [rate for one in rounds if (rate := positive(one.row.get("bytes_per_second")))]
    flags = [flag for one in rounds for flag in one.flags]
    return Case(
        name=first.name,
        program=first.program,
        microseconds=statistics.median(one.median for one in rounds) / 1e3,
        gigabytes_per_second=statistics.median(rates) / 1e9 if rates else None,
        limit=_limit(first.row),
        flags=tuple(flag for flag in dict.fromkeys(flags) if 2 * flags.count(flag) >= len(rounds)),
        rounds=rounds,
    )


def _setting(result: Results) -> list[object]:
    keys = ("host_name", "device", "driver_version", "runtime_library", "environment")
    return [result.context.get(key) for key in keys]


def _overlap(one: Results, other: Results) -> bool:
    """A crash is recorded under the program's name, and may stand for any of its cases."""
    return any(
        not first.names.isdisjoint(name for row in second.rows for name in (row.name, row.program))
        for first, second in ((one, other), (other, one))
    )


@dataclass
class Run:
    """One file, or the files that different programs wrote on one GPU."""

    letter: str
    files: list[Results] = field(default_factory=list)
    cases: dict[str, Case] = field(default_factory=dict)

    @property
    def label(self) -> str:
        more = f" and {len(self.files) - 1} more" if len(self.files) > 1 else ""
        path = Path(self.files[0].source)
        return f"{Path(path.parent.name, path.name)}{more}"

    def is_continued_by(self, result: Results) -> bool:
        same_setting = _setting(self.files[0]) == _setting(result)
        return same_setting and not any(_overlap(file, result) for file in self.files)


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
        run.cases |= {name: _case(rounds) for name, rounds in result.cases.items()}
    return runs
