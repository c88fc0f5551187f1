"""Runs one process under a time limit, and afterwards ends any process that it started."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Protocol

from hipperf import privacy
from hipperf.processes.children import die_with_parent
from hipperf.processes.stopping import Stop

GRACE_SECONDS = 5.0  # for a program to save its results, and again for the kernel to end it
POLL_SECONDS = 0.1
EXIT_POLL_SECONDS = 0.01
KEPT_OUTPUT_BYTES = 1 << 14
MAX_COMPLAINT_LENGTH = 400
CANNOT_START = 126  # as from a shell
# With this variable, a program prints a line such as "[3/20] hipMemcpy/D2D/4KiB" as a case starts.
SHOW_PROGRESS = {"HIPPERF_PROGRESS": "1"}
_PROGRESS = re.compile(r"^\[\d+/\d+\] (.*)\n", re.MULTILINE)


@dataclass(frozen=True)
class Job:
    command: list[str]
    variables: dict[str, str]  # added to those of hipperf itself
    limit_seconds: float
    kept_output_bytes: int = KEPT_OUTPUT_BYTES
    folder: Path | None = None  # in which it runs

    def with_words(self, *words: str) -> "Job":
        return replace(self, command=[*self.command, *words])

    def with_variables(self, variables: dict[str, str]) -> "Job":
        return replace(self, variables=self.variables | variables)

    def writing_to(self, path: Path) -> "Job":
        """The programs expand percent signs in the path of --json, so those are escaped."""
        return self.with_words("--json", str(path).replace("%", "%%"))


@dataclass(frozen=True)
class Ending:
    code: int  # negative for a signal
    output: str  # the end of stdout and stderr
    timed_out: bool = False
    seconds: float = 0  # for which it ran, not counting waits for the other process of a pair
    raw_output: str = ""  # may hold hidden values, so it is only for reading figures
    is_cut: bool = False  # `output` lacks the start

    @property
    def last_case(self) -> str:
        """Returns the case that started last, if the program ran with SHOW_PROGRESS."""
        return str(["", *_PROGRESS.findall(self.output)][-1])

    @property
    def complaint(self) -> str:
        """Returns the last error that the program printed, or else its last line."""
        lines = [line.strip() for line in _PROGRESS.sub("", self.output).splitlines()]
        lines = [line for line in lines if line and line != "error: TEST FAILED"]
        errors = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
        return (errors or lines or [""])[-1][:MAX_COMPLAINT_LENGTH]


class Child:
    """A process in a process group of its own."""

    def __init__(self, job: Job, output: IO[bytes], files: Sequence[int]) -> None:
        self._popen = subprocess.Popen(
            job.command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            env=os.environ | job.variables,
            cwd=job.folder,
            pass_fds=files,
            start_new_session=True,
            preexec_fn=partial(die_with_parent, os.getpid()),
        )

    def exits_within(self, seconds: float) -> bool:
        # Popen.wait() would notice the end up to 50 ms late.
        deadline = time.monotonic() + seconds
        while self._popen.poll() is None and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, EXIT_POLL_SECONDS))
        return self._popen.returncode is not None

    def end(self) -> int:
        """Ends the whole group, and returns the exit code."""
        if self._popen.poll() is None:
            self._signal_group(signal.SIGTERM)
            self.exits_within(GRACE_SECONDS)
        self._signal_group(signal.SIGKILL)
        # A process that is stuck in the GPU driver may outlast even SIGKILL.
        return self._popen.returncode if self.exits_within(GRACE_SECONDS) else -signal.SIGKILL

    def _signal_group(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._popen.pid, number)


class Running(Protocol):
    """A Child, or a program inside a server's process."""

    def exits_within(self, seconds: float) -> bool: ...
    def end(self) -> int: ...


Start = Callable[[Job, IO[bytes], Sequence[int]], Running]


class Process:
    """A running program with its time limit. `ending` has a value once it is over."""

    def __init__(self, job: Job, output: IO[bytes], files: Sequence[int], start: Start) -> None:
        self.ending: Ending | None = None
        self._job = job
        self._output = output
        self._seconds = 0.0
        self._last_look = time.monotonic()
        try:
            self._running = start(job, output, files)
        except OSError as error:
            self.ending = Ending(CANNOT_START, f"cannot start: {error.strerror}")

    def is_over_after(self, seconds: float, is_waiting: Callable[[], bool] = lambda: False) -> bool:
        """Ends the process at its time limit, which does not run while it waits for another."""
        if self.ending or self._running.exits_within(seconds):
            self.end()
        else:
            before, self._last_look = self._last_look, time.monotonic()
            self._seconds += 0 if is_waiting() else self._last_look - before
            if self._seconds > self._job.limit_seconds:
                self.end(timed_out=True)
        return self.ending is not None

    def end(self, timed_out: bool = False) -> Ending:
        if self.ending is None:
            code = self._running.end()
            cut = max(0, self._output.seek(0, os.SEEK_END) - self._job.kept_output_bytes)
            self._output.seek(cut)
            secrets = privacy.secret_values(self._job.variables, self._job.command)
            raw = self._output.read().decode(errors="replace")
            output = privacy.scrubbed(raw, secrets)
            credentials = privacy.credentials(os.environ | self._job.variables, self._job.command)
            lines = privacy.scrubbed(raw, credentials)
            self.ending = Ending(code, output, timed_out, self._seconds, lines, cut > 0)
        return self.ending


@contextmanager
def started(job: Job, files: Sequence[int] = (), start: Start = Child) -> Iterator[Process]:
    """Starts a program that inherits `files`, and ends it when the block does."""
    # The output goes to a file. Reading a pipe would take CPU time while the program measures.
    with tempfile.TemporaryFile() as output:
        process = Process(job, output, files, start)
        try:
            yield process
        finally:
            process.end()


def run_process(
    job: Job, stop: Stop, tick: Callable[[], None] = lambda: None, start: Start = Child
) -> Ending:
    with started(job, (), start) as process:
        while not (stop.requested or process.is_over_after(POLL_SECONDS)):
            tick()
        return process.end()


@contextmanager
def temporary_path() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="hipperf-") as folder:
        yield Path(folder, "result.json")


def run_for_json(job: Job, stop: Stop) -> tuple[Ending, bytes]:
    """Also returns the file that the program wrote for --json, which is empty if it wrote none."""
    with temporary_path() as path:
        ending = run_process(job.writing_to(path), stop)
        return ending, path.read_bytes() if path.exists() else b""
