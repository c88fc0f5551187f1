"""Builds the shell command that measures one case again, in the way that NEW measured it."""

import re
import shlex
from typing import Any

from hipperf import privacy
from hipperf.arguments import without_options
from hipperf.results.model import Json, Results

SELECTING_OPTIONS = ("--filter", "--axis", "--tests", "-t")


def _words(value: Any) -> list[str]:
    return [str(word) for word in value] if isinstance(value, list) else []


def program_arguments(context: Json) -> list[str]:
    """Returns the program's arguments without --json, which would overwrite the result file."""
    if "program" in context:
        return without_options(("--json",), _words(context.get("command_line"))[1:])
    return _words(context.get("program_arguments"))


def literal_pattern(name: str) -> str:
    # re.escape also escapes characters that ECMAScript does not allow to be escaped.
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", name)


class Commands:
    def __init__(self, old: Results, new: Results) -> None:
        self._settings = ""
        for name, value in new.texts("environment").items():
            if not (name.isascii() and name.isidentifier()):
                continue
            if not privacy.is_hidden(value):
                self._settings += f"{name}={shlex.quote(value)} "
            elif privacy.differ(old.texts("environment").get(name), value):
                self._settings += f'{name}="${{{name}?}}" '  # The shell asks the user to set it.
        self._arguments = program_arguments(new.context)
        self._paths = new.texts("programs")
        program, executable = new.context.get("program"), new.context.get("executable")
        if isinstance(program, str) and isinstance(executable, str):
            self._paths[program] = executable

    def of(self, program: str, name: str) -> str:
        """Returns the command for a case. For a crash or a hang, it repeats the whole selection."""
        arguments = self._arguments
        if name != program:
            pattern = f"^{literal_pattern(name)}$"
            arguments = [*without_options(SELECTING_OPTIONS, arguments), "--filter", pattern]
        return self._settings + shlex.join([self._paths.get(program, f"./{program}"), *arguments])
