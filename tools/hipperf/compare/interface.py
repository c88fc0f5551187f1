"""The options and the step that `hipperf compare` and `hipperf ab` share."""

import argparse
import re

from hipperf import arguments, stats
from hipperf.compare import notes, validity, verdicts
from hipperf.compare.model import Comparison
from hipperf.render import delivery
from hipperf.results import context, selection
from hipperf.results.model import Results
from hipperf.results.reader import check_same_kind


def add_options(parser: argparse.ArgumentParser) -> None:
    arguments.add_min_effect(parser)
    parser.add_argument(
        "--must-catch",
        type=arguments.effect,
        metavar="PERCENT",
        help="a pass needs that this loss would be caught in 90%% of the warm cases (default: 100)",
    )
    delivery.add_options(parser, delivery.FORMATS)


def compare(
    old: Results,
    new: Results,
    min_effect_percent: float = arguments.DEFAULT_MIN_EFFECT_PERCENT,
    must_catch_percent: float | None = None,
    only: re.Pattern[str] | None = None,
    axes: selection.AxisChoice | None = None,
) -> Comparison:
    """Judges NEW against OLD. `only` and `axes` narrow the cases, as --filter and --axis do."""
    check_same_kind(old, new)
    # If the files share no case, the user probably named a wrong file. That is no regression.
    related = bool(old.names & new.names or new.failed)
    old, new = selection.select([old, new], only, axes)
    min_effect = min_effect_percent / 100
    in_both = old.cases.keys() & new.cases.keys()
    count = sum(len({row.program for row in new.cases[name]}) for name in in_both)
    rounds_needed = stats.rounds_needed(count)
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
        must_catch=must_catch_percent / 100 if must_catch_percent else None,
    )
