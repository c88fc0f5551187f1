"""Runs one program's self-test, and carries on after a case that crashes or hangs."""

import json
import signal
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hipperf.errors import EXIT_OK, EXIT_SKIPPED
from hipperf.running.process import Ending, run_process
from hipperf.running.stopping import Stop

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


def _cause(ending: Ending, settings: Settings) -> str:
    if ending.timed_out:
        return f"did not end within {settings.limit_seconds:g} s (--time-limit)"
    if ending.code < 0:
        return f"crashed: {signal.strsignal(-ending.code)}"
    return f"exit code {ending.code}: {ending.complaint}".removesuffix(": ")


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
            command += ["--json", str(result).replace("%", "%%")]
            ending = run_process(command, {}, settings.limit_seconds, self._stop, lambda: None)
            return ending, json.loads(result.read_bytes()) if result.exists() else None

    def _take(self, ending: Ending, document: Json | None) -> list[Json]:
        """Records one process, and returns the cases that it did not reach."""
        outcome = self.outcome
        clean = ending.code in (EXIT_OK, EXIT_SKIPPED) and not ending.timed_out
        if not clean:
            outcome.output += ending.output
        if document is None:
            # It could not start, or it has only the classic interface and so writes no file.
            section = (
                {EXIT_OK: "passed", EXIT_SKIPPED: "skipped"}[ending.code] if clean else "failed"
            )
            details = {} if section == "passed" else {"reason": _cause(ending, self._settings)}
            outcome.add(section, outcome.program, None, **details)
            return []

        outcome.context = outcome.context or document["context"]
        for section in SECTIONS:
            outcome.rows[section] += document.get(section, [])
        pending: list[Json] = document.get("pending", [])
        # A program names a case that hangs for its --timeout by itself, and exits with 1.
        explained = ending.code == 1 and document["failed"] and not ending.timed_out
        if clean:
            return []
        if explained or self._stop.requested:
            return pending
        culprit: Json = pending[0] if pending else {"name": outcome.program, "index": None}
        reason = _cause(ending, self._settings)
        outcome.add("failed", culprit["name"], culprit["index"], reason=reason)
        return pending[1:]

    def run(self) -> Outcome:
        pending = self._take(*self._start())
        while pending and not self._stop.requested:
            numbers = ",".join(str(row["index"]) for row in pending)
            left = self._take(*self._start("--tests", numbers))
            pending = left if len(left) < len(pending) else []
        return self.outcome


def check_program(path: Path, settings: Settings, stop: Stop) -> Outcome:
    return _Check(path, settings, stop).run()
