"""The options --format and -o, and the way of a document to the standard output or to a file.

    delivery.add_options(parser, "csv")
    with delivery.of_options(options, inputs) as destination:  # before any work, as it may refuse
        return destination.deliver(document)

A report never replaces a result file. An earlier report at the path is replaced at once by one
that says there is no verdict, so a command that fails or is killed leaves no old pass behind.
"""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from hipperf import arguments
from hipperf.errors import OptionError, UserError
from hipperf.files import inputs, suffixes
from hipperf.files.output import STANDARD_OUTPUT, IfTaken, OutputFile
from hipperf.render import data, html, junit, markdown, terminal
from hipperf.render.document import Document, Records
from hipperf.text import configure_stdout, printable
from hipperf.verdict import Headlines, Verdict

TERMINAL = "terminal"
# A new format needs a line here, and its suffixes in files/suffixes.py.
FORMATS: dict[str, Callable[[Document], str]] = {
    TERMINAL: terminal.render,
    "markdown": markdown.render,
    "csv": data.render_csv,
    "json": data.render_json,
    "junit": junit.render,
    "html": html.render,
    "prometheus": data.render_prometheus,
    "hosts": data.render_hosts,
}
COMMON_FORMATS = [name for name in FORMATS if name not in ("csv", "prometheus", "hosts")]


def add_options(parser: argparse.ArgumentParser, *own_formats: str) -> None:
    formats = [name for name in FORMATS if name in (*COMMON_FORMATS, *own_formats)]
    parser.set_defaults(formats=formats)
    add = parser.add_argument
    add("--format", choices=formats, help="default: by the suffix of --output, or else terminal")
    add(
        "-o",
        "--output",
        type=arguments.destination,
        metavar="FILE",
        help=f"write the findings to this file ({suffixes.usual(formats)})",
    )
    add(
        "--all",
        action="store_true",
        help="list everything, even if Markdown then exceeds a pull-request comment",
    )


def _chosen_format(options: argparse.Namespace) -> str:
    """A --format other than "terminal" stands against the suffix of -o, with a warning."""
    asked: str | None = options.format
    if not options.output:
        return asked or TERMINAL
    try:
        named = suffixes.format_of(options.output, options.formats)
        if asked and named and asked != named:
            cause = f"the suffix means {named}, but --format is {asked}"
            raise OptionError(f"-o {options.output}: {cause}")
    except OptionError:
        if asked in (None, TERMINAL):
            raise
        warning = f"warn: -o {options.output}: the suffix names another format, but it gets {asked}"
        print(printable(warning), file=sys.stderr)
        named = None
    return asked or named or TERMINAL


@dataclass
class Destination:
    format: str
    file: OutputFile | None  # None for the standard output

    def write(self, text: str) -> None:
        if self.file:
            self.file.write(text)
            return
        if self.format != TERMINAL:
            configure_stdout("utf-8")  # as in a file, whatever the locale
        sys.stdout.write(text)

    def deliver(self, document: Document, also_print: bool = False) -> int:
        """Returns the exit code. Beside a file, it prints the closing line or everything."""
        if self.format == TERMINAL and not self.file:
            terminal.show(document)
        else:
            self.write(FORMATS[self.format](document))
        if self.file and also_print:
            terminal.show(document)
        elif self.file:
            print(printable(document.verdict.closing_line))
        return document.verdict.exit_code


def _no_verdict(chosen: str, word: str, cause: str) -> str:
    verdict = Verdict("hipperf", Headlines("", "", "No verdict"))
    verdict.ask("hipperf", "command").doubt(word, cause, remedy=cause)
    summary = {"exit_code": verdict.exit_code, "conclusion": verdict.closing_line}
    records = Records(["No verdict"], [])
    return FORMATS[chosen](Document("No verdict", verdict, [], lambda: summary, lambda: records))


@contextmanager
def to_path(
    path: Path | None,
    chosen: str,
    read: Iterable[Path | None] = (),
    if_taken: IfTaken = IfTaken.REPLACE,
) -> Iterator[Destination]:
    """`chosen` is the format, and `read` holds the command's inputs."""
    if path is None or path == STANDARD_OUTPUT:
        yield Destination(chosen, None)
        return
    file = OutputFile(path, if_taken)
    if file.would_replace:
        if os.path.realpath(path) in (os.path.realpath(one) for one in read if one):
            raise UserError(f"-o {path}: this would replace a file that is being read")
        if inputs.is_result_file(path):
            raise UserError(f"-o {path}: a report must not replace a result file")
    if had_file := path.is_file():
        file.write(_no_verdict(chosen, "unfinished run", "The command has not finished."))
    try:
        yield Destination(chosen, file)
    except UserError as error:
        if had_file and file.path == path:
            with suppress(UserError):
                file.write(_no_verdict(chosen, "error", str(error)))
        raise


def of_options(
    options: argparse.Namespace, read: Iterable[Path | None] = ()
) -> AbstractContextManager[Destination]:
    return to_path(options.output, _chosen_format(options), read)
