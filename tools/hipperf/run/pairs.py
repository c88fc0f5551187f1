"""Runs a program of each side at once, so that the two can take turns (src/measure/partner.h)."""

import os
import socket
import tempfile
from collections.abc import Callable
from contextlib import ExitStack

from hipperf.processes.process import POLL_SECONDS, Ending, Job, Process, Start, started
from hipperf.processes.server import PARTNER_VARIABLE
from hipperf.processes.stopping import Stop

# The status file has a byte for each process. A program that cannot take turns leaves it silent.
SILENT, WAITING = b"-", b"w"
GREETING_POLL_SECONDS = 0.001


def run_pair(
    jobs: list[Job], stop: Stop, tick: Callable[[], None], starts: list[Start]
) -> tuple[list[Ending], bool]:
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

        def start(place: int) -> Process:
            files = channels[place].fileno(), status_file.fileno()
            job = jobs[place].with_variables({PARTNER_VARIABLE: f"{files[0]},{files[1]},{place}"})
            # Only the process may hold its end, so that the other sees it close when this one dies.
            with channels[place]:
                return stack.enter_context(started(job, files, starts[place]))

        def status(place: int) -> bytes:
            return os.pread(status_file.fileno(), 1, place)

        def is_over_after(place: int, seconds: float) -> bool:
            return processes[place].is_over_after(seconds, lambda: status(place) == WAITING)

        processes = [start(0)]
        pause = GREETING_POLL_SECONDS
        while not (stop.requested or is_over_after(0, pause) or status(0) != SILENT):
            pause = min(pause * 1.2, POLL_SECONDS)
            tick()
        if not stop.requested:
            processes.append(start(1))
        running = places = list(range(len(processes)))
        while running and not stop.requested:
            running = [place for place in running if not is_over_after(place, POLL_SECONDS / 4)]
            tick()
        return [process.end() for process in processes], SILENT not in map(status, places)
