"""Writes a comparison as Markdown, CSV or JSON. CSV and JSON always hold every case."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from hipperf.comparison import cells
from hipperf.comparison.model import Case, Comparison
from hipperf.text import printable

FORMAT_VERSION = 1
COLUMNS = (
    "name",
    "program",
    "verdict",
    "change",
    "change_low",
    "change_high",
    "old_ns",
    "new_ns",
    "old_rounds",
    "new_rounds",
    "reason",
    "command",
    "detectable",
    "metric",
    "group",
    "part_of",
    "pairs",
    "alone",
)


def record(case: Case) -> dict[str, object]:
    low, high = case.interval or (None, None)
    values = vars(case) | {"verdict": case.verdict.value, "change_low": low, "change_high": high}
    return {column: values[column] for column in COLUMNS}


def document(comparison: Comparison) -> dict[str, object]:
    return {
        "hipperf_comparison_format": FORMAT_VERSION,
        "old": comparison.old,
        "new": comparison.new,
        "min_effect": comparison.min_effect,
        "exit_code": comparison.exit_code,
        "conclusion": comparison.conclusion,
        "counts": comparison.counts,
        "must_catch": comparison.must_catch,
        "coverage": asdict(comparison.coverage),
        "notes": comparison.notes,
        "context_differences": list(map(asdict, comparison.differences)),
        "cases": list(map(record, comparison.cases)),
    }


def as_json(comparison: Comparison, _everything: bool) -> str:
    return json.dumps(document(comparison), indent=2) + "\n"


def _csv_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def csv_text(columns: Sequence[str], records: Iterable[dict[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(map(_csv_cell, one.values()) for one in records)
    return text.getvalue()


def as_csv(comparison: Comparison, _everything: bool) -> str:
    return csv_text(COLUMNS, map(record, comparison.cases))


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_[\]<>|&~$#@!]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(escaped, line))} |" for line in lines)


def as_markdown(comparison: Comparison, everything: bool) -> str:
    cases = cells.listed(comparison, everything)
    blocks = [f"**{comparison.conclusion}**", escaped(cells.title(comparison))]
    if cases:
        rows = [(*cells.row(case), cells.remark(comparison, case)) for case in cases]
        blocks.append(table((*cells.HEADINGS, "Note"), rows))
    blocks += map(escaped, cells.notes(comparison, len(cases)))
    if comparison.differences:
        blocks.append(table(("Context", "Old", "New"), cells.differences(comparison)))
    commands = [case.command for case in cases if cells.needs_command(comparison, case)]
    if commands:
        # The block is indented, because backticks in a command could close a fenced block.
        blocks += ["To reproduce:", "\n".join(f"    {printable(c)}" for c in commands)]
    return "\n\n".join(blocks) + "\n"
