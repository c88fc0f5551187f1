"""Finds the cases that fail in NEW and did not in OLD, or not as often."""

from hipperf import stats
from hipperf.compare.evidence import Pair, Pairs, Rounds
from hipperf.results.model import CaseKey


def worst_reason(side: Rounds) -> str:
    rows = reversed(side.failures)
    return min(rows, key=lambda row: (not row.is_wrong_data, row.is_refused_call)).reason


def _counts(pair: Pair) -> tuple[int, int, int, int]:
    old, new = len(pair.old.failures), len(pair.new.failures)
    return old, old + pair.old.passes, new, new + pair.new.passes


def plain_regression(pair: Pair) -> str | None:
    """Returns the reason if no statistics are needed to show that NEW fails more than OLD."""
    if not pair.new.failures:
        return None
    if not pair.old.failures or (pair.old.was_measured and not pair.new.was_measured):
        return worst_reason(pair.new)
    old, new = (sum(row.is_wrong_data for row in side.failures) for side in (pair.old, pair.new))
    _, old_runs, _, new_runs = _counts(pair)
    if new * old_runs <= old * new_runs:
        return None
    counts = f"{new} of {new_runs} rounds, up from {old} of {old_runs}"
    return f"wrong data in {counts}: {worst_reason(pair.new)}"


def is_flaky(pair: Pair) -> bool:
    return bool(pair.old.failures and pair.new.failures and pair.old.passes)


def more_frequent(flaky: Pairs, alpha: float) -> dict[CaseKey, str]:
    """Returns the reason for each flaky case that fails more often in NEW, by Fisher's test."""
    p_values, tests = {}, {}
    for key, pair in flaky.items():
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
        key: wording.format(*_counts(flaky[key])) + worst_reason(flaky[key].new)
        for key, test in tests.items()
        if test in accepted
    }
