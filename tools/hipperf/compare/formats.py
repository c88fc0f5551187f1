"""Writes a comparison as Markdown, CSV or JSON. CSV and JSON always hold every case."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict

from hipperf.compare import cells
from hipperf.compare.model import Comparison, Entry
from hipperf.compare.subjects import verdict_of
from hipperf.render import junit, markdown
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
    "cold",
)


def record(case: Entry) -> dict[str, object]:
    low, high = case.interval or (None, None)
    values = vars(case) | {"verdict": case.verdict.value, "change_low": low, "change_high": high}
    values |= {"cold": case.is_cold, "reason": "; ".join(filter(None, [case.reason, case.warning]))}
    return {column: values[column] for column in COLUMNS}


def document(comparison: Comparison) -> dict[str, object]:
    verdict = verdict_of(comparison)
    return {
        "hipperf_comparison_format": FORMAT_VERSION,
        "old": comparison.old,
        "new": comparison.new,
        "min_effect": comparison.min_effect,
        "exit_code": verdict.exit_code,
        "conclusion": verdict.closing_line,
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


def as_junit(comparison: Comparison, _everything: bool) -> str:
    differences = (f"{key}: {old} -> {new}" for key, old, new in cells.differences(comparison))
    notes = [cells.title(comparison), *comparison.notes, *differences]
    return junit.of_verdict(verdict_of(comparison), notes)


def as_markdown(comparison: Comparison, everything: bool) -> str:
    cases = cells.listed(comparison, everything)
    rows = [(*cells.row(case), cells.remark(comparison, case)) for case in cases]
    commands = [case.command for case in cases if cells.needs_command(comparison, case)]
    parts = [
        markdown.verdict(verdict_of(comparison).closing_line),
        markdown.paragraphs([cells.title(comparison)], "notes"),
        markdown.table((*cells.HEADINGS, "Note"), rows, "findings"),
        markdown.paragraphs(cells.notes(comparison, len(cases)), "notes"),
        markdown.table(("Context", "Old", "New"), cells.differences(comparison), "differences"),
        markdown.commands(commands, "To reproduce:"),
    ]
    return markdown.document(parts, everything)
