"""A history as terminal text, JSON, Markdown and JUnit XML."""

import json
from collections.abc import Iterator
from dataclasses import asdict

from hipperf import junit, markdown
from hipperf.history import wording
from hipperf.history.findings import Finding, History, Searched
from hipperf.history.model import CaseKey, Status
from hipperf.junit import Outcome
from hipperf.model import Json
from hipperf.text import printable

SHOWN_FIGURES = 5


def _figure_lines(finding: Finding, everything: bool) -> list[str]:
    lines = [
        f"{wording.percent(one.change):>7}  {one.figure.label}  {wording.values(one)}"
        for one in finding.moved
    ] or [case.name for case in finding.cases]
    if not everything and len(lines) > SHOWN_FIGURES:
        lines[SHOWN_FIGURES:] = [f"and {len(lines) - SHOWN_FIGURES} more, which --all lists"]
    return lines


def _details(finding: Finding, everything: bool) -> Iterator[str]:
    yield from wording.remarks(finding)
    changed = wording.context_lines(finding, everything)
    yield from [f"Changed: {line}" for line in changed] or ["Nothing changed in the context."]
    yield from (f"  {line}" for line in _figure_lines(finding, everything))
    yield f"Confirm: {finding.command}"


def _file_notes(history: History) -> list[str]:
    unreadable = [f"Unreadable: {line}" for line in history.unreadable]
    return unreadable + [f"Not read: {line}" for line in history.not_read]


def as_terminal(history: History, everything: bool) -> str:
    blocks = []
    for searched in history.machines:
        blocks.append([wording.title(searched.machine), *wording.notes(searched, everything)])
        for finding in searched.findings:
            details = (f"  {line}" for line in _details(finding, everything))
            blocks.append([f"{finding.status.value}: {wording.headline(finding)}", *details])
    blocks.append([*_file_notes(history), wording.conclusion(history)])
    return "\n".join("".join(f"{printable(line)}\n" for line in block) for block in blocks)


def _date(finding: Finding, night: int | None) -> str | None:
    return None if night is None else wording.timestamp(finding.file(night).date)


def _change(finding: Finding) -> Json:
    return {
        "machine": finding.machine.name,
        "status": finding.status.value,
        "kind": finding.kind,
        "file": finding.file(finding.shape.start).path,
        "date": _date(finding, finding.shape.start),
        "earliest": _date(finding, finding.plausible[0]),
        "latest": _date(finding, finding.plausible[1]),
        "end": _date(finding, finding.shape.end),
        "repaired": _date(finding, finding.repaired),
        "change": finding.change,
        "cases": [case.name for case in finding.cases],
        "programs": list(dict.fromkeys(case.program for case in finding.cases)),
        "common": {"program": finding.program, "axes": finding.axes},
        "context": list(map(asdict, finding.context)),
        "command": finding.command,
        "reasons": finding.reasons,
        "figures": [
            one.figure.case._asdict()
            | {"metric": one.figure.metric or None, "unit": one.figure.unit}
            | {"before": one.before, "after": one.after, "change": one.change}
            for one in finding.moved
        ],
    }


def _machine(searched: Searched) -> Json:
    machine = searched.machine
    return {
        "name": machine.name,
        "nights": len(machine.nights),
        "files": [file.path for file in machine.files],
        "judged_cases": len(searched.judged),
        "missing": [
            one.case._asdict() | {"last_file": machine.nights[one.night].file_with(one.case).path}
            for one in searched.absences
        ],
        "notes": list(wording.notes(searched, everything=True)),
    }


def as_json(history: History, _everything: bool) -> str:
    findings = history.findings
    document = {
        "conclusion": wording.conclusion(history),
        "exit_code": history.exit_code,
        "changes": [_change(one) for one in findings if one.status is not Status.SUSPECT],
        "suspects": [_change(one) for one in findings if one.status is Status.SUSPECT],
        "machines": list(map(_machine, history.machines)),
        "unreadable": history.unreadable,
        "not_read": history.not_read,
    }
    return json.dumps(document, indent=2) + "\n"


