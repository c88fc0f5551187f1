"""`hipperf history`: the steps and drifts in a folder of nightly result files."""

import argparse
import math

from hipperf import arguments
from hipperf.history import document, findings, judging, machines, reading
from hipperf.render import delivery
from hipperf.results import accepted, folders
from hipperf.results.dates import UNDATED, recorded_date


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
    arguments.add_min_effect(parser)
    accepted.add_option(parser)
    add("--by-host", action="store_true", help="give each host a series of its own")
    delivery.add_options(parser)


def execute(options: argparse.Namespace) -> int:
    folders.check_output(options.output, options.paths)
    with delivery.of_options(options, [*options.paths, options.accept]) as destination:
        min_effect, since = options.min_effect / 100, options.since
        known = accepted.read(options.accept)
        files, unread = reading.load(options.paths)
        every = machines.of_files(files, options.by_host, since)
        found = findings.search(every, min_effect, known)
        history = judging.judge(every, found, unread, min_effect, since, known)
        return destination.deliver(document.of(history, options.all), also_print=True)
