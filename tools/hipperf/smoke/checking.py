"""Runs one program's self-test, and carries on after a case that crashes or hangs."""

import json
import signal
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hipperf.arguments import MAX_SECONDS
from hipperf.errors import EXIT_BAD, EXIT_OK, EXIT_SKIPPED
from hipperf.processes.process import Ending, json_option, run_process
from hipperf.processes.stopping import Stop

SECTIONS = ("passed", "skipped", "failed")
Json = dict[str, Any]


@dataclass(frozen=True)
class Settings:
    launcher: list[str]
    arguments: list[str]
    limit_seconds: float


@dataclass
class Outcome:
    """What became of one program's cases. The rows are those of its result files."""

    program: str
    rows: dict[str, list[Json]] = field(default_factory=lambda: {name: [] for name in SECTIONS})
    context: Json = field(default_factory=dict)
    output: str = ""  # of the processes that did not pass

    @property
    def verdict(self) -> str:
        return next((name for name in ("failed", "passed") if self.rows[name]), "skipped")

    def add(self, section: str, name: str, index: int | None, **more: object) -> None:
        self.rows[section].append({"name": name, "program": self.program, "index": index, **more})


class _Check:
    def __init__(self, path: Path, settings: Settings, stop: Stop) -> None:
        self._path = path
        self._settings = settings
        self._stop = stop
        self.outcome = Outcome(path.name)

    def _start(self, *words: str) -> tuple[Ending, Json | None]:
        settings = self._settings
        with tempfile.TemporaryDirectory() as folder:
            result = Path(folder, "result.json")
            command = [*settings.launcher, str(self._path), "--smoke", *settings.arguments, *words]
            # The program's own watchdog must not end a slow case before the time limit does.
            command += ["--timeout", str(min(2 * settings.limit_seconds, MAX_SECONDS))]
            command += json_option(result)
            ending = run_process(command, {}, settings.limit_seconds, self._stop, lambda: None)
            return ending, json.loads(result.read_bytes()) if result.exists() else None

    def _take_without_file(self, ending: Ending) -> None:
        """The program could not start, or it has only the classic interface and writes no file."""
        outcome = self.outcome
        code = None if ending.timed_out else ending.code
        if code == EXIT_OK and "PASSED" in ending.output:
            outcome.add("passed", outcome.program, None)
        else:
            section = "skipped" if code == EXIT_SKIPPED else "failed"
            outcome.add(section, outcome.program, None, reason=self._cause(ending))
            outcome.output += ending.output

    def _take(self, ending: Ending, document: Json | None) -> list[Json]:
        """Records one process, and returns the cases that it did not reach."""
        outcome = self.outcome
        if document is None:
            self._take_without_file(ending)
            return []
        outcome.context = outcome.context or document["context"]
        for section in SECTIONS:
            outcome.rows[section] += document.get(section, [])
        # The file is asked as well, because a launcher may hide a crash's exit code.
        if ending.code in (EXIT_OK, EXIT_SKIPPED) and document["context"]["complete"]:
            return []

        outcome.output += ending.output
        pending: list[Json] = document.get("pending", [])
        # Exit code 1 follows the failures that the program has recorded by itself.
        if ending.code == EXIT_BAD and document["failed"]:
            return pending
        culprit: Json = pending[0] if pending else {"name": outcome.program, "index": None}
        outcome.add("failed", culprit["name"], culprit["index"], reason=self._cause(ending))
        return pending[1:]

    def _cause(self, ending: Ending) -> str:
        if self._stop.requested:
            return self._stop.reason
        if ending.timed_out:
            return f"did not end within {self._settings.limit_seconds:g} s (--time-limit)"
        if ending.code < 0:
            return f"crashed: {signal.strsignal(-ending.code)}"
        how = "ended without passing" if ending.code == EXIT_OK else f"exit code {ending.code}"
        return f"{how}: {ending.complaint}".removesuffix(": ")

    def run(self) -> Outcome:
        pending = self._take(*self._start())
        while pending and not self._stop.requested:
            numbers = ",".join(str(row["index"]) for row in pending)
            left = self._take(*self._start("--tests", numbers))
            pending = left if len(left) < len(pending) else []
        return self.outcome


def check_program(path: Path, settings: Settings, stop: Stop) -> Outcome:
    return _Check(path, settings, stop).run()
