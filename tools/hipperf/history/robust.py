"""Statistics of many series at once. Each is a column, with NaN for a night without a value."""

from collections.abc import Sequence

import numpy as np

from hipperf.history.model import Indices, Shape, design
from hipperf.stats import Floats, at_ranks, medians

# No series counts as steadier than this, so that equal values do not give infinite evidence.
LEAST_NOISE = 0.002
# A running median of this many nights follows a step, and ignores one or two bad nights.
MEDIAN_NIGHTS = 5
CLIP_SIGMAS = 3.0
# What is left of a normal standard deviation when the largest tenth of the values is clipped.
CLIPPED_SHARE = 0.91


def of_rounds(logs: Floats) -> Floats:
    """Returns the mean along the last axis, in which a wild round counts as only twice the median.

    Many cases have two or three states. A median or a trimmed mean would jump between those.
    """
    middle = np.median(logs, axis=-1, keepdims=True)
    found: Floats = np.clip(logs, middle - np.log(2), middle + np.log(2)).mean(axis=-1)
    return found


def means(matrix: Floats) -> Floats:
    """Returns 0 for a column without values."""
    found: Floats = np.nansum(matrix, axis=0) / np.maximum(np.isfinite(matrix).sum(axis=0), 1)
    return found


def packed(matrix: Floats) -> tuple[Floats, Indices]:
    """Moves the values of each column to its top. Also returns the rows that they came from."""
    order = np.argsort(np.isnan(matrix), axis=0, kind="stable")
    return np.take_along_axis(matrix, order, axis=0), order


def noise(matrix: Floats) -> Floats:
    """Returns each standard deviation from the jumps between nights, which a change hardly alters.

    The median jump would be nearly 0 for a case that is usually in one of two states.
    """
    jumps = np.sort(np.abs(np.diff(packed(matrix)[0], axis=0, append=np.nan)), axis=0)
    counts = np.isfinite(jumps).sum(axis=0)
    # A tenth is clipped. Even a short history may have the three jumps of a bad night and a step.
    outliers = np.maximum((counts + 8) // 10, np.minimum(counts // 4, 3))
    clipped = np.minimum(jumps, at_ranks(jumps, counts - 1 - outliers))
    return np.maximum(np.sqrt(means(clipped**2) / 2) / CLIPPED_SHARE, LEAST_NOISE)


def median_jumps(matrix: Floats) -> Floats:
    """Returns an estimate of each standard deviation that several bad nights do not alter."""
    return np.fmax(medians(np.abs(np.diff(packed(matrix)[0], axis=0))), LEAST_NOISE)


def running_medians(matrix: Floats) -> Floats:
    """Returns for each value the median of the MEDIAN_NIGHTS values around it."""
    values, order = packed(matrix)
    values = np.pad(values, ((0, MEDIAN_NIGHTS), (0, 0)), constant_values=np.nan)
    last_start = np.maximum(np.isfinite(matrix).sum(axis=0) - MEDIAN_NIGHTS, 0)
    starts = np.clip(np.arange(len(matrix))[:, None] - MEDIAN_NIGHTS // 2, 0, last_start)
    windows = np.lib.stride_tricks.sliding_window_view(values, MEDIAN_NIGHTS, axis=0)
    around = np.take_along_axis(np.sort(windows)[..., MEDIAN_NIGHTS // 2], starts, axis=0)
    result = np.empty_like(matrix)
    np.put_along_axis(result, order, around, axis=0)
    return result


def cleaned(matrix: Floats, sigmas: Floats) -> Floats:
    """Pulls each value to within CLIP_SIGMAS of its running median."""
    around, reach = running_medians(matrix), CLIP_SIGMAS * sigmas
    return np.clip(matrix, around - reach, around + reach)


def pooled(matrix: Floats, sigmas: Floats) -> Floats:
    """Returns one series for all the columns, in which steady ones count for more."""
    weights = 1 / (sigmas**2 + (2 * LEAST_NOISE) ** 2)
    total = np.isfinite(matrix) @ weights
    # A night that lacks the steady columns would be far noisier than the others.
    usable = np.where(total > total.max() / 4, total, np.nan)
    series: Floats = np.nan_to_num(matrix) @ weights / usable
    return series


def sizes(
    matrix: Floats, shapes: Sequence[Shape], window: tuple[int, int]
) -> tuple[Floats, Floats]:
    """Fits the shapes to each column, and returns the size of the first one with its error.

    The error is huge if the column's nights cannot tell that shape from the others.
    """
    nights = np.arange(*window)
    basis, terms = design(shapes, nights), len(shapes) + 1
    known, values = np.isfinite(matrix[nights]), np.nan_to_num(matrix[nights])
    products = (basis[:, :, None] * basis[:, None, :]).reshape(len(nights), -1)
    inverses = np.linalg.inv((known.T @ products).reshape(-1, terms, terms) + 1e-8 * np.eye(terms))
    fitted = np.einsum("cij,cj->ci", inverses, values.T @ basis)
    squares = (known * (values - basis @ fitted.T) ** 2).sum(axis=0)
    variances = np.maximum(squares / np.maximum(known.sum(axis=0) - terms, 1), LEAST_NOISE**2)
    return fitted[:, 0], np.sqrt(variances * inverses[:, 0, 0])
