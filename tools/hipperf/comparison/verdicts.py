"""Gives each case its verdict, and adds the groups and metrics that changed."""

import math

from hipperf.comparison import evidence, groups, intermittent, metrics, reproduce, statistics
from hipperf.comparison.cells import MAX_LISTED_OF_A_KIND
from hipperf.comparison.evidence import Key, Pair
from hipperf.comparison.model import Case, Verdict
from hipperf.comparison.rows import case_row, group_row, metric_row
from hipperf.comparison.statistics import Shift
from hipperf.results import Results

ORDER = {verdict: place for place, verdict in enumerate(Verdict)}
# The rule for far slower processes has no p-value. This much of ALPHA is set aside for it.
FAR_SLOWER_ALPHA = 0.005
# The kinds of test divide the rest in these proportions.
WEIGHTS = {"times": 6, "failures": 2, "groups": 1, "metrics": 1}


def _alphas(**tests: int) -> dict[str, float]:
    """Shares the chance of a false alarm among the kinds that have something to test."""
    total = sum(WEIGHTS[kind] for kind, count in tests.items() if count) or 1
    return {kind: (statistics.ALPHA - FAR_SLOWER_ALPHA) * WEIGHTS[kind] / total for kind in tests}


def _untimed_verdict(pair: Pair) -> tuple[Verdict, str] | None:
    """Returns the verdict and its reason, or None if the verdict depends on the times."""
    old, new = pair.old, pair.new
    if new.failures:
        if not old.failures or (old.rounds and not new.rounds):
            return Verdict.FAILED, new.failures[-1].reason
        if not pair.rounds:
            return Verdict.STILL_FAILING, new.failures[-1].reason
    if not new.rounds:
        return Verdict.VANISHED, f"skipped: {new.skips[-1].reason}" if new.skips else "not in NEW"
    if not old.rounds:
        return Verdict.ADDED, "failed in OLD" if old.failures else ""
    return None


def _testable(pairs: dict[Key, Pair], rounds_needed: int) -> dict[Key, Pair]:
    """Returns the cases with enough rounds, and, if there are any, those that lost one round."""
    if all(pair.rounds < rounds_needed for pair in pairs.values()):
        return {}
    return {key: pair for key, pair in pairs.items() if pair.rounds >= rounds_needed - 1}


def timed_verdicts(shifts: dict[Key, Shift], margin: float, alpha: float) -> dict[Key, Verdict]:
    """Judges estimates of log(new time / old time), however they were measured."""
    slower = statistics.holm({key: shift.p_above(margin) for key, shift in shifts.items()}, alpha)
    faster = statistics.holm({key: shift.p_below(-margin) for key, shift in shifts.items()})

    def verdict(key: Key) -> Verdict:
        if key in slower:
            return Verdict.SLOWER
        if key in faster:
            return Verdict.FASTER
        low, high = shifts[key].interval()
        return Verdict.SAME if -margin < low and high < margin else Verdict.NOISY

    return {key: verdict(key) for key in shifts}


def _timed_verdict(pair: Pair, tested: Verdict | None, rounds_needed: int) -> tuple[Verdict, str]:
    if tested is not Verdict.SLOWER:
        if reason := intermittent.far_slower(pair):
            return Verdict.SLOWER, reason
        if pair.rounds < rounds_needed:
            tested = None
    failures = pair.new.failures
    reason = f"fails at times in both: {failures[-1].reason}" if failures else ""
    return tested or Verdict.TOO_FEW_ROUNDS, reason


def _says_more(group: groups.Group, verdicts: dict[Key, Verdict]) -> bool:
    """A group adds nothing if each of its cases is slower alone and they are few enough to list."""
    is_long = len(group.members) > MAX_LISTED_OF_A_KIND
    return is_long or any(verdicts[key] is not Verdict.SLOWER for key in group.members)


def judge(
    old_results: Results, new_results: Results, min_effect: float, rounds_needed: int
) -> list[Case]:
    """Judges every case that either file measured or that failed in NEW. The worst come first."""
    pairs = evidence.pair_up(old_results, new_results)
    margin = math.log1p(min_effect)
    outcomes = {key: found for key, pair in pairs.items() if (found := _untimed_verdict(pair))}
    flaky = intermittent.flaky(pairs)
    timed = {key: pair for key, pair in pairs.items() if key not in outcomes}
    tested = _testable(timed, rounds_needed)
    sets, readings = groups.candidates(tested), metrics.readings(tested)
    alpha = _alphas(times=len(tested), failures=len(flaky), groups=len(sets), metrics=len(readings))

    shifts = {key: pair.shift for key, pair in tested.items()}
    verdicts = timed_verdicts(shifts, margin, alpha["times"])
    for key, pair in timed.items():
        outcomes[key] = _timed_verdict(pair, verdicts.get(key), rounds_needed)
    for key, reason in intermittent.failing_more(flaky, alpha["failures"]).items():
        outcomes[key] = Verdict.FAILED, reason
    slow_groups = groups.slower(sets, tested, margin, alpha["groups"], rounds_needed - 1)
    reported = {key: verdict for key, (verdict, _) in outcomes.items()}
    slow_groups = [group for group in slow_groups if _says_more(group, reported)]
    group_of = {key: group.name for group in reversed(slow_groups) for key in group.members}
    reported |= dict.fromkeys(group_of, Verdict.SLOWER)

    commands = reproduce.Commands(new_results)
    rows = [group_row(group, commands) for group in slow_groups]
    for key, (verdict, reason) in outcomes.items():
        shift = None if verdict is Verdict.TOO_FEW_ROUNDS else shifts.get(key)
        least = shift.detectable(margin, alpha["times"] / len(shifts)) if shift else None
        part_of = group_of.get(key)
        rows.append(case_row(key, pairs[key], verdict, reason, shift, least, part_of, commands))
    for reading, verdict in metrics.changed(readings, reported, min_effect, alpha["metrics"]):
        rows.append(metric_row(reading, verdict, commands))
    return sorted(
        rows, key=lambda c: (ORDER[c.verdict], not c.group, -(c.change or 0), c.name, c.program)
    )
