"""The section Advice. It shows the most typical round, and the cells where rounds disagree."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from hipperf.grouping import grouped
from hipperf.render.document import Block, Cell, Column, Fold, Lines, Row, Table, Tone
from hipperf.report.runs import Run
from hipperf.report.wording import remark
from hipperf.results.model import Advice
from hipperf.text import counted

ABOUT = (
    "A program draws its advice from all the cases of one round, even those that this page leaves "
    "out. Cells are marked ✓ good, ✗ bad or ? unclear. A fraction in a cell is the share of rounds "
    "that gave it."
)
SIGNS = {"": "", "good": "✓ ", "bad": "✗ ", "unclear": "? "}
TONES: dict[str, Tone] = {"": "", "good": "ok", "bad": "bad", "unclear": "warn"}
_FIGURE = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?%?")

# The text and the mark of each cell, by the names of its row and its column.
Cells = dict[tuple[str, str], tuple[str, str]]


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


def _cells(item: Advice, naming_columns: int) -> Cells:
    """Names the cells, because a round in which a case failed may lack a row or a column."""
    names = _distinct(
        " ".join(row[:naming_columns]) or f"row {number}"
        for number, row in enumerate(item.rows, start=1)
    )
    return {
        (name, column): (item.rows[y][x], item.marks[y][x] if item.marks else "")
        for y, name in enumerate(names)
        for x, column in enumerate(_distinct(item.columns))
    }


def _vote(cells: Cells, key: tuple[str, str]) -> str:
    """Returns what rounds must share to agree. A figure differs in every round anyway."""
    text, mark = cells.get(key, ("no such cell", ""))
    text = "a figure" if _FIGURE.fullmatch(text) else text or "an empty cell"
    return f"{text} ({mark})" if mark not in ("", text) else text


def _table(item: Advice, cells: Cells, disputes: dict[tuple[str, str], Counter[str]]) -> Table:
    rows: dict[str, list[Cell]] = {}
    for key, (text, mark) in cells.items():
        if votes := disputes.get(key):
            text += f" ({votes[_vote(cells, key)]}/{votes.total()})"
        rows.setdefault(key[0], []).append(Cell(SIGNS[mark] + text, TONES[mark]))
    return Table(list(map(Column, item.columns)), list(map(Row, rows.values())), "rows")


def _dispute(key: tuple[str, str], votes: Counter[str]) -> str:
    (winner, most), *others = votes.most_common()
    rest = ", ".join(f"{vote} in {count}" for vote, count in others)
    return f"{', '.join(key)}: {winner} in {counted(most, 'round')}, {rest}."


def _of_run(given: list[Advice]) -> Iterator[Block]:
    """`given` is one run's advice on one question, from each round."""
    items = [item for item in given if not item.partial] or given[:1]
    naming_columns = _naming_columns(items)
    rounds = [_cells(item, naming_columns) for item in items]
    marked = dict.fromkeys(key for cells in rounds for key, (_, mark) in cells.items() if mark)
    votes = {key: Counter(_vote(cells, key) for cells in rounds) for key in marked}
    disputes = {key: own for key, own in votes.items() if len(own) > 1}
    agreement = [sum(votes[key][_vote(cells, key)] for key in marked) for cells in rounds]
    chosen = agreement.index(max(agreement))
    item = items[chosen]

    # Round numbers repeat in files that were joined, and then only the position tells them apart.
    numbers_repeat = len({one.round for one in items}) < len(items)
    source = f"This is the advice of round {1 + (chosen if numbers_repeat else item.round)}"
    if item.partial:
        source += ", which repeated only some cases."
    elif len(items) == 1:
        source = f"{source}." if len(given) > 1 else ""
    elif disputes:
        source += ", which agrees best with the others."
    elif marked:
        source += f". All {len(items)} rounds with this advice agree in the marked cells."
    else:
        source += f". It has no marked cells, so the {len(items)} rounds are not compared."
    if left_out := len(given) - len(items):
        source += f" Left out: {counted(left_out, 'further round')} of only some cases."

    yield Lines(item.answers)
    yield _table(item, rounds[chosen], disputes)
    yield remark(f"Rule: {item.rule}")
    yield remark(source)
    lines = [_dispute(key, own) for key, own in disputes.items()]
    yield Lines(lines, f"Marked cells in which the {len(items)} rounds disagree")


def blocks(runs: list[Run]) -> Iterator[Block]:
    questions: dict[tuple[str, str], list[Block]] = {}
    for run in runs:
        items = (item for file in run.files for item in file.advice)
        for key, given in grouped(items, lambda item: (item.program, item.question)).items():
            heading = Lines([run.lettered(run.label)] if run.letter else [])
            questions.setdefault(key, []).extend([heading, *_of_run(given)])
    if questions:
        yield remark(ABOUT)
    for program, question in sorted(questions, key=lambda key: key[0]):
        yield Fold(f"{program}: {question}", questions[program, question])
