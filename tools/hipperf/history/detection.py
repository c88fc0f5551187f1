"""Finds the changes in a table of nights, and decides which of them still stand."""

import numpy as np

from hipperf.history import changes, events, robust
from hipperf.history.changes import STRONG_T, WEAK_T
from hipperf.history.model import MIN_STEP_NIGHTS, Change, NightlyTable, Status
from hipperf.history.series import MIN_CASES_FOR_COMMON_LEVEL, AllSeries
from hipperf.stats import medians

# The common level is a median, so changes in fewer than this share of the cases hardly move it.
TOLERATED_SHARE = 0.15


def _widely_moved(series: AllSeries, found: list[Change]) -> set[int]:
    """Returns the times that have bent the common level, if enough others are left to give it."""
    times, moved = set(series.times.tolist()), set[int]()
    for change in found:
        members = times.intersection(change.sizes)
        if TOLERATED_SHARE * len(times) < len(members) < (1 - TOLERATED_SHARE) * len(times):
            moved |= members
    least = max(MIN_CASES_FOR_COMMON_LEVEL, TOLERATED_SHARE * len(times))
    return moved if len(times - moved) >= least else set()


def _is_undone(series: AllSeries, change: Change, first: int, end: int) -> bool:
    """Returns whether the nights from `first` up to `end` are like those before the change."""
    columns = np.array(list(change.sizes))
    matrix = series.raw if change.is_common else series.own
    before = matrix.clean[change.window[0] : change.shape.start, columns]
    after, sigmas = matrix.values[first:end, columns], matrix.sigmas[columns]
    counts = np.isfinite(after).sum(axis=0)
    left = medians(after) - medians(before)
    if np.isnan(left).any() or np.median(counts) < MIN_STEP_NIGHTS:
        return False  # A case that is no longer measured has not been repaired.
    errors = 1.25 * sigmas * np.sqrt(1 / counts + 1 / np.isfinite(before).sum(axis=0))
    excess, sizes = left - series.margins[columns], np.array(list(change.sizes.values()))
    is_left_in_most = np.median(excess) >= 0 and np.median(left / errors) >= WEAK_T
    share_left = np.average(left / sizes, weights=(sizes / errors) ** 2)
    return not ((excess >= STRONG_T * errors).any() or is_left_in_most or share_left > 0.5)


def _has_just_ended(series: AllSeries, change: Change) -> bool:
    """Sees a repair that is too new to be a significant step of its own."""
    columns, count = np.array(list(change.sizes)), len(series.common)
    matrix = series.raw if change.is_common else series.own
    values = matrix.values[:, columns]
    values -= medians(values[change.window[0] : change.shape.start])
    level = robust.pooled(values, matrix.sigmas[columns])
    nights = [night for night in range(change.shape.end + 1, count) if np.isfinite(level[night])]
    last = nights[-MIN_STEP_NIGHTS:]
    is_back = last and (level[last] < np.median(list(change.sizes.values())) / 4).all()
    return bool(is_back) and _is_undone(series, change, last[0], count)


def _settle(series: AllSeries, change: Change, found: list[Change], first_watched: int) -> None:
    repairs = (
        one
        for one in sorted(found, key=lambda one: one.shape.end)
        if one.status is Status.IMPROVEMENT and one.shape.end > change.shape.end
        if not one.sizes.keys().isdisjoint(change.sizes)
        if _is_undone(series, change, one.shape.end, one.window[1])
    )
    # A drift that goes on is accepted only if its rest is too small to matter.
    rest = 1 - change.shape.profile(np.array([first_watched - 1]))[0]
    if repair := next(repairs, None):
        change.status, change.repaired = Status.REPAIRED, repair.shape.end
    elif _has_just_ended(series, change):
        change.status = Status.REPAIRED
    elif change.shape.start < first_watched and all(
        rest * size < series.margins[column] for column, size in change.sizes.items()
    ):
        change.status = Status.ACCEPTED


def detect(
    table: NightlyTable, min_effect: float, first_watched: int = 0, histories: int = 1
) -> list[Change]:
    """`min_effect` is a fraction. A regression before the night `first_watched` is accepted.

    `histories` is the number of tables that are searched for one verdict.
    """
    series = AllSeries(table, min_effect)
    found = changes.join(series, events.significant(series, histories), Status.STANDS, [])
    if moved := _widely_moved(series, found):
        series = AllSeries(table, min_effect, moved)
        found = changes.join(series, events.significant(series, histories), Status.STANDS, [])
    for change in (one for one in found if one.status is Status.STANDS):
        _settle(series, change, found, first_watched)
    return found + changes.join(series, events.newest(series), Status.SUSPECT, found)
