"""The options `--format` and `-o`, and the rule that a file holds what its suffix promises.

A command that has several formats uses this module in three steps:

    formats.add_options(parser, FORMATS, "write the findings to this file")
    chosen = formats.choose(options, FORMATS)  # before any work, since it may refuse
    with reports.writing(options.output, chosen, inputs) as report:
        report.deliver(text_in)

A command that has one format calls `check_suffix`.
"""

import argparse
import json
import sys
from collections.abc import Collection
from importlib.resources import files
from pathlib import Path

from hipperf import arguments
from hipperf.errors import OptionError
from hipperf.files.output import is_gzipped
from hipperf.text import printable

TERMINAL = "terminal"
# The programs are built with this table too, for their --json.
_TABLE = json.loads(files("hipperf.data").joinpath("suffixes.json").read_bytes())
# The suffixes of each format, with the usual one first. A suffix that is in neither of these two
# tables, such as .txt, .log or .tmp, promises nothing, so it goes with every format.
SUFFIXES = {name: tuple(suffixes.split()) for name, suffixes in _TABLE["written"].items()}
# The suffixes of formats that no command writes.
FOREIGN_SUFFIXES: dict[str, str] = _TABLE["foreign"]


def add_options(
    parser: argparse.ArgumentParser, formats: Collection[str], output_help: str
) -> None:
    """Adds `--format` and `-o`. `formats` holds "terminal" and some keys of SUFFIXES."""
    parser.add_argument(
        "--format", choices=formats, help="default: by the suffix of --output, or else terminal"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=arguments.destination,
        metavar="FILE",
        help=f"{output_help} ({_usual_suffixes(formats)})",
    )


def _usual_suffixes(formats: Collection[str]) -> str:
    *others, last = [SUFFIXES[name][0] if name in SUFFIXES else ".txt" for name in formats]
    return f"{', '.join(others)} or {last}" if others else last


def check_suffix(path: Path, formats: Collection[str], option: str = "-o") -> str | None:
    """Returns the format that the file's suffix names, or None if it names none.

    Raises OptionError if the suffix names a format that is not among `formats`. In x.json.gz it is
    .json that counts, because OutputFile packs such a file.
    """
    name = path.stem if is_gzipped(path) else path.name
    # Path.suffix would be empty for ".html", which is what "$name.html" is if `name` is unset.
    _, dot, ending = name.rpartition(".")
    suffix = dot + ending.lower()
    named = next((key for key, suffixes in SUFFIXES.items() if suffix in suffixes), None)
    is_foreign = any(suffix in suffixes.split() for suffixes in FOREIGN_SUFFIXES.values())
    if is_foreign or (named is not None and named not in formats):
        raise OptionError(f"{option} {path}: cannot write {suffix}; use {_usual_suffixes(formats)}")
    return named


def check_result_suffix(path: Path, option: str = "-o") -> None:
    """Checks the name of a result file, which may end in .gz. JSON is also valid YAML and JSON5."""
    name = path.name.lower().removesuffix(".gz")
    if not name.endswith(tuple(_TABLE["may_hold_results"].split())):
        check_suffix(path, ["json"], option)


def choose(options: argparse.Namespace, formats: Collection[str]) -> str:
    """Returns the format that `--format` or the suffix of `-o` names, or else "terminal".

    Raises OptionError if the suffix names a format that the file would not get. A `--format` other
    than "terminal" stands with a warning instead, because scripts rely on that.
    """
    asked: str | None = options.format
    if not options.output:
        return asked or TERMINAL
    try:
        named = check_suffix(options.output, formats)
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
