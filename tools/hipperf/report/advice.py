"""Chooses the round whose advice the page shows, and finds the cells where rounds disagree."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from hipperf.grouping import grouped
from hipperf.report.runs import Run
from hipperf.results.model import Advice, Mark

_FIGURE = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?%?")


class Cell(NamedTuple):
    text: str
    mark: Mark

    @property
    def verdict(self) -> str:
        """Returns what rounds must share to agree. A figure differs in every round anyway."""
        text = "a figure" if _FIGURE.fullmatch(self.text) else self.text or "an empty cell"
        return f"{text} ({self.mark})" if self.mark not in ("", text) else text


Table = list[dict[tuple[str, str], Cell]]  # each row's cells, by the names of their row and column


@dataclass(frozen=True)
class Shown:
    """One run's advice on one question."""

    run: Run
    item: Advice
    table: Table
    round_number: int  # counted from 1
    rounds: int  # how many were compared
    partial_rounds: int  # how many were left out
    has_marks: bool  # in any round
    disputes: dict[tuple[str, str], Counter[str]]  # how many rounds gave each verdict in a cell


def _distinct(names: Iterable[str]) -> list[str]:
    """Adds a number to each repeat of a name, as in "GB/s", "GB/s #2"."""
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return distinct


def _naming_columns(items: list[Advice]) -> int:
    """Returns how many leading columns tell the rows apart. A column with marks is not used."""
    marked = (place for item in items for row in item.marks for place, m in enumerate(row) if m)
    most = min(marked, default=0)
    for count in range(1, most):
        if all(len({row[:count] for row in item.rows}) == len(item.rows) for item in items):
            return count
    return most


def _table(item: Advice, naming_columns: int) -> Table:
    """Names the cells, because a round in which a case failed may lack a row or a column."""
    names = _distinct(
        " ".join(row[:naming_columns]) or f"row {number}"
        for number, row in enumerate(item.rows, start=1)
    )
    columns = _distinct(item.columns)
    return [
        {
            (name, column): Cell(item.rows[y][x], item.marks[y][x] if item.marks else "")
            for x, column in enumerate(columns)
        }
        for y, name in enumerate(names)
    ]


def _shown(run: Run, given: list[Advice]) -> Shown:
    items = [item for item in given if not item.partial] or given[:1]
    naming_columns = _naming_columns(items)
    tables = [_table(item, naming_columns) for item in items]
    rounds = [{key: cell for row in table for key, cell in row.items()} for table in tables]
    marked = dict.fromkeys(key for cells in rounds for key, cell in cells.items() if cell.mark)
    verdicts = [
        {key: cells[key].verdict if key in cells else "no such cell" for key in marked}
        for cells in rounds
    ]
    votes = {key: Counter(own[key] for own in verdicts) for key in marked}
    agreement = [sum(votes[key][verdict] for key, verdict in own.items()) for own in verdicts]
    chosen = agreement.index(max(agreement))
    # Round numbers repeat in files that were joined, and then only the position tells them apart.
    numbers_repeat = len({item.round for item in items}) < len(items)
    return Shown(
        run=run,
        item=items[chosen],
        table=tables[chosen],
        round_number=1 + (chosen if numbers_repeat else items[chosen].round),
        rounds=len(items),
        partial_rounds=len(given) - len(items),
        has_marks=bool(marked),
        disputes={key: counts for key, counts in votes.items() if len(counts) > 1},
    )


def by_program(runs: list[Run]) -> dict[str, dict[str, list[Shown]]]:
    """Returns each run's advice, by program and then by question."""
    programs: dict[str, dict[str, list[Shown]]] = {}
    for run in runs:
        items = (item for file in run.files for item in file.advice)
        questions = grouped(items, lambda item: (item.program, item.question))
        for (program, question), given in questions.items():
            programs.setdefault(program, {}).setdefault(question, []).append(_shown(run, given))
    return dict(sorted(programs.items()))
