"""Gives each case its verdict, and adds the groups and metrics that changed."""

import math
from dataclasses import replace

from hipperf import stats
from hipperf.compare import evidence, groups, intermittent, metrics, warning_signs
from hipperf.compare.evidence import Pair
from hipperf.compare.model import REGRESSIONS, UNCHANGED_OR_FASTER, CaseVerdict, Entry
from hipperf.compare.rows import case_row, group_row, metric_row
from hipperf.compare.sequential import LADDER, LOOKS, Sequential
from hipperf.compare.wording import MAX_LISTED_OF_A_KIND
from hipperf.results import reproduce
from hipperf.results.model import DISTURBANCES, REACH_KEY, CaseKey, Results, Unmeasured, number
from hipperf.stats import Shift

ORDER = {verdict: place for place, verdict in enumerate(CaseVerdict)}
NOT_TIMED = (CaseVerdict.TOO_FEW_ROUNDS, CaseVerdict.DISTURBED, CaseVerdict.STILL_FAILING)
UNCONFIRMED = "probably slower, but the run ended before that was confirmed"
# The rule for far slower processes has no p-value. This much of ALPHA is set aside for it.
FAR_SLOWER_ALPHA = 0.005
# The kinds of test divide the rest in these proportions.
WEIGHTS = {"times": 6, "failures": 2, "groups": 1, "metrics": 1}
# A metric that looks worse is worth more rounds below this p-value.
SUSPICIOUS_METRIC = 0.01


def _alphas(**tests: int) -> dict[str, float]:
    """Shares the chance of a false alarm among the kinds that have something to test."""
    total = sum(WEIGHTS[kind] for kind, count in tests.items() if count) or 1
    return {kind: (stats.ALPHA - FAR_SLOWER_ALPHA) * WEIGHTS[kind] / total for kind in tests}


def _worst(failures: list[Unmeasured]) -> Unmeasured:
    return min(reversed(failures), key=lambda row: (not row.is_wrong_data, row.is_refused_call))


def _warning(pair: Pair, verdict: CaseVerdict, min_effect: float) -> str:
    """Returns why a case that has not failed rules out a pass all the same, or else ""."""
    if verdict in REGRESSIONS:
        return ""
    if not all(row.is_refused_call for row in pair.new.failures):
        return "NEW must not give wrong data, crash or hang, even if OLD does"
    if not (pair.old.was_measured and pair.new.was_measured):
        return ""
    if verdict in UNCHANGED_OR_FASTER:
        return ""
    if verdict is CaseVerdict.NOISY:
        return warning_signs.of_noisy_case(pair)
    return warning_signs.of_untested_case(pair, min_effect)


def _untimed_verdict(pair: Pair) -> tuple[CaseVerdict, str] | None:
    """Returns the verdict and its reason, or None if the verdict depends on the times."""
    old, new = pair.old, pair.new
    if new.failures:
        if not old.failures or (old.was_measured and not new.was_measured):
            return CaseVerdict.FAILED, _worst(new.failures).reason
        if reason := intermittent.more_wrong_data(pair):
            return CaseVerdict.FAILED, reason
        if not (old.was_measured and new.was_measured):
            return CaseVerdict.STILL_FAILING, _worst(new.failures).reason
    if not (old.was_measured or new.was_measured):
        return CaseVerdict.SKIPPED, new.skips[-1].reason if new.skips else "not in NEW"
    if not new.was_measured:
        return (
            CaseVerdict.VANISHED,
            f"skipped: {new.skips[-1].reason}" if new.skips else "not in NEW",
        )
    if not old.was_measured:
        return CaseVerdict.ADDED, "failed in OLD" if old.failures else ""
    return None


def _testable(pairs: dict[CaseKey, Pair], rounds_needed: int) -> dict[CaseKey, Pair]:
    """Returns the cases with enough rounds, and, if there are any, those that lost one round."""
    if all(pair.rounds < rounds_needed for pair in pairs.values()):
        return {}
    return {key: pair for key, pair in pairs.items() if pair.rounds >= rounds_needed - 1}


