"""Runs the programs round by round, and saves the results at the end."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from hipperf.processes.process import run_process
from hipperf.processes.stopping import Stop, catching_signals
from hipperf.results.model import Json
from hipperf.run.pairs import run_pair
from hipperf.run.progress import Progress
from hipperf.run.record import UNFINISHED
from hipperf.run.series import Series, result_path

# A process that the budget ends has hung if it ran this many times as long as the program did
# before and on the other side, and for at least so many seconds.
HANG_FACTOR = 5
LEAST_HANG_SECONDS = 0.3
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
                judges = (one.health_judge for one in (side, *sides) if one.health_judge)
                side.record.judge(next(judges, None), unfinished)
                side.record.save(unfinished)


def run_program(
    program: str,
    turns: list[tuple[Series, str]],
    number: int,
    stop: Stop,
    progress: Progress,
    words: Sequence[str] = (),
) -> None:
    """Runs one process for each side, with that side's --tests. Two sides run as a pair.

    They swap places every round, so that going first favours neither.
    """
    if stop.requested:
        return
    turns = turns[:: -1 if number % 2 else 1]
    with ExitStack() as stack:
        paths = [stack.enter_context(result_path()) for _ in turns]
        jobs = []
        for (side, tests), path in zip(turns, paths, strict=True):
            progress.start_process(program if len(turns) > 1 else side.label + program)
            jobs.append(side.job(program, tests, path, words))
        row_keys: Json = {}
        if len(jobs) == 1:
            [job] = jobs
            endings = [
                run_process(job.command, job.variables, job.limit_seconds, stop, progress.tick)
            ]
        else:
            endings, took_turns = run_pair(jobs, stop, progress.tick)
            row_keys = {"pair": secrets.token_hex(6)} if took_turns else {"alone": "program"}
        # A signal can come before the second process has started.
        ended = list(zip(turns, paths, endings, strict=False))
        if not stop.is_out_of_time:
            for (side, tests), path, ending in ended:
                side.collect(program, number, path, ending, stop, progress, row_keys, bool(tests))
            return
        # The figures are dropped, or a case that only one side had reached would seem to be gone.
        earlier = [
            side.longest_seconds[program] for side, _ in turns if program in side.longest_seconds
        ]
        for (side, _), path, ending in ended:
            usual = earlier + [other.seconds for other in endings if other is not ending]
            side.note_machine(path)
            if usual and ending.seconds > max(HANG_FACTOR * max(usual), LEAST_HANG_SECONDS):
                side.add_hang(program, number, ending, progress)


def run_rounds(
    sides: list[Series],
    rounds: range,
    planned: int | None,
    stop: Stop,
    progress: Progress,
    narrowing: Narrowing | None = None,
) -> None:
    """Each round runs every program once, so that a disturbance cannot hit all rounds of a case.

    `planned` is None if the number of rounds is not known yet.
    """
    for number in rounds:
        work = narrowing or [dict.fromkeys(side.programs, "") for side in sides]
        rounds_left = planned - number if planned else 1
        progress.start_round(number, planned, sum(map(len, work)) * rounds_left)
        turns = list(zip(sides, work, strict=True))
        for program in dict.fromkeys(program for tests in work for program in tests):
            chosen = [(side, tests[program]) for side, tests in turns if program in tests]
            run_program(program, chosen, number, stop, progress)
        for side, other in zip(sides, reversed(sides), strict=True):
            side.borrow_machine_if_hung(other)
        if stop.requested:
            return
        for side in sides:
            side.check_started(stop)
        progress.end_round()
