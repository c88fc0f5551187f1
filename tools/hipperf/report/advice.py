"""The section Advice: a sentence for each question, which opens to the table behind it."""

import re
from collections.abc import Iterator

from hipperf.grouping import grouped
from hipperf.render.document import Block, Cell, Column, Fold, Lines, Row, Table, Tone
from hipperf.report.runs import Run
from hipperf.report.wording import remark
from hipperf.results.model import Advice

SIGNS = {"": "", "good": "✓ ", "bad": "✗ ", "unclear": "? "}
TONES: dict[str, Tone] = {"": "", "good": "ok", "bad": "bad", "unclear": "warn"}
LEGEND = "In the advice, a cell is marked ✓ good, ✗ bad or ? unclear."


def _cells(item: Advice) -> list[list[Cell]]:
    marks = item.marks or [("",) * len(item.columns)] * len(item.rows)
    return [
        [Cell(SIGNS[mark] + text, TONES[mark]) for text, mark in zip(*row, strict=True)]
        for row in zip(item.rows, marks, strict=True)
    ]


def _outcome(item: Advice) -> tuple[str, ...]:
    """Returns what rounds must share to agree. A figure differs in every round anyway."""
    marked = (cell.text for row in _cells(item) for cell in row if cell.tone)
    return tuple(re.sub(r"[0-9.]+", "", text) for text in marked)


def _grounds(given: list[Advice]) -> list[Block]:
    """Shows a round with the commonest outcome. `given` has each round's advice on one question."""
    rounds = [item for item in given if not item.partial] or given[:1]
    agreeing = max(grouped(rounds, _outcome).values(), key=len)
    item = agreeing[0]
    doubt = f"Only {len(agreeing)} of {len(rounds)} rounds agree in all the marked cells."
    return [
        remark(f"{item.program}: {item.question}", doubt if agreeing != rounds else ""),
        Lines(item.answers),
        Table(list(map(Column, item.columns)), list(map(Row, _cells(item))), "rows"),
    ]


def _of_run(run: Run) -> Iterator[Block]:
    tips = {(tip.program, tip.question): tip.sentence for s in run.summaries for tip in s.advice}
    items = (item for file in run.files for item in file.advice)
    for key, given in grouped(items, lambda item: (item.program, item.question)).items():
        yield Fold(tips.get(key, key[1]), _grounds(given), is_open=False, is_plain=True)


def blocks(runs: list[Run]) -> Iterator[Block]:
    for run in runs:
        own = list(_of_run(run))
        yield from [Fold(f"Of run {run.letter}", own, is_open=False)] if own and run.letter else own


def rules(runs: list[Run]) -> list[str]:
    """Says each sentence of the rules once, after the programs that go by it."""
    programs: dict[str, dict[str, None]] = {}
    for item in (item for run in runs for file in run.files for item in file.advice):
        for sentence in re.split(r"(?<=\.) (?=[A-Z`])", item.rule):
            programs.setdefault(sentence, {})[item.program] = None
    shared = grouped(programs, lambda sentence: ", ".join(programs[sentence]))
    lines = [f"Advice of {names}: {' '.join(sentences)}" for names, sentences in shared.items()]
    return [LEGEND, *lines] if lines else []
