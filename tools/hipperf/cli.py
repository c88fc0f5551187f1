"""The `hipperf` command. Each subcommand is a package with a module `command`.

That module has `add_arguments(parser)` and `execute(options) -> exit code`.
"""

import argparse
import os
import signal
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from hipperf import __version__
from hipperf.errors import EXIT_CANNOT_JUDGE, UserError
from hipperf.text import configure_stdout, printable

COMMANDS = {
    "doctor": "say in a few seconds whether a GPU is healthy",
    "list": "search the cases, by HIP's or CUDA's names",
    "smoke": "check that every program works here, and save a file for a bug report",
    "run": "run the benchmarks for several rounds and write one result file",
    "compare": "say which cases became slower or faster between two result files",
    "ab": "alternate two builds or environments on this machine, and compare them",
    "history": "find the night on which cases changed, in a folder of result files",
    "report": "write a page of plots that works offline",
    "fleet": "find the slow, unhealthy or missing GPUs among many result files",
    "export": "write one run as CSV, or for a benchmark tracker",
    "explain": "say where the time goes in an application's trace, and what a change would save",
}


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="hipperf", description="Answers from hipperf's figures.")
    parser.add_argument("--version", action="version", version=f"hipperf {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        sentence = f"{summary[0].upper()}{summary[1:]}."
        subparser = commands.add_parser(name, help=summary, description=sentence)
        # Only the chosen command is imported, because some of their libraries take a second.
        if name == chosen:
            module = import_module(f"hipperf.{name}.command")
            module.add_arguments(subparser)
            subparser.set_defaults(execute=module.execute)
    return parser


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _parser(words[0] if words else None)
    for option, _, value in (word.partition("=") for word in words):
        # Before Python 3.13, argparse would store an empty list without checking it.
        if option.startswith("--") and value == "--":
            parser.error(f"argument {option}: takes a value, not '--'")
    options, unknown = parser.parse_known_args(words)
    if unknown:
        hint = "; the programs' own options go after --" if "passed_on" in options else ""
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
    return options


def _execute(words: list[str]) -> int:
    try:
        configure_stdout()
        options = _parse(words)
        return int(options.execute(options))
    finally:
        sys.stdout.flush()


def _abandon_output(last_words: str) -> None:
    """Prints a last message, and redirects any stream that cannot be written to /dev/null.

    Python flushes both streams as it exits, and would replace our exit code if that failed.
    """
    with suppress(OSError):
        print(last_words, end="", file=sys.stderr, flush=True)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def main(arguments: list[str] | None = None) -> int:
    # A stream that the caller closed, as with >&-, is None.
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    sys.stderr = sys.stderr or Path(os.devnull).open("w", errors="replace")  # noqa: SIM115
    try:
        return _execute(sys.argv[1:] if arguments is None else arguments)
    except UserError as error:
        code, message = error.exit_code, f"error: {printable(str(error))}\n"
    except KeyboardInterrupt:
        code, message = 128 + signal.SIGINT, ""
    except BrokenPipeError:
        code, message = 128 + signal.SIGPIPE, ""
    except OSError as error:
        code, message = EXIT_CANNOT_JUDGE, f"error: {error}\n"
    except Exception:
        # This is a bug in hipperf. Python would exit with 1, which means a bad commit or node.
        code, message = EXIT_CANNOT_JUDGE, traceback.format_exc()
    _abandon_output(message)
    return code
