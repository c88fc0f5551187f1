"""Runs one process under a time limit, and afterwards ends any process that it started."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from hipperf import privacy
from hipperf.processes.children import die_with_parent
from hipperf.processes.stopping import Stop

GRACE_SECONDS = 5.0  # for a program to save its results, and again for the kernel to end it
POLL_SECONDS = 0.1
KEPT_OUTPUT_BYTES = 1 << 14
MAX_COMPLAINT_LENGTH = 400
CANNOT_START = 126  # as from a shell


@dataclass(frozen=True)
class Ending:
    code: int  # negative for a signal
    output: str  # the end of stdout and stderr
    timed_out: bool = False
    seconds: float = 0  # for which it ran, not counting waits for the other process of a pair

    @property
    def complaint(self) -> str:
        """Returns the last error that the program printed, or else its last line."""
        lines = [line.strip() for line in self.output.splitlines()]
        lines = [line for line in lines if line and line != "error: TEST FAILED"]
        errors = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
        return (errors or lines or [""])[-1][:MAX_COMPLAINT_LENGTH]


def json_option(path: Path) -> list[str]:
    """Returns the words that make a program write this file, with any percent sign escaped."""
    return ["--json", str(path).replace("%", "%%")]


class Process:
    """A program in a process group of its own. `ending` has a value once it is over."""

    def __init__(
        self, command: list[str], variables: dict[str, str], output: IO[bytes], files: Sequence[int]
    ) -> None:
        self.ending: Ending | None = None
        self._output = output
        self._secrets = privacy.secret_values(variables, command)
        self.seconds = 0.0  # Whoever watches the process counts these.
        try:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=os.environ | variables,
                pass_fds=files,
                start_new_session=True,
                preexec_fn=partial(die_with_parent, os.getpid()),
            )
        except OSError as error:
            self.ending = Ending(CANNOT_START, f"cannot start: {error.strerror}")

    def ends_within(self, seconds: float) -> bool:
        if self.ending is None and self._exits_within(seconds):
            self.end()
        return self.ending is not None

    def end(self, timed_out: bool = False) -> Ending:
        if self.ending is None:
            if self._child.poll() is None:
                self._signal_group(signal.SIGTERM)
                self._exits_within(GRACE_SECONDS)
            self._signal_group(signal.SIGKILL)
            # A process that is stuck in the GPU driver may outlast even SIGKILL.
            code = self._child.returncode if self._exits_within(GRACE_SECONDS) else -signal.SIGKILL
            self._output.seek(max(0, self._output.seek(0, os.SEEK_END) - KEPT_OUTPUT_BYTES))
            output = privacy.scrubbed(self._output.read().decode(errors="replace"), self._secrets)
            self.ending = Ending(code, output, timed_out, self.seconds)
        return self.ending

    def _exits_within(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(seconds)
        return self._child.returncode is not None

    def _signal_group(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._child.pid, number)


@contextmanager
def started(
    command: list[str], variables: dict[str, str], files: Sequence[int] = ()
) -> Iterator[Process]:
    """Starts a process that inherits `files`, and ends it when the block does."""
    # The output goes to a file. Reading a pipe would take CPU time while the program measures.
    with tempfile.TemporaryFile() as output:
        process = Process(command, variables, output, files)
        try:
            yield process
        finally:
            process.end()


def run_process(
    command: list[str],
    variables: dict[str, str],
    limit_seconds: float,
    stop: Stop,
    tick: Callable[[], None],
) -> Ending:
    with started(command, variables) as process:
        start = time.monotonic()
        timed_out = False
        while not (timed_out or stop.requested or process.ends_within(POLL_SECONDS)):
            process.seconds = time.monotonic() - start
            timed_out = process.seconds > limit_seconds
            tick()
        return process.end(timed_out)
