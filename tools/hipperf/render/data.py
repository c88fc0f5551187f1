"""Renders a document for other programs, as JSON or CSV. Both always hold every case."""

import csv
import io
import json

from hipperf.render.document import Document
from hipperf.text import printable


def render_json(document: Document) -> str:
    return json.dumps(document.data(), indent=2) + "\n"


def _cell(value: object) -> object:
    """Puts an apostrophe before text that a spreadsheet would take for a formula."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def render_csv(document: Document) -> str:
    columns, rows = document.records()
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row[column]) for column in columns] for row in rows)
    return text.getvalue()
