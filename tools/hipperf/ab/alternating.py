"""Measures two sides together, and then gives more rounds to the cases that need them."""

import argparse
import time
from collections.abc import Callable

from hipperf.ab.further import run_further_rounds
from hipperf.ab.narrowing import tests_for
from hipperf.compare import interface
from hipperf.compare.model import Comparison
from hipperf.compare.sequential import LADDER
from hipperf.compare.validity import OUT_OF_BUDGET
from hipperf.errors import UserError
from hipperf.results import reader
from hipperf.run.options import DEFAULT_ROUNDS
from hipperf.run.rounds import Runner

EXTRA_WHOLE_ROUNDS = 10
# Without --budget, further rounds end this long after the start. A longer run may take the factor
# times as long as its first rounds did.
DEFAULT_BUDGET_SECONDS = 495
DEFAULT_BUDGET_FACTOR = 1.25
# This share of a budget is kept for judging and saving.
CLOSING_SHARE = 0.02


def _extend_once(
    runner: Runner, rounds: int, extra_rounds: int, judge: Callable[[], Comparison]
) -> Comparison:
    """Whole rounds are added only once, because every further look is a chance of a false alarm."""
    comparison = judge()
    suspects = set(comparison.suspects)
    if not (suspects and extra_rounds):
        return comparison
    runner.progress.say(f"suspects: {len(suspects)}; more rounds for them: {extra_rounds}")
    planned = rounds + extra_rounds
    narrowing = [tests_for(side.record, suspects) for side in runner.sides]
    runner.run_rounds(range(rounds, planned), planned, narrowing)
    return judge()


def alternate(runner: Runner, options: argparse.Namespace) -> Comparison | None:
    """Returns the comparison, or None if a signal stopped the run.

    The defaults of --rounds and --extra-rounds depend on whether the programs take turns.
    """
    sides, stop = runner.sides, runner.stop
    extra_rounds = options.extra_rounds

    def judge() -> Comparison:
        old, new = (reader.from_document(side.record.document(), side.source) for side in sides)
        return interface.compare(
            old, new, min_effect_percent=options.min_effect, must_catch_percent=options.must_catch
        )

    start = time.monotonic()
    if options.budget:
        stop.deadline = start + options.budget * (1 - CLOSING_SHARE)
    runner.run_rounds(range(1), options.rounds)
    if stop.signals:
        return None
    if stop.requested and not sides[1].has_hung:
        raise UserError(f"{OUT_OF_BUDGET} in the first round; raise it, or select fewer cases")
    judge()  # fails now, not at the end, if the sides cannot be compared
    in_turns = any("slices" in row for row in sides[1].record.rows["benchmarks"])
    # Few first rounds will do only if a suspect can have as many more as it needs.
    rounds = options.rounds or (LADDER[0] if in_turns and extra_rounds is None else DEFAULT_ROUNDS)
    for side in sides:
        side.record.run_context["rounds"] = rounds
    runner.run_rounds(range(1, rounds), rounds)
    if stop.signals:
        return None
    if stop.requested:
        for side in sides:
            side.record.cut_short = f"{OUT_OF_BUDGET} before {rounds} rounds were done"
        return judge()

    if in_turns:
        seconds = time.monotonic() - start
        if not options.budget:
            stop.deadline = start + max(DEFAULT_BUDGET_SECONDS, DEFAULT_BUDGET_FACTOR * seconds)
        outcome = run_further_rounds(runner, rounds, extra_rounds, seconds, judge)
    else:
        extra_rounds = EXTRA_WHOLE_ROUNDS if extra_rounds is None else extra_rounds
        outcome = _extend_once(runner, rounds, extra_rounds, judge)
    return None if stop.signals else outcome
