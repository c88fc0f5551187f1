"""Puts the result files of many processes together as one."""

import json
import sys
import time

from hipperf import privacy
from hipperf.files import inputs
from hipperf.files.output import OutputFile
from hipperf.grouping import grouped
from hipperf.processes.process import Job
from hipperf.results.model import HEALTH_KEYS, Json
from hipperf.run import judging
from hipperf.text import printable

SECTIONS = ("benchmarks", "skipped", "failed")
OF_ONE_PROCESS = ("program", "executable", "complete", "incomplete_reason")
LEAST_IS_WORST = ("gigatransfers_per_second", "lanes", "peer_links_up", "burn_core_mhz")
UNFINISHED = "the run had not finished"


class Record:
    def __init__(self, run_context: Json, file: OutputFile | None) -> None:
        self.run_context = run_context
        self.file = file
        self._would_lose_figures = bool(
            file and file.would_replace and inputs.has_figures(file.path)
        )
        self.machine: Json = {}  # the context of the first process that wrote one
        self.rows: dict[str, list[Json]] = {section: [] for section in SECTIONS}
        self.advice: list[Json] = []
        self.cut_short = ""  # why the run ended early, if it did so by its own decision
        self._bad_checkup: Json = {}  # the doctor's findings, if they were bad in some round
        self._health: Json = {}  # the findings of the whole run, once it has been judged
        self._next_save = 0.0

    @property
    def health(self) -> Json:
        return self._health or judging.unjudged(UNFINISHED, self._bad_checkup)

    def add(self, document: Json, round_number: int, partial: bool = False) -> None:
        """`partial` says that the process was asked to repeat only some of the run's cases."""
        self.machine = self.machine or {
            key: value
            for key, value in privacy.shown_context(document["context"]).items()
            if key not in OF_ONE_PROCESS
        }
        if readings := document["context"].get("checkup"):  # only hipPerfDoctor takes these
            self.machine["checkup"] = _worst_readings(self.machine.get("checkup", {}), readings)
        if (burn := document["context"].get("burn")) and not self._bad_checkup:
            self.machine["burn"] = burn  # that of the first bad round, or else of the last
        if is_bad_checkup(document):
            self._bad_checkup = {key: document.get(key) for key in HEALTH_KEYS}
        for section, rows in self.rows.items():
            rows += [row | {"round": round_number} for row in document.get(section, [])]
        keys = {"round": round_number} | ({"partial": True} if partial else {})
        self.advice += [item | keys for item in document.get("advice", [])]

    def add_failure(self, program: str, round_number: int, reason: str) -> None:
        row = {"name": program, "program": program, "index": None, "reason": reason}
        self.rows["failed"].append(row | {"axes": {}, "axis_units": {}, "round": round_number})

    def of(self, program: str) -> list[Json]:
        return [row for rows in self.rows.values() for row in rows if row["program"] == program]

    def names(self, section: str) -> set[str]:
        return {row["name"] for row in self.rows[section]}

    def document(self, unfinished: str = "") -> Json:
        failures = len(self.names("failed"))
        failed = f"{failures} of the cases or programs failed" if failures else ""
        reason = unfinished or self.cut_short or failed
        context = self.machine | self.run_context | {"complete": not reason}
        if reason:
            context["incomplete_reason"] = reason
        repetitions = grouped(self.rows["benchmarks"], lambda row: row["name"])
        # Google Benchmark's tools expect the repetitions of a case to follow one another.
        benchmarks = [
            row | {"repetitions": len(rows), "repetition_index": position}
            for rows in repetitions.values()
            for position, row in enumerate(rows)
        ]
        return {"context": context, **self.rows, "benchmarks": benchmarks, "advice": self.advice}

    def judge(self, program: Job | None, unfinished: str) -> None:
        """Makes the findings that the next save stores. No row may be added after this."""
        if self.file and self.machine:
            self._health = judging.findings(program, self.document(unfinished), self._bad_checkup)

    def save(self, unfinished: str = "") -> None:
        """Writes the result file. If no program has started, an existing file is left alone."""
        if not (self.file and self.machine):
            return
        asked = self.file.path
        if is_spared := self._would_lose_figures and not self.rows["benchmarks"]:
            self.file.spare_existing_file()
        self.file.write(_text(self.document(unfinished) | self.health))
        if is_spared:
            note = f"note: this run has no figures, so it is {self.file.path} and not {asked}"
            print(printable(note), file=sys.stderr)

    def checkpoint(self) -> None:
        """Saves now and then, so that SIGKILL loses little. Saving takes 0.5% of the time."""
        start = time.monotonic()
        if self.file and self.file.is_stdout:
            return
        if start >= self._next_save and (self.rows["benchmarks"] or not self._would_lose_figures):
            self.save(UNFINISHED)
            self._next_save = start + 200 * (time.monotonic() - start)


def is_bad_checkup(document: Json) -> bool:
    """Says whether hipPerfDoctor wrote this file, and found something bad."""
    return document.get("verdict") == "bad" and "checkup" in document["context"]


def _worst_readings(earlier: Json, later: Json) -> Json:
    """Keeps a fault that the doctor saw in one round alone."""

    def worst(key: str) -> object:
        values = [value for value in (earlier.get(key), later[key]) if value is not None]
        if key == "throttled_by":
            return min(
                values, key=lambda cause: ("power cap" in cause, "policy" in cause), default=None
            )
        return (min if key in LEAST_IS_WORST else max)(values, default=None)

    return {key: worst(key) for key in later}


def _text(document: Json) -> str:
    """Returns the JSON text with one row on each line, as in a program's own file."""
    parts = [f'"context": {json.dumps(document["context"], indent=2)}']
    for section in (*SECTIONS, "advice", "findings"):
        rows = ",".join("\n" + json.dumps(row, separators=(",", ":")) for row in document[section])
        parts.append(f'"{section}": [{rows}\n]')
    others = (key for key in HEALTH_KEYS if key in document and key != "findings")
    parts += [f'"{key}": {json.dumps(document[key])}' for key in others]
    return "{\n" + ",\n".join(parts) + "\n}\n"