def as_markdown(history: History, everything: bool) -> str:
    findings = sorted(history.findings, key=lambda one: list(Status).index(one.status))
    numbered = list(enumerate(findings, start=1))
    rows = (
        [
            *(str(number), one.status.value, f"{wording.what(one)} {wording.when(one)}"),
            wording.subject(one),
            one.machine.name,
            "; ".join(wording.context_lines(one, everything)),
        ]
        for number, one in numbered
    )
    headings = ["No.", "Status", "Change", "Cases", "Machine", "Changed in the context"]
    details = (
        f"No. {number}: " + "; ".join(line.rstrip(".") for line in wording.remarks(one))
        for number, one in numbered
    )
    open_ones = [pair for pair in numbered if pair[1].status in (Status.STANDS, Status.SUSPECT)]
    figures = (
        [str(number), moved.figure.label, wording.values(moved), wording.percent(moved.change)]
        for number, one in open_ones
        for moved in one.moved[: None if everything else SHOWN_FIGURES]
    )
    notes = [
        " ".join([f"{wording.title(one.machine)}.", *wording.notes(one, everything)])
        for one in history.machines
    ]
    parts = [
        markdown.verdict(wording.conclusion(history)),
        markdown.table(headings, rows, "findings"),
        markdown.commands((f"{one.command}  # No. {n}" for n, one in open_ones), "To confirm:"),
        markdown.table(["No.", "Case", "Values", "Change"], figures, "cases", "Clearest cases:"),
        markdown.bullets(details, "details", "Details:"),
        markdown.paragraphs([*notes, *_file_notes(history)], "notes"),
    ]
    return markdown.document(parts, everything)


def _tests(searched: Searched, everything: bool) -> Iterator[junit.Test]:
    """Yields a test for each case. A finding's details go with its clearest case."""
    machine = searched.machine
    findings: dict[CaseKey, list[Finding]] = {case: [] for case in machine.table.traits}
    headlines = {
        id(one): f"{one.status.value}: {wording.headline(one)}" for one in searched.findings
    }
    for finding in searched.findings:
        for case in finding.cases:
            findings.setdefault(case, []).append(finding)
    undecided = {case: "too few nights" for case in findings if case not in searched.judged}
    if searched.unwatched_nights:
        undecided |= dict.fromkeys(searched.judged, "the newest night gave no usable figure")
    for one in searched.absences:
        undecided[one.case] = f"not measured after {wording.day(machine, one.night)}"
    undecided |= dict.fromkeys(searched.never_passed, "it failed on every night")
    for case in findings | undecided:
        own = findings.get(case, [])
        statuses = {one.status for one in own}
        lines = [headlines[id(one)] for one in own] or ["no change"]
        if Status.STANDS in statuses:
            outcome = Outcome.FAILED
        elif Status.SUSPECT in statuses:
            outcome = Outcome.SKIPPED
        elif case in undecided:
            outcome, lines = Outcome.SKIPPED, [undecided[case]]
        else:
            outcome = Outcome.PASSED
        lines += [line for one in own if one.cases[0] == case for line in _details(one, everything)]
        yield junit.Test(f"{machine.name}: {case.program}", case.name, outcome, lines[0], lines[1:])


def as_junit(history: History, everything: bool) -> str:
    tests = [test for searched in history.machines for test in _tests(searched, everything)]
    tests += [
        junit.Test("unreadable files", line.partition(": ")[0], Outcome.SKIPPED, line)
        for line in history.unreadable
    ]
    notes = [wording.title(one.machine) for one in history.machines] + _file_notes(history)
    conclusion = wording.conclusion(history)
    return junit.report("hipperf history", tests, history.exit_code, conclusion, notes)