def _sequential(results: Results, pairs: dict[CaseKey, Pair]) -> Sequential | None:
    """Returns the rule for files whose processes took turns, and None for any others."""
    if not any(pair.ratios for pair in pairs.values()):
        return None
    return Sequential(int(number(results.context.get(REACH_KEY), below=1e9) or 0))


def _above_at_one_look(shifts: dict[CaseKey, Shift], margin: float, alpha: float) -> set[CaseKey]:
    return stats.holm({key: shift.p_above(margin) for key, shift in shifts.items()}, alpha)


def timed_verdicts(
    shifts: dict[CaseKey, Shift], margin: float, alpha: float, rule: Sequential | None = None
) -> dict[CaseKey, CaseVerdict]:
    """Judges estimates of log(new time / old time), however they were measured."""
    above = rule.above if rule else _above_at_one_look
    slower = above(shifts, margin, alpha)
    faster = above({key: -shift for key, shift in shifts.items()}, margin, stats.ALPHA)

    def verdict(key: CaseKey) -> CaseVerdict:
        if key in slower:
            return CaseVerdict.SLOWER
        if key in faster:
            return CaseVerdict.FASTER
        low, high = shifts[key].interval()
        return CaseVerdict.SAME if -margin < low and high < margin else CaseVerdict.NOISY

    return {key: verdict(key) for key in shifts}


def _hold_back(
    verdicts: dict[CaseKey, CaseVerdict],
    pairs: dict[CaseKey, Pair],
    rule: Sequential,
    rounds_needed: int,
) -> set[CaseKey]:
    """Leaves the changes undecided that have too few rounds yet, and returns the slower ones."""
    early = [
        key
        for key, verdict in verdicts.items()
        if verdict in (CaseVerdict.SLOWER, CaseVerdict.FASTER)
        and pairs[key].rounds < rule.rounds_to_report(pairs[key].shift, rounds_needed)
    ]
    slower = {key for key in early if verdicts[key] is CaseVerdict.SLOWER}
    verdicts.update(dict.fromkeys(early, CaseVerdict.NOISY))
    return slower


def _timed_verdict(
    pair: Pair, tested: CaseVerdict | None, rounds_to_clear: int
) -> tuple[CaseVerdict, str]:
    if tested is not CaseVerdict.SLOWER and pair.rounds < rounds_to_clear:
        tested = None
    if tested is not CaseVerdict.SLOWER and (reason := intermittent.far_slower(pair)):
        return CaseVerdict.SLOWER, reason
    if tested is not CaseVerdict.SLOWER and pair.new.failures:
        return (
            CaseVerdict.STILL_FAILING,
            f"fails at times in both: {_worst(pair.new.failures).reason}",
        )
    if not tested and pair.disturbances:
        return CaseVerdict.DISTURBED, " and ".join(
            DISTURBANCES[f] for f in sorted(pair.disturbances)
        )
    failures = pair.new.failures
    reason = f"fails at times in both: {_worst(failures).reason}" if failures else ""
    return tested or CaseVerdict.TOO_FEW_ROUNDS, reason


def _p_values(
    shifts: dict[CaseKey, Shift], open_readings: list[metrics.Reading], min_effect: float
) -> dict[CaseKey, float]:
    """Says how suspicious the cases are whose time, or one of whose metrics, looks worse."""
    margin = math.log1p(min_effect)
    found = {key: shift.p_above(0) for key, shift in shifts.items() if shift.estimate > margin}
    for reading in open_readings:
        p_value = reading.shift.p_above(metrics.margin_for(min_effect))
        if p_value < min(found.get(reading.key, 1), SUSPICIOUS_METRIC):
            found[reading.key] = p_value
    return found


