"""`hipperf smoke`: every program's self-test, as one table and one file."""

import argparse
import json
import shlex
import shutil
import sys
from pathlib import Path

from hipperf import arguments, privacy
from hipperf.errors import EXIT_BAD, EXIT_OK, EXIT_SKIPPED, UserError
from hipperf.files import inputs, suffixes
from hipperf.files.output import IfTaken, OutputFile
from hipperf.processes.discovery import (
    add_folder,
    add_program_choice,
    choose_programs,
    find_programs,
)
from hipperf.processes.process import Job
from hipperf.processes.stopping import catching_signals
from hipperf.smoke import summary
from hipperf.smoke.checking import SelfTest
from hipperf.text import printable


def _command(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise arguments.refusal(f"a command ({error})", text) from error
    if not words or shutil.which(words[0]) is None:
        raise arguments.refusal("a command that can be found", text)
    return words


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=arguments.destination,
        metavar="PATH",
        help="the file to attach to a bug report (hipperf-smoke.json)",
    )
    parser.add_argument(
        "--launcher",
        type=_command,
        default=[],
        metavar="COMMAND",
        help="starts each program, as in 'compute-sanitizer --error-exitcode 3'",
    )
    add_program_choice(parser)
    parser.add_argument("--gpu", type=arguments.gpu, default=0, metavar="N", help="the device (0)")
    parser.add_argument(
        "--time-limit",
        type=arguments.time_limit,
        default=120,
        metavar="SECONDS",
        help="ends a process that runs for longer (%(default)s)",
    )


def _exit_code(tests: list[SelfTest]) -> int:
    verdicts = {test.verdict for test in tests}
    if "failed" in verdicts:
        return EXIT_BAD
    return EXIT_OK if "passed" in verdicts else EXIT_SKIPPED


def _output_file(path: Path | None) -> OutputFile:
    if path is None:
        return OutputFile(Path("hipperf-smoke.json"), IfTaken.NUMBER_OLD)
    suffixes.check_result_file(path)
    file = OutputFile(path)
    if file.would_replace and inputs.has_figures(path):
        raise UserError(f"-o {path}: it holds figures, which a self-test must not replace")
    return file


def _job(program: Path, options: argparse.Namespace) -> Job:
    # The program's own watchdog must not end a slow case before the time limit does.
    timeout = min(2 * options.time_limit, arguments.MAX_SECONDS)
    words = ["--smoke", "--gpu", str(options.gpu), "--timeout", str(timeout)]
    return Job([*options.launcher, str(program), *words], {}, options.time_limit)


def execute(options: argparse.Namespace) -> int:
    file = _output_file(options.output)
    screen = sys.stderr if file.is_stdout else sys.stdout
    [programs] = choose_programs([find_programs(options.folder)], options.programs)
    width = max(map(len, programs))
    tests: list[SelfTest] = []
    table: list[str] = []

    def show(*lines: str) -> None:
        table.extend(lines)
        print("\n".join(map(printable, lines)), file=screen, flush=True)

    with catching_signals() as stop:
        try:
            show(summary.header(width))
            for path in programs.values():
                test = SelfTest(path.name)
                test.run(_job(path, options), stop)
                tests.append(test)
                show(*summary.lines(test, width))
                if stop.requested:
                    show(f"The self-test was {stop.reason}.")
                    break
            show("", summary.machine(tests), summary.conclusion(tests))
        finally:
            run = {
                "command_line": privacy.shown_command(["hipperf", *sys.argv[1:]]),
                "complete": len(tests) == len(programs) and _exit_code(tests) != EXIT_BAD,
            }
            text = json.dumps(summary.document(tests, table, run), indent=1)
            file.write(text + "\n")
    advice = " Attach that file to a bug report." if _exit_code(tests) == EXIT_BAD else ""
    print(printable(f"Saved {file.path}.{advice}"), file=screen)
    return stop.exit_code if stop.requested else _exit_code(tests)
