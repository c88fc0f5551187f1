"""Measures two sides together, and then gives more rounds to the cases that need them."""

import argparse
import time
from collections import defaultdict

from hipperf.ab import priorities
from hipperf.ab.priorities import Spent
from hipperf.ab.repeating import repeat
from hipperf.compare import judging
from hipperf.compare.model import Comparison
from hipperf.compare.times import LADDER
from hipperf.compare.validity import OUT_OF_BUDGET
from hipperf.errors import UserError
from hipperf.grouping import grouped
from hipperf.results import reader
from hipperf.results.model import REACH_KEY, CaseKey, Json, number
from hipperf.run.options import DEFAULT_ROUNDS
from hipperf.run.rounds import Runner, case_seconds

EXTRA_WHOLE_ROUNDS = 10
# Without --budget, further rounds end this long after the start. A longer run may take the factor
# times as long as its first rounds did.
DEFAULT_BUDGET_SECONDS = 175
DEFAULT_BUDGET_FACTOR = 1.25
# This share of a budget is kept for judging and saving.
CLOSING_SHARE = 0.02
FIRST_ROUNDS_SHARE = 0.4
# A suspect can count on this share of the time for further rounds.
SUSPECTS_SHARE = 0.5
# A case's ratio varies more between pairs than within one. So where a further pair is cheap,
# --quick gives a case this time in place of the usual 0.02 s.
QUICK_CASE_SECONDS = "0.008"
LEAST_CASE_SECONDS = 0.02  # for the programs of an older build, which do not say what a case took
LEAST_START_SECONDS = 0.02


def pair_seconds(row: Json) -> float:
    """Returns what the row's case costs in one pair of processes."""
    mean, batch, count = (number(row.get(key)) or 0 for key in ("mean", "batch", "iterations"))
    return case_seconds(row) or LEAST_CASE_SECONDS + 2 * mean * batch * count / 1e9


def first_round_count(round_seconds: float, budget: float | None) -> int:
    """Returns 4, or 3 if a fourth round for every case would leave too little for the suspects."""
    is_cheap = LADDER[1] * round_seconds < FIRST_ROUNDS_SHARE * (budget or DEFAULT_BUDGET_SECONDS)
    return LADDER[1] if is_cheap else LADDER[0]


def _spent(rows: list[Json]) -> dict[CaseKey, Spent]:
    by_case = grouped(rows, lambda row: CaseKey(row["program"], row["name"]))
    return {key: Spent(len(own), pair_seconds(own[0])) for key, own in by_case.items()}


def _judge(runner: Runner, options: argparse.Namespace) -> Comparison:
    old, new = (reader.from_document(side.record.document(), side.source) for side in runner.sides)
    return judging.compare(
        old, new, options.min_effect, options.must_catch, accepted=options.accepted
    )


def _add_whole_rounds(runner: Runner, options: argparse.Namespace) -> None:
    """Whole rounds are added only once, because every further look is a chance of a false alarm."""
    suspects = dict.fromkeys(priorities.suspects(_judge(runner, options)), True)
    rounds = EXTRA_WHOLE_ROUNDS if options.extra_rounds is None else options.extra_rounds
    if suspects and rounds:
        description = f"suspects: {len(suspects)}; more rounds for them: {rounds}"
        runner.progress.start_step(description, 2 * rounds * len({key.program for key in suspects}))
        runner.progress.say_in_place_of_bar(description)
        for _ in range(rounds):
            repeat(runner, suspects)


def _add_pairs(runner: Runner, options: argparse.Namespace, rounds: int, seconds: float) -> None:
    """Gives the undecided cases more pairs, until the deadline. The first rounds took `seconds`."""
    sides, stop = runner.sides, runner.stop
    extra_rounds = LADDER[-1] if options.extra_rounds is None else options.extra_rounds
    most_rounds = min(rounds + extra_rounds, LADDER[-1])
    program_seconds = seconds / rounds / len(sides[1].programs)
    start_seconds = defaultdict(
        lambda: program_seconds,
        {name: max(own, LEAST_START_SECONDS) for name, own in runner.overhead_seconds.items()},
    )
    affordable = int(SUSPECTS_SHARE * (stop.deadline - time.monotonic()) / program_seconds)
    for side in sides:
        side.record.run_context[REACH_KEY] = max(min(rounds + affordable, most_rounds), rounds)

    before_last_step: dict[CaseKey, int] = {}
    while not stop.requested:
        old, new = (_spent(side.record.rows["benchmarks"]) for side in sides)
        fewest = {key: min(one, old.get(key, one)).rounds for key, one in new.items()}
        spent = {
            key: max(one, old.get(key, one), key=lambda side: side.rounds)
            for key, one in new.items()
            # A case that crashed or was skipped all through its last step would only do so again.
            if fewest[key] > before_last_step.get(key, 0)
        }
        needs = priorities.needs(_judge(runner, options), spent, most_rounds)
        if not needs:
            return
        seconds_left = stop.deadline - time.monotonic()
        step = priorities.next_step(needs, start_seconds, seconds_left)
        description = f"undecided cases: {len(needs)}, with {seconds_left:.0f} s left"
        runner.progress.start_step(description, sum(2 * len({k.program for k in d}) for d in step))
        runner.progress.say_in_place_of_bar(description)
        for due in step:
            before_last_step |= {key: fewest[key] for key in due}
            repeat(runner, due)


def alternate(runner: Runner, options: argparse.Namespace) -> Comparison | None:
    """Returns the comparison, or None if a signal stopped the run.

    The defaults of --rounds and --extra-rounds depend on whether the programs take turns.
    """
    sides, stop = runner.sides, runner.stop
    start = time.monotonic()
    if options.budget:
        stop.deadline = start + options.budget * (1 - CLOSING_SHARE)
    given = {word.partition("=")[0] for word in sides[1].arguments}
    can_share = any(map(runner.can_share, sides[1].programs))
    if can_share and "--quick" in given and "--max-time" not in given:
        runner.words[:] = ["--max-time", QUICK_CASE_SECONDS]
    runner.run_rounds(range(1), options.rounds)
    if stop.signals:
        return None
    if stop.requested and not sides[1].has_hung:
        raise UserError(f"{OUT_OF_BUDGET} in the first round; raise it, or select fewer cases")
    _judge(runner, options)  # fails now, not at the end, if the sides cannot be compared

    in_turns = any("slices" in row for row in sides[1].record.rows["benchmarks"])
    # Few first rounds will do only if a suspect can have as many more as it needs.
    is_open_ended = in_turns and options.extra_rounds is None
    first_rounds = first_round_count(time.monotonic() - start, options.budget)
    rounds = options.rounds or (first_rounds if is_open_ended else DEFAULT_ROUNDS)
    for side in sides:
        side.record.run_context["rounds"] = rounds
    runner.run_rounds(range(1, rounds), rounds)

    if stop.requested:
        for side in sides:
            side.record.cut_short = f"{OUT_OF_BUDGET} before {rounds} rounds were done"
    elif in_turns:
        seconds = time.monotonic() - start
        if not options.budget:
            stop.deadline = start + max(DEFAULT_BUDGET_SECONDS, DEFAULT_BUDGET_FACTOR * seconds)
        _add_pairs(runner, options, rounds, seconds)
    else:
        _add_whole_rounds(runner, options)
    return None if stop.signals else _judge(runner, options)
