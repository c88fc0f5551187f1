"""Runs the processes of one build in one environment, and interprets how each one ends."""

import os
import re
import signal
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from hipperf import privacy
from hipperf.arguments import without_options
from hipperf.errors import EXIT_BAD, EXIT_OK, EXIT_SKIPPED, EXIT_USAGE, OptionError, UserError
from hipperf.processes.process import Ending, Job
from hipperf.processes.stopping import Stop
from hipperf.results import reader
from hipperf.results.model import DISTURBANCES, Json, is_unoptimized
from hipperf.results.selection import AxisChoice
from hipperf.run import judging
from hipperf.run.catalogue import listed_cases
from hipperf.run.progress import Progress
from hipperf.run.record import Record, is_bad_checkup

SHARED_KEYS = ("hipperf_format", "platform", "is_gpu", "date", "host_name", "device", "quick")
NO_GPU = "No GPU!"
# A program says one of these when the selection is meant for other programs.
NOT_SELECTED = ("no case matches", "--sizes does not apply", "--tests takes 0 to")
# A refused value is the user's mistake. An unknown option is not: another build may know it.
BAD_VALUE = re.compile(r"Bad \w+ argument: ")


@dataclass
class Series:
    programs: dict[str, Path]  # a program that has nothing to measure is removed
    arguments: list[str]
    limit_seconds: float
    record: Record
    progress: Progress
    variables: dict[str, str] = field(default_factory=dict)
    label: str = ""  # the prefix of its messages, such as "OLD: "
    source: str = ""  # its name in a comparison
    axes: AxisChoice = field(default_factory=AxisChoice)  # `arguments` holds their words too
    # The variables that either side of a comparison sets
    compared_variables: set[str] = field(default_factory=set)
    longest_seconds: dict[str, float] = field(default_factory=dict)  # of each program's processes
    has_hung: bool = False
    health_judge: Job | None = None  # a program whose file showed that it knows --judge
    _unselected: list[Path] = field(default_factory=list)  # programs with no matching case
    _said: set[str] = field(default_factory=set)

    def job(self, program: str) -> Job:
        command = [str(self.programs[program]), *self.arguments]
        return Job(command, self.variables, self.limit_seconds)

    def collect(
        self,
        program: str,
        round_number: int,
        path: Path,
        ending: Ending,
        stop: Stop,
        row_keys: Json,
        partial: bool,
    ) -> None:
        """Records what a process left in `path`, and adds `row_keys` to its measured cases."""
        failures = self.record.rows["failed"]
        known = len(failures)
        self.has_hung |= ending.timed_out
        self.longest_seconds[program] = max(self.longest_seconds.get(program, 0), ending.seconds)
        try:
            document = self._read(path)
        except UserError as error:
            reason = str(error).replace(str(path), "its result file")
            self.record.add_failure(program, round_number, reason)
        else:
            if document:
                for row in document["benchmarks"]:
                    row.update(row_keys)
                self.record.add(document, round_number, partial)
                if "judged" in document and not self.health_judge:
                    # The job keeps the run's arguments, which may hold --limits.
                    job = self.job(program)
                    self.health_judge = replace(job, limit_seconds=judging.LIMIT_SECONDS)
                for warning in _warnings(document):
                    self._say_once(warning, f"warn: {warning}")
            if not stop.requested:
                self._check_ending(program, round_number, ending, document)
        for row in failures[known:]:
            self._say_once(row["name"], f"failed: {row['name']}: {row['reason']}")
        self.record.checkpoint()

    def _read(self, path: Path) -> Json:
        """Adds --old-env and --new-env, since a program records only the runtime's variables."""
        if not path.exists():
            return {}
        document: Json = reader.read_document(path)
        reader.from_document(document, str(path))  # refuses a damaged file
        known = os.environ | self.variables
        compared = {name: known[name] for name in sorted(self.compared_variables) if name in known}
        noted = document["context"].get("environment")
        noted = noted if isinstance(noted, dict) else {}
        document["context"]["environment"] = noted | privacy.shown_variables(compared)
        return document

    def note_machine(self, path: Path) -> None:
        """Records the context that a process left in `path`, without its figures."""
        with suppress(UserError):
            if document := self._read(path):
                self.record.add({"context": document["context"]}, 0)

    def add_hang(self, program: str, round_number: int, ending: Ending) -> None:
        reason = f"hung: not finished after {ending.seconds:.0f} s, when the --budget ran out"
        self.has_hung = True
        self.record.add_failure(program, round_number, reason)
        self._say_once(program, f"failed: {program}: {reason}")

    def borrow_machine_if_hung(self, other: "Series") -> None:
        """A side that hung before it wrote anything needs a context, so that it can be judged."""
        if self.has_hung and other.record.machine and not self.record.machine:
            known = other.record.machine.items()
            self.record.machine = {key: value for key, value in known if key in SHARED_KEYS}

    def _say_once(self, topic: str, line: str) -> None:
        if topic not in self._said:
            self._said.add(topic)
            self.progress.say(self.label + line)

    def _check_ending(
        self, program: str, round_number: int, ending: Ending, document: Json
    ) -> None:
        passed = ending.code in (EXIT_OK, EXIT_SKIPPED) and not ending.timed_out
        if not document and round_number == 0:
            if ending.code == EXIT_USAGE and any(text in ending.complaint for text in NOT_SELECTED):
                self._unselected.append(self.programs[program])
                self._leave_out(program)
                return
            if passed:
                note = f"note: {program} writes no result file, and is left out"
                self.progress.say(self.label + note)
                self._leave_out(program)
                return
        if not self.record.machine:
            if ending.code == EXIT_USAGE:
                kind = OptionError if BAD_VALUE.match(ending.complaint) else UserError
                raise kind(f"{self.label}{program}: {ending.complaint}")
            if ending.complaint.startswith(NO_GPU):
                raise UserError(self.label + ending.complaint, EXIT_BAD)
        if not (document and _accounts_for(document, ending)):
            self.record.add_failure(program, round_number, self._reason(ending))

    def _leave_out(self, program: str) -> None:
        del self.programs[program]
        del self.record.run_context["programs"][program]

    def _reason(self, ending: Ending) -> str:
        if ending.timed_out:
            how = f"hung: not finished after {self.limit_seconds:g} s (--time-limit)"
        elif ending.code < 0:
            how = f"crashed: signal {-ending.code} ({signal.strsignal(-ending.code)})"
        else:
            how = f"ended early with exit code {ending.code}"
        return f"{how}; it printed: {ending.complaint}" if ending.complaint else how

    def _advice(self, stop: Stop) -> str:
        """Returns what the programs offer in place of an --axis that matched nothing."""
        if not self.axes:
            return ""
        words = without_options(("--axis",), self.arguments)
        cases = [
            case
            for program in self._unselected
            for case in listed_cases([str(program), *words], self.variables, stop)
        ]
        return f": {self.axes.advice(cases)}" if cases and not stop.requested else ""

    def check_started(self, stop: Stop) -> None:
        """Raises an error if a round has ended and no program has written results yet."""
        if self.record.machine:
            return
        if self.record.rows["failed"]:
            raise UserError(f"{self.label}no program got as far as writing results", EXIT_BAD)
        if self._unselected:
            subset = " in the --quick subset" if "--quick" in self.arguments else ""
            message = f"no case of any program matches the selection{subset}{self._advice(stop)}"
            raise UserError(self.label + message)
        raise UserError(f"{self.label}none of the chosen programs writes a result file")


def _warnings(document: Json) -> Iterator[str]:
    """Repeats the programs' warnings about their figures, because their output is not shown."""
    flags = {flag for row in document["benchmarks"] for flag in row.get("flags", ())}
    for flag, cause in DISTURBANCES.items():
        if flag in flags:
            yield f"{cause}, so some rows have the flag `{flag}` and will not be judged"
    if is_bad_checkup(document):
        yield f"hipPerfDoctor says: {document.get('answer')}"
    if is_unoptimized(document["context"]):
        yield "the programs were built without optimization, so their figures are too slow"


def _accounts_for(document: Json, ending: Ending) -> bool:
    """Says whether the program ran to its end, so that its file lists every chosen case."""
    if ending.timed_out:
        return False
    if ending.code == EXIT_BAD and is_bad_checkup(document):
        return True  # hipPerfDoctor's verdict is about the machine, and not about the run
    if ending.code == EXIT_BAD:
        # A program that its watchdog ended has a failed case too, but never ran the later ones.
        return bool(document.get("failed")) and ending.complaint.endswith("cases failed")
    return ending.code in (EXIT_OK, EXIT_SKIPPED) and document["context"].get("complete") is True
