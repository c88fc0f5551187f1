"""`hipperf history`: the steps and drifts in a folder of nightly result files."""

import argparse
import math

from hipperf import arguments
from hipperf.compare.interface import (
    DEFAULT_MIN_EFFECT_PERCENT,
    LEAST_MIN_EFFECT_PERCENT,
    MAX_MIN_EFFECT_PERCENT,
)
from hipperf.history import findings, judging, machines, page, reading
from hipperf.history.formats import as_json, as_junit, as_markdown, as_terminal
from hipperf.render import formats, reports
from hipperf.results import folders
from hipperf.results.dates import UNDATED, recorded_date

FORMATS = {
    formats.TERMINAL: as_terminal,
    "markdown": as_markdown,
    "json": as_json,
    "junit": as_junit,
    "html": page.render,
}


def _date(text: str) -> float:
    if (date := recorded_date({"date": text})) == UNDATED:
        raise arguments.refusal("a date such as 2026-06-01 or 2026-06-01T22:00", text)
    return date


def add_arguments(parser: argparse.ArgumentParser) -> None:
    folders.add_paths(parser)
    add = parser.add_argument
    add(
        "--since",
        type=_date,
        default=-math.inf,
        metavar="DATE",
        help="accept the regressions from before this date, which is in UTC unless it has a zone",
    )
    add(
        "--min-effect",
        type=arguments.number(LEAST_MIN_EFFECT_PERCENT, MAX_MIN_EFFECT_PERCENT, "%"),
        default=DEFAULT_MIN_EFFECT_PERCENT,
        metavar="PERCENT",
        help="the smallest change in time that matters (default: %(default)g)",
    )
    add("--by-host", action="store_true", help="give each host a series of its own")
    add("--all", action="store_true", help="list every case, not only the first few")
    formats.add_options(parser, FORMATS, "write the findings to this file, and print them too")


def execute(options: argparse.Namespace) -> int:
    chosen = formats.choose(options, FORMATS)
    folders.check_output(options.output, options.paths)
    with reports.writing(options.output, chosen, options.paths) as report:
        min_effect, since = options.min_effect / 100, options.since
        files, unread = reading.load(options.paths, since)
        every = machines.of_files(files, options.by_host, since)
        found = findings.search(every, min_effect, since)
        history = judging.judge(every, found, unread, min_effect, since)
        report.deliver(lambda name: FORMATS[name](history, options.all))
    return history.verdict.exit_code
