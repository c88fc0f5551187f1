"""Tests the steps and drifts of each series, and its newest nights, against its noise."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from hipperf.history import robust
from hipperf.history.model import MIN_NIGHTS, MIN_STEP_NIGHTS, Indices, Shape, design
from hipperf.history.segmentation import Fit
from hipperf.history.series import KINDS, AllSeries, SeriesColumns
from hipperf.stats import Floats, medians

# The rank test is exact if one side has at most this many nights.
EXACT_NIGHTS = 20
# A step of this many standard deviations needs fewer nights than the rank test does.
LARGE_STEP_SIGMAS = 6.0
# The drifts that are tried overlap so much that they count as about this many tests.
DRIFT_TESTS = 6
# The newest nights are set against this many before them, and so is a change of all cases.
BASELINE_NIGHTS = 30
# A series that has been seen in fewer processes may have a slower speed that has not yet shown.
FEW_PROCESSES = 28
# In a single recorded H200 round, a whole program took up to 1.52 times its usual time.
NEARLY_DOUBLED = math.log(1.8)


@dataclass(frozen=True)
class Event:
    """One step or drift of one series."""

    index: int  # of the series, in AllSeries.groups
    group: SeriesColumns
    fit: Fit
    shape: Shape
    others: list[Shape]  # the other changes of the series
    size: float  # in standard errors, and above 0 if worse
    window: tuple[int, int]
    excess: float = 0  # of the newest nights, as the logarithm of a ratio

    @property
    def sign(self) -> int:
        return 1 if self.size > 0 else -1


def _is_large_step(before: Floats, after: Floats, alpha: float) -> bool:
    """Is a t-test of the medians. The spread leaves out the worst night."""
    old, new = np.median(before), np.median(after)
    rest = np.sort(np.abs(np.concatenate([before - old, after - new])))[:-1]
    freedom = len(rest) - 2
    sigmas = (new - old) / max(math.sqrt((rest**2).sum() / freedom), 0.5)
    t = sigmas / math.sqrt(1 / len(before) + 1 / len(after))
    return bool(sigmas >= LARGE_STEP_SIGMAS and special.stdtr(freedom, -t) <= alpha)


def _step_p_over_alpha(
    fit: Fit, step: Shape, shapes: list[Shape], alpha: float, least_large: float
) -> float:
    """Is the Mann-Whitney test of the nights on each side, up to the next steps."""
    drifts = fit.solve(shapes)[0] * [*(not one.is_step for one in shapes), False]
    values = fit.values - design(shapes, fit.nights) @ drifts
    first, end = fit.window(step, shapes)
    low, middle, high = np.searchsorted(fit.nights, [first, step.start, end])
    before, after = values[low:middle], values[middle:high]
    if np.median(after) < np.median(before):
        before, after = -before, -after
    halfway = (np.median(before) + np.median(after)) / 2
    if min((before < halfway).sum(), (after > halfway).sum()) < MIN_STEP_NIGHTS:
        return math.inf
    alpha /= len(values)  # a step is sought on every night
    if _is_large_step(before, after, alpha):
        alpha *= MIN_STEP_NIGHTS
        if (np.median(after) - np.median(before)) * fit.sigma > least_large:
            alpha = math.sqrt(alpha)
    pairs, lead = len(before) * len(after), np.sign(after[:, None] - before).sum() / 2
    p = special.ndtr(-lead / math.sqrt(pairs * (len(before) + len(after) + 1) / 12))
    # The exact test is slow, so it is used only where it may decide.
    if alpha < p < 0.05 and min(len(before), len(after)) <= EXACT_NIGHTS:
        p = stats.mannwhitneyu(before, after, alternative="less", method="exact").pvalue
    return float(p / alpha)


def _p_over_alpha(
    fit: Fit, shape: Shape, shapes: list[Shape], alpha: float, least_large: float
) -> float:
    # A drift and a step can be combined in so many ways that some pair fits any noise.
    if any(one != shape and one.overlaps(shape) for one in shapes):
        alpha /= len(fit.nights) ** 2
    if shape.is_step:
        return _step_p_over_alpha(fit, shape, shapes, alpha, least_large)
    freedom = max(len(fit.nights) - len(shapes) - 1, 1)
    return float(2 * special.stdtr(freedom, -abs(fit.t_value(shape, shapes))) * DRIFT_TESTS / alpha)


def _significant_shapes(fit: Fit, alpha: float, margin: float, least_large: float) -> list[Shape]:
    shapes = fit.best_shapes()
    # Changes that are too small to matter may add up, so they are tested as one drift.
    sizes = fit.solve(shapes)[0][:-1] * fit.sigma
    small = {one: size for one, size in zip(shapes, sizes, strict=True) if abs(size) < margin}
    if abs(sum(small.values())) >= margin:
        drift = Shape(min(small).start, max(one.end for one in small))
        shapes = sorted({drift, *(one for one in shapes if one not in small)})
    while shapes:
        ratios = [_p_over_alpha(fit, shape, shapes, alpha, least_large) for shape in shapes]
        if max(ratios) <= 1:
            break
        del shapes[int(np.argmax(ratios))]
    return shapes


def _screened(series: AllSeries, alphas: Floats) -> Indices:
    """Returns the series worth fitting: those in which some run of nights stands out."""
    clean, sigmas = series.searched.clean, series.searched.sigmas
    least_z, known = -0.8 * special.ndtri(alphas / len(clean)), np.isfinite(clean)
    total, centred = known.sum(axis=0), np.nan_to_num(clean - robust.means(clean)) / sigmas
    sums, counts = (np.cumsum(np.insert(one, 0, 0, axis=0), axis=0) for one in (centred, known))
    found, width = np.zeros(len(sigmas), bool), MIN_STEP_NIGHTS
    while width < len(clean):
        count = counts[width:] - counts[:-width]
        variance = np.maximum(count * (1 - count / np.maximum(total, 1)), 1)
        least = np.maximum(least_z * variance**0.5, series.least_sizes / 2 / sigmas * variance)
        found |= (np.abs(sums[width:] - sums[:-width]) >= least).any(axis=0)
        width += width // 2
    return np.flatnonzero(found & (total >= MIN_NIGHTS))


def significant(series: AllSeries, histories: int) -> Iterator[Event]:
    """The false alarms are shared among the series of a kind, and among `histories` tables."""
    counts, searched = Counter(group.kind for group in series.groups), series.searched
    alphas = np.array([KINDS[one.kind].alpha / counts[one.kind] for one in series.groups])
    alphas /= histories
    for index in _screened(series, alphas).tolist():
        fit = Fit(searched.values[:, index], searched.clean[:, index], searched.sigmas[index])
        group, margin = series.groups[index], series.least_sizes[index]
        # Many cases have two speeds, and a run of nights at one of them looks like a large step.
        # That is far less likely if a night has several processes, or a group has nearly doubled.
        least_large = math.inf if group.kind in ("time", "rough") else NEARLY_DOUBLED
        least_large = 0 if series.table.rounds > 2 else least_large
        shapes = _significant_shapes(fit, alphas[index], margin, least_large)
        for shape, size in zip(shapes, fit.solve(shapes)[0], strict=False):
            first, end = fit.window(shape, shapes)
            if group.kind == "common":  # Further away, some cases may have changes of their own.
                first = max(first, shape.start - BASELINE_NIGHTS)
                end = min(end, shape.end + BASELINE_NIGHTS)
            if abs(size) * fit.sigma >= margin / 2:  # A group may show only a part of a change.
                others, t = [one for one in shapes if one != shape], fit.t_value(shape, shapes)
                yield Event(index, group, fit, shape, others, t, (first, end))


def newest_excess(values: Floats, run: int, rounds: float = 0) -> tuple[Floats, Floats, Indices]:
    """Returns how far all of each column's last `run` values are above the level before them.

    Also returns the spread of the earlier values, and their number. Given the `rounds` of a night,
    the spread leaves out up to `run` bad nights, unless they may be a rarer speed of the case.
    """
    packed = robust.packed(values[::-1])[0]
    usual = packed[run : run + BASELINE_NIGHTS]
    count = np.isfinite(usual).sum(axis=0)
    outliers = np.minimum(np.minimum(count // 3, count * rounds // (FEW_PROCESSES / 2)), run)
    kept = np.arange(len(usual))[:, None] < count - outliers
    # Running medians follow an earlier step, which would otherwise count as noise.
    squares = np.sort((usual - robust.running_medians(usual)) ** 2, axis=0)
    spreads = np.sqrt(robust.means(np.where(kept, squares, np.nan)))
    spreads *= 1 + MIN_STEP_NIGHTS / np.maximum(count, 1)  # few nights give only a rough spread
    excess = packed[:run].min(axis=0, initial=np.inf) - medians(usual[:MIN_NIGHTS])
    return excess, np.maximum(spreads, robust.median_jumps(usual)), count


def suspect_limits(spreads: Floats, count: Indices, run: int, kind: str, rounds: float) -> Floats:
    """Returns the excess from which the last `run` nights of these series of a kind are suspect."""
    # A series that has been steady so far may yet turn out like the noisy ones of its kind, and
    # like the very noisiest if it has been seen in only a few processes.
    noisy, noisiest = np.quantile(spreads, [0.9, 0.998], method="lower") if len(spreads) else (0, 0)
    unseen = np.minimum(FEW_PROCESSES / rounds / np.maximum(count, 1), 1)
    widened = np.maximum(spreads, np.maximum(noisy, noisiest * unseen))
    limits = KINDS[kind].suspect_sigmas * widened / math.sqrt(min(run, MIN_STEP_NIGHTS))
    return np.where(count > MIN_STEP_NIGHTS, limits, np.inf)


def newest(series: AllSeries) -> Iterator[Event]:
    """Yields the series whose last few nights are far worse than the nights before them."""
    values, sigmas = series.searched.values, series.searched.sigmas
    kinds = np.array([group.kind for group in series.groups])
    found: dict[int, tuple[float, int, float]] = {}
    for run in range(1, min(MIN_NIGHTS, len(values) - MIN_STEP_NIGHTS) + 1):
        excess, spreads, count = newest_excess(values, run, series.table.rounds)
        for kind in KINDS:
            own = np.flatnonzero(kinds == kind)
            limits = suspect_limits(spreads[own], count[own], run, kind, series.table.rounds)
            for index in own[excess[own] > np.maximum(limits, series.least_sizes[own])].tolist():
                height = excess[index] / spreads[index] * math.sqrt(run)
                found[index] = max(found.get(index, (0, 0, 0)), (height, run, excess[index]))
    for index, (height, run, size) in found.items():
        fit = Fit(values[:, index], values[:, index], sigmas[index])
        start, first = fit.nights[-run], fit.nights[-run - BASELINE_NIGHTS :][0]
        shape, window = Shape(int(start), int(start)), (int(first), len(values))
        yield Event(index, series.groups[index], fit, shape, [], height, window, size)
