"""The answer to "is this GPU healthy?" for each run, with which the page opens."""

from collections.abc import Sequence
from dataclasses import dataclass

from hipperf.grouping import grouped
from hipperf.report.runs import Run
from hipperf.results import health
from hipperf.results.model import Results

NO_FILE_PASSES = (
    "This GPU cannot be judged, because none of these files has all that a pass needs. "
    "Add the file of hipPerfDoctor --json."
)


@dataclass(frozen=True)
class Answer:
    run: Run
    checkup: health.Checkup

    def checks(self, *verdicts: str) -> list[health.Check]:
        """Returns the checks that have one of the verdicts, in the order of the verdicts."""
        return [
            one for verdict in verdicts for one in self.checkup.checks if one.verdict == verdict
        ]


def _joined(checkups: list[health.Checkup]) -> health.Checkup:
    """Puts together the findings of the files that different programs wrote on one GPU.

    Each check has its worst verdict. A pass needs that one file has earned it, and none hinders it.
    """
    if len(checkups) == 1:
        return checkups[0]
    by_name = grouped((one for own in checkups for one in own.checks), lambda check: check.name)
    checks = tuple(max(own, key=lambda check: check.gravity) for own in by_name.values())

    def titles(verdict: str) -> str:
        return ", ".join(check.title for check in checks if check.verdict == verdict)

    # An unknown check has a cause if something kept the GPU from being judged, as another process.
    hindered = [
        own
        for own in checkups
        if not own.is_current or any(one.verdict == "unknown" and one.cause for one in own.checks)
    ]
    if titles("bad"):
        verdict, answer = "bad", f"These checks are bad: {titles('bad')}."
    elif hindered:
        verdict, answer = "undecided", hindered[0].answer
    elif all(own.verdict == "undecided" for own in checkups):
        verdict, answer = "undecided", NO_FILE_PASSES
    elif titles("warn"):
        verdict, answer = "warn", f"Nothing is bad, but these checks warn: {titles('warn')}."
    else:
        verdict, answer = "ok", f"Nothing is bad in any of the {len(checkups)} files."
    return health.Checkup(checks, verdict, answer, all(own.is_current for own in checkups))


def of_runs(runs: list[Run], whole_files: Sequence[Results]) -> list[Answer]:
    """Reads the whole files' findings, which a file narrowed by --axis would no longer fit."""
    whole = {file.source: file for file in whole_files}
    return [
        Answer(run, _joined([health.checkup_of(whole.get(one.source, one)) for one in run.files]))
        for run in runs
    ]
