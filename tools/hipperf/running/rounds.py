"""Runs the programs round by round, and saves the results at the end."""

from collections.abc import Iterator
from contextlib import contextmanager

from hipperf.running.progress import Progress
from hipperf.running.record import UNFINISHED
from hipperf.running.series import Series
from hipperf.running.stopping import Stop, catching_signals

# For each side, the value of --tests by program.
Narrowing = list[dict[str, str]]


@contextmanager
def saving(sides: list[Series]) -> Iterator[Stop]:
    """Catches signals during the block, and saves what has finished however the block ends."""
    with catching_signals() as stop:
        unfinished = UNFINISHED
        try:
            yield stop
            unfinished = stop.reason
        finally:
            for side in sides:
                side.record.save(unfinished)


def run_rounds(
    sides: list[Series],
    rounds: range,
    planned: int,
    stop: Stop,
    progress: Progress,
    narrowing: Narrowing | None = None,
) -> None:
    """Each round runs every program once, so that a disturbance cannot hit all rounds of a case.

    Two sides run a program back to back, and swap places every round, so that neither a drift nor
    going first favours one.
    """
    for number in rounds:
        work = narrowing or [dict.fromkeys(side.programs, "") for side in sides]
        progress.start_round(number, planned, sum(map(len, work)) * (planned - number))
        turns = list(zip(sides, work, strict=True))[:: -1 if number % 2 else 1]
        for program in dict.fromkeys(program for tests in work for program in tests):
            for side, tests in turns:
                if program in tests and not stop.requested:
                    side.run(program, number, stop, progress, tests[program])
        if stop.requested:
            return
        for side in sides:
            side.check_started(stop)
        progress.end_round()
