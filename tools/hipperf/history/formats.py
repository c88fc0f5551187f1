"""A history as terminal text, JSON, Markdown and JUnit XML."""

import json
from dataclasses import asdict

import numpy as np

from hipperf.history import wording
from hipperf.history.findings import Finding
from hipperf.history.judging import History
from hipperf.history.machines import Machine
from hipperf.history.model import MIN_NIGHTS, Status
from hipperf.history.wording import SHOWN_FIGURES
from hipperf.render import junit, markdown
from hipperf.results.model import Json
from hipperf.text import printable


def file_notes(history: History) -> list[str]:
    return [
        f"{'Unreadable' if one.is_unreadable else 'Not read'}: {one.line}" for one in history.unread
    ]


def as_terminal(history: History, everything: bool) -> str:
    blocks = []
    for machine in history.machines:
        blocks.append(
            [wording.title(machine), *wording.notes(machine, history.verdict, everything)]
        )
        for finding in history.of(machine):
            details = (f"  {line}" for line in wording.details(finding, everything))
            blocks.append([f"{finding.status.value}: {wording.headline(finding)}", *details])
    blocks.append([*file_notes(history), history.verdict.closing_line])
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


def _machine(machine: Machine, history: History) -> Json:
    table, newest = machine.table, machine.nights[-1].measured
    enough = np.flatnonzero(np.isfinite(table.values).sum(axis=0) >= MIN_NIGHTS)
    last_files = {case: file.path for file in machine.files for case in file.traits}
    return {
        "name": machine.name,
        "pool": machine.pool and machine.pool.name,
        "use": machine.use.value,
        "nights": len(machine.nights),
        "files": [file.path for file in machine.files],
        "judged_cases": len({table.figures[column].case for column in enough}),
        "missing": [
            case._asdict() | {"last_file": path}
            for case, path in last_files.items()
            if case not in newest
        ],
        "notes": list(wording.notes(machine, history.verdict, everything=True)),
    }


def as_json(history: History, _everything: bool) -> str:
    findings = history.findings
    document = {
        "conclusion": history.verdict.closing_line,
        "exit_code": history.verdict.exit_code,
        "too_short": history.is_too_short,
        "changes": [_change(one) for one in findings if one.status is not Status.SUSPECT],
        "suspects": [_change(one) for one in findings if one.status is Status.SUSPECT],
        "machines": [_machine(one, history) for one in history.machines],
        "unreadable": [one.line for one in history.unread if one.is_unreadable],
        "not_read": [one.line for one in history.unread if not one.is_unreadable],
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
    open_ones = [pair for pair in numbered if pair[1].is_open]
    figures = (
        [str(number), moved.figure.label, wording.values(moved), wording.percent(moved.change)]
        for number, one in open_ones
        for moved in one.moved[: None if everything else SHOWN_FIGURES]
    )
    notes = [
        " ".join([f"{wording.title(one)}.", *wording.notes(one, history.verdict, everything)])
        for one in history.machines
    ]
    parts = [
        markdown.verdict(history.verdict.closing_line),
        markdown.table(headings, rows, "findings"),
        markdown.commands((f"{one.command}  # No. {n}" for n, one in open_ones), "To confirm:"),
        markdown.table(["No.", "Case", "Values", "Change"], figures, "cases", "Clearest cases:"),
        markdown.bullets(details, "details", "Details:"),
        markdown.paragraphs([*notes, *file_notes(history)], "notes"),
    ]
    return markdown.document(parts, everything)


def as_junit(history: History, _everything: bool) -> str:
    notes = [*map(wording.title, history.machines), *file_notes(history)]
    return junit.of_verdict(history.verdict, notes)
