"""`hipperf report`: one page that works offline."""

import argparse
from pathlib import Path

from hipperf import arguments
from hipperf.errors import EXIT_OK
from hipperf.files import suffixes
from hipperf.files.output import IfTaken
from hipperf.render import delivery
from hipperf.report import page, runs
from hipperf.results import reader, selection
from hipperf.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        type=arguments.source,
        metavar="FILE",
        help=f"result files; those with the same cases are overlaid, up to {len(runs.LETTERS)}",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=arguments.destination,
        metavar="PATH",
        help="the page to write (default: report.html)",
    )
    selection.add_axis_option(parser)


def execute(options: argparse.Namespace) -> int:
    path = options.output or Path("report.html")
    suffixes.format_of(path, ["html"])
    if_taken = IfTaken.REPLACE if options.output else IfTaken.NUMBER_OLD
    with delivery.to_path(path, "html", options.files, if_taken) as destination:
        files = [reader.read(file) for file in options.files]
        chosen = selection.select(files, None, selection.AxisChoice(options.axis))
        destination.write(page.render(runs.gather(chosen, files)))
    if destination.file:
        print(printable(f"wrote {destination.file.path}"))
    return EXIT_OK
