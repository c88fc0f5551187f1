"""Builds Markdown that fits into a pull-request comment, however much there is to say.

    parts = [verdict(conclusion), table(headings, rows, "cases"), paragraphs(notes, "notes")]
    text = document(parts, everything=options.all)

Every function takes plain text and escapes it. Give the parts, and the items of each, with the
most important first: if the whole is too long, each part loses whole items from its end.
"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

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
class Part:
    """A block of the document. A part without items is left out, with its head."""

    head: _Text  # what precedes the first item, such as a caption or a table's headings
    items: list[_Text]
    noun: str  # what the items are, in the plural, for the line that says what was left out
    separator: str = "\n"


def escaped(text: str) -> str:
    return re.sub(r"[\\`*_[\]<>|&~$#@!]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))


def _clipped(text: str, characters: int) -> str:
    half = characters // 2
    return text if len(text) <= characters else f"{text[:half]}…{text[-half:]}"


def _text(cells: Sequence[str], layout: Callable[[Iterable[str]], str]) -> _Text:
    characters = max(LINE_CHARACTERS // len(cells), LEAST_CELL_CHARACTERS)
    spelled = list(map(printable, cells))
    short = [_clipped(cell, characters) for cell in spelled]
    whole = layout(map(escaped, spelled))
    return _Text(whole, whole if short == spelled else layout(map(escaped, short)))


def _line(text: str, template: str = "{}") -> _Text:
    def layout(cells: Iterable[str]) -> str:
        # At the start of a line, these would begin a list or a rule.
        return template.format(re.sub(r"^(\d*)([-+.)])(?!\w)", r"\1\\\2", "".join(cells).strip()))

    return _text([text], layout)


def _caption(text: str) -> _Text:
    return _line(text, "{}\n\n") if text else _Text("", "")


def _row(cells: Sequence[str]) -> _Text:
    return _text(cells, lambda texts: f"| {' | '.join(texts)} |")


def verdict(text: str) -> Part:
    """Returns the line in bold with which a document begins."""
    return Part(_caption(""), [_line(text, "**{}**")], "verdicts")


def paragraphs(texts: Iterable[str], noun: str) -> Part:
    return Part(_caption(""), list(map(_line, texts)), noun, "\n\n")


def bullets(texts: Iterable[str], noun: str, caption: str) -> Part:
    return Part(_caption(caption), [_line(text, "- {}") for text in texts], noun)


def table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], noun: str, caption: str = ""
) -> Part:
    pieces = zip(_caption(caption), _row(headings), _row(["---"] * len(headings)), strict=True)
    head = _Text(*(f"{above}{names}\n{rule}\n" for above, names, rule in pieces))
    return Part(head, list(map(_row, rows)), noun)


def commands(lines: Iterable[str], caption: str) -> Part:
    """Returns a block of code. A command is never clipped, since a part of one does harm."""
    # The block is indented, because backticks in a command could close a fenced block.
    indented = (f"    {printable(line)}" for line in lines)
    return Part(_caption(caption), [_Text(line, line) for line in indented], "commands")


def _size(text: str) -> int:
    return len(text.encode())


def _counts_that_fit(parts: Sequence[Part]) -> list[int]:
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


def _left_out(parts: Sequence[Part], counts: list[int]) -> str:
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


def document(parts: Iterable[Part], everything: bool = False) -> str:
    """Returns the parts as one text of at most MAX_BYTES, which says what it had to leave out.

    With `everything`, for `--all`, it leaves nothing out, and warns if the text is too long.
    """
    parts = [part for part in parts if part.items]
    blocks = [p.head.whole + p.separator.join(item.whole for item in p.items) for p in parts]
    text = "\n\n".join(blocks) + "\n"
    if everything and len(text) > COMMENT_CHARACTERS:
        warning = "warn: with --all, the Markdown is too long for a pull-request comment"
        print(warning, file=sys.stderr)
    if everything or _size(text) <= MAX_BYTES:
        return text
    counts = _counts_that_fit(parts)
    blocks = [
        part.head.short + part.separator.join(item.short for item in part.items[:count])
        for part, count in zip(parts, counts, strict=True)
        if count
    ]
    return "\n\n".join([*blocks[:1], _left_out(parts, counts), *blocks[1:]]) + "\n"
