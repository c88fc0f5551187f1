"""The section GPU pairs: a matrix for each set of cases that differ only in `from` and `to`."""

from collections.abc import Iterator
from typing import NamedTuple

from hipperf.grouping import grouped
from hipperf.render.document import Block, Cell, Column, Fold, Kind, Row, Table
from hipperf.report.runs import BANDWIDTH, Run
from hipperf.report.wording import remark
from hipperf.results.axes import gpu_pair, labels
from hipperf.results.model import Measurement, Unmeasured
from hipperf.text import figure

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
    found = [Transfer(row, Cell("skipped")) for file in run.files for row in file.skipped]
    for case in run.cases.values():
        if rate := case.figures.get(BANDWIDTH):
            found.append(Transfer(case.description, Cell(figure(rate)), rate))
    found += [Transfer(row, Cell("failed", "bad")) for file in run.files for row in file.failed]
    return list({run.name_of(one.row): one for one in found if gpu_pair(one.row.axes)}.values())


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


def _matrices(run: Run) -> Iterator[Block]:
    """Shows the largest size of each set. A GPU that reached only itself has no matrix."""

    def kind(one: Transfer) -> tuple[object, ...]:
        return one.row.program, one.row.axes.get("ways"), labels(one.row, ["from", *one.amounts])

    for own in grouped(_transfers(run), kind).values():
        row = max(own, key=lambda one: list(one.amounts.values())).row
        title = _WAYS.get(str(row.axes.get("ways")), "") + "/".join(labels(row, ["from"]))
        largest = [one for one in own if labels(one.row, ["from"]) == labels(row, ["from"])]
        tried = [one.row.axes for one in largest if one.cell.text != "skipped"]
        if any(axes["from"] != axes["to"] for axes in tried):
            yield Fold(run.lettered(f"{title} in {row.program}"), [_matrix(largest)])


def blocks(runs: list[Run]) -> Iterator[Block]:
    if matrices := [matrix for run in runs for matrix in _matrices(run)]:
        yield remark("GB/s between the GPUs. Each bar is a share of the fastest pair's bandwidth.")
        yield from matrices
