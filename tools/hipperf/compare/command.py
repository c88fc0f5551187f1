"""`hipperf compare`: says which cases became slower or faster between two result files."""

import argparse

from hipperf import arguments
from hipperf.compare import document, judging
from hipperf.errors import blaming_no_commit
from hipperf.render import delivery
from hipperf.results import accepted, reader, selection


def add_verdict_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that `hipperf ab` has too."""
    arguments.add_min_effect(parser)
    parser.add_argument(
        "--must-catch",
        type=arguments.effect,
        metavar="PERCENT",
        help="a pass needs that this loss would be caught in 90%% of the warm cases (default: 100)",
    )
    accepted.add_option(parser)
    delivery.add_options(parser, "csv")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "old", type=arguments.source, metavar="OLD", help="the results to compare against"
    )
    parser.add_argument("new", type=arguments.source, metavar="NEW", help="the results to judge")
    selection.add_filter_option(parser)
    selection.add_axis_option(parser)
    add_verdict_options(parser)
    parser.epilog = "Exit code: 0 for no regression, 1 for a regression, 125 if it cannot judge."


@blaming_no_commit()
def execute(options: argparse.Namespace) -> int:
    paths = [options.old, options.new]
    with delivery.of_options(options, [*paths, options.accept]) as destination:
        old, new = map(reader.read, paths)
        axes = selection.AxisChoice(options.axis)
        outcome = judging.compare(
            old,
            new,
            options.min_effect,
            options.must_catch,
            options.filter,
            axes,
            accepted.read(options.accept),
        )
        return destination.deliver(document.of(outcome, options.all))
