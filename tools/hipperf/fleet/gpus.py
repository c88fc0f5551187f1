"""Works out what counts of the several runs that one GPU may have.

Each case is judged by the newest run that has it, and runs of one date count as further rounds. An
older run never clears a GPU. A failure, a disturbance or a bad check stands until newer runs have
made that measurement again.
"""

from collections import Counter
from itertools import chain

from hipperf.fleet.runs import MIN_ROUNDS, WHOLE_RUN, GpuRun
from hipperf.results.health import Check
from hipperf.results.model import CaseKey
from hipperf.text import figure

VERIFICATION = "verification"  # the check of failed cases, which a fleet follows case by case


def _undisturbed_rounds(run: GpuRun) -> Counter[CaseKey]:
    return Counter({case: len(times) for case, times in run.times.items()}) + run.cold_rounds


def _redone(run: GpuRun, newer: list[GpuRun]) -> set[CaseKey]:
    """Returns the run's cases that newer runs have measured in enough undisturbed rounds.

    The crash of a program, or the early end of a run, is among them once all its cases are.
    """
    had, again = _undisturbed_rounds(run), sum(map(_undisturbed_rounds, newer), Counter[CaseKey]())
    for case, rows in [*run.disturbed.items(), *run.failures.items()]:
        had[case] += len(rows)
    redone = {case for case, count in had.items() if again[case] >= min(count, MIN_ROUNDS)}
    crashes = {case for case in run.failures if case.name == case.program}
    for crash in crashes:
        own = {case for case in had | again if crash == WHOLE_RUN or case.program == crash.program}
        if own & again.keys() and (own & had.keys()) - crashes <= redone:
            redone.add(crash)
    return redone


def _checks_made(runs: list[GpuRun]) -> set[str]:
    return {name for run in runs for name, one in run.checks.items() if one.verdict != "unknown"}


class Gpu:
    def __init__(self, newest: GpuRun) -> None:
        """The GPU has no results until its runs are added, from the newest to the oldest."""
        self.newest, self.place = newest, newest.place
        self.facts, self.driver = newest.facts, newest.driver
        self.runs: list[GpuRun] = []
        self.former_runs: list[GpuRun] = []  # of cards that this one has taken the place of
        self.files: list[str] = []  # those of which something counts
        self.unchecked_files: list[str] = []  # those of them that need findings
        self.is_checked = False
        self.checks: dict[str, Check] = {}
        self.dates: dict[CaseKey, float] = {}  # of the newest run that has the case
        self.times: dict[CaseKey, list[float]] = {}  # the rounds of that date
        self.earlier_times: dict[CaseKey, list[float]] = {}  # may confirm that a case is slow
        self.skipped: dict[CaseKey, str] = {}
        self.failures: dict[CaseKey, list[str]] = {}
        self.disturbed: dict[CaseKey, list[str]] = {}

    @property
    def label(self) -> str:
        host, _, device, _ = self.place
        return host if device is None else f"{host} GPU {device}"

    @property
    def replaced_files(self) -> list[str]:
        return [run.file for run in self.runs + self.former_runs if run.file not in self.files]

    @property
    def disturbances(self) -> Counter[str]:
        """Returns the number of rows with each flag."""
        return Counter(chain.from_iterable(self.disturbed.values()))

    def checks_that_are(self, *verdicts: str) -> list[Check]:
        return [check for check in self.checks.values() if check.verdict in verdicts]

    def rounds(self, case: CaseKey) -> list[float]:
        """Returns the case's times in the newest run, and then those in older runs."""
        return self.times.get(case, []) + self.earlier_times.get(case, [])

    def figure(self, case: CaseKey, time_ns: float) -> str:
        """Words a time of the case, as a bandwidth if the case moves data."""
        size = next((run.sizes[case] for run in self.runs if case in run.sizes), None)
        return f"{figure(size / time_ns)} GB/s" if size else f"{time_ns / 1e3:.3f} us"

    def add(self, run: GpuRun, max_age: float) -> None:
        newer = [other for other in self.runs if other.date > run.date]
        self.runs.append(run)
        for case in [*run.times, *run.skipped, *run.disturbed]:
            self.dates.setdefault(case, run.date)
        is_recent = run.date >= self.newest.date - max_age
        if is_recent:
            self.facts, self.driver = run.facts | self.facts, self.driver or run.driver
        is_used = self._add_health(run, newer)
        for case, times in run.times.items():
            if self.dates[case] == run.date:
                self.times.setdefault(case, []).extend(times)
            elif is_recent and len(self.rounds(case)) < MIN_ROUNDS:
                self.earlier_times.setdefault(case, []).extend(times)
                is_used = True
        redone = _redone(run, newer) if newer else set()
        for joined, own in (self.failures, run.failures), (self.disturbed, run.disturbed):
            for case in own:
                if case not in redone:
                    joined.setdefault(case, []).extend(own[case])
                    is_used = True
        if is_used:
            self.files.append(run.file)
            self.skipped |= {c: why for c, why in run.skipped.items() if self.dates[c] == run.date}

    def _add_health(self, run: GpuRun, newer: list[GpuRun]) -> bool:
        """Adds the checks of a run that has the newest of some figures, or that may show a fault.

        Returns whether it is such a run. One check may rest on the readings of another, so a run's
        checks stand until newer runs have made them all. Without findings, any reading may be a
        fault until it has been taken again.
        """
        checks = run.checks
        if newer:
            is_redone = _checks_made([run]) <= _checks_made(newer)
            is_read_again = any(one.is_checked and run.readings <= one.readings for one in newer)
            is_bad = not is_redone and any(check.verdict == "bad" for check in checks.values())
            has_newest_times = any(self.dates[case] == run.date for case in run.times)
            if not (has_newest_times or is_bad or (run.needs_findings and not is_read_again)):
                return False
            checks = {} if is_redone else {n: c for n, c in checks.items() if n != VERIFICATION}
        for name, check in checks.items():
            if name not in self.checks or check.gravity > self.checks[name].gravity:
                self.checks[name] = check
        self.is_checked |= run.is_checked
        if run.needs_findings:
            self.unchecked_files.append(run.file)
        return True
