"""Fills the template of a comparison's page, which has a table of cases for each verdict."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from hipperf.compare import cells
from hipperf.compare.model import REGRESSIONS, UNDECIDED, Comparison, Entry, Finding
from hipperf.compare.subjects import verdict_of
from hipperf.grouping import grouped
from hipperf.render import pages

OPEN_ROWS = 20  # of each verdict; one click unfolds the others
MEANINGS = {
    Finding.FAILED: "The case or its program fails in NEW, and did not in OLD, or not as often.",
    Finding.VANISHED: "OLD measured the case, but NEW skipped it or lacks it.",
    Finding.SLOWER: "It became worse by more than the minimum effect.",
    Finding.NOISY: "The rounds differ too much to show a change or to rule one out.",
    Finding.TOO_FEW_ROUNDS: "The change is listed, but not judged.",
    Finding.DISTURBED: "The GPU was shared or throttled, so the case was not judged.",
    Finding.STILL_FAILING: "The case fails on both sides, always or at times.",
    Finding.FASTER: "It became better by more than the minimum effect.",
    Finding.ADDED: "Only NEW measured the case.",
    Finding.SKIPPED: "Neither side measured the case.",
    Finding.SAME: "The time changed by less than the minimum effect.",
}
TONES = (
    dict.fromkeys(REGRESSIONS, "bad")
    | dict.fromkeys(UNDECIDED, "warn")
    | {
        Finding.FASTER: "ok",
        Finding.ADDED: "plain",
        Finding.SKIPPED: "plain",
        Finding.SAME: "plain",
    }
)


def _log_ratio(change: float) -> float:
    return math.log(max(1 + change, 1e-9))


@dataclass(frozen=True)
class Section:
    """The rows that have one verdict. Their bars share a logarithmic scale around no change."""

    verdict: Finding
    shown: list[Entry]
    folded: list[Entry]
    min_effect: float

    @cached_property
    def _reach(self) -> float:
        changes = [2 * self.min_effect]
        for case in self.shown + self.folded:
            changes += [case.change or 0, *(case.interval or ())]
        return max(abs(_log_ratio(change)) for change in changes)

    def place(self, change: float) -> float:
        """Returns where a change lies in a bar, from 2 to 98 percent of its width."""
        return round(50 + 48 * _log_ratio(change) / self._reach, 1)


def _sections(comparison: Comparison, everything: bool) -> list[Section]:
    findings = set(cells.listed(comparison, everything))
    sections = []
    for verdict, cases in grouped(comparison.cases, lambda case: case.verdict).items():
        shown = [case for case in cases if case in findings][: None if everything else OPEN_ROWS]
        is_shown = set(shown)
        folded = [case for case in cases if case not in is_shown]
        sections.append(Section(verdict, shown, folded, comparison.min_effect))
    return sections


def _programs(comparison: Comparison) -> dict[str, Counter[Finding]]:
    """Counts each program's verdicts. The programs come in the order of their worst rows."""
    programs = grouped((case for case in comparison.cases if case.program), lambda c: c.program)
    return {name: Counter(case.verdict for case in cases) for name, cases in programs.items()}


def render(template: str, everything: bool, **values: object) -> str:
    """Fills a template that includes comparison/cases.html."""
    return pages.render(
        template,
        sections=lambda comparison: _sections(comparison, everything),
        cells=cells,
        meanings=MEANINGS,
        tones=pages.TONES | TONES,
        **values,
    )


def as_html(comparison: Comparison, everything: bool) -> str:
    programs = _programs(comparison)
    return render(
        "compare/page.html",
        everything,
        comparison=comparison,
        verdict=verdict_of(comparison),
        programs=programs,
    )
