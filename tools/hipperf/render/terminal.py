"""Renders a document for a terminal. Lines are never folded, so that commands can be pasted."""

import sys
from collections.abc import Iterator, Sequence

from rich.text import Text

from hipperf.render.console import Console
from hipperf.render.document import Block, Cards, Document, Kind, Lines, Table
from hipperf.text import printable

Line = tuple[str, str]  # a text, and its style in the words of the library rich
BLANK: Line = ("", "")
STYLES = {"": "", "ok": "green", "warn": "yellow", "bad": "red"}


def _table(table: Table) -> Iterator[Line]:
    columns, rows = table.text_columns, table.open_rows
    titles = [column.title for column in columns]
    texts = [list(map(printable, cells)) for cells in [titles, *map(table.texts, rows)]]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]

    def aligned(cells: Sequence[str]) -> str:
        return "  ".join(
            cell.rjust(width) if column.kind is Kind.NUMBER else cell.ljust(width)
            for column, cell, width in zip(columns, cells, widths, strict=True)
        ).rstrip()

    if rows:
        yield aligned(texts[0]), "bold"
    for row, cells in zip(rows, texts[1:], strict=True):
        yield aligned(cells), STYLES[row.tone]
        yield from ((f"    {note}", "") for note in row.notes)
        if row.command:
            yield f"    $ {row.command}", "dim"
    yield from ((line, "") for line in table.footer)


def _block(block: Block) -> Iterator[Line]:
    match block:
        case Lines():
            yield from ((block.prefix + text, "") for text in block.texts)
        case Table():
            yield from _table(block)
        case Cards():
            indent = " " * block.indent
            for card in block.cards:
                yield BLANK
                yield card.headline, STYLES[card.tone]
                yield from ((indent + line, "") for line in card.lines)
                if card.command:
                    yield f"{indent}Confirm: {card.command}", "dim"


def _lines(document: Document) -> Iterator[Line]:
    for section in document.text_sections:
        lines = [(section.title, "bold")] if section.title else []
        lines += [line for block in section.blocks for line in _block(block)]
        yield from [*lines, BLANK] if lines else []
    yield from ((note, "") for note in document.notes)
    yield document.verdict.closing_line, "bold"


def render(document: Document) -> str:
    return "".join(f"{printable(text)}\n" for text, _ in _lines(document))


def show(document: Document) -> None:
    """Prints the document, in colour if the standard output is a terminal."""
    if not sys.stdout.isatty():
        sys.stdout.write(render(document))  # Rich takes seconds for thousands of lines.
        return
    lines = [Text(printable(text), style) for text, style in _lines(document)]
    Console(soft_wrap=True).print(Text("\n").join(lines))
