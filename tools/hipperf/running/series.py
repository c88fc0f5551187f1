"""The processes of one build in one environment, and what each way of ending means."""

import re
import signal
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from hipperf import results
from hipperf.errors import EXIT_BAD, EXIT_OK, EXIT_SKIPPED, EXIT_USAGE, OptionError, UserError
from hipperf.results import Json
from hipperf.running.process import Ending, run_process
from hipperf.running.progress import Progress
from hipperf.running.record import Record
from hipperf.running.stopping import Stop

NO_GPU = "No GPU!"
# How a program says that the selection is meant for other programs.
NOT_SELECTED = ("no case matches", "--sizes does not apply", "--tests takes 0 to")
# How it refuses a value. An option that it does not know may be known to another build.
BAD_VALUE = re.compile(r"Bad \w+ argument: ")


@dataclass
class Series:
    programs: dict[str, Path]  # less those that turn out to have nothing to measure
    arguments: list[str]
    limit_seconds: float
    record: Record
    variables: dict[str, str] = field(default_factory=dict)
    label: str = ""  # what its messages start with
    source: str = ""  # what a comparison calls it
    _unselected: bool = False
    _said: set[str] = field(default_factory=set)

    def run(
        self, program: str, round_number: int, stop: Stop, progress: Progress, tests: str = ""
    ) -> None:
        progress.start_process(self.label + program)
        failures = self.record.rows["failed"]
        known = len(failures)
        with tempfile.TemporaryDirectory(prefix="hipperf-") as folder:
            path = Path(folder, "result.json")
            command = [str(self.programs[program]), *self.arguments]
            command += ["--tests", tests] if tests else []
            command += ["--json", str(path).replace("%", "%%")]
            ending = run_process(command, self.variables, self.limit_seconds, stop, progress.tick)
            try:
                document = _read(path)
            except UserError as error:
                reason = str(error).replace(str(path), "its result file")
                self.record.add_failure(program, round_number, reason)
            else:
                if document:
                    _note_variables(document["context"], self.variables)
                    self.record.add(document, round_number)
                if not stop.requested:
                    self._judge(program, round_number, ending, document, progress)
        for row in failures[known:]:
            if row["name"] not in self._said:
                self._said.add(row["name"])
                progress.say(f"{self.label}failed: {row['name']}: {row['reason']}")
        self.record.checkpoint()

    def _judge(
        self, program: str, round_number: int, ending: Ending, document: Json, progress: Progress
    ) -> None:
        passed = ending.code in (EXIT_OK, EXIT_SKIPPED) and not ending.timed_out
        if not document and round_number == 0:
            if ending.code == EXIT_USAGE and any(text in ending.complaint for text in NOT_SELECTED):
                self._unselected = True
                self._leave_out(program)
                return
            if passed:
                progress.say(f"{self.label}note: {program} writes no result file, and is left out")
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

    def check_started(self) -> None:
        """For the end of the first round. A result file needs the context from some program."""
        if self.record.machine:
            return
        if self.record.rows["failed"]:
            raise UserError(f"{self.label}no program got as far as writing results", EXIT_BAD)
        if self._unselected:
            subset = " in the --quick subset" if "--quick" in self.arguments else ""
            raise UserError(f"{self.label}no case of any program matches the selection{subset}")
        raise UserError(f"{self.label}none of the chosen programs writes a result file")


def _read(path: Path) -> Json:
    if not path.exists():
        return {}
    document: Json = results.read_document(path)
    results.from_document(document, str(path))
    return document


def _note_variables(context: Json, variables: dict[str, str]) -> None:
    """A program notes only the runtime's own, but the command that repeats a case needs all."""
    noted = context.get("environment")
    context["environment"] = (noted if isinstance(noted, dict) else {}) | variables


def _accounts_for(document: Json, ending: Ending) -> bool:
    """Whether the program reached its own end, so that its file tells the whole story."""
    if ending.timed_out:
        return False
    if ending.code == EXIT_BAD:
        # A program that its watchdog ended has a failed case too, but has left out the later ones.
        return bool(document.get("failed")) and ending.complaint.endswith("cases failed")
    return ending.code in (EXIT_OK, EXIT_SKIPPED) and document["context"].get("complete") is True
