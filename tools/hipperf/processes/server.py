"""Runs many programs in one process, so that the runtime starts only once (src/run/server.h)."""

import os
import re
import select
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from hipperf.processes.process import GRACE_SECONDS, Child, Job

PARTNER_VARIABLE = "HIPPERF_PARTNER"
HEAD_BYTES = 1 << 18  # An ELF file's notes and the names of its libraries are near its start.
_BUILD_ID_NOTE = re.compile(rb"\x04\0{3}(.)\0{3}\x03\0{3}GNU\0", re.DOTALL)


def has_module(program: Path) -> bool:
    """Says whether NAME.so is there, and was linked with this very executable."""
    with suppress(OSError), Path(f"{program}.so").open("rb") as module, program.open("rb") as file:
        head = file.read(HEAD_BYTES)
        if note := _BUILD_ID_NOTE.search(head):
            build_id = head[note.end() :][: ord(note[1])]
            return f"hipperf-{build_id.hex()}\0".encode() in module.read(HEAD_BYTES)
    return False


def _serving(job: Job, output: IO[bytes]) -> tuple[Child, socket.socket]:
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        server = job.with_variables({"HIPPERF_SERVE": str(theirs.fileno())})
        return Child(replace(server, command=job.command[:1]), output, [theirs.fileno()]), ours


@contextmanager
def holding_driver(job: Job) -> Iterator[None]:
    """Keeps an idle process of this program, which saves a third of each start on NVIDIA.

    It has no context on any GPU, so it takes no memory and does not count as a user of one.
    """
    with ExitStack() as stack:
        with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
            child, channel = _serving(job.with_variables({"HIPPERF_HOLD": "1"}), nowhere)
            stack.enter_context(channel)
            stack.callback(child.end)
        yield


class Server:
    """Starts its process with the first program, and again after that process has ended."""

    def __init__(self) -> None:
        self.was_refused = False  # the last program's module could not be loaded
        self._process: tuple[Child, socket.socket] | None = None
        self._code: int | None = None

    def start(self, job: Job, output: IO[bytes], files: Sequence[int]) -> "Server":
        """Runs the job. Its variables must be those of the earlier jobs, apart from a pair's."""
        variables = dict(job.variables)
        place = variables.pop(PARTNER_VARIABLE, "")[-1:]
        self._process = self._process or _serving(replace(job, variables=variables), output)
        self._code, self.was_refused = None, False
        words = [f"{job.command[0]}.so", place, *job.command]
        request = b"".join(os.fsencode(word) + b"\0" for word in words)
        with suppress(ConnectionError):  # The process has ended, which exits_within() finds out.
            socket.send_fds(self._process[1], [request], [output.fileno(), *files])
        return self

    def exits_within(self, seconds: float) -> bool:
        if self._code is not None or not self._process:
            return True
        child, channel = self._process
        reply = b""
        if select.select([channel], [], [], seconds)[0]:
            with suppress(ConnectionError):
                reply = channel.recv(64)
        else:
            seconds = 0
        if not reply:
            return child.exits_within(seconds)
        self.was_refused = reply == b"unloadable"
        self._code = 1 if self.was_refused else int(reply) % 256
        return True

    def end(self) -> int:
        """Returns the program's exit code. If main() has not returned, this ends the process."""
        if self._code is None and self._process:
            (child, channel), self._process = self._process, None
            with channel:
                self._code = child.end()
        return self._code or 0

    def let_exit(self) -> None:
        if self._process:
            self._process[1].close()

    def close(self) -> int:
        """Waits for the process to exit, and returns its exit code."""
        self.let_exit()
        if not self._process:
            return 0
        (child, _), self._process = self._process, None
        child.exits_within(GRACE_SECONDS)
        return child.end()
