"""Finds the spells of nights in which a case failed, whether on every night or now and then."""

from collections.abc import Iterator
from itertools import pairwise

from hipperf.history.machines import Machine, Night
from hipperf.history.model import MIN_STEP_NIGHTS, Change, Shape, Status
from hipperf.results.model import CaseKey

# Failures belong to one spell if the case passed on at most this many nights between them.
LONGEST_PAUSE = 10
# A spell is over after this many passing nights, or twice its longest pause if that is more.
PASSING_NIGHTS = 5


def _outcomes(night: Night) -> dict[CaseKey, list[str]]:
    """Returns the reasons for each case that failed, and none for each that passed."""
    passed = set() if night.is_old_commit else night.measured
    # A crash is recorded under its program's name, and has no row when it does not happen.
    passed |= {CaseKey(case.program, case.program) for case in passed}
    outcomes: dict[CaseKey, list[str]] = {case: [] for case in passed}
    for file in night.files:
        for case, reasons in file.failures.items():
            outcomes.setdefault(case, []).extend(reasons)
    return outcomes


def _spells(machine: Machine, case: CaseKey, outcomes: dict[int, list[str]]) -> Iterator[Change]:
    """`outcomes` has the reasons of the case on each night that ran it."""
    nights, first_watched = list(outcomes), machine.first_watched
    spells: list[list[int]] = []  # places in `nights`
    for place in (place for place, night in enumerate(nights) if outcomes[night]):
        if not spells or place - spells[-1][-1] - 1 > LONGEST_PAUSE:
            spells.append([])
        spells[-1].append(place)
    # A case that failed and was then removed can never pass, so --since accepts it.
    is_removed = nights[-1] < min(first_watched, len(machine.nights) - 1)
    for spell in spells:
        failed = [nights[place] for place in spell]
        is_wrong_data = any(case in f.wrong_data for n in failed for f in machine.nights[n].files)
        is_lasting, passes = len(spell) >= MIN_STEP_NIGHTS, len(nights) - 1 - spell[-1]
        pause = max(b - a - 1 for a, b in pairwise(spell)) if is_lasting else 0
        needed = PASSING_NIGHTS if is_wrong_data or pause else MIN_STEP_NIGHTS if is_lasting else 1
        first, repaired = failed[0], None
        is_certain, is_accepted = is_lasting, first < first_watched
        if is_wrong_data:  # --since accepts it only if the case has passed ever since.
            is_certain = len(spell) > 1 or not passes
            is_accepted = passes >= PASSING_NIGHTS and failed[-1] < first_watched
        if passes >= max(needed, 2 * pause) or spell is not spells[-1]:
            if not is_lasting:
                continue
            status, repaired = Status.REPAIRED, nights[spell[-1] + 1]
        elif is_accepted or is_removed:
            status = Status.ACCEPTED
        else:
            status = Status.STANDS if is_certain else Status.SUSPECT
        yield Change(
            status=status,
            shape=Shape(first, first),
            plausible=(first, first),
            repaired=repaired,
            failures={case: [reason for night in failed for reason in outcomes[night]]},
        )


def detect(machine: Machine) -> list[Change]:
    """Returns one change for all the cases whose spells began and ended together."""
    cases = {case for file in machine.files for case in file.failures}
    nights = list(map(_outcomes, machine.nights)) if cases else []
    together: dict[object, Change] = {}
    for case in sorted(cases):
        outcomes = {number: own[case] for number, own in enumerate(nights) if case in own}
        for spell in _spells(machine, case, outcomes):
            change = together.setdefault((spell.status, spell.shape, spell.repaired), spell)
            change.failures |= spell.failures
    return list(together.values())
