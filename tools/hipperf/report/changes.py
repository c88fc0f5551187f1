"""How the figures of overlaid runs differ from those of the first run."""

import statistics
from collections.abc import Iterator
from typing import NamedTuple

from hipperf.render.document import Block, Cell, Column, Kind, Lines, Row, Table, Tone
from hipperf.report.runs import BANDWIDTH, TIME, Quantity, Run, RunCase, positive
from hipperf.report.wording import explained_flags, remark
from hipperf.text import counted, figure

MAX_LISTED = 8  # of the slower cases of a run, and again of its faster ones
NOTABLE_RATIO = 1.05  # a smaller change is neither listed nor coloured
TONES: dict[str, Tone] = {"slower": "bad", "faster": "ok", "": ""}
METHOD = (
    "A case that moves bytes is compared by its bandwidth, and any other by its time. These are "
    "plain differences between medians. To tell them from noise, use hipperf compare."
)


def percent(ratio: float) -> str:
    """Spells 1.025 as "+2.5%"."""
    change = round(100 * (ratio - 1), 1)
    return f"{change:+,.1f}%" if change else "0.0%"


def _ratio_to_first(case: RunCase, quantity: Quantity) -> float | None:
    """Returns None in the first run itself, and if there is nothing to divide by."""
    before = positive(case.before.figures.get(quantity)) if case.before else None
    return case.figures[quantity] / before if before and quantity in case.figures else None


def appended(text: str, case: RunCase, quantity: Quantity) -> str:
    """Adds the change of that quantity, if it has one, as in "50 (+2.5%)"."""
    ratio = _ratio_to_first(case, quantity)
    return text if ratio is None else f"{text} ({percent(ratio)})"


class RunChange(NamedTuple):
    """One case in the first run and in a later one, by bandwidth if it has one, or else by time."""

    cases: tuple[RunCase, RunCase]
    quantity: Quantity
    ratio: float

    @property
    def slowdown(self) -> float:
        return 1 / self.ratio if self.quantity == BANDWIDTH else self.ratio

    @property
    def direction(self) -> str:
        if self.slowdown >= NOTABLE_RATIO:
            return "slower"
        return "faster" if self.slowdown <= 1 / NOTABLE_RATIO else ""


def _change(case: RunCase) -> RunChange | None:
    for quantity in (BANDWIDTH, TIME):
        if case.before and (ratio := positive(_ratio_to_first(case, quantity))):
            return RunChange((case.before, case), quantity, ratio)
    return None


def cell(case: RunCase | None) -> Cell:
    change = _change(case) if case else None
    return Cell(percent(change.ratio), TONES[change.direction]) if change else Cell("")


def _row(change: RunChange) -> Row:
    (before, after), quantity = change.cases, change.quantity
    figures = [f"{figure(case.figures[quantity])} {quantity.unit}" for case in change.cases]
    flags = " ".join(dict.fromkeys(before.flags + after.flags))
    return Row([after.name, *figures, cell(after), change.direction, flags])


def _of_run(run: Run) -> Iterator[Block]:
    changes = [change for case in run.cases.values() if (change := _change(case))]
    if not changes:
        yield Lines([f"{run.letter} has no measured case in common with A."])
        return
    changes.sort(key=lambda change: change.slowdown)
    slower = [change for change in reversed(changes) if change.direction == "slower"]
    faster = [change for change in changes if change.direction == "faster"]
    listed = slower[:MAX_LISTED] + faster[:MAX_LISTED]
    median = statistics.median(change.slowdown for change in changes)
    summary = (
        f"{run.letter} has {counted(len(changes), 'case')} in common with A: {len(slower)} slower "
        f"and {len(faster)} faster by {NOTABLE_RATIO - 1:.0%} or more. "
        f"The median change in time is {percent(median)}."
    )
    if len(listed) < len(slower) + len(faster):
        summary += " These are the largest changes:"
    numbers = [Column(title, Kind.NUMBER) for title in ("A", run.letter, "Change")]
    columns = [Column("Case"), *numbers, Column(""), Column("Flags")]
    yield Lines([summary])
    yield Table(columns, list(map(_row, listed)), "changes")
    yield explained_flags(case for change in listed for case in change.cases)


def blocks(runs: list[Run]) -> Iterator[Block]:
    if len(runs) > 1:
        yield remark(METHOD)
    for run in runs[1:]:
        yield from _of_run(run)
