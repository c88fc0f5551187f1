"""The sentences that every format uses for a history."""

from collections.abc import Iterator
from datetime import datetime, timezone

from hipperf.grouping import grouped
from hipperf.history.findings import Finding
from hipperf.history.machines import Machine, Use
from hipperf.history.model import Status
from hipperf.text import counted, listing
from hipperf.verdict import State, Verdict

SHOWN_NAMES = 3
SHOWN_FIGURES = 5
SHOWN_DIFFERENCES = 12
TIME_UNITS = {"s": 1e9, "ms": 1e6, "us": 1e3}


def timestamp(date: float) -> str:
    return datetime.fromtimestamp(date, timezone.utc).isoformat(timespec="seconds")


def day(machine: Machine, night: int) -> str:
    """Returns the date of a night in UTC, with the time if another night has the same date."""
    own = timestamp(machine.nights[night].date)
    near = machine.nights[max(night - 1, 0) : night + 2]
    is_shared = sum(timestamp(one.date)[:10] == own[:10] for one in near) > 1
    return own[:19].replace("T", " ") if is_shared else own[:10]


def percent(change: float | None) -> str:
    return "" if change is None else f"{change:+.1%}"


def _amount(value: float | None, unit: str) -> str:
    if value is None:
        return "?"
    if unit == "ns":
        unit = next((name for name, size in TIME_UNITS.items() if value >= size), unit)
        value /= TIME_UNITS.get(unit, 1)
    return f"{value:.4g} {unit}".rstrip()


def _subject(finding: Finding) -> str:
    """Returns words such as "12 of the 42 cases of hipPerfMemcpy1D, with direction=H2D"."""
    count, among = len(finding.cases), len(finding.among)
    if count == 1:
        [(program, name)] = finding.cases
        words = name if name == program else f"{name} of {program}"
    else:
        words = f"{count} of the {among} cases" if count < among else f"all {count} cases"
        words += f" of {finding.program}" if finding.program else ""
        words += f", with {' and '.join(finding.axes)}" if finding.axes else ""
    metrics = list(dict.fromkeys(one.figure.metric for one in finding.leading))
    return f"{listing(metrics, SHOWN_NAMES)} in {words}" if any(metrics) else words


def headline(finding: Finding) -> str:
    what = "failures" if finding.failures else finding.kind
    size = "" if finding.change is None else f" of {percent(finding.change)}"
    start, end = (day(finding.machine, night) for night in finding.shape)
    when = f"on {start}" if finding.shape.is_step else f"from {start} to {end}"
    return f"{what}{size} {when}: {_subject(finding)}"


def _cut(lines: list[str], most: int, everything: bool) -> list[str]:
    if everything or len(lines) <= most:
        return lines
    return [*lines[:most], f"and {len(lines) - most} more, which --all lists"]


def details(finding: Finding, everything: bool = False) -> Iterator[str]:
    machine, (earliest, latest) = finding.machine, finding.plausible
    yield f"First file: {finding.file(finding.shape.start).path}"
    if earliest != latest:
        yield f"It may have begun from {day(machine, earliest)} to {day(machine, latest)}."
    if finding.status is Status.SUSPECT:
        nights = counted(len(machine.nights) - finding.shape.start, "night")
        yield f"After {nights}, this cannot yet be told from a bad night."
    elif finding.repaired is not None:
        yield f"It was repaired on {day(machine, finding.repaired)}."
    elif finding.status is Status.REPAIRED:
        yield "The newest nights no longer show it."
    for why, cases in grouped(finding.accepted, finding.accepted.__getitem__).items():
        yield f"For {listing([case.name for case in cases], SHOWN_NAMES)}, {why}"
    if finding.reasons:
        yield f"Reason: {listing(finding.reasons, SHOWN_NAMES)}"
    changed = [f"Changed: {one.line('(unset)')}" for one in finding.context]
    yield from _cut(changed, SHOWN_DIFFERENCES, everything) or ["Nothing changed in the context."]
    lines = [
        f"{percent(change):>7}  {figure.label}  "
        f"{_amount(before, figure.unit)} -> {_amount(after, figure.unit)}"
        for _, figure, before, after, change in finding.moved
    ] or [case.name for case in finding.cases]
    yield from (f"  {line}" for line in _cut(lines, SHOWN_FIGURES, everything))


def title(machine: Machine) -> str:
    count, files = len(machine.nights), len(machine.files)
    span = f"{day(machine, 0)} to {day(machine, count - 1)}" if count > 1 else day(machine, 0)
    in_files = f" in {files} files" if files != count else ""
    return f"{machine.name}: {counted(count, 'night')}{in_files}, {span}"


def notes(machine: Machine, verdict: Verdict, everything: bool) -> Iterator[str]:
    """Yields what was not judged on a machine, and what was left out."""
    if machine.use is Use.RETIRED:
        yield "It is no longer in use, so the verdict does not rest on it."
    unjudged = (
        one
        for one in verdict.that_are(State.NOT_JUDGED)
        if machine.name in (one.pool, one.group) and one.word != "suspect"
    )
    for reason, own in grouped(unjudged, lambda one: one.reason).items():
        names = listing([one.name for one in own], len(own) if everything else SHOWN_NAMES)
        yield f"Not judged ({reason}): {names}."
    if machine.pool:
        return
    if count := sum(night.is_old_commit for night in machine.nights):
        yield f"Left out, because a newer commit was measured before: {counted(count, 'night')}."
    if rows := sum(file.disturbed_rows for file in machine.files):
        yield f"Left out, because the GPU was shared or throttled: {counted(rows, 'row')}."
