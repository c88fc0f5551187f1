"""The parts of the page that are tables."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from hipperf.grouping import grouped
from hipperf.report.facts import facts as facts  # it was released under this name
from hipperf.report.figures import metric_kinds
from hipperf.report.runs import Case, MetricKind, Run
from hipperf.results.axes import PEAK_FAMILIES, gpu_pair, labels, values_by_axis
from hipperf.results.model import DISTURBANCES, Measurement, Row, Unmeasured

MAX_PEAKS = 16
MAX_METRIC_COLUMNS = 24
Outcome = tuple[Measurement | Unmeasured, Case | str]
_WAYS = {"one": "One way, ", "both": "Both ways, "}


@dataclass(frozen=True)
class CaseTable:
    """Every case of one program."""

    rows: list[tuple[str, list[Case | None]]]  # a name, and the case of that name in each run
    cases: list[Case]  # of all runs
    axes: dict[str, list[str]]  # the values of each axis
    metrics: list[MetricKind]
    more_metrics: int  # how many have no column


@dataclass
class PairMatrix:
    """The cases between pairs of GPUs. A cell is a case, "skipped" or "failed"."""

    title: str
    run: Run
    cells: dict[tuple[int, int], Case | str] = field(default_factory=dict)

    @property
    def gpus(self) -> list[int]:
        return sorted({gpu for pair in self.cells for gpu in pair})

    @property
    def best(self) -> float:
        cases = [cell for cell in self.cells.values() if isinstance(cell, Case)]
        return max((case.gigabytes_per_second or 0 for case in cases), default=0)


@dataclass(frozen=True)
class Gap:
    """The cases of one program that have no figure for the same reason."""

    run: Run
    program: str
    reason: str
    names: list[str]


def _unmeasured(run: Run, section: str) -> list[Unmeasured]:
    return [entry for file in run.files for entry in getattr(file, section)]


def _pair_outcomes(run: Run) -> list[Outcome]:
    """Returns what became of each case between two GPUs. A failure in any round is a failure."""
    outcomes: dict[str, Outcome] = {}
    outcomes |= {run.name_of(entry): (entry, "skipped") for entry in _unmeasured(run, "skipped")}
    outcomes |= {
        name: (case.description, case)
        for name, case in run.cases.items()
        if case.gigabytes_per_second
    }
    outcomes |= {run.name_of(entry): (entry, "failed") for entry in _unmeasured(run, "failed")}
    return [(row, outcome) for row, outcome in outcomes.values() if gpu_pair(row.axes)]


def _without_sweeps(outcomes: list[Outcome]) -> list[Outcome]:
    """Keeps only the largest amounts of a sweep, because its curves show the others.

    The families that measure a limit keep every size: they have just one unless the user asks.
    """

    def kind(row: Measurement | Unmeasured) -> tuple[str, ...]:
        amounts = [name for name, value in row.axes.items() if not isinstance(value, str)]
        return row.program, *labels(row, ["from", *amounts])

    def amounts(row: Row) -> list[float]:
        return [value for value in row.axes.values() if not isinstance(value, str)]

    alike = grouped((row for row, _ in outcomes), kind)
    largest = {key: max(map(amounts, rows)) for key, rows in alike.items()}
    return [
        (row, outcome)
        for row, outcome in outcomes
        if row.axes.get("family") in PEAK_FAMILIES or amounts(row) == largest[kind(row)]
    ]


def _matrix_title(row: Row) -> str:
    hidden = ["from", "family"] if row.axes.get("family") in PEAK_FAMILIES else ["from"]
    return _WAYS.get(str(row.axes.get("ways")), "") + "/".join(labels(row, hidden))


def pair_matrices(runs: list[Run]) -> list[PairMatrix]:
    """Returns a matrix for each set of cases that differ only in their axes `from` and `to`."""
    matrices: dict[tuple[str, str], PairMatrix] = {}
    for run in runs:
        for row, outcome in _without_sweeps(_pair_outcomes(run)):
            title = _matrix_title(row)
            if row.name in run.shared_names:
                title += f" in {row.program}"
            matrix = matrices.setdefault((title, run.letter), PairMatrix(title, run))
            first, second = int(row.axes["from"]), int(row.axes["to"])
            matrix.cells[first, second] = outcome
            if row.axes.get("ways") == "both":
                matrix.cells.setdefault((second, first), outcome)
    # A machine with one GPU skips every pair, which the list of skips already says.
    return [one for one in matrices.values() if any(c != "skipped" for c in one.cells.values())]


def gaps(runs: list[Run], section: str) -> list[Gap]:
    """Groups the cases of a section, "skipped" or "failed", by their program and reason."""
    return [
        Gap(run, program, reason, list(dict.fromkeys(entry.name for entry in entries)))
        for run in runs
        for (program, reason), entries in grouped(
            _unmeasured(run, section), lambda entry: (entry.program, entry.reason)
        ).items()
    ]


def _case_table(runs: list[Run], names: list[str]) -> CaseTable:
    rows = [(name, [run.cases.get(name) for run in runs]) for name in names]
    cases = [case for _, row in rows for case in row if case]
    metrics = metric_kinds(cases)
    return CaseTable(
        rows=rows,
        cases=cases,
        axes=values_by_axis(case.description for case in cases),
        metrics=metrics[:MAX_METRIC_COLUMNS],
        more_metrics=len(metrics[MAX_METRIC_COLUMNS:]),
    )


def cases_by_program(runs: list[Run]) -> dict[str, CaseTable]:
    programs = {name: case.program for run in runs for name, case in run.cases.items()}
    names = grouped(programs, programs.__getitem__)
    return {program: _case_table(runs, names[program]) for program in sorted(names)}


def peaks(runs: list[Run]) -> list[tuple[Run, Case]]:
    """Returns the cases that are written to reach a limit. Pairs of GPUs have their own tables."""
    places = {
        name: PEAK_FAMILIES.index(case.description.axes["family"])
        for run in runs
        for name, case in run.cases.items()
        if case.is_peak and not gpu_pair(case.description.axes)
    }
    return [
        (run, case)
        for name in sorted(places, key=places.__getitem__)[:MAX_PEAKS]
        for run in runs
        if (case := run.cases.get(name)) and case.share_of_limit
    ]


def disturbances(cases: Iterable[Case]) -> dict[str, str]:
    """Returns the meaning of each disturbance that one of the cases is flagged with."""
    flags = {flag for case in cases for flag in case.flags}
    return {flag: meaning for flag, meaning in DISTURBANCES.items() if flag in flags}
