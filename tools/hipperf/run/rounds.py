"""Runs the programs round by round, and saves the results at the end."""

import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from hipperf.errors import EXIT_OK, EXIT_SKIPPED, EXIT_USAGE
from hipperf.processes.process import Child, Ending, Start, run_process, temporary_path
from hipperf.processes.server import Server, has_module, holding_driver
from hipperf.processes.stopping import Stop, catching_signals
from hipperf.results.model import Json
from hipperf.results.model import number as as_number
from hipperf.run.figures import check_matches
from hipperf.run.pairs import run_pair
from hipperf.run.progress import Progress
from hipperf.run.record import UNFINISHED
from hipperf.run.series import Attempt, Series

# A process that the budget ends has hung if it ran this many times as long as the program did
# before and on the other side, and for at least so many seconds.
HANG_FACTOR = 5
LEAST_HANG_SECONDS = 0.3


def case_seconds(row: Json) -> float:
    """Returns what the row's case took as a whole. In a pair, that includes the other's turns."""
    return (as_number(row.get("elapsed")) or 0) / 1e9


@dataclass(frozen=True)
class Launch:
    """One program in one round."""

    program: str
    turns: list[tuple[Series, str]]  # each side that has it, with its --tests or "" for all
    number: int  # of the round
    restarts: int = 0  # its earlier processes in this round, which a crash or the like ended