def _says_more(group: groups.Group, verdicts: dict[CaseKey, CaseVerdict]) -> bool:
    """A group adds nothing if each of its cases is slower alone and they are few enough to list."""
    is_long = len(group.members) > MAX_LISTED_OF_A_KIND
    return is_long or any(verdicts[key] is not CaseVerdict.SLOWER for key in group.members)


def judge(
    old_results: Results, new_results: Results, min_effect: float, rounds_needed: int
) -> list[Entry]:
    """Judges every case of either file. The worst come first."""
    pairs = evidence.pair_up(old_results, new_results)
    margin = math.log1p(min_effect)
    outcomes = {key: found for key, pair in pairs.items() if (found := _untimed_verdict(pair))}
    flaky = intermittent.flaky(pairs)
    timed = {key: pair for key, pair in pairs.items() if key not in outcomes}
    rule = _sequential(new_results, timed)
    # A case may be cleared early only in a run that could have given a suspect enough rounds.
    rounds_to_clear = LADDER[0] if rule and rule.reach >= rounds_needed else rounds_needed
    looks = LOOKS if rule else 1
    tested = _testable(timed, rounds_to_clear)
    sets, readings = groups.candidates(tested), metrics.readings(tested)
    alpha = _alphas(times=len(tested), failures=len(flaky), groups=len(sets), metrics=len(readings))

    shifts = {key: pair.shift for key, pair in tested.items()}
    verdicts = timed_verdicts(shifts, margin, alpha["times"], rule)
    unconfirmed = _hold_back(verdicts, tested, rule, rounds_needed) if rule else set()
    for key, pair in timed.items():
        outcomes[key] = _timed_verdict(pair, verdicts.get(key), rounds_to_clear)
    for key, reason in intermittent.failing_more(flaky, alpha["failures"]).items():
        outcomes[key] = CaseVerdict.FAILED, reason
    slow_groups = groups.slower(sets, tested, margin, alpha["groups"] / looks, rounds_needed - 1)
    reported = {key: verdict for key, (verdict, _) in outcomes.items()}
    slow_groups = [group for group in slow_groups if _says_more(group, reported)]
    group_of = {key: group.name for group in reversed(slow_groups) for key in group.members}
    reported |= dict.fromkeys(group_of, CaseVerdict.SLOWER)
    least_rounds = rounds_needed - 1 if rule else 0
    changed = list(
        metrics.changed(readings, reported, min_effect, alpha["metrics"] / looks, least_rounds)
    )
    settled = {reading.key for reading, verdict in changed if verdict is CaseVerdict.SLOWER}
    p_values = _p_values(shifts, [one for one in readings if one.key not in settled], min_effect)

    def detectable(key: CaseKey) -> float:
        own_alpha = alpha["times"] / len(shifts)
        if rule:
            # A case that is still undecided has shown that no more rounds were to be had for it.
            own = Sequential(reach=0) if verdicts[key] is CaseVerdict.NOISY else rule
            return own.detectable(shifts[key], pairs[key].rounds, margin, own_alpha)
        return shifts[key].detectable(margin, own_alpha)

    commands = reproduce.Commands(old_results, new_results)
    rows = [group_row(group, commands) for group in slow_groups]
    for key, (verdict, reason) in outcomes.items():
        pair = pairs[key]
        shift = shifts.get(key) if verdict not in NOT_TIMED else None
        least = detectable(key) if shift else None
        row = case_row(key, pair, verdict, reason, shift, least, group_of.get(key), commands)
        is_unconfirmed = key in unconfirmed and verdict is CaseVerdict.NOISY
        warning = UNCONFIRMED if is_unconfirmed else _warning(pair, verdict, min_effect)
        p_value = p_values.get(key, 1)
        rows.append(replace(row, p_value=p_value, is_unconfirmed=is_unconfirmed, warning=warning))
    rows += [metric_row(reading, verdict, commands) for reading, verdict in changed]
    return sorted(
        rows, key=lambda c: (ORDER[c.verdict], not c.group, -(c.change or 0), c.name, c.program)
    )
