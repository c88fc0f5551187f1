"""`hipperf export`: one figure for each case, for github-action-benchmark or Bencher."""

import argparse
import json
import sys

from hipperf import arguments
from hipperf.errors import EXIT_CANNOT_JUDGE, EXIT_OK, UserError
from hipperf.export import trackers
from hipperf.files import suffixes
from hipperf.render import delivery
from hipperf.results import reader, selection
from hipperf.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=arguments.source, metavar="FILE", help="a result file")
    add(
        "--format",
        choices=("github-action-benchmark", "bencher"),
        required=True,
        help="the tracker that will read the figures",
    )
    add("-o", "--output", type=arguments.destination, metavar="FILE", help="write this .json file")
    selection.add_filter_option(parser)
    selection.add_axis_option(parser)


def _text(options: argparse.Namespace) -> str:
    whole_run = reader.read(options.file)
    [run] = selection.select([whole_run], options.filter, selection.AxisChoice(options.axis))
    figures, warnings = trackers.figures(run)
    for warning in warnings:
        print(printable(f"warn: {warning}"), file=sys.stderr)
    if not figures:
        raise UserError(f"{options.file}: no case has a figure to export", EXIT_CANNOT_JUDGE)
    document = (
        trackers.for_bencher(figures)
        if options.format == "bencher"
        else trackers.for_github_action(figures, run)
    )
    return json.dumps(document, indent=1) + "\n"


def execute(options: argparse.Namespace) -> int:
    if options.output:
        suffixes.format_of(options.output, ["json"])
    with delivery.to_path(options.output, "json", [options.file]) as destination:
        destination.write(_text(options))
    return EXIT_OK
