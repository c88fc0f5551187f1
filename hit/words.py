"""Splits a directive into words and fills in its placeholders.

Spaces and tabs separate words, and "..." or '...' keeps them together. A backslash before a quote
makes it literal. Any other backslash is an ordinary character, as are ; $ and #. A quoted keyword
is an ordinary word. A BUILD_CMD's command keeps its quotes, and the shell's rules apply to it.
Placeholders are filled in inside quotes too. In a command each value is quoted for the shell, which
also holds within $(...), but not between backticks.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_PIECE = re.compile(r"""\\["']|"(?:\\"|\\(?!")|[^"\\])*"|'[^']*'|[^\s"']""")
_WORD = re.compile(rf"""((?:{_PIECE.pattern})+)|["']""")
# A word that starts with two slashes starts a comment, unless it is a path such as //host/share.
_COMMENT = re.compile(r"//(?![^\s/]+/)")

# These match a piece of a shell command. Any character that they do not match is a quote or a
# bracket, or stands alone.
_IN_COMMAND = re.compile(r"""\\.|\$\(|[^\\$"'()]+""")
_IN_SINGLE_QUOTES = re.compile("[^']+")
# What can open inside each kind of quote or bracket. A $(...) opens even inside double quotes.
_OPENERS = {"'": (), '"': ("$(",)} | dict.fromkeys(["", ")"], ("$(", "(", '"', "'"))


@dataclass(frozen=True)
class Word:
    typed: str  # with its quotes, which a shell needs, and which mark a word as no keyword
    text: str


def _unquote(piece: re.Match[str]) -> str:
    typed = piece.group()
    if typed[0] == '"':
        return typed[1:-1].replace('\\"', '"')
    return typed[1:-1] if typed[0] == "'" else typed[-1]


def split_words(line: str) -> list[Word]:
    """Splits at spaces outside quotes, up to a comment.

    A backslash is special only before a quote.
    """
    words = []
    for match in _WORD.finditer(line):
        if _COMMENT.match(line, match.start()):
            break
        typed = match.group(1)
        if typed is None:
            raise ValueError(f"the quote {match.group()} is never closed")
        quoted = '"' in typed or "'" in typed
        words.append(Word(typed, _PIECE.sub(_unquote, typed) if quoted else typed))
    return words


def expand(text: str, values: Mapping[str, str]) -> str:
    if "%" not in text:
        return text
    # Try the longest placeholder first, so that %S/%s wins over %S.
    placeholders = "|".join(sorted(values, key=len, reverse=True))
    return re.sub(placeholders, lambda match: values[match.group()], text)


def expand_for_shell(command: str, values: Mapping[str, Sequence[str]]) -> str:
    """Quotes each value so that the shell reads it as text, inside quotes or outside."""
    opened = [""]  # what closes each open quote or bracket, the innermost last
    expanded = []
    position = 0
    while position < len(command):
        inside = opened[-1]
        match = (_IN_SINGLE_QUOTES if inside == "'" else _IN_COMMAND).match(command, position)
        part = match.group() if match else command[position]
        position += len(part)
        if part == inside:
            opened.pop()
        elif part in _OPENERS[inside]:
            opened.append(")" if part.endswith("(") else part)
        quote = inside.strip(")")
        quoted = {key: quote + shlex.join(values[key]) + quote for key in values if key in part}
        expanded.append(expand(part, quoted) if quoted else part)
    return "".join(expanded)
