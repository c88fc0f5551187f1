"""The answer to "is this GPU healthy?" for each run, with which the page opens."""

from collections.abc import Iterator

from hipperf.grouping import grouped
from hipperf.render.document import Banner, Block, Card, Cards, Column, Fold, Row, Table, Tone
from hipperf.report.runs import Run
from hipperf.results import health
from hipperf.results.model import Results

TONES: dict[str, Tone] = {"ok": "ok", "warn": "warn", "bad": "bad", "undecided": ""}
NO_FILE_PASSES = (
    "This GPU cannot be judged, because none of these files has all that a pass needs. "
    "Add the file of hipPerfDoctor --json."
)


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


def _finding(check: health.Check) -> Card:
    parts = {"Expected": check.expected, "Likely cause": check.cause, "Next step": check.advice}
    lines = [f"{name}: {text}" for name, text in parts.items() if text]
    return Card(f"{check.verdict} {check.title}: {check.figure}", lines, TONES[check.verdict])


def _listed(title: str, checks: list[health.Check], is_open: bool) -> Iterator[Block]:
    if rows := [Row([check.title, check.figure, check.expected]) for check in checks]:
        table = Table([Column("Check"), Column("Found"), Column("Expected")], rows, "checks")
        yield Fold(f"{title} ({len(rows)})", [table], is_open)


def blocks(runs: list[Run], whole_files: list[Results]) -> Iterator[Block]:
    """Reads the whole files' findings, which a file narrowed by --axis would no longer fit."""
    whole = {file.source: file for file in whole_files}
    for run in runs:
        checkup = _joined([health.checkup_of(whole[file.source]) for file in run.files])
        notes = [run.label] if run.letter else []
        yield Banner(run.lettered(checkup.answer), TONES[checkup.verdict], notes)
        checks = grouped(checkup.checks, lambda check: check.verdict)
        yield Cards(list(map(_finding, checks.get("bad", []) + checks.get("warn", []))), "findings")
        yield from _listed("Checks that passed", checks.get("ok", []), is_open=len(runs) == 1)
        yield from _listed("Checks that could not be made", checks.get("unknown", []), False)
