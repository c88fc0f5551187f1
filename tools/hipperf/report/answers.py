"""The answer to "is this GPU healthy?" for each run, with which the page opens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hipperf import health
from hipperf.grouping import grouped
from hipperf.report.runs import Run
from hipperf.results.model import Results


@dataclass(frozen=True)
class Answer:
    run: Run
    checkup: health.Checkup

    def checks(self, *verdicts: str) -> list[health.Check]:
        """Returns the checks that have one of the verdicts, in the order of the verdicts."""
        return [
            one for verdict in verdicts for one in self.checkup.checks if one.verdict == verdict
        ]


def _joined(files: list[Results]) -> Results:
    """Makes one result of the files that different programs wrote on one GPU."""
    rows = (row for file in files for rows in file.cases.values() for row in rows)
    # Only some programs write some keys. Where several files have a key, the first one counts.
    settings = (setting for file in reversed(files) for setting in file.context.items())
    return replace(
        files[0],
        context={key: value for key, value in settings if value is not None},
        cases=grouped(rows, lambda row: row.name),
        skipped=[row for file in files for row in file.skipped],
        failed=[row for file in files for row in file.failed],
    )


def of_runs(runs: list[Run], whole_files: Sequence[Results]) -> list[Answer]:
    """Judges the whole files, so that narrowing the page with --axis cannot hide a fault."""
    whole = {file.source: file for file in whole_files}
    return [
        Answer(run, health.examine(_joined([whole.get(file.source, file) for file in run.files])))
        for run in runs
    ]
