"""The options that `hipperf run` and `hipperf ab` share."""

import argparse
from pathlib import Path
from typing import Any

from hipperf import arguments, privacy
from hipperf.errors import OptionError, UserError
from hipperf.files.output import OutputFile
from hipperf.processes.discovery import add_program_choice, choose_programs, find_programs
from hipperf.results.model import COMMAND_PROGRAM
from hipperf.results.selection import AxisChoice, add_axis_option
from hipperf.run import figures
from hipperf.run.progress import Progress
from hipperf.run.record import Record
from hipperf.run.series import Series

DEFAULT_ROUNDS = 8
MAX_ROUNDS = 1000
NOT_PASSED_ON = {
    "--json": "hipperf names the programs' files itself",
    "--filter": "give it before the --",
    **dict.fromkeys(["--list", "--help", "-h", "--version"], "it measures nothing"),
    **dict.fromkeys(["--judge", "--show-limits"], "it measures nothing; give it to hipPerfDoctor"),
    "--prometheus": "each round would replace the one before; give it to hipPerfDoctor",
    "--smoke": "it measures nothing; use `hipperf smoke`",
}


def _split_at_dashes(parser: argparse.ArgumentParser) -> None:
    """Makes the parser store the words after -- in `passed_on`, without parsing them.

    Otherwise argparse would take the first of them for the optional folder.
    """
    parse = parser.parse_known_args

    def parse_own_words(words: list[str], namespace: Any = None) -> Any:
        end = words.index("--") if "--" in words else len(words)
        options, unknown = parse(words[:end], namespace)
        options.passed_on = words[end + 1 :]
        options.command_line = [*parser.prog.split(), *words]
        return options, unknown

    parser.parse_known_args = parse_own_words  # type: ignore[method-assign, assignment]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Words after -- go to every program, as in: -- --sizes 4k,1M --max-time 1"
    _split_at_dashes(parser)
    parser.add_argument("--quick", action="store_true", help="a subset, with a small time budget")
    parser.add_argument(
        "--filter",
        type=arguments.text_of("a regular expression"),  # the programs check its syntax
        metavar="REGEX",
        help="cases whose name holds a match",
    )
    add_axis_option(parser)
    add_program_choice(parser)
    parser.add_argument(
        "--figure",
        type=figures.pattern,
        action="append",
        default=[],
        metavar="REGEX",
        help="reads a classic program's lines by the groups name, value and unit; may be repeated",
    )
    parser.add_argument("--unit", type=figures.unit, help="for a --figure whose line gives none")
    parser.add_argument(
        "--command",
        dest="shell_command",
        type=arguments.text_of("a shell command"),
        metavar="CMD",
        help="a shell command whose lines --figure reads; it runs in the folder, if one is given",
    )
    parser.add_argument(
        "--own-processes",
        action="store_true",
        help="start a process for each program, where most would share one",
    )
    parser.add_argument(
        "--rounds",
        type=arguments.whole_number(1, MAX_ROUNDS),
        default=DEFAULT_ROUNDS,
        metavar="N",
        help=f"times to run each program ({DEFAULT_ROUNDS}; for ab, 3 or 4 if they take turns)",
    )
    parser.add_argument(
        "--gpu",
        type=arguments.gpu,
        metavar="N",
        help="the device to measure (0, or under a launcher the local rank)",
    )
    parser.add_argument(
        "--time-limit",
        type=arguments.time_limit,
        default=1800,
        metavar="SECONDS",
        help="ends a process that runs for longer (%(default)s)",
    )


def chosen_programs(options: argparse.Namespace, *folders: Path | None) -> list[dict[str, Path]]:
    """Returns the programs in each folder. The path of a --command is the folder itself."""
    if options.unit and not options.figure:
        raise OptionError("--unit is for the figures of --figure, and none is given")
    if not options.shell_command:
        return choose_programs(list(map(find_programs, folders)), options.programs)
    if not options.figure:
        raise OptionError("--command needs a --figure that reads its lines")
    if options.programs or options.axis or options.quick or options.passed_on or options.gpu:
        raise OptionError(
            "--command does not go with --programs, --axis, --quick, --gpu or words after --"
        )
    for folder in folders:
        if folder and not folder.is_dir():
            raise UserError(f"{folder}: no such folder")
    return [{COMMAND_PROGRAM: (folder or Path()).resolve()} for folder in folders]


def make_series(
    options: argparse.Namespace,
    programs: dict[str, Path],
    file: OutputFile | None,
    progress: Progress,
) -> Series:
    for word in options.passed_on:
        if why := NOT_PASSED_ON.get(word.partition("=")[0]):
            raise OptionError(f"{word} cannot follow --: {why}")
    axes = AxisChoice(options.axis)
    words = ["--filter", options.filter] if options.filter else []
    words += axes.words
    words += ["--quick"] if options.quick else []
    words += [] if options.gpu is None else ["--gpu", str(options.gpu)]
    words += options.passed_on
    context = {
        "command_line": privacy.shown_command(options.command_line),
        "rounds": options.rounds,
        "programs": {name: str(program) for name, program in programs.items()},
        "program_arguments": privacy.shown_arguments(words),
    }
    lines = figures.LineReader(options.figure, options.unit or "")
    if options.figure:
        context["figures"] = {
            "patterns": [one.pattern for one in options.figure],
            "unit": options.unit,
            "has_command": bool(options.shell_command),
        }
        try:
            lines.only = options.filter and arguments.regex(options.filter)
        except argparse.ArgumentTypeError as error:
            raise OptionError(f"--filter {error}") from error
    series = Series(programs, words, options.time_limit, Record(context, file), progress, axes=axes)
    series.lines, series.command = lines, options.shell_command or ""
    series.may_share = not (options.own_processes or options.shell_command)
    return series
