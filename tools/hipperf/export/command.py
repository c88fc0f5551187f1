"""`hipperf export`: one run as CSV, or its figures for github-action-benchmark or Bencher."""

import argparse
import json
import sys

from hipperf import arguments
from hipperf.errors import EXIT_CANNOT_JUDGE, EXIT_OK, UserError
from hipperf.export import trackers
from hipperf.files import suffixes
from hipperf.render import data, delivery
from hipperf.render.document import Document, Records
from hipperf.results import reader, selection
from hipperf.results.model import Json
from hipperf.text import printable
from hipperf.verdict import Headlines, Verdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=arguments.source, metavar="FILE", help="a result file")
    add(
        "--format",
        choices=("csv", "github-action-benchmark", "bencher"),
        default="csv",
        help="csv, the default, has a row for each case in each round; the trackers get .json",
    )
    add("-o", "--output", type=arguments.destination, metavar="FILE", help="write this file")
    selection.add_filter_option(parser)
    selection.add_axis_option(parser)


def _csv(rows: list[Json]) -> str:
    empty = dict.fromkeys(key for row in rows for key in row)
    records = Records(list(empty), (empty | row for row in rows))
    no_verdict = Verdict("", Headlines("", "", ""))
    return data.render_csv(Document("", no_verdict, [], dict, lambda: records))


def _text(options: argparse.Namespace) -> str:
    whole_run = reader.read(options.file)
    [run] = selection.select([whole_run], options.filter, selection.AxisChoice(options.axis))
    figures, left_out = ([], []) if options.format == "csv" else trackers.figures(run)
    for warning in left_out + trackers.warnings_about(run):
        print(printable(f"warn: {warning}"), file=sys.stderr)
    if options.format == "csv" and run.cases:
        return _csv(run.records())
    if not figures:
        raise UserError(f"{options.file}: no case has a figure to export", EXIT_CANNOT_JUDGE)
    document = (
        trackers.for_bencher(figures)
        if options.format == "bencher"
        else trackers.for_github_action(figures, run)
    )
    return json.dumps(document, indent=1) + "\n"


def execute(options: argparse.Namespace) -> int:
    chosen = "csv" if options.format == "csv" else "json"
    if options.output:
        suffixes.format_of(options.output, [chosen], f"--format {options.format} -o")
    with delivery.to_path(options.output, chosen, [options.file]) as destination:
        destination.write(_text(options))
    return EXIT_OK
