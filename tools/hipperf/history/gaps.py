"""Finds the cases that began to fail, and those that are no longer measured."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from hipperf.history.machines import Machine, Night
from hipperf.history.model import CaseKey, Status
from hipperf.history.shapes import MIN_STEP_NIGHTS

# A case that fails now and then has not begun to fail, unless it passed this often before.
PASSING_NIGHTS = 5


@dataclass(frozen=True)
class Failure:
    case: CaseKey
    reason: str
    night: int  # the first on which it failed
    status: Status
    repaired: int | None


@dataclass(frozen=True)
class Absence:
    case: CaseKey
    night: int  # the last on which it was measured
    reason: str  # why the newest night skipped it, if it did


def _outcomes(night: Night, cases: set[CaseKey]) -> dict[CaseKey, str | None]:
    """Returns the reason for each of these cases that failed, and None for each that passed."""
    measured = {case for file in night.files for case in file.traits}
    # A crash is recorded under its program's name, and has no row when it does not happen.
    measured |= {CaseKey(case.program, case.program) for case in measured}
    outcomes: dict[CaseKey, str | None] = dict.fromkeys(cases & measured)
    for file in night.files:
        outcomes |= file.failures
    return outcomes


def _spells(
    case: CaseKey, outcomes: dict[int, str | None], first_watched: int
) -> Iterator[Failure]:
    runs = [list(own) for _, own in groupby(outcomes, lambda night: outcomes[night] is None)]
    for place, run in enumerate(runs[1:], start=1):
        reason, is_last = outcomes[run[0]], place == len(runs) - 1
        is_fresh = place == 1 or len(runs[place - 1]) >= PASSING_NIGHTS
        if reason is None:
            continue
        if len(run) < (MIN_STEP_NIGHTS if is_fresh else 2 * PASSING_NIGHTS):
            if is_last:
                yield Failure(case, reason, run[0], Status.SUSPECT, None)
        elif is_last:
            status = Status.ACCEPTED if run[0] < first_watched else Status.STANDS
            yield Failure(case, reason, run[0], status, None)
        else:
            yield Failure(case, reason, run[0], Status.REPAIRED, runs[place + 1][0])


def failures(machine: Machine, first_watched: int) -> tuple[list[Failure], list[CaseKey]]:
    """Returns the times when a case began to fail, and the cases that have never passed."""
    cases = {case for file in machine.files for case in file.failures}
    nights = [_outcomes(night, cases) for night in machine.nights] if cases else []
    found: list[Failure] = []
    hopeless = []
    for case in sorted(cases):
        outcomes = {number: own[case] for number, own in enumerate(nights) if case in own}
        found += _spells(case, outcomes, first_watched)
        if None not in outcomes.values():
            hopeless.append(case)
    return found, hopeless


def absences(machine: Machine) -> list[Absence]:
    """Returns the cases that have been missing for longer than they ever were before."""
    last: dict[CaseKey, int] = {}
    longest_gap: dict[CaseKey, int] = {}
    for number, night in enumerate(machine.nights):
        for file in night.files:
            for case in (*file.traits, *(one for one in file.failures if one in last)):
                if (gap := number - last.get(case, number) - 1) > longest_gap.get(case, 0):
                    longest_gap[case] = gap
                last[case] = number
    skips = {case: why for file in machine.nights[-1].files for case, why in file.skips.items()}
    return [
        Absence(case, night, skips.get(case, ""))
        for case, night in last.items()
        if len(machine.nights) - 1 - night > longest_gap.get(case, 0)
    ]
