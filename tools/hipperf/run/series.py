"""Runs the processes of one build in one environment, and interprets how each one ends."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from hipperf import privacy
from hipperf.arguments import without_options
from hipperf.errors import EXIT_BAD, EXIT_OK, EXIT_SKIPPED, EXIT_USAGE, OptionError, UserError
from hipperf.processes.process import KEPT_OUTPUT_BYTES, SHOW_PROGRESS, Ending, Job
from hipperf.processes.stopping import Stop
from hipperf.results import reader
from hipperf.results.model import DISTURBANCES, Json, is_unoptimized
from hipperf.results.selection import AxisChoice
from hipperf.run import classic, judging
from hipperf.run.catalogue import listed_cases
from hipperf.run.endings import accounts_for, charge, reason_for
from hipperf.run.figures import MAX_OUTPUT_BYTES, LineReader
from hipperf.run.progress import Progress
from hipperf.run.record import Record, is_bad_checkup

SHARED_KEYS = ("hipperf_format", "platform", "is_gpu", "date", "host_name", "device", "quick")
NO_GPU = "No GPU!"
# A program says one of these when the selection is meant for other programs.
NOT_SELECTED = ("no case matches", "--sizes does not apply", "--tests takes 0 to")
# A refused value is the user's mistake. An unknown option is not: another build may know it.
BAD_VALUE = re.compile(r"Bad \w+ argument: ")


class Attempt(NamedTuple):
    """One start of a program on one side."""

    program: str
    round_number: int
    path: Path  # of its result file
    row_keys: Json  # to add to its measured cases
    is_partial: bool  # it was to repeat only some of the run's cases
    restarts: int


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
    lines: LineReader = field(default_factory=LineReader)
    command: str = ""  # that of --command. The path of its one program is then its folder.
    may_share: bool = True  # its programs may run in one process
    # The variables that either side of a comparison sets
    compared_variables: set[str] = field(default_factory=set)
    longest_seconds: dict[str, float] = field(default_factory=dict)  # of each program's processes
    has_hung: bool = False
    health_judge: Job | None = None  # a program whose file showed that it knows --judge
    _unselected: list[Path] = field(default_factory=list)  # programs with no matching case
    _said: set[str] = field(default_factory=set)
    _classic: set[str] = field(default_factory=set)  # programs that write no result file

    def job(self, program: str, words: Sequence[str] = (), path: Path | None = None) -> Job:
        """`words` follow the run's own arguments, and `path` gets the result file."""
        kept = MAX_OUTPUT_BYTES if self.lines.patterns else KEPT_OUTPUT_BYTES
        if self.command:
            shell = [*privacy.SHELL, self.command]
            return Job(shell, self.variables, self.limit_seconds, kept, self.programs[program])
        command = [str(self.programs[program]), *self.arguments, *words]
        job = Job(command, self.variables, self.limit_seconds, kept)
        if not path:
            return job
        context = {classic.CONTEXT_VARIABLE: str(classic.context_path(path))}
        return job.writing_to(path).with_variables(
            SHOW_PROGRESS | (context if self.lines.patterns else {})
        )

    def collect(self, attempt: Attempt, ending: Ending, stop: Stop) -> str:
        """Records what a program left, and returns the --tests of cases that it did not reach."""
        program, rest = attempt.program, ""
        failures = self.record.rows["failed"]
        known = len(failures)
        self.has_hung |= ending.timed_out
        self.longest_seconds[program] = max(self.longest_seconds.get(program, 0), ending.seconds)
        try:
            document = self._read(attempt.path)
        except UserError as error:
            reason = str(error).replace(str(attempt.path), "its result file")
            self.record.add_failure(program, attempt.round_number, reason)
        else:
            is_accounted_for = stop.requested
            if document and not stop.requested and ending.code not in (EXIT_OK, EXIT_SKIPPED):
                reason = reason_for(ending, self.limit_seconds)
                is_accounted_for, rest = charge(document, ending, reason, attempt.restarts)
            if document:
                self._add(attempt, document)
            if not is_accounted_for:
                self._check_ending(attempt, ending, document)
        for row in failures[known:]:
            self._say_once(row["name"], f"failed: {row['name']}: {row['reason']}")
        self.record.checkpoint()
        return rest

    def _add(self, attempt: Attempt, document: Json) -> None:
        for row in document["benchmarks"]:
            row.update(attempt.row_keys)
        self.record.add(document, attempt.round_number, attempt.is_partial)
        if "judged" in document and not self.health_judge:
            # The job keeps the run's arguments, which may hold --limits.
            job = self.job(attempt.program)
            self.health_judge = replace(job, limit_seconds=judging.LIMIT_SECONDS)
        for warning in _warnings(document):
            self._say_once(warning, f"warn: {warning}")

    def _add_classic(self, attempt: Attempt, ending: Ending) -> None:
        """Records a program that passed without a result file, by the lines that it printed."""
        program = attempt.program
        sections = classic.sections(program, ending, self.lines)
        if self.lines.patterns and not self.record.machine:
            self.note_machine(classic.context_path(attempt.path))
        if not (sections["benchmarks"] or sections["failed"] or program in self._classic):
            reason = sections["skipped"][0]["reason"]
            self.progress.say(f"{self.label}note: {program} is not judged, because {reason}")
            self._leave_out(program)
        self._classic.add(program)
        self._add(attempt, sections)

    def _read(self, path: Path) -> Json:
        if not path.exists():
            return {}
        document: Json = reader.read_document(path)
        reader.from_document(document, str(path))  # refuses a damaged file
        self._add_compared_variables(document["context"])
        return document

    def _add_compared_variables(self, context: Json) -> None:
        """Adds --old-env and --new-env, since a program records only the runtime's variables."""
        known = os.environ | self.variables
        compared = {name: known[name] for name in sorted(self.compared_variables) if name in known}
        noted = context.get("environment")
        noted = noted if isinstance(noted, dict) else {}
        context["environment"] = noted | privacy.shown_variables(compared)

    def note_machine(self, path: Path) -> None:
        """Records the context that a process left in `path`, without its figures."""
        with suppress(UserError):
            if document := self._read(path):
                self.record.add({"context": document["context"]}, 0)

    def add_hang(self, program: str, round_number: int, ending: Ending) -> None:
        reason = f"hung: not finished after {ending.seconds:.0f} s, when the --budget ran out"
        self.has_hung = True
        self._fail(program, round_number, reason)

    def add_bad_exit(self, program: str, round_number: int, ending: Ending) -> None:
        """`program` was the last one in a shared process, which then failed as it exited."""
        how = reason_for(ending, self.limit_seconds)
        reason = f"the process that it shared with other programs {how}"
        self._fail(program, round_number, reason)

    def _fail(self, program: str, round_number: int, reason: str) -> None:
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

    def _check_ending(self, attempt: Attempt, ending: Ending, document: Json) -> None:
        program, round_number = attempt.program, attempt.round_number
        passed = ending.code in (EXIT_OK, EXIT_SKIPPED) and not ending.timed_out
        if not document:
            is_refusal = ending.code == EXIT_USAGE and round_number == 0 and not self.command
            if is_refusal and any(text in ending.complaint for text in NOT_SELECTED):
                self._unselected.append(self.programs[program])
                self._leave_out(program)
                return
            if passed and not any(row.get("index") is not None for row in self.record.of(program)):
                self._add_classic(attempt, ending)
                return
        if not (self.record.machine or self.command):
            if ending.code == EXIT_USAGE:
                kind = OptionError if BAD_VALUE.match(ending.complaint) else UserError
                raise kind(f"{self.label}{program}: {ending.complaint}")
            if ending.complaint.startswith(NO_GPU):
                raise UserError(self.label + ending.complaint, EXIT_BAD)
        if not (document and accounts_for(document, ending)):
            self.record.add_failure(program, round_number, reason_for(ending, self.limit_seconds))

    def _leave_out(self, program: str) -> None:
        del self.programs[program]
        del self.record.run_context["programs"][program]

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
        has_lines = self.lines.patterns and any(self.record.rows.values())
        if has_lines and not self.record.machine:
            self.record.machine = classic.unknown_machine()
            self._add_compared_variables(self.record.machine)
        if self.record.machine:
            return
        if self.record.rows["failed"]:
            raise UserError(f"{self.label}no program got as far as writing results", EXIT_BAD)
        if self._unselected:
            subset = " in the --quick subset" if "--quick" in self.arguments else ""
            message = f"no case of any program matches the selection{subset}{self._advice(stop)}"
            raise UserError(self.label + message)
        raise UserError(
            f"{self.label}none of the chosen programs writes a result file; see --figure"
        )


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
