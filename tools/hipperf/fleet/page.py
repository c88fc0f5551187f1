"""Fills the template of the fleet's page, which has a table of GPUs by checks for each model."""

from dataclasses import dataclass

from hipperf.fleet import findings
from hipperf.fleet.findings import MEANINGS
from hipperf.fleet.ranking import Ranking, Standing
from hipperf.render import pages
from hipperf.results.dates import day

# A browser lays out only the rows that are not folded, so a large fleet's page opens quickly.
OPEN_ROWS = 100
OPEN_HEALTHY_ROWS = 16
SHOWN_CASES = 10


@dataclass(frozen=True)
class Table:
    """Some rows of a model's GPUs."""

    standings: list[Standing]
    folded: str = ""  # what the rows are, if they are shown only on request


def _tables(group: Ranking) -> list[Table]:
    healthy = [one for one in group.standings if one.verdict == "ok"]
    healthy.sort(key=lambda one: not (one.slow_cases or one.gpu.checks_that_are("warn")))
    others = [one for one in group.standings if one.verdict != "ok"]
    tables = [
        Table(others[:OPEN_ROWS] + healthy[:OPEN_HEALTHY_ROWS]),
        Table(others[OPEN_ROWS:], "that did not pass"),
        Table(healthy[OPEN_HEALTHY_ROWS:], "that passed"),
    ]
    return [table for table in tables if table.standings]


def _columns(group: Ranking) -> tuple[dict[str, str], list[str]]:
    """Returns the title of each check that some GPU has figures for, and the others' titles."""
    checks = [check for one in group.standings for check in one.gpu.checks.values()]
    known = {check.name for check in checks if check.verdict != "unknown"}
    titles = {check.name: check.title for check in checks}
    return (
        {name: title for name, title in titles.items() if name in known},
        [title for name, title in titles.items() if name not in known],
    )


def render(found: findings.Findings) -> str:
    dates = (day(one.gpu.date) for group in found.groups for one in group.standings)
    words = {subject.word for subject in found.verdict.subjects}
    return pages.render(
        "fleet/page.html",
        found=found,
        outcome=pages.TONES[found.verdict.exit_code],
        days=sorted(set(filter(None, dates))),
        meanings={word: text for word, text in MEANINGS.items() if word in words},
        tables=_tables,
        columns=_columns,
        title=findings.title,
        details=lambda standing, group: findings.details(standing, group.labels, SHOWN_CASES),
        condemning=findings.CONDEMNING,
    )