@dataclass(frozen=True)
class Runner:
    """Runs the one side of `hipperf run`, or the two sides of `hipperf ab`."""

    sides: list[Series]
    stop: Stop
    progress: Progress
    # The least time that each program has taken beside its cases, mostly to start and to end
    overhead_seconds: dict[str, float] = field(default_factory=dict)
    words: list[str] = field(default_factory=list)  # for the programs, after the run's own
    _unshared: set[str] = field(default_factory=set)

    def run_rounds(self, rounds: range, planned: int | None) -> None:
        """Each round runs every program once, so that no disturbance hits all rounds of a case.

        `planned` is None if the number of rounds is not known yet.
        """
        for number in rounds:
            work = [list(side.programs) for side in self.sides]
            name = f"round {number + 1}" + (f" of {planned}" if planned else "")
            rounds_left = planned - number if planned else 1
            self.progress.start_step(name, sum(map(len, work)) * rounds_left)
            self.run_programs(
                [
                    Launch(one, [(side, "") for side in self.sides if one in side.programs], number)
                    for one in dict.fromkeys(program for own in work for program in own)
                ]
            )
            for side, other in zip(self.sides, reversed(self.sides), strict=True):
                side.borrow_machine_if_hung(other)
            if self.stop.requested:
                return
            # If every program has failed, that is the cause to report.
            if number == 0 and any(
                s.lines.examples or not s.record.rows["failed"] for s in self.sides
            ):
                check_matches([side.lines for side in self.sides])
            for side in self.sides:
                side.check_started(self.stop)
            self.progress.say_in_place_of_bar(f"{name} done")

    def can_share(self, program: str) -> bool:
        """Both sides must share a process or neither, because that can change a figure."""
        return program not in self._unshared and all(
            side.may_share and program in side.programs and has_module(side.programs[program])
            for side in self.sides
        )

    def run_programs(self, launches: list[Launch]) -> None:
        """Runs the programs that can share a process in one, and then each other one in its own.

        A GPU may admit only one process, so the shared one ends before any other starts.
        """
        sharing = [one for one in launches if self.can_share(one.program)]
        sharing = sharing if len(sharing) > 1 else []
        others = [one for one in launches if one not in sharing]
        restarts = []
        while sharing and not self.stop.requested:
            restarts += self._run_in_one_process(sharing, others)
        for launch in others:
            restarts += self._run(launch, {})[0]
        while restarts:
            restarts += self._run(restarts.pop(0), {})[0]

    def _run_in_one_process(self, launches: list[Launch], others: list[Launch]) -> list[Launch]:
        """Takes programs from `launches` until one fails, which may spoil the process."""
        servers = {id(side): Server() for side in self.sides}
        done, restarts, is_sound = [], list[Launch](), True
        try:
            while launches and is_sound:
                done.append(launch := launches.pop(0))
                restarts, is_sound = self._run(launch, servers)
                if launch.program in self._unshared:
                    others.append(launch)
        finally:
            for server in servers.values():
                server.let_exit()
            codes = [server.close() for server in servers.values()]
        if is_sound and any(codes) and not self.stop.signals:
            self._charge_bad_exit(done, codes)
        return restarts

    def _charge_bad_exit(self, launches: list[Launch], codes: list[int]) -> None:
        """Finds the program that made a shared process fail as it exited, by running each alone."""
        guilty = {
            one.program for one in launches if not (self._run(one, {})[1] or self.stop.requested)
        }
        self._unshared.update(guilty or (launch.program for launch in launches))
        for side, code in zip(self.sides, codes, strict=True):
            if code and not guilty:
                side.add_bad_exit(launches[-1].program, launches[-1].number, Ending(code, ""))

    def _run(self, launch: Launch, servers: dict[int, Server]) -> tuple[list[Launch], bool]:
        """Returns what is left to run after a crash, and whether the program ended well.

        Two sides run as a pair. They swap places every round, so that going first favours neither.
        """
        if self.stop.requested:
            return [], False
        program, number, start = launch.program, launch.number, time.monotonic()
        known = len(launch.turns[0][0].record.rows["benchmarks"])
        turns = launch.turns[:: -1 if number % 2 else 1]
        sides = [side for side, _ in turns]
        starts: list[Start] = [servers[id(side)].start if servers else Child for side in sides]
        with ExitStack() as stack:
            paths = [stack.enter_context(temporary_path()) for _ in turns]
            jobs = []
            for (side, tests), path in zip(turns, paths, strict=True):
                self.progress.start_process(program if len(turns) > 1 else side.label + program)
                choice = ["--tests", tests] if tests else []
                jobs.append(side.job(program, [*self.words, *choice], path))
            row_keys: Json = {"shared_process": True} if servers else {}
            if len(jobs) == 1:
                endings = [run_process(jobs[0], self.stop, self.progress.tick, starts[0])]
            else:
                endings, took_turns = run_pair(jobs, self.stop, self.progress.tick, starts)
                row_keys |= {"pair": secrets.token_hex(6)} if took_turns else {"alone": "program"}
            if any(server.was_refused for server in servers.values()):
                self._unshared.add(program)
                return [], False
            if self.stop.is_out_of_time:
                _note_hangs(program, number, sides, paths, endings)
                return [], False
            restarts = []
            # A signal can come before the second process has started.
            for (side, tests), path, ending in zip(turns, paths, endings, strict=False):
                attempt = Attempt(program, number, path, row_keys, bool(tests), launch.restarts)
                if rest := side.collect(attempt, ending, self.stop):
                    restarts.append(Launch(program, [(side, rest)], number, launch.restarts + 1))
        added = launch.turns[0][0].record.rows["benchmarks"][known:]
        overhead = time.monotonic() - start - sum(map(case_seconds, added))
        self.overhead_seconds[program] = min(self.overhead_seconds.get(program, overhead), overhead)
        return restarts, all(one.code in (EXIT_OK, EXIT_SKIPPED, EXIT_USAGE) for one in endings)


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
            runner = Runner(sides, stop, progress)
            sharing = list(filter(runner.can_share, sides[0].programs))
            holder = holding_driver(sides[0].job(sharing[0])) if sharing else nullcontext()
            with progress.shown(), holder:
                yield runner
            unfinished = stop.reason
        finally:
            for side in sides:
                judges = (one.health_judge for one in (side, *sides) if one.health_judge)
                side.record.judge(next(judges, None), unfinished)
                side.record.save(unfinished)
