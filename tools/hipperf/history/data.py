"""A history as other programs read it: the keys of the JSON."""

from dataclasses import asdict

from hipperf.history import wording
from hipperf.history.findings import Finding
from hipperf.history.judging import History
from hipperf.history.machines import Machine
from hipperf.history.model import Status
from hipperf.results.model import Json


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
        "accepted": {case.name: why for case, why in finding.accepted.items()},
        "figures": [
            one.figure.case._asdict()
            | {"metric": one.figure.metric or None, "unit": one.figure.unit}
            | {"before": one.before, "after": one.after, "change": one.change}
            for one in finding.moved
        ],
    }


def _machine(machine: Machine, history: History) -> Json:
    table, newest = machine.table, machine.nights[-1].measured
    last_files = {case: file.path for file in machine.files for case in file.traits}
    return {
        "name": machine.name,
        "pool": machine.pool and machine.pool.name,
        "use": machine.use.value,
        "nights": len(machine.nights),
        "files": [file.path for file in machine.files],
        "judged_cases": len({table.figures[column].case for column in table.judged}),
        "missing": [
            case._asdict() | {"last_file": path}
            for case, path in last_files.items()
            if case not in newest
        ],
        "notes": list(wording.notes(machine, history.verdict, everything=True)),
    }


def of(history: History) -> Json:
    findings = history.findings
    return {
        "conclusion": history.verdict.closing_line,
        "exit_code": history.verdict.exit_code,
        "too_short": history.is_too_short,
        "changes": [_change(one) for one in findings if one.status is not Status.SUSPECT],
        "suspects": [_change(one) for one in findings if one.status is Status.SUSPECT],
        "machines": [_machine(one, history) for one in history.machines],
        "notes": history.notes,
        "unreadable": [one.line for one in history.unread if one.is_unreadable],
        "not_read": [one.line for one in history.unread if not one.is_unreadable],
    }
