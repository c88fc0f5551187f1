"""Finds a program, or a value of an axis, whose cases all became slower together."""

import math
from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from hipperf.compare import ratios, statistics
from hipperf.compare.evidence import LEAST_PAIRED_SHARE, History, Key, Pair, Round
from hipperf.compare.statistics import Shift, Side
from hipperf.results.axes import spell

MIN_MEMBERS = 4
# Without this, one case that is far slower would pull its whole group along.
MIN_SHARE_LOOKING_SLOWER = 0.75


@dataclass(frozen=True)
class Group:
    kind: str  # "program" or "axis"
    name: str  # such as hipPerfMemset or direction=H2D
    members: list[Key]
    rounds: tuple[int, int]
    old: Side
    new: Side
    shift: Shift


def _usual_rounds(histories: list[History]) -> set[Round]:
    counts = Counter(key for history in histories for key in history.processes)
    return {key for key, count in counts.items() if 2 * count > len(histories)}


def _side(histories: list[History], rounds: set[Round]) -> Side:
    """The cases of one process move together, so a round gives one figure for the whole group."""
    logs = [fmean([math.log(history.times[key]) for history in histories]) for key in rounds]
    return statistics.summarize_logs(logs)


def _group(kind: str, name: str, pairs: dict[Key, Pair], least_rounds: int) -> Group | None:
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
        shift = ratios.shift(list(map(ratios.Ratio, logs)))
    else:
        shift = statistics.shift(old, new)
    return Group(kind, name, list(pairs), rounds, old, new, shift)


def candidates(pairs: dict[Key, Pair]) -> dict[tuple[Key, ...], tuple[str, str]]:
    """Returns the kind and name of each distinct set of cases. A program's name is preferred."""
    members: dict[tuple[str, str], list[Key]] = {}
    for key in pairs:
        members.setdefault(("program", key[0]), []).append(key)
    for key, pair in pairs.items():
        row = pair.new.rows[0]
        for axis, value in row.axes.items():
            name = f"{axis}={spell(value, row.axis_units.get(axis, ''))}"
            members.setdefault(("axis", name), []).append(key)
    distinct: dict[tuple[Key, ...], tuple[str, str]] = {}
    for label, keys in members.items():
        if len(keys) >= MIN_MEMBERS:
            distinct.setdefault(tuple(keys), label)
    return distinct


def slower(
    sets: dict[tuple[Key, ...], tuple[str, str]],
    pairs: dict[Key, Pair],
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
    covered: set[Key] = set()
    for group in found:
        if 2 * len(looking_slower.intersection(group.members) - covered) > len(group.members):
            reported.append(group)
            covered.update(group.members)
    return reported
