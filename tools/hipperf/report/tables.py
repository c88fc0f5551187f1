"""The sections that list cases: hardware limits, failures, skips and every case."""

from collections.abc import Iterator

from hipperf.grouping import grouped
from hipperf.render.document import Block, Card, Cards, Cell, Column, Fold, Kind, Lines, Row, Table
from hipperf.report import changes
from hipperf.report.runs import BANDWIDTH, TIME, Quantity, Run, RunCase, all_cases, metrics_of
from hipperf.report.wording import explained_flags, remark
from hipperf.results.axes import PEAK_FAMILIES, gpu_pair, values_by_axis
from hipperf.text import counted, figure, listing

MAX_PEAKS = 16
MAX_METRIC_COLUMNS = 24
MAX_AXIS_VALUES = 40
ABOUT_LIMITS = (
    "Each bar is a share of the theoretical limit: clock times bus width for the memory, and speed "
    "times lanes for PCIe, where packet overhead keeps every transfer below it. H2D is host to "
    "device, and D2H is the reverse. Either a copy engine or a kernel moves the bytes. A case "
    "marked traffic counts the bytes read plus the bytes written."
)


def _share_of_limit(case: RunCase) -> Cell:
    if not case.limit:
        return Cell("")
    name, rate = case.limit
    share = case.figures[BANDWIDTH] / rate
    return Cell(f"{share:.0%} of {name}", share=share)


def limits(runs: list[Run]) -> Iterator[Block]:
    """Lists the cases that are written to reach a limit. Pairs of GPUs have their own section."""
    peaks = [one for one in all_cases(runs) if one.is_peak and not gpu_pair(one.description.axes)]
    peaks.sort(key=lambda case: PEAK_FAMILIES.index(case.description.axes["family"]))
    names = list(dict.fromkeys(case.name for case in peaks))[:MAX_PEAKS]
    peaks = [case for case in peaks if case.name in names and case.limit]
    rows = []
    for case in peaks:
        name, rate = case.run.lettered(case.name), f"{figure(case.figures[BANDWIDTH])} GB/s"
        flags = " ".join(case.flags)
        rows.append(Row([name, rate, changes.cell(case), _share_of_limit(case), flags]))
    if rows:
        kinds = (Kind.TEXT, Kind.NUMBER, Kind.NUMBER, Kind.TEXT, Kind.TEXT)
        yield remark(ABOUT_LIMITS)
        yield Table([Column("", kind) for kind in kinds], rows, "cases")
        yield explained_flags(peaks)


def unmeasured(runs: list[Run], has_failed: bool) -> Iterator[Block]:
    """Groups the failed cases, or else the skipped ones, by their program and reason."""
    cards = []
    for run in runs:
        rows = (row for file in run.files for row in (file.failed if has_failed else file.skipped))
        for (program, reason), own in grouped(rows, lambda row: (row.program, row.reason)).items():
            names = list(dict.fromkeys(row.name for row in own))
            headline = run.lettered(f"{program}, {counted(len(names), 'case')}: {reason}")
            cards.append(Card(headline, names, "bad" if has_failed else ""))
    if cards:
        yield Cards(cards, "reasons")


def _cells_of_run(case: RunCase | None, metrics: list[Quantity]) -> list[str]:
    if case is None:
        return [""] * (4 + len(metrics))
    time, rate, *others = (figure(case.figures.get(one)) for one in [TIME, BANDWIDTH, *metrics])
    return [time, rate, _share_of_limit(case).text, *others, " ".join(case.flags)]


def _of_program(runs: list[Run], cases: list[RunCase]) -> Fold:
    metrics = metrics_of(cases)
    metrics, left_out = metrics[:MAX_METRIC_COLUMNS], metrics[MAX_METRIC_COLUMNS:]
    titles = [f"{run.letter} change" for run in runs[1:]]
    for run in runs:
        own = ["µs", "GB/s", "Of limit", *(metric.label for metric in metrics), "Flags"]
        titles += map(run.lettered, own)
    rows = []
    for name in dict.fromkeys(case.name for case in cases):
        in_runs = [run.cases.get(name) for run in runs]
        figures = [text for case in in_runs for text in _cells_of_run(case, metrics)]
        rows.append(Row([name, *map(changes.cell, in_runs[1:]), *figures]))
    axes = values_by_axis(case.description for case in cases).items()
    blocks: list[Block] = [
        Lines([f"{name}: {listing(values, MAX_AXIS_VALUES)}" for name, values in axes], "Axes"),
        remark(f"{len(left_out)} more metrics are only in the result file." if left_out else ""),
        explained_flags(cases),
        Table([Column("Case"), *(Column(title, Kind.NUMBER) for title in titles)], rows, "cases"),
    ]
    return Fold(f"{cases[0].program} ({len(rows)})", blocks, is_open=False)


def every_case(runs: list[Run]) -> Iterator[Block]:
    programs = grouped(all_cases(runs), lambda case: case.program)
    if programs and len(runs) > 1:
        yield remark("Change is from run A: in GB/s if the case moves bytes, and otherwise in µs.")
    for program in sorted(programs):
        yield _of_program(runs, programs[program])
