"""Finds a program, or a value of an axis, whose cases all became slower together."""

import math
from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from hipperf import stats
from hipperf.compare.evidence import LEAST_PAIRED_SHARE, Pair, Round, Rounds
from hipperf.results.axes import spell
from hipperf.results.model import CaseKey
from hipperf.stats import Shift, Side

MIN_MEMBERS = 4
# Without this, one case that is far slower would pull its whole group along.
MIN_SHARE_LOOKING_SLOWER = 0.75


@dataclass(frozen=True)
class Group:
    kind: str  # "program" or "axis"
    name: str  # such as hipPerfMemset or direction=H2D
    members: list[CaseKey]
    rounds: tuple[int, int]
    old: Side
    new: Side
    shift: Shift


def _usual_rounds(sides: list[Rounds]) -> set[Round]:
    counts = Counter(key for side in sides for key in side.processes)
    return {key for key, count in counts.items() if 2 * count > len(sides)}


def _side(sides: list[Rounds], rounds: set[Round]) -> Side:
    """The cases of one process move together, so a round gives one figure for the whole group."""
    logs = [fmean([math.log(side.times[key]) for side in sides]) for key in rounds]
    return stats.summarize_logs(logs)


def _group(kind: str, name: str, pairs: dict[CaseKey, Pair], least_rounds: int) -> Group | None:
    old_rounds = _usual_rounds([pair.old for pair in pairs.values()])
    new_rounds = _usual_rounds([pair.new for pair in pairs.values()])
    whole = [
        pair
        for pair in pairs.values()
        if old_rounds <= pair.old.times.keys() and new_rounds <= pair.new.times.keys()
    ]
    rounds = len(old_rounds), len(new_rounds)
    if len(whole) < MIN_MEMBERS or min(rounds) < least_rounds:
        return None
    old = _side([pair.old for pair in whole], old_rounds)
    new = _side([pair.new for pair in whole], new_rounds)
    paired = [pair for pair in whole if new_rounds <= pair.ratios.keys()]
    if len(paired) >= max(MIN_MEMBERS, LEAST_PAIRED_SHARE * len(whole)):
        logs = (fmean(pair.ratios[key].log for pair in paired) for key in new_rounds)
        shift = stats.paired_shift(list(map(stats.Ratio, logs)))
    else:
        shift = stats.shift(old, new)
    return Group(kind, name, list(pairs), rounds, old, new, shift)


def candidates(pairs: dict[CaseKey, Pair]) -> dict[tuple[CaseKey, ...], tuple[str, str]]:
    """Returns the kind and name of each distinct set of cases. A program's name is preferred."""
    members: dict[tuple[str, str], list[CaseKey]] = {}
    for key in pairs:
        members.setdefault(("program", key.program), []).append(key)
    for key, pair in pairs.items():
        row = pair.new.rows[0]
        for axis, value in row.axes.items():
            name = f"{axis}={spell(value, row.axis_units.get(axis, ''))}"
            members.setdefault(("axis", name), []).append(key)
    distinct: dict[tuple[CaseKey, ...], tuple[str, str]] = {}
    for label, keys in members.items():
        if len(keys) >= MIN_MEMBERS:
            distinct.setdefault(tuple(keys), label)
    return distinct


def slower(
    sets: dict[tuple[CaseKey, ...], tuple[str, str]],
    pairs: dict[CaseKey, Pair],
    margin: float,
    alpha: float,
    least_rounds: int,
) -> list[Group]:
    """Returns the groups that are slower, less those that mostly repeat another one."""
    looking_slower = {key for key, pair in pairs.items() if pair.shift.estimate > margin}
    found = []
    for keys, (kind, name) in sets.items():
        if len(looking_slower.intersection(keys)) >= MIN_SHARE_LOOKING_SLOWER * len(keys):
            group = _group(kind, name, {key: pairs[key] for key in keys}, least_rounds)
            if group and group.shift.p_above(margin) <= alpha / len(sets):
                found.append(group)
    # This order puts first the group that explains the most: one that is diluted by unchanged
    # cases, or that holds only a part of the slow ones, comes later.
    found.sort(key=lambda group: -group.shift.estimate * math.sqrt(len(group.members)))
    reported: list[Group] = []
    covered: set[CaseKey] = set()
    for group in found:
        if 2 * len(looking_slower.intersection(group.members) - covered) > len(group.members):
            reported.append(group)
            covered.update(group.members)
    return reported
