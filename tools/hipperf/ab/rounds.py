"""Measures two sides together, and then gives more rounds to the cases that need them."""

import argparse
import time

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
from hipperf.run.rounds import Runner

EXTRA_WHOLE_ROUNDS = 10
# Without --budget, further rounds end this long after the start. A longer run may take the factor
# times as long as its first rounds did.
DEFAULT_BUDGET_SECONDS = 495
DEFAULT_BUDGET_FACTOR = 1.25
# This share of a budget is kept for judging and saving.
CLOSING_SHARE = 0.02
# A suspect can count on this share of the time for further rounds.
SUSPECTS_SHARE = 0.5
SET_UP_SECONDS = 0.02  # what a case costs a pair beside its passes, roughly
# Under --quick, starting a process costs more than measuring a few cases. So the cases of a
# further process share this much time, within the limits for one case.
PROCESS_SECONDS = 0.1
CASE_SECONDS = (0.02, 0.1)


def pair_seconds(row: Json) -> float:
    """Returns what the row's case costs in one pair of processes."""
    mean, batch, count = (number(row.get(key)) or 0 for key in ("mean", "batch", "iterations"))
    return SET_UP_SECONDS + 2 * mean * batch * count / 1e9


def case_seconds(cases: int) -> float:
    least, most = CASE_SECONDS
    return min(max(PROCESS_SECONDS / cases, least), most)


def _spent(rows: list[Json]) -> dict[CaseKey, Spent]:
    by_case = grouped(rows, lambda row: CaseKey(row["program"], row["name"]))
    return {key: Spent(len(own), pair_seconds(own[0])) for key, own in by_case.items()}


def _judge(runner: Runner, options: argparse.Namespace) -> Comparison:
    old, new = (reader.from_document(side.record.document(), side.source) for side in runner.sides)
    return judging.compare(old, new, options.min_effect, options.must_catch)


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
    programs = len(sides[1].programs)
    program_seconds = seconds / rounds / programs
    in_cases = sum(one.seconds for one in _spent(sides[1].record.rows["benchmarks"]).values())
    start_seconds = max(program_seconds - in_cases / programs, program_seconds / 10)
    affordable = int(SUSPECTS_SHARE * (stop.deadline - time.monotonic()) / program_seconds)
    for side in sides:
        side.record.run_context[REACH_KEY] = max(min(rounds + affordable, most_rounds), rounds)
    given = {word.partition("=")[0] for word in sides[1].arguments}
    may_lengthen = "--quick" in given and "--max-time" not in given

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
        runner.progress.start_step(description, 2 * len(step))
        runner.progress.say_in_place_of_bar(description)
        for due in step:
            before_last_step |= {key: fewest[key] for key in due}
            longer = ["--max-time", f"{case_seconds(len(due)):.3f}"]
            repeat(runner, due, longer if may_lengthen else [])


def alternate(runner: Runner, options: argparse.Namespace) -> Comparison | None:
    """Returns the comparison, or None if a signal stopped the run.

    The defaults of --rounds and --extra-rounds depend on whether the programs take turns.
    """
    sides, stop = runner.sides, runner.stop
    start = time.monotonic()
    if options.budget:
        stop.deadline = start + options.budget * (1 - CLOSING_SHARE)
    runner.run_rounds(range(1), options.rounds)
    if stop.signals:
        return None
    if stop.requested and not sides[1].has_hung:
        raise UserError(f"{OUT_OF_BUDGET} in the first round; raise it, or select fewer cases")
    _judge(runner, options)  # fails now, not at the end, if the sides cannot be compared

    in_turns = any("slices" in row for row in sides[1].record.rows["benchmarks"])
    # Few first rounds will do only if a suspect can have as many more as it needs.
    is_open_ended = in_turns and options.extra_rounds is None
    rounds = options.rounds or (LADDER[0] if is_open_ended else DEFAULT_ROUNDS)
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
