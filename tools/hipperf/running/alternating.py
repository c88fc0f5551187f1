"""Measures two sides in turns, and then gives more rounds to the cases that look slower."""

from collections.abc import Callable
from itertools import groupby

from hipperf import results
from hipperf.comparison import Comparison
from hipperf.results import Results
from hipperf.running.progress import Progress
from hipperf.running.record import Record
from hipperf.running.rounds import run_rounds
from hipperf.running.series import Series
from hipperf.running.stopping import Stop

MAX_OPTION_LENGTH = 4000  # what the programs accept


def as_ranges(numbers: set[int]) -> str:
    """Returns the numbers in the form that --tests takes, such as 0-3,9."""
    runs = [
        [number for _, number in run]
        for _, run in groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0])
    ]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def tests_for(record: Record, suspects: set[str]) -> dict[str, str]:
    """Returns the value of --tests for each program with a suspect. An empty one means all cases.

    The time of a case, above all of a cold one, can depend on what the process did before. So the
    cases before a suspect run again too, and only those after the last suspect are left out. Each
    side uses its own numbers, because another build may number its cases differently.
    """
    selected: dict[str, set[int]] = {}
    last: dict[str, int] = {}
    for row in (row for rows in record.rows.values() for row in rows):
        program, index = row["program"], row.get("index")
        if isinstance(index, int):
            selected.setdefault(program, set()).add(index)
            if row["name"] in suspects:
                last[program] = max(index, last.get(program, index))
    tests = {
        program: as_ranges({index for index in selected[program] if index <= last[program]})
        for program in sorted(last)
    }
    return {name: text if len(text) <= MAX_OPTION_LENGTH else "" for name, text in tests.items()}


def alternate(
    sides: list[Series],
    rounds: int,
    extra_rounds: int,
    compare: Callable[[Results, Results], Comparison],
    stop: Stop,
    progress: Progress,
) -> Comparison | None:
    """Returns the comparison, or None if a signal stopped the run.

    Rounds are added only once, because every further comparison is a chance of a false alarm.
    """

    def judge() -> Comparison:
        old, new = (results.from_document(side.record.document(), side.source) for side in sides)
        return compare(old, new)

    run_rounds(sides, range(1), rounds, stop, progress)
    if not stop.requested:
        judge()  # fails now, not at the end, if the sides cannot be compared
        run_rounds(sides, range(1, rounds), rounds, stop, progress)
    if stop.requested:
        return None
    comparison = judge()
    suspects = set(comparison.suspects)
    if not (suspects and extra_rounds):
        return comparison
    progress.say(f"suspects: {len(suspects)}; more rounds for them: {extra_rounds}")
    planned = rounds + extra_rounds
    narrowing = [tests_for(side.record, suspects) for side in sides]
    run_rounds(sides, range(rounds, planned), planned, stop, progress, narrowing)
    return None if stop.requested else judge()
