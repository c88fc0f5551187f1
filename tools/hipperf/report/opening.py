"""The first screen: what went wrong, the GPU's health, and its headline figures."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from hipperf.grouping import grouped
from hipperf.render.document import (
    Banner,
    Block,
    Card,
    Cards,
    Cell,
    Column,
    Fold,
    Kind,
    Lines,
    Row,
    Table,
    Tone,
)
from hipperf.report.runs import NOTABLE_RATIO, Run
from hipperf.results import health, summary
from hipperf.results.model import DISTURBANCES
from hipperf.text import counted, figure, listing

TONES: dict[str, Tone] = {"ok": "ok", "warn": "warn", "bad": "bad", "undecided": "warn"}
VERDICTS = {"ok": "✓ ok", "warn": "! warn", "bad": "✗ bad", "unknown": "? not judged"}
MAX_REASONS = 3
NO_FILE_PASSES = (
    "This GPU cannot be judged, because none of these files has all that a pass needs. "
    "Add the file of hipPerfDoctor --json."
)


def _troubles(run: Run) -> Iterator[Banner]:
    for file in run.whole_files:
        if file.incomplete_reason:
            yield Banner(f"{file.source} is incomplete: {file.incomplete_reason}", "bad")
    if failed := {row.key: row for file in run.whole_files for row in file.failed}:
        reasons = [
            f"{listing([row.name for row in own], MAX_REASONS)}: {reason}"
            for reason, own in grouped(failed.values(), lambda row: row.reason).items()
        ]
        more = ["The others are under Every case."] if reasons[MAX_REASONS:] else []
        sentence = run.lettered(f"{counted(len(failed), 'case')} failed.")
        yield Banner(sentence, "bad", reasons[:MAX_REASONS] + more)
    rows = [row for file in run.whole_files for row in chain(*file.cases.values())]
    for flag, cause in DISTURBANCES.items():
        if count := len({row.key for row in rows if flag in row.flags}):
            sentence = run.lettered(f"In {counted(count, 'case')}, {cause}.")
            yield Banner(sentence, "bad", [f"Figures with the flag `{flag}` may be too slow."])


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


def _figure_row(run: Run, one: summary.Headline) -> Row:
    unit = one.unit.replace("us", "µs")
    limit = Cell(f"expected {one.expected.partition(',')[0]}".replace(" us", " µs"))
    if one.share:
        text = f"{one.share:.0%} of the limit of {figure(one.limit)} {unit}"
        limit = Cell(text, share=min(one.share, 1))
    verdict = Cell(VERDICTS[one.verdict], TONES.get(one.verdict, ""))
    value = f"{figure(one.value)} {unit}"
    return Row(
        [run.lettered(one.title), value, verdict, limit if one.share or one.expected else ""]
    )


def _figures(runs: list[Run]) -> Table:
    """If several files of a run have a figure, this shows the one with the worst verdict."""
    rows = []
    for _, title, *_ in summary.HEADLINES:
        for run in runs:
            if own := [one for s in run.summaries for one in s.figures if one.title == title]:
                worst = max(own, key=lambda one: health.MILDEST_FIRST.index(one.verdict))
                rows.append(_figure_row(run, worst))
    return Table([Column(""), Column("", Kind.NUMBER), Column(""), Column("")], rows, "figures")


def _changes(run: Run) -> str:
    counts = Counter(case.direction for case in run.cases.values() if case.slowdown)
    return (
        f"{run.letter} has {counted(counts.total(), 'case')} in common with A: {counts['slower']} "
        f"slower and {counts['faster']} faster by {NOTABLE_RATIO - 1:.0%} or more. "
        "Only `hipperf compare` tells such changes from noise."
    )


def _checks(run: Run, checkup: health.Checkup) -> Iterator[Block]:
    for verdict, title in ("ok", "Checks that passed"), ("unknown", "Checks that were not made"):
        own = [check for check in checkup.checks if check.verdict == verdict]
        if rows := [Row([check.title, check.figure, check.expected]) for check in own]:
            table = Table([Column("Check"), Column("Found"), Column("Expected")], rows, "checks")
            yield Fold(run.lettered(f"{title} ({len(rows)})"), [table], is_open=False)


def blocks(runs: list[Run]) -> Iterator[Block]:
    """Reads the whole files, so that --axis cannot make a run look better than it was."""
    if not runs[0].files[0].is_gpu:
        source = "These figures come from the host platform, which runs on a CPU."
        yield Banner(f"{source} They are not a GPU's.", "bad")
    checkups = {run: _joined([one.health for one in run.summaries]) for run in runs}
    for run, checkup in checkups.items():
        yield from _troubles(run)
        skipped = {row.key for file in run.files for row in file.skipped}
        notes = [
            f"{run.label}: {counted(len(run.cases), 'case')} measured, {len(skipped)} skipped."
        ]
        yield Banner(run.lettered(checkup.answer), TONES[checkup.verdict], notes)
        faults = [check for check in checkup.checks if check.verdict in ("bad", "warn")]
        yield Cards([_finding(one) for one in sorted(faults, key=lambda c: -c.gravity)], "findings")
    yield _figures(runs)
    yield Lines(list(map(_changes, runs[1:])))
    for run, checkup in checkups.items():
        yield from _checks(run, checkup)
