"""`hipperf compare`: says which cases became slower or faster between two result files."""

import argparse

from hipperf import arguments, comparison, reports, results, selection
from hipperf.errors import blaming_no_commit


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "old", type=arguments.source, metavar="OLD", help="the results to compare against"
    )
    parser.add_argument("new", type=arguments.source, metavar="NEW", help="the results to judge")
    selection.add_filter_option(parser)
    selection.add_axis_option(parser)
    comparison.add_options(parser)
    parser.epilog = "Exit code: 0 for no regression, 1 for a regression, 125 if it cannot judge."


@blaming_no_commit()
def execute(options: argparse.Namespace) -> int:
    paths = [options.old, options.new]
    with reports.writing(options.output, comparison.chosen_format(options), paths) as report:
        old, new = map(results.read, paths)
        axes = selection.AxisChoice(options.axis)
        outcome = comparison.compare(old, new, options, options.filter, axes)
        return comparison.show(outcome, report, options.all)
