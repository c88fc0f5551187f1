"""Finds the spells of nights in which a case failed, whether on every night or now and then."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from hipperf.history.machines import Machine, Night
from hipperf.history.model import MIN_STEP_NIGHTS, Status
from hipperf.results.model import CaseKey

# Failures belong to one spell if the case passed on at most this many nights between them.
LONGEST_PAUSE = 10
# A spell is over after this many passing nights, or twice its longest pause if that is more.
PASSING_NIGHTS = 5


class Spell(NamedTuple):
    case: CaseKey
    reasons: list[str]
    night: int  # the first on which it failed
    status: Status
    repaired: int | None


def _outcomes(night: Night, cases: set[CaseKey]) -> dict[CaseKey, list[str]]:
    """Returns the reasons for each of these cases that failed, and none for each that passed."""
    passed = set() if night.is_old_commit else night.measured
    # A crash is recorded under its program's name, and has no row when it does not happen.
    passed = passed | {CaseKey(case.program, case.program) for case in passed}
    outcomes: dict[CaseKey, list[str]] = {case: [] for case in cases & passed}
    for file in night.files:
        for case, reason in file.failures:
            outcomes.setdefault(case, []).append(reason)
    return outcomes


def _spells(
    case: CaseKey, outcomes: dict[int, list[str]], wrong_data: set[int], first_watched: int
) -> Iterator[Spell]:
    nights = list(outcomes)
    spells: list[list[int]] = []  # places in `nights`
    for place in (place for place, night in enumerate(nights) if outcomes[night]):
        if not spells or place - spells[-1][-1] - 1 > LONGEST_PAUSE:
            spells.append([])
        spells[-1].append(place)
    for spell in spells:
        reasons = list(dict.fromkeys(why for place in spell for why in outcomes[nights[place]]))
        is_wrong_data = any(nights[place] in wrong_data for place in spell)
        is_lasting, passes = len(spell) >= MIN_STEP_NIGHTS, len(nights) - 1 - spell[-1]
        pause = max((b - a - 1 for a, b in pairwise(spell)), default=0) if is_lasting else 0
        first, repaired = nights[spell[0]], None
        needed = PASSING_NIGHTS if is_wrong_data or pause else MIN_STEP_NIGHTS if is_lasting else 1
        if passes >= max(needed, 2 * pause) or spell is not spells[-1]:
            if not is_lasting:
                continue
            status, repaired = Status.REPAIRED, nights[spell[-1] + 1]
        elif is_wrong_data:  # --since accepts it only if the case has passed ever since.
            status = Status.STANDS if len(spell) > 1 or not passes else Status.SUSPECT
            if passes >= PASSING_NIGHTS and nights[spell[-1]] < first_watched:
                status = Status.ACCEPTED
        elif first < first_watched:
            status = Status.ACCEPTED
        else:
            status = Status.STANDS if is_lasting else Status.SUSPECT
        yield Spell(case, reasons, first, status, repaired)


def spells(machine: Machine, first_watched: int) -> Iterator[Spell]:
    cases = {case for file in machine.files for case, _ in file.failures}
    nights = [_outcomes(night, cases) for night in machine.nights] if cases else []
    for case in sorted(cases):
        outcomes = {number: own[case] for number, own in enumerate(nights) if case in own}
        wrong_data = {n for n in outcomes for f in machine.nights[n].files if case in f.wrong_data}
        for spell in _spells(case, outcomes, wrong_data, first_watched):
            # A case that failed and was then removed can never pass, so --since accepts it.
            is_removed = max(outcomes) < min(first_watched, len(nights) - 1)
            is_open = spell.status in (Status.STANDS, Status.SUSPECT)
            yield spell._replace(status=Status.ACCEPTED) if is_removed and is_open else spell
