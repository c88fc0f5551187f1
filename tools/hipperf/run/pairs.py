"""Runs a program of each side at once, so that the two can take turns (src/measure/partner.h)."""

import os
import socket
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass

from hipperf.processes.process import POLL_SECONDS, Ending, started
from hipperf.processes.stopping import Stop

VARIABLE = "HIPPERF_PARTNER"
# The status file has a byte for each process. A program that cannot take turns leaves it silent.
SILENT, WAITING = b"-", b"w"
GREETING_POLL_SECONDS = 0.005


@dataclass(frozen=True)
class Job:
    command: list[str]
    variables: dict[str, str]
    limit_seconds: float


class _Member:
    """One process of a pair. Its time limit does not run while it waits for the other."""

    def __init__(
        self, job: Job, channel: socket.socket, status_file: int, place: int, stack: ExitStack
    ) -> None:
        self._status_file, self._place = status_file, place
        files = channel.fileno(), status_file
        setting = {VARIABLE: f"{files[0]},{files[1]},{place}"}
        # Only the process may hold its end, so that the other sees it close when this one dies.
        with channel:
            self.process = stack.enter_context(started(job.command, job.variables | setting, files))
        self._limit_seconds = job.limit_seconds
        self._last_look = time.monotonic()

    @property
    def status(self) -> bytes:
        return os.pread(self._status_file, 1, self._place)

    def is_over_after(self, seconds: float) -> bool:
        if not self.process.ends_within(seconds):
            before, self._last_look = self._last_look, time.monotonic()
            self.process.seconds += 0 if self.status == WAITING else self._last_look - before
            if self.process.seconds > self._limit_seconds:
                self.process.end(timed_out=True)
        return self.process.ending is not None


def run_pair(jobs: list[Job], stop: Stop, tick: Callable[[], None]) -> tuple[list[Ending], bool]:
    """Returns the endings of the jobs that started, and whether both could take turns.

    A program that cannot take turns has the GPU to itself until it ends. If it is the first, the
    second starts only then. If it is the second, the first waits for its greeting until then.
    """
    with ExitStack() as stack:
        channels = socket.socketpair(type=socket.SOCK_SEQPACKET)
        for channel in channels:
            stack.enter_context(channel)
        status_file = stack.enter_context(tempfile.TemporaryFile(buffering=0))
        status_file.write(SILENT * 2)
        members = [first := _Member(jobs[0], channels[0], status_file.fileno(), 0, stack)]
        pause = GREETING_POLL_SECONDS
        while not (stop.requested or first.is_over_after(pause) or first.status != SILENT):
            pause = min(pause * 1.2, POLL_SECONDS)
            tick()
        if not stop.requested:
            members.append(_Member(jobs[1], channels[1], status_file.fileno(), 1, stack))
        running = members
        while running and not stop.requested:
            running = [one for one in running if not one.is_over_after(POLL_SECONDS / 4)]
            tick()
        endings = [member.process.end() for member in members]
        return endings, all(member.status != SILENT for member in members)
