"""Finds regressions that touch only some processes: far longer times, and more failures."""

from hipperf import stats
from hipperf.compare.evidence import Pair
from hipperf.results.model import CaseKey

# Cases that settle at one of two speeds by chance stay within this factor on a GPU.
FAR_FACTOR = 3
MIN_FAR_ROUNDS = 3


def far_slower(pair: Pair) -> str:
    """Returns the reason if several of NEW's processes are far slower than OLD's, or else "".

    The t-test misses this, because the slow processes inflate the variance that it divides by.
    """
    if pair.rounds < MIN_FAR_ROUNDS:
        return ""
    old = sorted(pair.old.times.values())
    bound = FAR_FACTOR * old[-1 - len(old) // stats.ROUNDS_PER_TRIMMED]
    far = [time for time in pair.new.times.values() if time > bound]
    far_in_old = sum(time > bound for time in old)
    if len(far) < max(MIN_FAR_ROUNDS, pair.new.rounds / 4) + far_in_old:
        return ""
    factor = min(far) / old[len(old) // 2]
    return f"at least {factor:.1f} times as long in {len(far)} of {pair.new.rounds} processes"


def _counts(pair: Pair) -> tuple[int, int, int, int]:
    old, new = len(pair.old.failures), len(pair.new.failures)
    return old, old + pair.old.passes, new, new + pair.new.passes


def more_wrong_data(pair: Pair) -> str:
    """Returns the reason if NEW gives wrong data more often than OLD. That needs no statistics."""
    old, new = (
        [row for row in side.failures if row.is_wrong_data] for side in (pair.old, pair.new)
    )
    _, old_runs, _, new_runs = _counts(pair)
    if len(new) * old_runs <= len(old) * new_runs:
        return ""
    counts = f"{len(new)} of {new_runs} rounds, up from {len(old)} of {old_runs}"
    return f"wrong data in {counts}: {new[-1].reason}"


def flaky(pairs: dict[CaseKey, Pair]) -> dict[CaseKey, Pair]:
    """Returns the cases that fail in both files, and pass at times in OLD."""
    return {
        key: pair
        for key, pair in pairs.items()
        if pair.old.failures and pair.new.failures and pair.old.passes
    }


def failing_more(pairs: dict[CaseKey, Pair], alpha: float) -> dict[CaseKey, str]:
    """Returns the reason for each flaky case that fails more often in NEW, by Fisher's test."""
    p_values, tests = {}, {}
    for key, pair in pairs.items():
        old, old_runs, new, new_runs = counts = _counts(pair)
        worst = min(old + new, new_runs)
        # A case with too few failures to reach alpha cannot raise a false alarm, so it takes none
        # of alpha. Cases that fail in the same rounds are one test.
        if stats.fisher(old + new - worst, old_runs, worst, new_runs) <= alpha:
            rounds = (tuple(row.round for row in side.failures) for side in (pair.old, pair.new))
            tests[key] = (counts, *rounds)
            p_values[tests[key]] = stats.fisher(*counts)
    accepted = stats.holm(p_values, alpha)
    wording = "fails in {2} of {3} rounds, up from {0} of {1}: "
    return {
        key: wording.format(*_counts(pairs[key])) + pairs[key].new.failures[-1].reason
        for key, test in tests.items()
        if test in accepted
    }
