"""`hipperf ab`: measures two builds or environments in turns, and compares them."""

import argparse
from functools import partial

from hipperf import arguments, comparison
from hipperf.errors import UserError, blaming_no_commit
from hipperf.output import check_writable
from hipperf.running.alternating import alternate
from hipperf.running.discovery import choose_programs, find_programs
from hipperf.running.options import MAX_ROUNDS, add_options, make_series
from hipperf.running.progress import showing_progress
from hipperf.running.rounds import saving
from hipperf.running.series import Series

SIDES = ("old", "new")


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (equals and name.isidentifier()):
        raise arguments.refusal("NAME=VALUE", text)
    return name, value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "old",
        nargs="?",
        type=arguments.path,
        metavar="OLD",
        help="the build to compare with (., ./build, or on PATH)",
    )
    parser.add_argument(
        "new",
        nargs="?",
        type=arguments.path,
        metavar="NEW",
        help="the build to judge (the same as OLD)",
    )
    for side in SIDES:
        parser.add_argument(
            f"--{side}-env",
            type=_setting,
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help=f"a variable for {side.upper()} alone; may be repeated",
        )
        parser.add_argument(
            f"--save-{side}",
            type=arguments.path,
            metavar="FILE",
            help=f"keep the results of {side.upper()}",
        )
    add_options(parser)
    parser.add_argument(
        "--extra-rounds",
        type=arguments.whole_number(0, MAX_ROUNDS),
        default=10,
        metavar="N",
        help="further rounds for the cases that look slower (%(default)s)",
    )
    comparison.add_options(parser)


def _sides(options: argparse.Namespace) -> list[Series]:
    builds = [find_programs(options.old), find_programs(options.new or options.old)]
    sides = []
    for side, programs in zip(SIDES, choose_programs(builds, options.programs), strict=True):
        if not programs:
            raise UserError(f"{side.upper()} has none of the chosen programs")
        series = make_series(options, programs, getattr(options, f"save_{side}"))
        series.variables = dict(getattr(options, f"{side}_env"))
        series.label = f"{side.upper()}: "
        folder = getattr(options, side) or options.old or "the build here"
        settings = "".join(f" with {name}={value}" for name, value in series.variables.items())
        series.source = str(series.record.path or f"{folder}{settings}")
        sides.append(series)
    return sides


@blaming_no_commit()
def execute(options: argparse.Namespace) -> int:
    old, new = sides = _sides(options)
    paths = [path for path in (options.save_old, options.save_new, options.output) if path]
    for path in paths:
        check_writable(path)
    if len({path.resolve() for path in paths}) < len(paths):
        raise UserError("--save-old, --save-new and --output must name different files")

    compare = partial(comparison.compare, options=options)
    with saving(sides) as stop, showing_progress() as progress:
        if (old.programs, old.variables) == (new.programs, new.variables):
            progress.say("note: OLD and NEW are the same build in the same environment")
        outcome = alternate(sides, options.rounds, options.extra_rounds, compare, stop, progress)
        if outcome is None:
            progress.say(f"{stop.reason}, so there is no verdict")
            return stop.exit_code
    comparison.show(outcome, options)
    return outcome.exit_code
