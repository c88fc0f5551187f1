"""Gives further pairs of processes to the undecided cases, step by step, until the time is up."""

import time
from collections.abc import Callable

from hipperf.comparison import Comparison
from hipperf.comparison.evidence import Key
from hipperf.grouping import grouped
from hipperf.model import Json, number
from hipperf.running.narrowing import tests_of
from hipperf.running.priorities import Need, Spent, needs, next_step
from hipperf.running.progress import Progress
from hipperf.running.rounds import run_program
from hipperf.running.series import Series
from hipperf.running.stopping import Stop

# Each step takes about this share of the time that is left, and then the cases are judged again.
STEP_SHARE = 0.15
LEAST_STEP_SECONDS = 10
SET_UP_SECONDS = 0.02  # what a case costs a pair beside its passes, roughly
# Under --quick, starting a process costs more than measuring a few cases. So the cases of a
# further process share this much time, within the limits for one case.
PROCESS_SECONDS = 0.1
CASE_SECONDS = (0.02, 0.1)


def _seconds(row: Json) -> float:
    mean, batch, count = (number(row.get(key)) or 0 for key in ("mean", "batch", "iterations"))
    return SET_UP_SECONDS + 2 * mean * batch * count / 1e9


def spent_on(rows: list[Json]) -> dict[Key, Spent]:
    by_case = grouped(rows, lambda row: (row["program"], row["name"]))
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


def _run_needs(sides: list[Series], own: list[Need], stop: Stop, progress: Progress) -> None:
    program = own[0].program
    rows = [row for rows in sides[1].record.rows.values() for row in rows]
    first = 1 + max(row["round"] for row in rows if row["program"] == program)
    for count in range(max(need.rounds for need in own)):
        due = [need for need in own if need.rounds > count]
        alone = {need.name for need in due}
        with_earlier = {need.name for need in due if need.needs_earlier_cases}
        turns = [(side, tests_of(side.record, program, alone, with_earlier)) for side in sides]
        turns = turns[:: -1 if (first + count) % 2 else 1]
        if not stop.requested:
            words = _time_option(sides[1], len(due))
            run_program(program, turns, first + count, stop, progress, words)


def run_further_rounds(
    sides: list[Series],
    most_rounds: int,
    start_seconds: float,
    judge: Callable[[], Comparison],
    stop: Stop,
    progress: Progress,
) -> Comparison:
    """Returns the last comparison. `stop` must have a deadline."""
    wanted: dict[Key, int] = {}
    while True:
        comparison = judge()
        spent = spent_on(sides[1].record.rows["benchmarks"])
        # A case that crashed or was skipped in its last step would only do so again.
        spent = {key: one for key, one in spent.items() if one.rounds > wanted.get(key, 0)}
        open_cases = needs(comparison, spent, most_rounds)
        if stop.requested or not open_cases:
            return comparison
        seconds_left = stop.deadline - time.monotonic()
        step = next_step(open_cases, start_seconds, step_seconds(seconds_left))
        progress.start_step(
            f"undecided cases: {len(open_cases)}, with {seconds_left:.0f} s left",
            2 * sum(max(need.rounds for need in own) for own in step),
        )
        for own in step:
            wanted |= {(n.program, n.name): spent[n.program, n.name].rounds for n in own}
            _run_needs(sides, own, stop, progress)
