"""Delivers a command's report to the standard output or to the file that -o names.

    with reports.writing(options.output, "markdown", inputs) as report:
        report.write(text)

A report never replaces a result file. An earlier report at the path is replaced at once by one
that says there is no verdict, so a command that fails or is killed leaves no old pass behind.
"""

import html
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hipperf.errors import EXIT_CANNOT_JUDGE, UserError
from hipperf.files import inputs
from hipperf.files.output import STANDARD_OUTPUT, IfTaken, OutputFile
from hipperf.render import junit, markdown
from hipperf.render.formats import TERMINAL
from hipperf.text import configure_stdout, printable


@dataclass
class Report:
    format: str
    file: OutputFile | None  # None for the standard output

    def write(self, text: str) -> None:
        if self.file:
            self.file.write(text)
            return
        if self.format != TERMINAL:
            configure_stdout("utf-8")  # as in a file, whatever the locale
        sys.stdout.write(text)

    def deliver(self, text_in: Callable[[str], str]) -> None:
        """Writes the report. If it goes to a file, the terminal's text is printed too."""
        self.write(text_in(self.format))
        if self.file:
            sys.stdout.write(text_in(TERMINAL))


def _no_verdict(chosen: str, cause: str) -> str:
    line = printable(f"No verdict: {cause}")
    if chosen == "junit":
        return junit.report("hipperf", [], EXIT_CANNOT_JUDGE, line)
    return {
        "json": json.dumps({"exit_code": EXIT_CANNOT_JUDGE, "conclusion": line}),
        "html": f'<!DOCTYPE html><meta charset="utf-8"><title>hipperf</title>{html.escape(line)}',
        "markdown": markdown.escaped(line),
        "csv": "No verdict",
    }.get(chosen, line) + "\n"


@contextmanager
def writing(
    path: Path | None,
    chosen: str,
    read: Iterable[Path | None] = (),
    if_taken: IfTaken = IfTaken.REPLACE,
) -> Iterator[Report]:
    """`chosen` is the report's format, and `read` holds the command's inputs."""
    if path is None or path == STANDARD_OUTPUT:
        yield Report(chosen, None)
        return
    file = OutputFile(path, if_taken)
    if file.would_replace:
        if os.path.realpath(path) in (os.path.realpath(one) for one in read if one):
            raise UserError(f"-o {path}: this would replace a file that is being read")
        if inputs.is_result_file(path):
            raise UserError(f"-o {path}: a report must not replace a result file")
    if had_file := path.is_file():
        file.write(_no_verdict(chosen, "the command has not finished."))
    try:
        yield Report(chosen, file)
    except UserError as error:
        if had_file and file.path == path:
            with suppress(UserError):
                file.write(_no_verdict(chosen, str(error)))
        raise
