"""Renders a document as Markdown that fits into a pull-request comment.

If the whole is too long, each table and list loses whole items from its end, and a line says so.
"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hipperf.render.document import Block, Cards, Document, Lines, Table
from hipperf.text import printable

# GitHub promises 65,536 characters. Text of that many UTF-8 bytes fits whether a tool counts code
# points, UTF-16 units or bytes. The rest is room for the heading or marker that a CI job adds.
COMMENT_CHARACTERS = 65_536
MAX_BYTES = 65_000
# In a document that is too long, a longer line of text or row of a table loses its middle.
LINE_CHARACTERS = 2000
LEAST_CELL_CHARACTERS = 40
_LEFT_OUT_BYTES = 600


class _Text(NamedTuple):
    """Some Markdown, as it is in a whole document and in one that must be shortened."""

    whole: str
    short: str


@dataclass(frozen=True)
class _Part:
    """A block of the document. A part without items is left out, with its head."""

    head: _Text  # what precedes the first item, such as a caption or a table's headings
    items: list[_Text]
    noun: str  # what the items are, in the plural, for the line that says what was left out
    separator: str = "\n"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_[\]<>|&~$#@!]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))


def _clipped(text: str, characters: int) -> str:
    half = characters // 2
    return text if len(text) <= characters else f"{text[:half]}…{text[-half:]}"


def _text(cells: Sequence[str], layout: Callable[[Iterable[str]], str]) -> _Text:
    characters = max(LINE_CHARACTERS // len(cells), LEAST_CELL_CHARACTERS)
    spelled = list(map(printable, cells))
    short = [_clipped(cell, characters) for cell in spelled]
    whole = layout(map(_escaped, spelled))
    return _Text(whole, whole if short == spelled else layout(map(_escaped, short)))


def _line(text: str, template: str = "{}") -> _Text:
    def layout(cells: Iterable[str]) -> str:
        # At the start of a line, these would begin a list or a rule.
        return template.format(re.sub(r"^(\d*)([-+.)])(?!\w)", r"\1\\\2", "".join(cells).strip()))

    return _text([text], layout)


def _caption(text: str) -> _Text:
    return _line(text, "{}\n\n") if text else _Text("", "")


def _row(cells: Sequence[str]) -> _Text:
    return _text(cells, lambda texts: f"| {' | '.join(texts)} |")


def _paragraphs(texts: Iterable[str], template: str = "{}") -> _Part:
    return _Part(_caption(""), [_line(text, template) for text in texts], "notes", "\n\n")


def _table(table: Table) -> _Part:
    titles, rows = [column.title for column in table.text_columns], table.open_rows
    cells = [table.texts(row) for row in rows]
    if any(row.notes for row in rows):
        titles.append("Note")
        cells = [[*table.texts(row), "; ".join(row.notes)] for row in rows]
    pieces = zip(_row(titles), _row(["---"] * len(titles)), strict=True)
    head = _Text(*(f"{names}\n{rule}\n" for names, rule in pieces))
    return _Part(head, list(map(_row, cells)), table.noun)


def _cards(cards: Cards) -> _Part:
    items = []
    for card in cards.cards:
        lines = [_line(card.headline, "**{}**\n"), *(_line(text, "- {}") for text in card.lines)]
        items.append(_Text(*map("\n".join, zip(*lines, strict=True))))
    return _Part(_caption(""), items, cards.noun, "\n\n")


def _commands(commands: Iterable[str]) -> _Part:
    """Returns a block of code. A command is never clipped, since a part of one does harm."""
    # The block is indented, because backticks in a command could close a fenced block.
    lines = [f"    {printable(command)}" for command in commands if command]
    return _Part(_caption("To measure again:"), [_Text(line, line) for line in lines], "commands")


def _parts(block: Block) -> Iterator[_Part]:
    match block:
        case Lines(texts, caption) if caption:
            yield _Part(_caption(f"{caption}:"), [_line(text, "- {}") for text in texts], "items")
        case Lines(texts):
            yield _paragraphs(texts)
        case Table():
            yield _table(block)
            yield _paragraphs(block.footer)
            yield _commands(row.command for row in block.open_rows)
        case Cards():
            yield _cards(block)
            yield _commands(card.command for card in block.cards)


def _size(text: str) -> int:
    return len(text.encode())


def _counts_that_fit(parts: Sequence[_Part]) -> list[int]:
    """Returns how many items of each part to keep.

    The parts first get equal shares of half the room, so that a long table does not crowd out the
    notes after it. Then each in turn takes what is left.
    """
    room = MAX_BYTES - _LEFT_OUT_BYTES
    counts = [0] * len(parts)
    for share in (room // (2 * len(parts)), room):
        for index, part in enumerate(parts):
            spent = 0
            for item in part.items[counts[index] :]:
                before = part.separator if counts[index] else f"\n\n{part.head.short}"
                size = _size(before + item.short)
                if spent + size > min(share, room):
                    break
                spent += size
                counts[index] += 1
            room -= spent
    return counts


def _left_out(parts: Sequence[_Part], counts: list[int]) -> str:
    lost: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for part, count in zip(parts, counts, strict=True):
        lost[part.noun] += len(part.items) - count
        total[part.noun] += len(part.items)
    words = [f"{count} of {total[noun]} {noun}" for noun, count in lost.items() if count]
    if any(item.short != item.whole for part in parts for item in [part.head, *part.items]):
        words.append("the middle of very long texts")
    listed = _clipped(", ".join(words), _LEFT_OUT_BYTES - 150)
    return f"Left out to fit a pull-request comment: {listed}. `--all` leaves nothing out."


def render(document: Document) -> str:
    """Returns at most MAX_BYTES, unless the document must be complete. Then it only warns."""
    parts = [_paragraphs([document.verdict.closing_line], "**{}**"), _paragraphs(document.notes)]
    for section in document.text_sections:
        parts.append(_paragraphs(filter(None, [section.title]), "### {}"))
        parts += [part for block in section.blocks for part in _parts(block)]
    parts = [part for part in parts if part.items]
    blocks = [p.head.whole + p.separator.join(item.whole for item in p.items) for p in parts]
    text = "\n\n".join(blocks) + "\n"
    if document.is_complete and len(text) > COMMENT_CHARACTERS:
        warning = "warn: with --all, the Markdown is too long for a pull-request comment"
        print(warning, file=sys.stderr)
    if document.is_complete or _size(text) <= MAX_BYTES:
        return text
    counts = _counts_that_fit(parts)
    blocks = [
        part.head.short + part.separator.join(item.short for item in part.items[:count])
        for part, count in zip(parts, counts, strict=True)
        if count
    ]
    return "\n\n".join([*blocks[:1], _left_out(parts, counts), *blocks[1:]]) + "\n"
