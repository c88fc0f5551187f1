"""The section GPU pairs: a matrix for each set of cases that differ only in `from` and `to`."""

from collections.abc import Iterator
from typing import NamedTuple

from hipperf.grouping import grouped
from hipperf.render.document import Block, Cell, Column, Fold, Kind, Row, Table
from hipperf.report import changes
from hipperf.report.runs import BANDWIDTH, Run
from hipperf.report.wording import remark
from hipperf.results.axes import PEAK_FAMILIES, gpu_pair, labels
from hipperf.results.model import Measurement, Unmeasured
from hipperf.text import figure

SKIPPED, FAILED = Cell("skipped"), Cell("failed", "bad")
_WAYS = {"one": "One way, ", "both": "Both ways, "}


class Transfer(NamedTuple):
    """What became of a case between two GPUs."""

    row: Measurement | Unmeasured
    cell: Cell
    gigabytes_per_second: float = 0

    @property
    def amounts(self) -> dict[str, float]:
        return {name: value for name, value in self.row.axes.items() if not isinstance(value, str)}


def _transfers(run: Run) -> list[Transfer]:
    """A figure outweighs a skip, and a failure in any round outweighs both."""
    found = [Transfer(row, SKIPPED) for file in run.files for row in file.skipped]
    for case in run.cases.values():
        if rate := case.figures.get(BANDWIDTH):
            text = changes.appended(figure(rate), case, BANDWIDTH)
            found.append(Transfer(case.description, Cell(text), rate))
    found += [Transfer(row, FAILED) for file in run.files for row in file.failed]
    return list({run.name_of(one.row): one for one in found if gpu_pair(one.row.axes)}.values())


def _without_sweeps(transfers: list[Transfer]) -> Iterator[Transfer]:
    """Keeps only the largest amounts of a sweep, because its curves show the others.

    The families that measure a limit keep every size: they have just one unless the user asks.
    """
    sweeps = grouped(transfers, lambda t: (t.row.program, labels(t.row, ["from", *t.amounts])))
    for sweep in sweeps.values():
        largest = max(list(one.amounts.values()) for one in sweep)
        for one in sweep:
            if one.row.axes.get("family") in PEAK_FAMILIES or list(one.amounts.values()) == largest:
                yield one


def _title(run: Run, row: Measurement | Unmeasured) -> str:
    hidden = ["from", "family"] if row.axes.get("family") in PEAK_FAMILIES else ["from"]
    title = _WAYS.get(str(row.axes.get("ways")), "") + "/".join(labels(row, hidden))
    return run.lettered(f"{title} in {row.program}" if row.name in run.shared_names else title)


def _matrix(transfers: list[Transfer]) -> Table:
    best = max(one.gigabytes_per_second for one in transfers) or 1
    cells = {}
    for row, cell, rate in transfers:
        sender, receiver = int(row.axes["from"]), int(row.axes["to"])
        cells[sender, receiver] = cell._replace(share=rate / best)
        if row.axes.get("ways") == "both":
            cells.setdefault((receiver, sender), cells[sender, receiver])
    gpus = sorted({gpu for pair in cells for gpu in pair})
    rows = [Row([f"from {one}", *(cells.get((one, to), "") for to in gpus)]) for one in gpus]
    return Table([Column(""), *(Column(f"to {gpu}", Kind.NUMBER) for gpu in gpus)], rows, "GPUs")


def blocks(runs: list[Run]) -> Iterator[Block]:
    by_title: dict[str, list[Transfer]] = {}
    for run in runs:
        for one in _without_sweeps(_transfers(run)):
            by_title.setdefault(_title(run, one.row), []).append(one)
    matrices = [
        Fold(title, [_matrix(own)])
        for title, own in by_title.items()
        # A machine with one GPU skips every pair, which the list of skips already says.
        if any(one.cell != SKIPPED for one in own)
    ]
    if matrices:
        yield remark("GB/s between the GPUs. Each bar is a share of the fastest pair's bandwidth.")
        yield from matrices
