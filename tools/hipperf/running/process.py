"""Runs one process under a time limit, and afterwards ends any process that it started."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hipperf.children import die_with_parent
from hipperf.running.stopping import Stop

GRACE_SECONDS = 5.0  # for a program to save its results, and again for the kernel to end it
POLL_SECONDS = 0.1
KEPT_OUTPUT_BYTES = 1 << 14
MAX_COMPLAINT_LENGTH = 400


@dataclass(frozen=True)
class Ending:
    code: int  # negative for a signal
    output: str  # the end of stdout and stderr
    timed_out: bool = False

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


def _ends_within(child: subprocess.Popen[bytes], seconds: float) -> bool:
    with suppress(subprocess.TimeoutExpired):
        child.wait(seconds)
    return child.returncode is not None


def _signal_group(child: subprocess.Popen[bytes], number: signal.Signals) -> None:
    with suppress(ProcessLookupError):
        os.killpg(child.pid, number)


def _end(child: subprocess.Popen[bytes]) -> None:
    if child.poll() is None:
        _signal_group(child, signal.SIGTERM)
        _ends_within(child, GRACE_SECONDS)
    _signal_group(child, signal.SIGKILL)
    # A process that is stuck in the GPU driver may outlast even SIGKILL.
    _ends_within(child, GRACE_SECONDS)


def run_process(
    command: list[str],
    variables: dict[str, str],
    limit_seconds: float,
    stop: Stop,
    tick: Callable[[], None],
) -> Ending:
    # The output goes to a file. Reading a pipe would take CPU time while the program measures.
    with tempfile.TemporaryFile() as output:
        try:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=os.environ | variables,
                start_new_session=True,
                preexec_fn=partial(die_with_parent, os.getpid()),
            )
        except OSError as error:
            return Ending(126, f"cannot start: {error.strerror}")
        deadline = time.monotonic() + limit_seconds
        timed_out = False
        try:
            while not (timed_out or stop.requested or _ends_within(child, POLL_SECONDS)):
                timed_out = time.monotonic() > deadline
                tick()
        finally:
            _end(child)
        output.seek(max(0, output.seek(0, os.SEEK_END) - KEPT_OUTPUT_BYTES))
        code = -signal.SIGKILL if child.returncode is None else child.returncode
        return Ending(code, output.read().decode(errors="replace"), timed_out)
