"""Runs the programs round by round, and saves the results at the end."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from hipperf.processes.process import Ending, run_process, temporary_path
from hipperf.processes.stopping import Stop, catching_signals
from hipperf.results.model import Json
from hipperf.run.pairs import run_pair
from hipperf.run.progress import Progress
from hipperf.run.record import UNFINISHED
from hipperf.run.series import Series

# A process that the budget ends has hung if it ran this many times as long as the program did
# before and on the other side, and for at least so many seconds.
HANG_FACTOR = 5
LEAST_HANG_SECONDS = 0.3


@dataclass(frozen=True)
class Runner:
    """Runs the one side of `hipperf run`, or the two sides of `hipperf ab`."""

    sides: list[Series]
    stop: Stop
    progress: Progress

    def run_rounds(self, rounds: range, planned: int | None) -> None:
        """Each round runs every program once, so that no disturbance hits all rounds of a case.

        `planned` is None if the number of rounds is not known yet.
        """
        for number in rounds:
            work = [list(side.programs) for side in self.sides]
            name = f"round {number + 1}" + (f" of {planned}" if planned else "")
            rounds_left = planned - number if planned else 1
            self.progress.start_step(name, sum(map(len, work)) * rounds_left)
            for program in dict.fromkeys(program for own in work for program in own):
                turns = [(side, "") for side in self.sides if program in side.programs]
                self.run_program(program, turns, number)
            for side, other in zip(self.sides, reversed(self.sides), strict=True):
                side.borrow_machine_if_hung(other)
            if self.stop.requested:
                return
            for side in self.sides:
                side.check_started(self.stop)
            self.progress.say_in_place_of_bar(f"{name} done")

    def run_program(
        self, program: str, turns: list[tuple[Series, str]], number: int, words: Sequence[str] = ()
    ) -> None:
        """Runs one process for each side, with that side's --tests. Two sides run as a pair.

        They swap places every round, so that going first favours neither.
        """
        if self.stop.requested:
            return
        turns = turns[:: -1 if number % 2 else 1]
        with ExitStack() as stack:
            paths = [stack.enter_context(temporary_path()) for _ in turns]
            jobs = []
            for (side, tests), path in zip(turns, paths, strict=True):
                self.progress.start_process(program if len(turns) > 1 else side.label + program)
                choice = ["--tests", tests] if tests else []
                jobs.append(side.job(program).with_words(*words, *choice).writing_to(path))
            row_keys: Json = {}
            if len(jobs) == 1:
                endings = [run_process(jobs[0], self.stop, self.progress.tick)]
            else:
                endings, took_turns = run_pair(jobs, self.stop, self.progress.tick)
                row_keys = {"pair": secrets.token_hex(6)} if took_turns else {"alone": "program"}
            if self.stop.is_out_of_time:
                _note_hangs(program, number, [side for side, _ in turns], paths, endings)
                return
            # A signal can come before the second process has started.
            for (side, tests), path, ending in zip(turns, paths, endings, strict=False):
                side.collect(program, number, path, ending, self.stop, row_keys, bool(tests))


def _note_hangs(
    program: str, number: int, sides: list[Series], paths: list[Path], endings: list[Ending]
) -> None:
    """Records the processes that the budget ended, but drops their figures.

    Otherwise a case that only one side had reached would seem to be gone.
    """
    earlier = [side.longest_seconds[program] for side in sides if program in side.longest_seconds]
    for side, path, ending in zip(sides, paths, endings, strict=False):
        usual = earlier + [other.seconds for other in endings if other is not ending]
        side.note_machine(path)
        if usual and ending.seconds > max(HANG_FACTOR * max(usual), LEAST_HANG_SECONDS):
            side.add_hang(program, number, ending)


@contextmanager
def running(sides: list[Series], progress: Progress) -> Iterator[Runner]:
    """Catches signals during the block, and saves what has finished however the block ends."""
    with catching_signals() as stop:
        unfinished = UNFINISHED
        try:
            with progress.shown():
                yield Runner(sides, stop, progress)
            unfinished = stop.reason
        finally:
            for side in sides:
                judges = (one.health_judge for one in (side, *sides) if one.health_judge)
                side.record.judge(next(judges, None), unfinished)
                side.record.save(unfinished)
