"""`hipperf ab`: measures two builds or environments in turns, and compares them."""

import argparse
import os
import time
from copy import copy

from hipperf import arguments, privacy
from hipperf.ab import profiling, sweep
from hipperf.ab.rounds import DEFAULT_BUDGET_SECONDS, alternate
from hipperf.compare import document
from hipperf.compare.command import add_verdict_options
from hipperf.compare.model import Comparison
from hipperf.compare.validity import check_library_paths
from hipperf.errors import OptionError, UserError, blaming_no_commit
from hipperf.files import suffixes
from hipperf.files.output import STANDARD_OUTPUT, OutputFile
from hipperf.render import delivery
from hipperf.results import accepted
from hipperf.run.options import MAX_ROUNDS, add_options, chosen_programs, make_series
from hipperf.run.progress import Progress
from hipperf.run.rounds import running
from hipperf.run.series import Series

SIDES = ("old", "new")
MAX_SWEEP_VALUES = 64


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (equals and name.isidentifier()):
        raise arguments.refusal("NAME=VALUE", text)
    return name, value


def _values(text: str) -> tuple[str, list[str]]:
    name, _, listed = text.partition("=")
    values = [value.strip() for value in listed.split(",")]
    if not (name.isidentifier() and 2 <= len(set(values)) == len(values) <= MAX_SWEEP_VALUES):
        raise arguments.refusal(
            f"NAME=V1,V2,... with 2 to {MAX_SWEEP_VALUES} different values", text
        )
    return name, values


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
            type=arguments.destination,
            metavar="FILE",
            help=f"keep the results of {side.upper()}",
        )
    parser.add_argument(
        "--sweep",
        type=_values,
        metavar="NAME=V1,V2,...",
        help="compare each value of a variable with the first",
    )
    add_options(parser)
    parser.set_defaults(rounds=None)
    parser.add_argument(
        "--extra-rounds",
        type=arguments.whole_number(0, MAX_ROUNDS),
        metavar="N",
        help="the most further rounds for an undecided case (as many as it needs)",
    )
    parser.add_argument(
        "--budget",
        type=arguments.time_limit,
        metavar="SECONDS",
        help=f"the longest that the whole run may take (about {DEFAULT_BUDGET_SECONDS})",
    )
    parser.add_argument(
        "--profile",
        action="store_true",
        help="name the functions that gained time in the slower cases; needs Linux perf",
    )
    add_verdict_options(parser)


def _sides(options: argparse.Namespace, progress: Progress) -> list[Series]:
    builds = chosen_programs(options, options.old, options.new or options.old)
    old_env, new_env = dict(options.old_env), dict(options.new_env)
    check_library_paths("OLD", old_env, new_env)
    check_library_paths("NEW", new_env, old_env)
    sides = []
    for side, programs in zip(SIDES, builds, strict=True):
        if not programs:
            raise UserError(f"{side.upper()} has none of the chosen programs")
        saved = getattr(options, f"save_{side}")
        series = make_series(options, programs, saved and OutputFile(saved), progress)
        series.variables = dict(getattr(options, f"{side}_env"))
        series.label = f"{side.upper()}: "
        folder = getattr(options, side) or options.old or "the build here"
        shown = privacy.shown_variables(series.variables)
        settings = "".join(f" with {name}={value}" for name, value in shown.items())
        series.source = str(saved or f"{folder}{settings}")
        series.compared_variables = {*old_env, *new_env}
        sides.append(series)
    return sides


def _measure(options: argparse.Namespace) -> Comparison | int:
    """Returns the comparison, or the exit code if a signal stopped the run."""
    progress = Progress()
    old, new = sides = _sides(options, progress)
    with running(sides, progress) as runner:
        if (old.programs, old.variables) == (new.programs, new.variables):
            progress.say("note: OLD and NEW are the same build in the same environment")
        elif options.sweep:
            progress.say(f"measuring {new.source}")
        outcome = alternate(runner, options)
        if outcome is None:
            progress.say(f"{runner.stop.reason}, so there is no verdict")
            return runner.stop.exit_code
        if options.profile:
            profiling.add(outcome, runner)
    return outcome


def _sweep(options: argparse.Namespace, destination: delivery.Destination) -> int:
    variable, (first, *others) = options.sweep
    labels = {
        value: f"(value {place})" if privacy.shown_value(variable, value) != value else value
        for place, value in enumerate([first, *others], 1)
    }
    start = time.monotonic()
    comparisons: dict[str, Comparison] = {}
    for value in others:
        own = copy(options)
        own.old_env, own.new_env = [(variable, first)], [(variable, value)]
        if options.budget:
            left = max(options.budget - (time.monotonic() - start), 1e-3)
            own.budget = left / (len(others) - len(comparisons))
        try:
            outcome = _measure(own)
        except UserError as error:
            if not comparisons:
                raise
            # The values that are done must not be lost to one with which nothing runs.
            note = f"{variable}={labels[value]} could not be measured: {error}."
            outcome = Comparison(
                labels[first], labels[value], options.min_effect / 100, 0, [], [], [note]
            )
        if isinstance(outcome, int):
            return outcome
        comparisons[labels[value]] = outcome
    swept = sweep.Sweep(variable, labels[first], comparisons)
    return destination.deliver(sweep.document_of(swept, options.all), also_print=True)


@blaming_no_commit()
def execute(options: argparse.Namespace) -> int:
    options.accepted = accepted.read(options.accept)
    one_pair_of_sides = options.new, options.save_old, options.save_new
    if options.sweep and any([*one_pair_of_sides, options.old_env, options.new_env]):
        raise OptionError(
            "--sweep makes its own sides from one build, so it does not go with NEW, --old-env, "
            "--new-env, --save-old or --save-new"
        )
    for side in SIDES:
        if saved := getattr(options, f"save_{side}"):
            suffixes.check_result_file(saved, f"--save-{side}")
    paths = [options.save_old, options.save_new, options.output or STANDARD_OUTPUT]
    distinct = [os.path.realpath(path) for path in paths if path]
    if len(set(distinct)) < len(distinct):
        raise UserError("--save-old, --save-new and --output must name different files")
    with delivery.of_options(options, [options.accept]) as destination:
        if options.sweep:
            return _sweep(options, destination)
        outcome = _measure(options)
        if isinstance(outcome, int):
            return outcome
        return destination.deliver(document.of(outcome, options.all))
