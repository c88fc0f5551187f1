"""Reads one line of a HIT block as a directive."""

import re
from dataclasses import dataclass

from hit.diagnostics import HitError, Location, warn
from hit.platforms import EXCLUSION_VALUES, OPTION_GROUPS
from hit.words import Word, expand, split_words

KEYWORDS = {
    "BUILD": {*OPTION_GROUPS, "LINK_OPTIONS", *EXCLUSION_VALUES, "DEPENDS", "NO_KERNELS"},
    "BUILD_CMD": {*EXCLUSION_VALUES, "DEPENDS"},
    "TEST": {*EXCLUSION_VALUES},
    "TEST_NAMED": {*EXCLUSION_VALUES},
}
# What must follow each directive, in order.
REQUIRED_WORDS = {
    "BUILD": ("target", "source"),
    "BUILD_CMD": ("target", "command"),
    "TEST": ("target",),
    "TEST_NAMED": ("target", "test name"),
}

_DIRECTIVE = re.compile(r"(\w+)\s*:(.*)")


@dataclass(frozen=True)
class Directive:
    kind: str
    where: Location
    words: list[str]  # up to the first keyword, with %s and %t filled in
    groups: dict[str, list[str]]  # the words after each keyword, likewise
    command: str  # the words after the target as they were typed, for BUILD_CMD


def _directive(kind: str, where: Location, all_words: list[Word]) -> Directive:
    leading: list[Word] = []
    groups: dict[str, list[Word]] = {}
    current = leading
    for word in all_words:
        if word.typed in KEYWORDS[kind]:
            current = groups.setdefault(word.typed, [])
        else:
            current.append(word)
    for position, required in enumerate(REQUIRED_WORDS[kind]):
        if position >= len(leading) or not leading[position].text:
            raise HitError(where, f"{kind} has no {required}")

    if groups.get("NO_KERNELS"):
        raise HitError(where, "NO_KERNELS takes no words")

    placeholders = {"%s": where.file.name, "%t": where.file.stem}

    def texts(words: list[Word]) -> list[str]:
        return [expand(word.text, placeholders) for word in words]

    command = " ".join(word.typed for word in leading[1:])
    return Directive(kind, where, texts(leading), {k: texts(v) for k, v in groups.items()}, command)


def _warn_of_unknown_exclusions(directive: Directive) -> None:
    for keyword, known in EXCLUSION_VALUES.items():
        for value in directive.groups.get(keyword, []):
            if value not in known:
                warn(directive.where, f"unknown {keyword} '{value}'; known: {', '.join(known)}")


def parse(where: Location, line: str) -> Directive | None:
    """Parses one line. If it is not a directive, prints a warning and returns None."""
    match = _DIRECTIVE.fullmatch(line)
    if match is None or match[1] not in KEYWORDS:
        first = f"{match[1]}:" if match else line.split()[0]
        switched_off = first.rstrip(":").endswith(tuple(KEYWORDS)) and first not in KEYWORDS
        warn(where, f"{'switched-off' if switched_off else 'unknown'} directive '{first}' ignored")
        return None
    try:
        directive = _directive(match[1], where, split_words(match[2]))
    except ValueError as error:
        raise HitError(where, str(error)) from error
    _warn_of_unknown_exclusions(directive)
    return directive
