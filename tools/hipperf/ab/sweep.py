"""Sets the comparisons of a variable's values side by side, and says which help which cases."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from hipperf.compare import data, document, wording
from hipperf.compare.model import REGRESSIONS, CaseVerdict, Comparison, Entry
from hipperf.compare.subjects import verdict_of
from hipperf.errors import EXIT_CANNOT_JUDGE
from hipperf.render.document import Cell, Column, Document, Records, Row, Section, Table
from hipperf.results.model import CaseKey
from hipperf.verdict import Headlines, State, Verdict

HEADLINES = Headlines("Sweep done", "Some value fails", "Cannot judge")
FINDINGS = (*REGRESSIONS, CaseVerdict.FASTER)
UNSOUND = (CaseVerdict.FAILED, CaseVerdict.STILL_FAILING, CaseVerdict.VANISHED)


@dataclass(frozen=True)
class Sweep:
    variable: str
    first: str  # the value that the others are compared with
    comparisons: dict[str, Comparison]  # by value

    def setting(self, value: str) -> str:
        return f"{self.variable}={value}"

    @cached_property
    def cases(self) -> dict[CaseKey, dict[str, Entry]]:
        """Returns each case's row for each value."""
        found: dict[CaseKey, dict[str, Entry]] = {}
        for value, comparison in self.comparisons.items():
            for case in (case for case in comparison.cases if case.is_case):
                found.setdefault(case.key, {})[value] = case
        return dict(sorted(found.items()))

    @cached_property
    def verdicts(self) -> dict[str, Verdict]:
        return {value: verdict_of(comparison) for value, comparison in self.comparisons.items()}

    @cached_property
    def _sound_values(self) -> set[str]:
        """Returns the values under which every case ran and none failed."""
        sides = self.comparisons.items()
        return {value for value, own in sides if not (own.flaws or own.count(*UNSOUND))}

    def best(self, key: CaseKey) -> str | None:
        """Returns the sound value with the largest proven gain, or None if no value has one."""
        gains = {
            value: case.change or 0
            for value, case in self.cases[key].items()
            if case.verdict is CaseVerdict.FASTER and value in self._sound_values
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
                if subject.state is State.FAILED and subject.word != CaseVerdict.FAILED.value:
                    subject.state, subject.is_covered = State.NOT_JUDGED, True
                verdict.subjects.append(subject)
        return verdict


def _cell(case: Entry | None) -> Cell:
    if case is None:
        return Cell("-")
    change = "" if case.change is None else f" {case.change:+.1%}"
    return Cell(case.verdict.value + change, document.tone(case.verdict))


def _largest_change(cases: dict[str, Entry]) -> float:
    """Ranks a case among the findings. One that failed or vanished with some value ranks first."""
    findings = [case for case in cases.values() if case.verdict in FINDINGS]
    sizes = (math.inf if c.verdict in UNSOUND else abs(c.change or 0) for c in findings)
    return max(sizes, default=0)


def _table(sweep: Sweep, everything: bool) -> Table:
    titles = [*map(sweep.setting, sweep.comparisons), "Helped most by", "Case"]
    shared = set().union(*(comparison.shared_names for comparison in sweep.comparisons.values()))
    rows = []
    for key, cases in sorted(sweep.cases.items(), key=lambda item: -_largest_change(item[1])):
        if everything or any(case.verdict in FINDINGS for case in cases.values()):
            (program, name), best = key, sweep.best(key)
            changes = [_cell(cases.get(value)) for value in sweep.comparisons]
            helper = "-" if best is None else sweep.setting(best)
            rows.append(Row([*changes, helper, f"{name} in {program}" if name in shared else name]))
    return Table(list(map(Column, titles)), rows, "findings")


def _notes(sweep: Sweep) -> list[str]:
    """Returns the comparisons' notes, their findings about groups and metrics, and their counts."""
    notes = []
    for value, comparison in sweep.comparisons.items():
        notes += comparison.notes
        notes += [
            f"With {sweep.setting(value)}, {case.name} is {case.verdict.value}: {case.reason}."
            for case in wording.listed(comparison, False)
            if not case.is_case
        ]
    for value, own in sweep.verdicts.items():
        notes.append(f"{sweep.setting(value)}: {own.tally if own.subjects else 'not measured'}.")
    return list(dict.fromkeys(notes))


def _records(sweep: Sweep) -> Records:
    rows = [
        {"value": value} | data.record(case)
        for value, comparison in sweep.comparisons.items()
        for case in comparison.cases
    ]
    return Records(("value", *data.COLUMNS), rows)


def _data(sweep: Sweep) -> dict[str, object]:
    return {
        "hipperf_sweep_format": data.FORMAT_VERSION,
        "variable": sweep.variable,
        "first": sweep.first,
        "exit_code": sweep.verdict.exit_code,
        "conclusion": sweep.verdict.closing_line,
        "helped": [
            {"name": key.name, "program": key.program, "value": best, "change": cases[best].change}
            for key, cases in sweep.cases.items()
            if (best := sweep.best(key)) is not None
        ],
        "comparisons": [
            {"value": value} | data.of(comparison, sweep.verdicts[value])
            for value, comparison in sweep.comparisons.items()
        ],
    }


def document_of(sweep: Sweep, everything: bool) -> Document:
    min_effect = next(iter(sweep.comparisons.values())).min_effect
    heading = document.heading(f"The change in time from {sweep.setting(sweep.first)}.", min_effect)
    sections = [Section([heading]), Section([_table(sweep, everything)])]
    sections += [
        Section([document.table(comparison, everything)], sweep.setting(value), is_page_only=True)
        for value, comparison in sweep.comparisons.items()
        if comparison.cases
    ]
    return Document(
        f"Sweep of {sweep.variable}",
        sweep.verdict,
        [*sections, document.legend(*sweep.comparisons.values())],
        data=lambda: _data(sweep),
        records=lambda: _records(sweep),
        notes=_notes(sweep),
        is_complete=everything,
    )
