"""The table of every case, with a row for each run that measured, failed or skipped it."""

from collections.abc import Iterator

from hipperf.grouping import grouped
from hipperf.render.document import Block, Cell, Column, Kind, Lines, Row, Table, Tone
from hipperf.report.runs import BANDWIDTH, TAIL, TIME, Run, RunCase, all_cases
from hipperf.results.axes import values_by_axis
from hipperf.text import figure, listing

MAX_AXIS_VALUES = 40
FIGURES = {"µs": TIME, "GB/s": BANDWIDTH, "p99 µs": TAIL}
TONES: dict[str, Tone] = {"slower": "bad", "faster": "ok", "": ""}


def _measured(case: RunCase, shown_metrics: set[tuple[str, str]]) -> dict[str, str | Cell]:
    cells: dict[str, str | Cell] = {
        title: figure(case.figures.get(quantity)) for title, quantity in FIGURES.items()
    }
    if case.slowdown:
        cells["Change"] = Cell(f"{case.slowdown - 1:+,.1%}", TONES[case.direction])
    if case.limit:
        cells["Of limit"] = f"{case.figures[BANDWIDTH] / case.limit[1]:.0%} of {case.limit[0]}"
    metrics = [
        f"{metric.name} {figure(value)}"
        + ("" if metric.name.endswith(metric.unit) else f" {metric.unit}")
        for metric, value in case.figures.items()
        if metric.better and (case.program, metric.name) in shown_metrics
    ]
    return cells | {"Notes": ", ".join([*case.flags, *metrics])}


def _named(run: Run, name: str | Cell, program: str) -> dict[str, str | Cell]:
    return {"Case": name, "Run": run.letter, "Program": program}


def _unmeasured(runs: list[Run], word: str) -> Iterator[dict[str, str | Cell]]:
    for run in runs:
        rows = (
            row for one in run.files for row in (one.failed if word == "failed" else one.skipped)
        )
        for program, name, reason in dict.fromkeys((r.program, r.name, r.reason) for r in rows):
            tone: Tone = "bad" if word == "failed" else ""
            yield _named(run, Cell(name, tone), program) | {
                "Notes": Cell(f"{word}: {reason}", tone)
            }


def blocks(runs: list[Run]) -> Iterator[Block]:
    """Puts the failures first, then the cases that are slower than in run A, and the skips last."""
    cases = all_cases(runs)
    loss = {case.name: case.slowdown or 0 for case in cases if case.direction == "slower"}
    cases.sort(key=lambda case: -loss.get(case.name, 0))
    # A metric that is zero in all the cases of its program says nothing.
    metrics = {(c.program, one.name) for c in cases for one, value in c.figures.items() if value}
    records = [
        *_unmeasured(runs, "failed"),
        *(_named(one.run, one.name, one.program) | _measured(one, metrics) for one in cases),
        *_unmeasured(runs, "skipped"),
    ]
    kinds = {"Case": Kind.TEXT, "Run": Kind.TEXT}
    kinds |= dict.fromkeys(["Change", *FIGURES, "Of limit"], Kind.NUMBER)
    kinds |= {"Notes": Kind.TEXT, "Program": Kind.TEXT}
    used = [title for title in kinds if any(record.get(title) for record in records)]
    rows = [Row([record.get(title, "") for title in used]) for record in records]
    if rows:
        yield Table([Column(one, kinds[one]) for one in used], rows, "cases", is_searchable=True)


def axes(runs: list[Run]) -> Lines:
    lines = []
    for program, own in grouped(all_cases(runs), lambda case: case.program).items():
        found = values_by_axis(case.description for case in own).items()
        texts = [f"{name}: {listing(values, MAX_AXIS_VALUES)}" for name, values in found]
        lines.append(f"{program} has {'; '.join(texts) or 'no axes'}.")
    return Lines(lines)
