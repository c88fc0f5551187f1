"""Measures two sides together, and then gives more rounds to the cases that need them."""

import time
from collections.abc import Callable
from dataclasses import replace

from hipperf.ab.further import run_further_rounds, spent_on
from hipperf.ab.narrowing import as_ranges, tests_for
from hipperf.compare.model import Comparison
from hipperf.compare.sequential import LADDER
from hipperf.compare.validity import OUT_OF_BUDGET
from hipperf.errors import UserError
from hipperf.processes.stopping import Stop
from hipperf.results import reader
from hipperf.results.model import REACH_KEY, Results
from hipperf.run.options import DEFAULT_ROUNDS
from hipperf.run.progress import Progress
from hipperf.run.rounds import run_rounds
from hipperf.run.series import Series

__all__ = ["alternate", "as_ranges", "tests_for"]

EXTRA_WHOLE_ROUNDS = 10
# Without --budget, further rounds end this long after the start. A longer run may take the factor
# times as long as its first rounds did.
DEFAULT_BUDGET_SECONDS = 495
DEFAULT_BUDGET_FACTOR = 1.25
# This share of a budget is kept for judging and saving.
CLOSING_SHARE = 0.02
# A suspect can count on this share of the time for further rounds.
SUSPECTS_SHARE = 0.5

Judge = Callable[[], Comparison]


def _extend_once(
    sides: list[Series],
    rounds: int,
    extra_rounds: int,
    judge: Judge,
    stop: Stop,
    progress: Progress,
) -> Comparison:
    """Whole rounds are added only once, because every further look is a chance of a false alarm."""
    comparison = judge()
    suspects = set(comparison.suspects)
    if not (suspects and extra_rounds):
        return comparison
    progress.say(f"suspects: {len(suspects)}; more rounds for them: {extra_rounds}")
    planned = rounds + extra_rounds
    narrowing = [tests_for(side.record, suspects) for side in sides]
    run_rounds(sides, range(rounds, planned), planned, stop, progress, narrowing)
    return judge()


def _extend_stepwise(
    sides: list[Series],
    rounds: int,
    extra_rounds: int | None,
    first_seconds: float,
    judge: Judge,
    stop: Stop,
    progress: Progress,
) -> Comparison:
    most_rounds = LADDER[-1] if extra_rounds is None else min(rounds + extra_rounds, LADDER[-1])
    record = sides[1].record
    pair_seconds = first_seconds / rounds / len(sides[1].programs)
    affordable = SUSPECTS_SHARE * (stop.deadline - time.monotonic()) / pair_seconds
    for side in sides:
        side.record.run_context[REACH_KEY] = max(min(rounds + int(affordable), most_rounds), rounds)
    case_seconds = sum(one.seconds for one in spent_on(record.rows["benchmarks"]).values())
    start_seconds = max(pair_seconds - case_seconds / len(sides[1].programs), pair_seconds / 10)
    return run_further_rounds(sides, most_rounds, start_seconds, judge, stop, progress)


def alternate(
    sides: list[Series],
    rounds: int | None,
    extra_rounds: int | None,
    compare: Callable[[Results, Results], Comparison],
    stop: Stop,
    progress: Progress,
    budget_seconds: float | None = None,
) -> Comparison | None:
    """Returns the comparison, or None if a signal stopped the run.

    Counts that are None get their defaults, which depend on whether the programs take turns.
    """

    def judge() -> Comparison:
        old, new = (reader.from_document(side.record.document(), side.source) for side in sides)
        return compare(old, new)

    start = time.monotonic()
    if budget_seconds:
        stop = replace(stop, deadline=start + budget_seconds * (1 - CLOSING_SHARE))
    run_rounds(sides, range(1), rounds, stop, progress)
    if stop.signals:
        return None
    if stop.requested and not sides[1].has_hung:
        raise UserError(f"{OUT_OF_BUDGET} in the first round; raise it, or select fewer cases")
    judge()  # fails now, not at the end, if the sides cannot be compared
    in_turns = any("slices" in row for row in sides[1].record.rows["benchmarks"])
    # Few first rounds will do only if a suspect can have as many more as it needs.
    rounds = rounds or (LADDER[0] if in_turns and extra_rounds is None else DEFAULT_ROUNDS)
    for side in sides:
        side.record.run_context["rounds"] = rounds
    run_rounds(sides, range(1, rounds), rounds, stop, progress)
    if stop.signals:
        return None
    if stop.requested:
        for side in sides:
            side.record.cut_short = f"{OUT_OF_BUDGET} before {rounds} rounds were done"
        return judge()

    if in_turns:
        seconds = time.monotonic() - start
        if not budget_seconds:
            allowed = max(DEFAULT_BUDGET_SECONDS, DEFAULT_BUDGET_FACTOR * seconds)
            stop = replace(stop, deadline=start + allowed)
        outcome = _extend_stepwise(sides, rounds, extra_rounds, seconds, judge, stop, progress)
    else:
        extra_rounds = EXTRA_WHOLE_ROUNDS if extra_rounds is None else extra_rounds
        outcome = _extend_once(sides, rounds, extra_rounds, judge, stop, progress)
    return None if stop.signals else outcome
