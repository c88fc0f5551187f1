"""Gives further pairs of processes to the undecided cases, step by step, until the time is up."""

import time
from collections.abc import Callable

from hipperf.ab.narrowing import tests_of
from hipperf.ab.priorities import RoundsWanted, Spent, needs, next_step
from hipperf.compare.model import Comparison
from hipperf.compare.sequential import LADDER
from hipperf.grouping import grouped
from hipperf.results.model import REACH_KEY, CaseKey, Json, number
from hipperf.run.rounds import Runner
from hipperf.run.series import Series

# A suspect can count on this share of the time for further rounds.
SUSPECTS_SHARE = 0.5
# Each step takes about this share of the time that is left, and then the cases are judged again.
STEP_SHARE = 0.15
LEAST_STEP_SECONDS = 15
SET_UP_SECONDS = 0.02  # what a case costs a pair beside its passes, roughly
# Under --quick, starting a process costs more than measuring a few cases. So the cases of a
# further process share this much time, within the limits for one case.
PROCESS_SECONDS = 0.1
CASE_SECONDS = (0.02, 0.1)


def _seconds(row: Json) -> float:
    mean, batch, count = (number(row.get(key)) or 0 for key in ("mean", "batch", "iterations"))
    return SET_UP_SECONDS + 2 * mean * batch * count / 1e9


def spent_on(rows: list[Json]) -> dict[CaseKey, Spent]:
    by_case = grouped(rows, lambda row: CaseKey(row["program"], row["name"]))
    return {key: Spent(len(own), _seconds(own[0])) for key, own in by_case.items()}


def step_seconds(seconds_left: float) -> float:
    return max(STEP_SHARE * seconds_left, LEAST_STEP_SECONDS)


def case_seconds(cases: int) -> float:
    least, most = CASE_SECONDS
    return min(max(PROCESS_SECONDS / cases, least), most)


def _time_option(side: Series, cases: int) -> list[str]:
    given = {word.partition("=")[0] for word in side.arguments}
    if "--quick" not in given or "--max-time" in given:
        return []
    return ["--max-time", f"{case_seconds(cases):.3f}"]


def _by_program(side: Series, due: list[RoundsWanted]) -> dict[str, list[RoundsWanted]]:
    """A case may have moved, and then is in another program on this side."""
    named = grouped(side.record.rows["benchmarks"], lambda row: row["name"])

    def program_of(need: RoundsWanted) -> str:
        programs: list[str] = [row["program"] for row in named.get(need.name, ())]
        return need.program if need.program in programs else next(iter(programs), "")

    return {program: own for program, own in grouped(due, program_of).items() if program}


def _next_round(sides: list[Series], program: str) -> int:
    sections = (rows for side in sides for rows in side.record.rows.values())
    return 1 + int(
        max(row["round"] for rows in sections for row in rows if row["program"] == program)
    )


def _run_once(runner: Runner, due: list[RoundsWanted]) -> None:
    sides = runner.sides
    turns: dict[str, list[tuple[Series, str]]] = {}
    for side in sides:
        for program, own in _by_program(side, due).items():
            names = {need.name for need in own}
            with_earlier = {need.name for need in own if need.needs_earlier_cases}
            tests = tests_of(side.record, program, names, with_earlier)
            turns.setdefault(program, []).append((side, tests))
    words = _time_option(sides[1], len(due))
    for program, chosen in turns.items():
        runner.run_program(program, chosen, _next_round(sides, program), words)


def _start_seconds(side: Series, pair_seconds: float) -> float:
    """Returns what it costs to start and end a pair, given the mean time of a whole one."""
    in_cases = sum(one.seconds for one in spent_on(side.record.rows["benchmarks"]).values())
    return max(pair_seconds - in_cases / len(side.programs), pair_seconds / 10)


def run_further_rounds(
    runner: Runner,
    rounds: int,
    extra_rounds: int | None,
    seconds: float,
    judge: Callable[[], Comparison],
) -> Comparison:
    """Returns the last comparison. The first `rounds` took `seconds`, and a deadline is set."""
    sides, stop = runner.sides, runner.stop
    most_rounds = LADDER[-1] if extra_rounds is None else min(rounds + extra_rounds, LADDER[-1])
    pair_seconds = seconds / rounds / len(sides[1].programs)
    affordable = int(SUSPECTS_SHARE * (stop.deadline - time.monotonic()) / pair_seconds)
    for side in sides:
        side.record.run_context[REACH_KEY] = max(min(rounds + affordable, most_rounds), rounds)
    start_seconds = _start_seconds(sides[1], pair_seconds)
    before_last_step: dict[CaseKey, int] = {}
    while True:
        comparison = judge()
        old, new = (spent_on(side.record.rows["benchmarks"]) for side in sides)
        fewest = {key: min(one.rounds, old.get(key, one).rounds) for key, one in new.items()}
        spent = {
            key: max(one, old.get(key, one), key=lambda side: side.rounds)
            for key, one in new.items()
            # A case that crashed or was skipped all through its last step would only do so again.
            if fewest[key] > before_last_step.get(key, 0)
        }
        open_cases = needs(comparison, spent, most_rounds)
        if stop.requested or not open_cases:
            return comparison
        seconds_left = stop.deadline - time.monotonic()
        step = next_step(open_cases, start_seconds, step_seconds(seconds_left))
        description = f"undecided cases: {len(open_cases)}, with {seconds_left:.0f} s left"
        pairs = sum(max(need.rounds for need in own) for own in step)
        runner.progress.start_step(description, 2 * pairs)
        runner.progress.say_in_place_of_bar(description)
        for own in step:
            keys = [CaseKey(need.program, need.name) for need in own]
            before_last_step |= {key: fewest[key] for key in keys}
            for count in range(max(need.rounds for need in own)):
                _run_once(runner, [need for need in own if need.rounds > count])
