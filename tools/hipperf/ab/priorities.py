"""Chooses the cases that get further pairs of processes, when the time does not serve for all."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from hipperf.compare.model import CaseVerdict, Comparison, Entry
from hipperf.compare.times import LADDER
from hipperf.grouping import grouped
from hipperf.results.model import CaseKey

# A case that looks slower counts for up to this many others, as its p-value falls below the next.
MOST_SUSPICION = 30
SUSPICIOUS = 0.05
# Below this p-value, a case's rounds grow by the factor in each step.
LIKELY = 0.003
LIKELY_GROWTH = 1.5
# Further rounds seldom decide a cold case, so they count for this share.
COLD_WORTH = 0.2
# Below this p-value, a case has the cases before it run again too, up to that many rounds.
STRONG_SUSPICION = 0.001
ROUNDS_WITH_EARLIER_CASES = 8
PROGRAMS_WITH_EARLIER_CASES = 3  # at a time, because that takes about a second a round for each
ROUNDS_WHILE_DISTURBED = 12
# Each step takes about this share of the time that is left, and then the cases are judged again.
STEP_SHARE = 0.18
LEAST_STEP_SECONDS = 5
LEAST_PRICE = 0.001


class Spent(NamedTuple):
    """What a case has had so far."""

    rounds: int  # with those that were disturbed
    seconds: float  # in one pair of processes


class RoundsWanted(NamedTuple):
    """What an undecided case needs next."""

    key: CaseKey
    rounds: int  # the further ones that take it to its next look
    worth: float  # of one of them
    seconds: float
    needs_earlier_cases: bool


def suspects(comparison: Comparison) -> list[CaseKey]:
    """Returns the cases for which more whole rounds could confirm or rule out a regression."""
    return [
        case.key
        for case in comparison.cases
        if not case.group
        and (
            case.verdict in (CaseVerdict.SLOWER, CaseVerdict.TOO_FEW_ROUNDS)
            or case.part_of
            or (case.warning and case.verdict is not CaseVerdict.STILL_FAILING)
            or (case.verdict is CaseVerdict.NOISY and comparison.looks_slower(case))
            or (comparison.is_too_coarse and case.detectable and not comparison.would_catch(case))
        )
    ]


def _is_open(comparison: Comparison, case: Entry, rounds: int) -> bool:
    if case.verdict is CaseVerdict.DISTURBED:
        return rounds < ROUNDS_WHILE_DISTURBED
    if case.verdict in (CaseVerdict.SAME, CaseVerdict.FASTER):
        too_coarse = comparison.is_too_coarse and not (case.is_cold or comparison.would_catch(case))
        return case.p_value < 1 or too_coarse
    return case.verdict in (CaseVerdict.NOISY, CaseVerdict.TOO_FEW_ROUNDS)


def _rounds_to_clear(case: Entry, rounds: int, min_effect: float) -> float:
    """Returns the further rounds that would make an unchanged case `same`, going by its noise."""
    if case.change is None or case.interval is None:
        return LADDER[0]
    low, high = case.interval
    for total in (count for count in LADDER if count > rounds):
        share = rounds / total
        if abs(case.change) * share + (high - low) / 2 * math.sqrt(share) < min_effect:
            return total - rounds
    return LADDER[-1]


def _worth(case: Entry, rounds: int, min_effect: float) -> float:
    """A round does most for a suspect, and for a case that is nearly cleared."""
    if case.warning:
        return MOST_SUSPICION * rounds  # One verdict is of more use than many that are half done.
    # The case of a slower group has been reported already.
    is_suspect = case.p_value < 1 and not case.part_of
    suspicion = min(MOST_SUSPICION, SUSPICIOUS / max(case.p_value, 1e-9)) if is_suspect else 0
    return 1 / _rounds_to_clear(case, rounds, min_effect) + suspicion / rounds


def _next_look(comparison: Comparison, case: Entry, rounds: int, with_earlier_cases: bool) -> int:
    """A likely loss skips some looks, because a run has time for only about ten steps.

    But rounds with the earlier cases are dear, and a fourth one ends most suspicions of chance.
    """
    least = rounds + 1
    is_dear = with_earlier_cases and rounds == LADDER[0]
    if case.p_value < LIKELY and not (case.is_cold or case.part_of or is_dear):
        least = max(comparison.rounds_needed, math.ceil(LIKELY_GROWTH * rounds))
    return next((count for count in LADDER if count >= least), LADDER[-1])


def needs(
    comparison: Comparison, spent: dict[CaseKey, Spent], most_rounds: int
) -> list[RoundsWanted]:
    """Returns the cases that further rounds could decide."""
    found, programs = [], set[str]()
    for case in sorted(comparison.cases, key=lambda case: case.p_value):
        if case.is_case and (so_far := spent.get(case.key)):
            rounds = so_far.rounds
            if rounds < min(most_rounds, LADDER[-1]) and _is_open(comparison, case, rounds):
                is_strong = case.p_value < STRONG_SUSPICION and rounds < ROUNDS_WITH_EARLIER_CASES
                if is_strong and len(programs) < PROGRAMS_WITH_EARLIER_CASES:
                    programs.add(case.program)
                worth = _worth(case, rounds, comparison.min_effect)
                worth *= COLD_WORTH if case.is_cold and not case.warning else 1
                earlier = case.is_cold or (is_strong and case.program in programs)
                more = min(_next_look(comparison, case, rounds, earlier), most_rounds) - rounds
                found.append(RoundsWanted(case.key, more, worth, so_far.seconds, earlier))
    return found


def _worth_their_time(
    programs: dict[str, list[RoundsWanted]], start_seconds: Mapping[str, float], price: float
) -> tuple[list[RoundsWanted], float]:
    """Returns the needs that repay their seconds and their program's starts, and all those seconds.

    `price` is the worth that a second must give.
    """
    chosen, seconds = list[RoundsWanted](), 0.0
    for program, every in programs.items():
        own = [need for need in every if need.worth >= price * need.seconds]
        cost = start_seconds[program] * max((need.rounds for need in own), default=0)
        cost += sum(need.seconds * need.rounds for need in own)
        if sum(need.worth * need.rounds for need in own) >= price * cost:
            chosen, seconds = chosen + own, seconds + cost
    return chosen, seconds


def next_step(
    all_needs: list[RoundsWanted], start_seconds: Mapping[str, float], seconds_left: float
) -> list[dict[CaseKey, bool]]:
    """Returns the cases for each further round, and whether they need the cases before them.

    If the time does not serve for all, the cases of the most worth come first. `start_seconds` is
    what it costs to start and end each program on both sides.
    """
    programs = grouped(all_needs, lambda need: need.key.program)
    affordable = min(max(STEP_SHARE * seconds_left, LEAST_STEP_SECONDS), seconds_left)
    chosen, seconds = _worth_their_time(programs, start_seconds, 0)
    price = LEAST_PRICE
    while seconds > max(affordable, 0):
        fewer, seconds = _worth_their_time(programs, start_seconds, price)
        chosen, price = fewer or chosen, price * 1.1
    return [
        {one.key: one.needs_earlier_cases for one in chosen if one.rounds > count}
        for count in range(max(need.rounds for need in chosen))
    ]
