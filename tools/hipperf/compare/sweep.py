"""Sets the comparisons of a variable's values side by side, and says which help which cases."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from hipperf.compare import cells, formats, page
from hipperf.compare.evidence import Key
from hipperf.compare.model import REGRESSIONS, Comparison, Entry, Finding
from hipperf.compare.subjects import verdict_of
from hipperf.errors import EXIT_CANNOT_JUDGE
from hipperf.render import junit, markdown
from hipperf.text import printable
from hipperf.verdict import Headlines, State, Verdict

HEADLINES = Headlines("Sweep done", "Some value fails", "Cannot judge")
FINDINGS = (*REGRESSIONS, Finding.FASTER)
TIMED_FINDINGS = (Finding.SLOWER, Finding.FASTER)


@dataclass(frozen=True)
class Sweep:
    variable: str
    first: str  # the value that the others are compared with
    comparisons: dict[str, Comparison]  # by value

    def setting(self, value: str) -> str:
        return f"{self.variable}={value}"

    @cached_property
    def cases(self) -> dict[Key, dict[str, Entry]]:
        """Returns each case's row for each value."""
        found: dict[Key, dict[str, Entry]] = {}
        for value, comparison in self.comparisons.items():
            for case in (case for case in comparison.cases if case.is_case):
                found.setdefault((case.program, case.name), {})[value] = case
        return dict(sorted(found.items()))

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        return {value: verdict_of(comparison) for value, comparison in self.comparisons.items()}

    @cached_property
    def _sound_values(self) -> set[str]:
        """Returns the values under which every case ran and none failed."""
        return {
            value
            for value, comparison in self.comparisons.items()
            if not comparison.flaws
            and not comparison.count(Finding.FAILED, Finding.STILL_FAILING, Finding.VANISHED)
        }

    def best(self, key: Key) -> str | None:
        """Returns the sound value with the largest proven gain, or None if no value has one."""
        gains = {
            value: case.change or 0
            for value, case in self.cases[key].items()
            if case.verdict is Finding.FASTER and value in self._sound_values
        }
        return min(gains, key=gains.__getitem__, default=None)

    @cached_property
    def verdict(self) -> Verdict:
        """A sweep asks what each value does. So "slower" is an answer, and only a failure fails."""
        verdict = Verdict("hipperf sweep", HEADLINES)
        for value, own in self.verdicts.items():
            setting = self.setting(value)
            whole = verdict.ask(verdict.title, setting)
            if own.exit_code == EXIT_CANNOT_JUDGE:
                whole.doubt("values undecided", own.closing_line)
            else:
                whole.clear("values compared", own.tally)
            for subject in own.subjects:
                subject = replace(subject, group=f"{subject.group} with {setting}", pool=value)
                if subject.state is State.FAILED and subject.word != Finding.FAILED.value:
                    subject.state, subject.is_covered = State.NOT_JUDGED, True
                verdict.subjects.append(subject)
        return verdict

    @property
    def conclusion(self) -> str:
        lines = [
            f"{self.setting(value)}: {own.tally if own.subjects else 'not measured'}."
            for value, own in self.verdicts.items()
        ]
        return "\n".join(map(printable, [self.verdict.closing_line, *lines]))


def _cell(case: Entry | None) -> str:
    if case is None:
        return "-"
    return case.verdict.value + ("" if case.change is None else f" {case.change:+.1%}")


def _largest_change(cases: dict[str, Entry]) -> float:
    """Ranks a case among the findings. One that failed or vanished with some value ranks first."""
    findings = [case for case in cases.values() if case.verdict in FINDINGS]
    sizes = (abs(c.change or 0) if c.verdict in TIMED_FINDINGS else math.inf for c in findings)
    return max(sizes, default=0)


def _table(sweep: Sweep, everything: bool, largest_first: bool = False) -> list[list[str]]:
    rows = [[*map(sweep.setting, sweep.comparisons), "Helped most by", "Case"]]
    shared = set().union(*(comparison.shared_names for comparison in sweep.comparisons.values()))
    found = list(sweep.cases.items())
    if largest_first:
        found.sort(key=lambda item: -_largest_change(item[1]))
    for (program, name), cases in found:
        if everything or any(case.verdict in FINDINGS for case in cases.values()):
            best = sweep.best((program, name))
            helper = "-" if best is None else sweep.setting(best)
            label = f"{name} in {program}" if name in shared else name
            rows.append([*(_cell(cases.get(value)) for value in sweep.comparisons), helper, label])
    return rows if len(rows) > 1 else []


def _title(sweep: Sweep) -> str:
    min_effect = next(iter(sweep.comparisons.values())).min_effect
    return (
        f"The change in time from {sweep.setting(sweep.first)}. "
        f"The minimum effect is {min_effect * 100:g}% of the time."
    )


def _notes(sweep: Sweep) -> list[str]:
    """Returns the comparisons' notes, and their findings about groups and metrics."""
    notes = []
    for value, comparison in sweep.comparisons.items():
        notes += comparison.notes
        notes += [
            f"With {sweep.setting(value)}, {case.name} is {case.verdict.value}: {case.reason}."
            for case in cells.listed(comparison, False)
            if not case.is_case
        ]
    return list(dict.fromkeys(notes))


def as_text(sweep: Sweep, everything: bool) -> str:
    rows = _table(sweep, everything)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines = [_title(sweep), "", *table, *([""] if table else []), *_notes(sweep)]
    return "".join(f"{printable(line)}\n" for line in lines) + sweep.conclusion + "\n"


def as_markdown(sweep: Sweep, everything: bool) -> str:
    headings, *rows = _table(sweep, everything, largest_first=True) or [["Case"]]
    parts = [
        markdown.paragraphs(sweep.conclusion.splitlines(), "values"),
        markdown.paragraphs([_title(sweep)], "notes"),
        markdown.table(headings, rows, "findings"),
        markdown.paragraphs(_notes(sweep), "notes"),
    ]
    return markdown.document(parts, everything)


def as_junit(sweep: Sweep, _everything: bool) -> str:
    return junit.of_verdict(sweep.verdict, [_title(sweep), *_notes(sweep)])


def as_html(sweep: Sweep, everything: bool) -> str:
    return page.render(
        "compare/sweep.html",
        everything,
        sweep=sweep,
        title=_title(sweep),
        table=_table(sweep, everything, largest_first=True),
        notes=_notes(sweep),
    )


def as_csv(sweep: Sweep, _everything: bool) -> str:
    records = [
        {"value": value} | formats.record(case)
        for value, comparison in sweep.comparisons.items()
        for case in comparison.cases
    ]
    return formats.csv_text(("value", *formats.COLUMNS), records)


def as_json(sweep: Sweep, _everything: bool) -> str:
    document = {
        "hipperf_sweep_format": formats.FORMAT_VERSION,
        "variable": sweep.variable,
        "first": sweep.first,
        "exit_code": sweep.verdict.exit_code,
        "helped": [
            {"name": key[1], "program": key[0], "value": best, "change": cases[best].change}
            for key, cases in sweep.cases.items()
            if (best := sweep.best(key)) is not None
        ],
        "comparisons": [
            {"value": value} | formats.document(comparison)
            for value, comparison in sweep.comparisons.items()
        ],
    }
    return json.dumps(document, indent=2) + "\n"


FORMATS: dict[str, Callable[[Sweep, bool], str]] = {
    "terminal": as_text,
    "markdown": as_markdown,
    "csv": as_csv,
    "json": as_json,
    "junit": as_junit,
    "html": as_html,
}
