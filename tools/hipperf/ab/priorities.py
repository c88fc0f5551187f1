"""Chooses the cases that get further pairs of processes, when the time does not serve for all."""

import math
from typing import NamedTuple

from hipperf.compare.model import CaseVerdict, Comparison, Entry
from hipperf.compare.times import LADDER
from hipperf.grouping import grouped
from hipperf.results.model import CaseKey

# A case that looks slower counts for up to this many others, as its p-value falls below the next.
MOST_SUSPICION = 30
SUSPICIOUS = 0.05
# Below this p-value, a case has the cases before it run again too, up to that many rounds.
STRONG_SUSPICION = 0.001
ROUNDS_WITH_EARLIER_CASES = 8
ROUNDS_WHILE_DISTURBED = 12
# Each step takes about this share of the time that is left, and then the cases are judged again.
STEP_SHARE = 0.15
LEAST_STEP_SECONDS = 15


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


def needs(
    comparison: Comparison, spent: dict[CaseKey, Spent], most_rounds: int
) -> list[RoundsWanted]:
    """Returns the cases that further rounds could decide."""
    found = []
    for case in comparison.cases:
        if case.is_case and (so_far := spent.get(case.key)):
            rounds = so_far.rounds
            more = min(next((n for n in LADDER if n > rounds), rounds), most_rounds) - rounds
            if more > 0 and _is_open(comparison, case, rounds):
                is_strong = case.p_value < STRONG_SUSPICION and rounds < ROUNDS_WITH_EARLIER_CASES
                worth = _worth(case, rounds, comparison.min_effect)
                earlier = case.is_cold or is_strong
                found.append(RoundsWanted(case.key, more, worth, so_far.seconds, earlier))
    return found


def _best_of_program(
    own: list[RoundsWanted], start_seconds: float
) -> tuple[float, list[RoundsWanted]]:
    """Returns the most worth per second that a pair of processes can give, and its cases."""
    own = sorted(own, key=lambda need: -need.worth / need.seconds)
    worth, seconds, best = 0.0, start_seconds, 0.0
    for need in own:
        worth, seconds = worth + need.worth, seconds + need.seconds
        best = max(best, worth / seconds)
    # Cases that are worth a little less come along, to save starting the program for them later.
    return best, [need for need in own if need.worth / need.seconds >= best / 3]


def next_step(
    all_needs: list[RoundsWanted], start_seconds: float, seconds_left: float
) -> list[dict[CaseKey, bool]]:
    """Returns the cases for each pair of processes, and whether they need the cases before them.

    If the time does not serve for all, the cases of the most worth come first. `start_seconds` is
    what it costs to start and end a pair of processes.
    """

    def cost(own: list[RoundsWanted]) -> float:
        pairs = max(need.rounds for need in own)
        return start_seconds * pairs + sum(need.seconds * need.rounds for need in own)

    programs = list(grouped(all_needs, lambda need: need.key.program).values())
    seconds = max(STEP_SHARE * seconds_left, LEAST_STEP_SECONDS)
    if sum(map(cost, programs)) > min(seconds, seconds_left):
        ranked = [_best_of_program(own, start_seconds) for own in programs]
        programs = [own for _, own in sorted(ranked, key=lambda program: -program[0])]
    step = []
    for own in programs:
        if seconds > 0:
            seconds -= cost(own)
            for count in range(max(need.rounds for need in own)):
                step.append({one.key: one.needs_earlier_cases for one in own if one.rounds > count})
    return step
