"""Runs one program's self-test, and carries on after a case that crashes or hangs."""

import json
import signal
from dataclasses import dataclass, field
from typing import Any

from hipperf.errors import EXIT_BAD, EXIT_OK, EXIT_SKIPPED
from hipperf.processes.process import Ending, Job, run_for_json
from hipperf.processes.stopping import Stop

SECTIONS = ("passed", "skipped", "failed")
Json = dict[str, Any]


@dataclass
class SelfTest:
    """What became of one program's cases. The rows are those of its result files."""

    program: str
    rows: dict[str, list[Json]] = field(default_factory=lambda: {name: [] for name in SECTIONS})
    context: Json = field(default_factory=dict)
    output: str = ""  # of the processes that did not pass

    @property
    def verdict(self) -> str:
        return next((name for name in ("failed", "passed") if self.rows[name]), "skipped")

    def _add(self, section: str, name: str, index: int | None, **more: object) -> None:
        self.rows[section].append({"name": name, "program": self.program, "index": index, **more})

    def _take_without_file(self, ending: Ending, cause: str) -> None:
        """The program could not start, or it has only the classic interface and writes no file."""
        code = None if ending.timed_out else ending.code
        if code == EXIT_OK and "PASSED" in ending.output:
            self._add("passed", self.program, None)
        else:
            section = "skipped" if code == EXIT_SKIPPED else "failed"
            self._add(section, self.program, None, reason=cause)
            self.output += ending.output

    def _run_once(self, job: Job, stop: Stop) -> list[Json]:
        """Records one process, and returns the cases that it did not reach."""
        ending, text = run_for_json(job, stop)
        cause = stop.reason or _cause(ending, job)
        if not text:
            self._take_without_file(ending, cause)
            return []
        document = json.loads(text)
        self.context = self.context or document["context"]
        for section in SECTIONS:
            self.rows[section] += document.get(section, [])
        # The file is asked as well, because a launcher may hide a crash's exit code.
        if ending.code in (EXIT_OK, EXIT_SKIPPED) and document["context"]["complete"]:
            return []

        self.output += ending.output
        pending: list[Json] = document.get("pending", [])
        # Exit code 1 follows the failures that the program has recorded by itself.
        if ending.code == EXIT_BAD and document["failed"]:
            return pending
        culprit: Json = pending[0] if pending else {"name": self.program, "index": None}
        self._add("failed", culprit["name"], culprit["index"], reason=cause)
        return pending[1:]

    def run(self, job: Job, stop: Stop) -> None:
        pending = self._run_once(job, stop)
        while pending and not stop.requested:
            numbers = ",".join(str(row["index"]) for row in pending)
            left = self._run_once(job.with_words("--tests", numbers), stop)
            pending = left if len(left) < len(pending) else []


def _cause(ending: Ending, job: Job) -> str:
    if ending.timed_out:
        return f"did not end within {job.limit_seconds:g} s (--time-limit)"
    if ending.code < 0:
        return f"crashed: {signal.strsignal(-ending.code)}"
    how = "ended without passing" if ending.code == EXIT_OK else f"exit code {ending.code}"
    return f"{how}: {ending.complaint}".removesuffix(": ")
