"""The options and the two steps that `hipperf compare` and `hipperf ab` share."""

import argparse
import re

from hipperf import arguments
from hipperf.compare import notes, page, statistics, sweep, terminal, validity, verdicts
from hipperf.compare.formats import as_csv, as_json, as_junit, as_markdown
from hipperf.compare.model import Comparison
from hipperf.compare.subjects import verdict_of
from hipperf.render import formats
from hipperf.render.reports import Report
from hipperf.results import context, selection
from hipperf.results.model import Results
from hipperf.results.reader import check_same_kind
from hipperf.text import printable

DEFAULT_MIN_EFFECT_PERCENT = 3.0
LEAST_MIN_EFFECT_PERCENT = 0.0001
MAX_MIN_EFFECT_PERCENT = 1000

FORMATS = {
    "terminal": terminal.as_text,
    "markdown": as_markdown,
    "csv": as_csv,
    "json": as_json,
    "junit": as_junit,
    "html": page.as_html,
}


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--min-effect",
        type=arguments.number(LEAST_MIN_EFFECT_PERCENT, MAX_MIN_EFFECT_PERCENT, "%"),
        default=DEFAULT_MIN_EFFECT_PERCENT,
        metavar="PERCENT",
        help="the smallest change in time that matters (default: %(default)g)",
    )
    parser.add_argument(
        "--must-catch",
        type=arguments.number(LEAST_MIN_EFFECT_PERCENT, MAX_MIN_EFFECT_PERCENT, "%"),
        metavar="PERCENT",
        help="a pass needs that this loss would be caught in 90%% of the warm cases (default: 100)",
    )
    formats.add_options(parser, FORMATS, "write the comparison to this file")
    parser.add_argument(
        "--all",
        action="store_true",
        help="list every case, even if Markdown then exceeds a pull-request comment",
    )


def compare(
    old: Results,
    new: Results,
    options: argparse.Namespace,
    only: re.Pattern[str] | None = None,
    axes: selection.AxisChoice | None = None,
) -> Comparison:
    """Judges NEW against OLD. `only` and `axes` narrow the cases, as --filter and --axis do."""
    check_same_kind(old, new)
    # If the files share no case, the user probably named a wrong file. That is no regression.
    related = bool(old.names & new.names or new.failed)
    old, new = selection.select([old, new], only, axes)
    min_effect = options.min_effect / 100
    must_catch = getattr(options, "must_catch", None)
    in_both = old.cases.keys() & new.cases.keys()
    count = sum(len({row.program for row in new.cases[name]}) for name in in_both)
    rounds_needed = statistics.rounds_needed(count)
    flaws = tuple(validity.flaws(old, new))
    remarks = [f"{flaw.reason}." for flaw in flaws] + notes.of_runs(old, new)
    cases = verdicts.judge(old, new, min_effect, rounds_needed) if related else []
    return Comparison(
        old=old.source,
        new=new.source,
        min_effect=min_effect,
        rounds_needed=rounds_needed,
        cases=cases,
        differences=context.differences(old, new),
        flaws=flaws,
        notes=list(dict.fromkeys(remarks)) + notes.of_method(cases),
        must_catch=must_catch / 100 if must_catch else None,
    )


def chosen_format(options: argparse.Namespace) -> str:
    """Raises OptionError if -o does not suit the format, so call it before any work."""
    return formats.choose(options, FORMATS)


def show_sweep(outcome: sweep.Sweep, report: Report, everything: bool) -> None:
    report.write(sweep.FORMATS[report.format](outcome, everything))
    if report.file:
        print(outcome.conclusion)


def show(comparison: Comparison, report: Report, everything: bool) -> int:
    """Prints the comparison, or writes it and prints only its closing line. Returns the code."""
    if report.format == formats.TERMINAL and not report.file:
        terminal.show(comparison, everything)
    else:
        report.write(FORMATS[report.format](comparison, everything))
    if report.file:
        print(printable(verdict_of(comparison).closing_line))
    return verdict_of(comparison).exit_code
