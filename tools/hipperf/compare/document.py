"""Puts a comparison into a document."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial

from hipperf.compare import closeup, data, wording
from hipperf.compare.model import REGRESSIONS, UNDECIDED, CaseVerdict, Comparison, Entry
from hipperf.compare.subjects import verdict_of
from hipperf.grouping import grouped
from hipperf.render.document import (
    Bar,
    Column,
    Document,
    Fold,
    Kind,
    Lines,
    Records,
    Row,
    Section,
    Table,
    Tone,
)
from hipperf.text import listing

COLUMNS = [
    Column("Verdict"),
    Column("Change", Kind.NUMBER),
    Column("", Kind.BAR),
    *(Column(title, Kind.NUMBER) for title in ("90% interval", "Old us", "New us", "Rounds")),
    Column("Case"),
]
MEANINGS = {
    CaseVerdict.FAILED: "the case or its program fails in NEW, and did not in OLD, or not as often",
    CaseVerdict.VANISHED: "OLD measured the case, but NEW skipped it or lacks it",
    CaseVerdict.SLOWER: "it became worse by more than the minimum effect",
    CaseVerdict.ACCEPTED: "it became worse, but by no more than --accept allows",
    CaseVerdict.NOISY: "the rounds differ too much to show a change or to rule one out",
    CaseVerdict.TOO_FEW_ROUNDS: "the change is listed, but not judged",
    CaseVerdict.DISTURBED: "the GPU was shared or throttled, so the case was not judged",
    CaseVerdict.STILL_FAILING: "the case fails on both sides, always or at times",
    CaseVerdict.FASTER: "it became better by more than the minimum effect",
    CaseVerdict.ADDED: "only NEW measured the case",
    CaseVerdict.SKIPPED: "neither side measured the case",
    CaseVerdict.SAME: "the time changed by less than the minimum effect",
}
LEGEND = (
    "A change is in time, so +5% means that a case takes 5% longer. In a bar, the dot is the "
    "change and the line is its 90% interval. The grey band is the minimum effect on both sides "
    "of no change. The bars of one verdict share a logarithmic scale. Under a slower case are "
    "histograms of both sides' stored samples, without the slowest 5%. The ticks under each are "
    "the rounds' 10th percentiles."
)


def tone(finding: CaseVerdict) -> Tone:
    if finding in REGRESSIONS:
        return "bad"
    return "warn" if finding in UNDECIDED else "ok" if finding is CaseVerdict.FASTER else ""


def _bars(cases: list[Entry], min_effect: float) -> Iterator[Bar | str]:
    """Yields a bar for each case, all on one scale."""

    def log_ratio(change: float) -> float:
        return math.log(max(1 + change, 1e-9))

    changes = [change for case in cases for change in (case.change or 0, *(case.interval or ()))]
    reach = max(abs(log_ratio(change)) for change in [2 * min_effect, *changes])

    def place(change: float) -> float:
        return log_ratio(change) / reach

    for case in cases:
        line = case.interval and (place(case.interval[0]), place(case.interval[1]))
        yield "" if case.change is None else Bar(place(case.change), line, place(min_effect))


def table(comparison: Comparison, everything: bool) -> Table:
    listed = set(map(id, wording.listed(comparison, everything)))
    rows = []
    for finding, cases in grouped(comparison.cases, lambda case: case.verdict).items():
        for case, bar in zip(cases, _bars(cases, comparison.min_effect), strict=True):
            change, *others = wording.figures(case)
            cells = [finding.value, change, bar, *others, wording.label(case)]
            notes = list(filter(None, [wording.remark(comparison, case), case.why]))
            command = case.command if wording.needs_command(comparison, case) else ""
            is_folded = id(case) not in listed
            evidence = tuple if is_folded else partial(closeup.blocks, comparison, case)
            rows.append(Row(cells, tone(finding), notes, command, is_folded, evidence))
    hidden = len(rows) - len(listed)
    return Table(COLUMNS, rows, "findings", [f"--all lists {hidden} more."] if hidden else [])


def _notes(comparison: Comparison) -> Iterator[str]:
    yield from comparison.notes
    if cold := [c.name for c in comparison.cases if c.is_cold_and_noisy]:
        yield f"Cold cases vary more, and these were not judged: {listing(cold, 3)}."
    if comparison.count(CaseVerdict.VANISHED) > wording.MAX_LISTED_OF_A_KIND:
        yield "If NEW was meant to run only a part of OLD, name that part with --filter."


def _by_program(comparison: Comparison) -> list[Section]:
    """Counts each program's verdicts. The programs come in the order of their worst rows."""
    findings = list(dict.fromkeys(case.verdict for case in comparison.cases))
    programs = grouped((case for case in comparison.cases if case.program), lambda c: c.program)
    rows = []
    for program, cases in programs.items():
        counts = Counter(case.verdict for case in cases)
        cells = [str(counts[finding] or "") for finding in findings]
        rows.append(Row([program, *cells], tone(cases[0].verdict)))
    columns = [Column("Program"), *(Column(finding.value, Kind.NUMBER) for finding in findings)]
    section = Section([Table(columns, rows, "programs")], "By program", is_page_only=True)
    return [section] if len(programs) > 1 else []


def legend(*comparisons: Comparison) -> Section:
    used = {case.verdict for comparison in comparisons for case in comparison.cases}
    meanings = [f"{key.value}: {text}" for key, text in MEANINGS.items() if key in used]
    fold = Fold("How to read the table", [Lines([LEGEND, *meanings])], is_open=False)
    return Section([fold], is_page_only=True)


def heading(sentence: str, min_effect: float) -> Lines:
    return Lines([f"{sentence} The minimum effect is {min_effect * 100:g}% of the time."])


def of(comparison: Comparison, everything: bool) -> Document:
    differences = [difference.line("(none)") for difference in comparison.differences]
    sides = [
        heading(f"OLD is {comparison.old}, NEW is {comparison.new}.", comparison.min_effect),
        Lines(differences, "What differs between the runs", prefix="  "),
    ]
    sections = [Section(sides), Section([table(comparison, everything)])]
    verdict = verdict_of(comparison)
    return Document(
        "Comparison",
        verdict,
        [*sections, *_by_program(comparison), legend(comparison)],
        data=lambda: data.of(comparison, verdict),
        records=lambda: Records(data.COLUMNS, map(data.record, comparison.cases)),
        notes=list(_notes(comparison)),
        is_complete=everything,
    )
