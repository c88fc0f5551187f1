"""Gives the verdict on every series in use, each of its cases, and the files that were not read."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from hipperf.errors import EXIT_CANNOT_JUDGE, EXIT_OK
from hipperf.history import wording
from hipperf.history.cases import Cases
from hipperf.history.findings import Finding
from hipperf.history.machines import RETIRED_SECONDS, Machine, Use
from hipperf.history.model import MIN_NIGHTS, MIN_STEP_NIGHTS, Status
from hipperf.history.reading import Unread
from hipperf.results.accepted import Accepted
from hipperf.results.dates import day
from hipperf.results.model import TAIL, CaseKey
from hipperf.text import counted
from hipperf.verdict import (
    DEFAULT_MUST_CATCH,
    QUORUM_PERCENT,
    Headlines,
    Need,
    State,
    Subject,
    Verdict,
)

TOO_SHORT = "with too few nights"
# A suspect of this size rules out a pass by itself. Smaller ones only count against the quorum.
LARGE_CHANGE = 0.2
MEASURE_AGAIN = "Measure another night."
MEND_OR_ACCEPT = "Mend the job, or accept the gap with --since."


@dataclass(frozen=True)
class History:
    machines: list[Machine]
    findings: list[Finding]
    unread: list[Unread]
    verdict: Verdict
    notes: list[str]  # about the entries of --accept that match no case

    def of(self, machine: Machine) -> list[Finding]:
        return [finding for finding in self.findings if finding.machine is machine]

    @cached_property
    def is_too_short(self) -> bool:
        """Returns whether more nights like these are all that a pass needs."""
        subjects = [
            replace(one, state=State.CLEARED) if one.word == TOO_SHORT else one
            for one in self.verdict.subjects
        ]
        would_pass = replace(self.verdict, subjects=subjects).exit_code == EXIT_OK
        return would_pass and self.verdict.exit_code == EXIT_CANNOT_JUDGE


def _judge_cases(
    verdict: Verdict, machine: Machine, need: Need, min_effect: float, accepted: Accepted
) -> tuple[dict[CaseKey, Subject], list[float]]:
    """Returns the subjects, and the loss that would have been found in each cleared warm case."""
    cases, subjects, detectable = Cases(machine), {}, []
    whole = machine.pool or machine
    is_new = whole.table.traits.keys() - set().union(
        *(night.measured for night in whole.nights[: -2 * MIN_NIGHTS])
    )
    losses, least = cases.gross_losses(), cases.detectable_losses(min_effect)
    for place, case in enumerate(cases.keys):
        is_cold = case in machine.table.traits and machine.table.traits[case].is_cold
        group = f"{machine.name}: {case.program}"
        subject = subjects[case] = verdict.ask(group, case.name, need, machine.name)
        if is_cold:
            subject.need = Need.NOTHING
            subject.doubt("cold", "a cold case is one sample, so a pass does not rest on it")
        elif not cases.is_current[place]:
            subject.doubt("not measured", cases.why_missing(case), MEND_OR_ACCEPT)
        elif unlike := cases.unlike_lines(case):
            subject.doubt("printed differently", unlike, "Accept that with --since.", blocks=True)
        elif cases.counts[place] < MIN_NIGHTS:
            word = TOO_SHORT if case in is_new else "seldom measured"
            remedy = f"A case needs {MIN_NIGHTS} nights."
            subject.doubt(word, f"it has figures from fewer than {MIN_NIGHTS} nights", remedy)
        elif least[place] > DEFAULT_MUST_CATCH:
            subject.doubt("too noisy", "a doubling might be missed", "Measure more rounds a night.")
        else:
            subject.clear("fine", f"a loss of {least[place]:.0%} would have been found")
            detectable.append(least[place])
        is_gross = losses[place] and not accepted.allows(case.name, None, math.expm1(losses[place]))
        if is_gross and not is_cold and len(whole.nights) >= MIN_NIGHTS:
            reason = f"it seems to take {math.exp(losses[place]):.1f} times as long as it did"
            remedy = "Measure another night, check it with hipperf ab, or accept it with --since."
            subject.doubt("seemingly much slower", reason, remedy, blocks=True)
    return subjects, detectable


def _is_large(finding: Finding) -> bool:
    """One slow call moves a tail, so that needs two nights. A cold case never counts."""
    is_one_night = finding.shape.start == len(finding.machine.nights) - 1
    is_fragile = all(
        (is_one_night and one.figure.metric.startswith(TAIL))
        or finding.machine.table.traits[one.figure.case].is_cold
        for one in finding.moved
    )
    return not finding.moved or (finding.excess >= math.log1p(LARGE_CHANGE) and not is_fragile)


def _apply(verdict: Verdict, finding: Finding, subjects: dict[CaseKey, Subject]) -> None:
    reason, is_large = wording.headline(finding), _is_large(finding)
    is_asked = finding.status is Status.STANDS or (finding.is_open and finding.failures)
    for case in (case for case in finding.cases if case not in finding.accepted):
        # A crash is no case, and a case may have been removed since it became slower.
        if is_asked and case not in subjects:
            subjects[case] = verdict.ask(f"{finding.machine.name}: {case.program}", case.name)
        if finding.status is Status.STANDS:
            subjects[case].fail("failing" if finding.failures else "slower", reason)
        elif finding.status is Status.SUSPECT and case in subjects:
            subjects[case].doubt("suspect", reason, MEASURE_AGAIN, blocks=is_large)
    if first := subjects.get(finding.cases[0]):
        first.details += [f"{finding.status.value}: {reason}", *wording.details(finding)]
        first.details.append(f"Confirm: {finding.command}")


def _judge_machine(
    verdict: Verdict, machine: Machine, has_warm_cases: bool, inherited: set[CaseKey]
) -> None:
    """Adds a subject for the series as a whole, if something is wrong with its newest night.

    `inherited` has the cases that retired models measured.
    """
    newest = machine.nights[-1]
    skipped = {case for file in newest.files for case in file.skips} - machine.table.traits.keys()
    last_new = max(night.date for night in machine.nights if not night.is_old_commit)
    cut_short = next((one.header for one in newest.files if one.header.incomplete_reason), None)
    if machine.use is Use.SILENT:
        problem = "silent", f"it has not reported since {day(newest.date)}", MEND_OR_ACCEPT
    elif machine.use is Use.WAITING:
        return
    elif cut_short:
        problem = "incomplete", f"{cut_short.source}: {cut_short.incomplete_reason}", MEASURE_AGAIN
    elif newest.date - last_new > RETIRED_SECONDS:
        reason = f"it has measured only old commits since {day(last_new)}"
        problem = "out of date", reason, "Measure the newest commit."
    elif not has_warm_cases:
        problem = "without figures", "it measures no warm case", "Mend the job."
    elif len(skipped & inherited) > len(newest.measured):
        problem = "mostly skipped", "it skips most cases of an earlier model", MEND_OR_ACCEPT
    else:
        return
    verdict.ask(machine.name, "newest night").doubt(*problem)


def _judge_files(
    verdict: Verdict, unread: list[Unread], machines: list[Machine], since: float
) -> None:
    models = [one for one in machines if not one.pool and one.use is not Use.RETIRED]
    recent = min((one.nights[-MIN_STEP_NIGHTS:][0].date for one in models), default=-math.inf)
    # So many old files may have been all that showed the earlier speed.
    if 3 * sum(one.latest_date > since for one in unread) > sum(len(m.files) for m in models):
        recent = min(recent, since)
    for one in unread:
        subject = verdict.ask("files", one.path, Need.NOTHING)
        remedy = "Mend the files that were not read, or move them away."
        subject.doubt(
            "not read", one.line, remedy, blocks=one.latest_date > recent and one.may_be_a_night
        )


def judge(
    machines: list[Machine],
    findings: list[Finding],
    unread: list[Unread],
    min_effect: float,
    since: float,
    accepted: Accepted,
) -> History:
    """`min_effect` is a fraction, and what happened before the date `since` is accepted."""
    listed = [finding for finding in findings if not finding.is_repeat]
    count = sum(finding.status is Status.STANDS for finding in listed)
    failed = f"{counted(count, 'regression')} still {'stands' if count == 1 else 'stand'}"
    headlines = Headlines("No regression stands", failed, "Too little data to judge")
    verdict = Verdict("hipperf history", headlines)
    in_use = [machine for machine in machines if machine.use is not Use.RETIRED]
    retired = (one.nights[-1] for one in machines if one not in in_use and not one.pool)
    inherited = {case for night in retired if night.date >= since for case in night.measured}
    found_losses = []
    for machine in in_use:
        # A pool needs no quorum of its own if each of its GPUs has one.
        gpus = [one for one in in_use if one.pool is machine]
        is_covered = bool(gpus) and all(len(one.nights) >= MIN_NIGHTS for one in gpus)
        need = Need.NOTHING if is_covered or machine.use is Use.WAITING else Need.QUORUM
        subjects, detectable = _judge_cases(verdict, machine, need, min_effect, accepted)
        warm = sum(one.word != "cold" for one in subjects.values())
        _judge_machine(verdict, machine, warm > 0, inherited)
        for finding in findings:
            if finding.machine is machine:
                _apply(verdict, finding, subjects)
        if need is Need.QUORUM:
            found_losses += sorted(detectable)[: math.ceil(warm * QUORUM_PERCENT / 100)][-1:]
    _judge_files(verdict, unread, machines, since)
    if not machines:
        verdict.ask("files", "nights").doubt(TOO_SHORT, "there are none", "Measure a first night.")
    # With --by-host and a new host's name each night, the history would stay too short for ever.
    short_lived = [m for m in machines if m not in in_use and len(m.nights) < MIN_NIGHTS]
    if len(short_lived) >= MIN_NIGHTS and all(len(one.nights) < MIN_NIGHTS for one in in_use):
        remedy = "Leave out --by-host, or keep to one model."
        verdict.ask("files", "series").doubt("short-lived", "new series keep starting", remedy)
    if verdict.exit_code == EXIT_OK and found_losses:
        verdict.scope = (
            f"A lasting loss of {max(found_losses):.0%} or more would have been found in nine of "
            "ten warm cases."
        )
    labels = (figure.label for machine in machines for figure in machine.table.figures)
    return History(machines, listed, unread, verdict, list(accepted.unused(labels)))
