"""Finds a program, or a value of an axis, whose cases all became slower together."""

import math
from collections import Counter, defaultdict
from statistics import fmean

from hipperf import stats
from hipperf.compare.evidence import LEAST_PAIRED_SHARE, Pairs, Round, Rounds
from hipperf.compare.model import CaseVerdict, Entry, as_ratio
from hipperf.compare.times import TimeRule
from hipperf.results.axes import spell
from hipperf.results.model import CaseKey

MIN_MEMBERS = 4
# Without this, one case that is far slower would pull its whole group along.
MIN_SHARE_LOOKING_SLOWER = 0.75


def candidates(pairs: Pairs) -> list[Entry]:
    """Returns an entry without figures for each distinct set of cases, preferring programs."""
    members: dict[tuple[str, str], list[CaseKey]] = defaultdict(list)
    for key in pairs:
        members["program", key.program].append(key)
    for key, pair in pairs.items():
        row = next(iter(pair.new.rows.values()))
        for axis, value in row.axes.items():
            members["axis", f"{axis}={spell(value, row.axis_units.get(axis, ''))}"].append(key)
    distinct: dict[tuple[CaseKey, ...], Entry] = {}
    for (kind, name), keys in members.items():
        if len(keys) >= MIN_MEMBERS:
            program = keys[0].program if len({key.program for key in keys}) == 1 else ""
            whose = "of this program" if kind == "program" else "with this value"
            group = Entry(name, program, CaseVerdict.SLOWER, group=kind, members=keys)
            group.reason = f"the {len(keys)} cases {whose} are slower together"
            distinct.setdefault(tuple(keys), group)
    return list(distinct.values())


def _usual_rounds(sides: list[Rounds]) -> set[Round]:
    counts = Counter(key for side in sides for key in side.rows)
    return {key for key, count in counts.items() if 2 * count > len(sides)}


def _mean(sides: list[Rounds], rounds: set[Round]) -> stats.Estimate:
    """The cases of one process move together, so a round gives one figure for the whole group."""
    return stats.trimmed_mean(fmean([math.log(s.times[key]) for s in sides]) for key in rounds)


def _measure(group: Entry, pairs: Pairs, least_rounds: int) -> stats.Estimate | None:
    """Gives the group its figures and returns its shift, if enough cases share enough rounds."""
    own = [pairs[key] for key in group.members]
    olds, news = _usual_rounds([p.old for p in own]), _usual_rounds([p.new for p in own])
    whole = [pair for pair in own if olds <= pair.old.rows.keys() and news <= pair.new.rows.keys()]
    if len(whole) < MIN_MEMBERS or min(len(olds), len(news)) < least_rounds:
        return None
    old = _mean([pair.old for pair in whole], olds)
    paired = [pair for pair in whole if news <= pair.ratios.keys()]
    if len(paired) >= max(MIN_MEMBERS, LEAST_PAIRED_SHARE * len(whole)):
        logs = (fmean(pair.ratios[key].log for pair in paired) for key in news)
        shift = stats.paired_mean(list(map(stats.Ratio, logs)))
    else:
        shift = _mean([pair.new for pair in whole], news) - old
    group.old_rounds, group.new_rounds = len(olds), len(news)
    group.old_ns, group.new_ns = as_ratio(old.value), as_ratio(old.value + shift.value)
    group.set_change(shift)
    return shift


def slower(groups: list[Entry], pairs: Pairs, rule: TimeRule, alpha: float) -> list[Entry]:
    """Returns the groups that are slower, less those that mostly repeat another one."""
    suspects = {key for key, pair in pairs.items() if pair.shift.value > rule.margin}
    found = []
    for group in groups:
        size = len(group.members)
        if len(suspects.intersection(group.members)) >= MIN_SHARE_LOOKING_SLOWER * size:
            shift = _measure(group, pairs, rule.rounds_needed - 1)
            if shift and shift.p_above(rule.margin) <= alpha / rule.looks / len(groups):
                found.append((shift.value * math.sqrt(size), group))
    reported = []
    # This order puts first the group that explains the most: one that is diluted by unchanged
    # cases, or that holds only a part of the slow ones, comes later.
    for _, group in sorted(found, key=lambda one: -one[0]):
        if 2 * len(suspects.intersection(group.members)) > len(group.members):
            reported.append(group)
            suspects.difference_update(group.members)
    return reported
