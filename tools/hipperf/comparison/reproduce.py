"""The shell command that measures one case again, as the new side did."""

import re
import shlex
from typing import Any

from hipperf.results import Json, Results

# Each takes a value.
SELECTING_OPTIONS = ("--filter", "--tests", "-t")


def _words(value: Any) -> list[str]:
    return [str(word) for word in value] if isinstance(value, list) else []


def _without(options: tuple[str, ...], arguments: list[str]) -> list[str]:
    kept = []
    words = iter(arguments)
    for word in words:
        if word in options:
            next(words, None)
        elif word.partition("=")[0] not in options:
            kept.append(word)
    return kept


def _arguments(context: Json) -> list[str]:
    """Less --json, which would overwrite the result file."""
    if "program" in context:
        return _without(("--json",), _words(context.get("command_line"))[1:])
    return _words(context.get("program_arguments"))


class Commands:
    def __init__(self, new: Results) -> None:
        self._settings = "".join(
            f"{name}={shlex.quote(value)} "
            for name, value in new.texts("environment").items()
            if name.isascii() and name.isidentifier()
        )
        self._arguments = _arguments(new.context)
        self._paths = new.texts("programs")
        program, executable = new.context.get("program"), new.context.get("executable")
        if isinstance(program, str) and isinstance(executable, str):
            self._paths[program] = executable

    def of(self, program: str, name: str) -> str:
        """A program that crashed or hung runs its whole selection again."""
        arguments = self._arguments
        if name != program:
            # re.escape also escapes characters that ECMAScript does not allow to be escaped.
            pattern = "^" + re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", name) + "$"
            arguments = [*_without(SELECTING_OPTIONS, arguments), "--filter", pattern]
        return self._settings + shlex.join([self._paths.get(program, f"./{program}"), *arguments])
