"""Finds the lines of the HIT blocks in a tree, and keeps them within their limits."""

import re
from collections.abc import Iterator
from pathlib import Path

from hit.diagnostics import HitError, Location, warn
from hit.discover import Tree, read_source

MAX_SOURCE_LINES = 2_000_000
MAX_LINE_CHARACTERS = 65_536
MAX_DIRECTIVES = 250_000
MAX_DIRECTIVE_CHARACTERS = 16_000_000  # of the whole tree

_START = re.compile(r"([\s/*]*)HIT_START\b")
_END = re.compile(r"[\s/*]*HIT_END\b")

Line = tuple[Location, str]


def _has_block(path: Path, text: str) -> bool:
    if "HIT_START" not in text:
        # In UTF-16, a NUL follows each letter. Without this check, the file would be ignored
        # silently.
        if "\0".join("HIT_START") in text:
            raise HitError(Location(path, 1), "the file is in UTF-16; save it as UTF-8")
        return False
    if text.count("\n") > MAX_SOURCE_LINES:
        raise HitError(Location(path, 1), f"more than {MAX_SOURCE_LINES} lines")
    return True


def _block_lines(path: Path, text: str) -> Iterator[Line]:
    if not _has_block(path, text):
        return
    start: Location | None = None
    last_start_line = text.count("\n", 0, text.rfind("HIT_START")) + 1
    for number, line in enumerate(text.split("\n"), start=1):
        opening = _START.match(line) if "HIT_START" in line else None
        if start is None:
            if number > last_start_line:
                return
            if opening is None:
                continue
            if "//" in opening[1]:
                warn(Location(path, number), "switched-off block ignored: HIT_START follows //")
                continue
            start, line = Location(path, number), line[opening.end() :]
        elif opening:
            break
        if _END.match(line):
            start = None
        elif "*/" in line:
            break
        elif (content := line.strip().lstrip("*").strip()) and not content.startswith("//"):
            yield Location(path, number), content
    if start is not None:
        raise HitError(start, "HIT_START has no HIT_END")


def directive_lines(tree: Tree) -> list[Line]:
    """Returns every directive in the tree.

    It reads them all first, so that a tree past a limit is refused before any line is parsed.
    """
    lines = []
    characters = 0
    for source in tree.sources:
        for where, line in _block_lines(source, read_source(source)):
            lines.append((where, line))
            characters += len(line)
            if len(line) > MAX_LINE_CHARACTERS:
                raise HitError(where, f"the line is longer than {MAX_LINE_CHARACTERS} characters")
            if "\0" in line:
                raise HitError(where, "the line holds a NUL character")
            if len(lines) > MAX_DIRECTIVES:
                raise HitError(where, f"the tree has more than {MAX_DIRECTIVES} directives")
            if characters > MAX_DIRECTIVE_CHARACTERS:
                raise HitError(
                    where, f"the tree's directives pass {MAX_DIRECTIVE_CHARACTERS} characters"
                )
    return lines
