"""Describes one series as a few steps and linear drifts, by stepwise regression with a penalty."""

from itertools import combinations

import numpy as np

from hipperf.history.model import MIN_STEP_NIGHTS, Shape, design
from hipperf.stats import Floats

MIN_DRIFT_NIGHTS = 12
# A drift may begin and end at this many evenly spaced nights.
DRIFT_GRID = 13
# Penalties are in units of the noise's variance. A drift pays for each end inside the history.
STEP_PENALTY = 11.0
DRIFT_PENALTY = 7.5
# A step may have begun on any night that fits at most this much worse than the best one.
PLAUSIBLE_LOSS = 6.0


class Fit:
    """One series, without the nights that have no value, in units of its noise."""

    def __init__(self, values: Floats, clean: Floats, sigma: float) -> None:
        self.nights = np.flatnonzero(np.isfinite(clean))
        self.values, self.clean = values[self.nights] / sigma, clean[self.nights] / sigma
        self.sigma = sigma

    def solve(self, shapes: list[Shape]) -> tuple[Floats, Floats]:
        """Returns the size of each shape, followed by the first level, and the residuals."""
        terms = design(shapes, self.nights)
        sizes = np.asarray(np.linalg.lstsq(terms, self.clean, rcond=None)[0], np.float64)
        return sizes, self.clean - terms @ sizes

    def squared_error(self, shapes: list[Shape]) -> float:
        return float((self.solve(shapes)[1] ** 2).sum())

    def t_value(self, shape: Shape, shapes: list[Shape]) -> float:
        """Returns the size of one of the shapes in standard errors."""
        (sizes, residuals), terms = self.solve(shapes), design(shapes, self.nights)
        variance = max((residuals**2).sum() / max(len(residuals) - len(sizes), 1), 0.25)
        place = shapes.index(shape)
        error = np.sqrt(variance * np.linalg.pinv(terms.T @ terms)[place, place])
        return float(sizes[place] / error)

    def window(self, shape: Shape, shapes: list[Shape]) -> tuple[int, int]:
        """Returns the nights from the step before `shape` up to the step after it."""
        steps = [one.start for one in shapes if one.is_step]
        return (
            max((night for night in steps if night < shape.start), default=int(self.nights[0])),
            min((night for night in steps if night > shape.end), default=int(self.nights[-1]) + 1),
        )

    def plausible(self, step: Shape, shapes: list[Shape]) -> tuple[int, int]:
        """Returns the earliest and the latest night on which a step may have begun."""
        others, (first, end) = [one for one in shapes if one != step], self.window(step, shapes)
        limit = self.squared_error(shapes) + PLAUSIBLE_LOSS
        near = self.nights[abs(self.nights - step.start) <= MIN_DRIFT_NIGHTS].tolist()
        fitting = [
            night
            for night in near
            if first < night < end and self.squared_error([*others, Shape(night, night)]) <= limit
        ]
        return min([step.start, *fitting]), max([step.start, *fitting])

    def best_shapes(self) -> list[Shape]:
        count = len(self.nights)
        grid = sorted(set(np.linspace(1, count - 1, DRIFT_GRID).round().astype(int).tolist()))
        steps = [(place, place) for place in range(MIN_STEP_NIGHTS, count - MIN_STEP_NIGHTS + 1)]
        drifts = [(a, b) for a, b in combinations(grid, 2) if b - a + 1 >= MIN_DRIFT_NIGHTS]
        firsts, lasts = np.array(steps + drifts).T
        shapes = list(map(Shape, self.nights[firsts].tolist(), self.nights[lasts].tolist()))
        is_step = firsts == lasts
        inner_ends = (firsts > 1).astype(int) + (lasts < count - 1)
        penalties = np.where(is_step, STEP_PENALTY, DRIFT_PENALTY * (1 + inner_ends))
        terms = design(shapes, self.nights)[:, :-1]
        terms -= terms.mean(axis=0)

        def gains(chosen: list[int]) -> Floats:
            """Returns how much each shape would lower the penalized error if it were added."""
            basis = np.linalg.qr(terms[:, chosen])[0]
            rest = terms - basis @ (basis.T @ terms)
            found = (self.clean @ rest) ** 2 / np.maximum((rest**2).sum(axis=0), 1e-3) - penalties
            for one in chosen:  # Steps keep their distance, and drifts do not overlap.
                if is_step[one]:
                    found[is_step & (abs(firsts - firsts[one]) < MIN_STEP_NIGHTS)] = 0
                else:
                    found[~is_step & (firsts < lasts[one]) & (firsts[one] < lasts)] = 0
            return np.asarray(found)

        def improved(chosen: list[int], allowed: int) -> list[int]:
            """Adds, moves or drops one of the first `allowed` shapes at a time, while that pays."""
            for _ in range(count):
                before = set(chosen)
                for old in [None, *chosen]:
                    chosen = [one for one in chosen if one != old]
                    if (found := gains(chosen)[:allowed]).max() > 0:
                        chosen.append(int(found.argmax()))
                if set(chosen) == before:
                    break
            return chosen

        # A drift can hide two steps from the search, and steps a drift. So it starts from both.
        best = min(
            (improved(start, len(shapes)) for start in ([], improved([], len(steps)))),
            key=lambda own: self.squared_error([shapes[n] for n in own]) + penalties[own].sum(),
        )
        return sorted(shapes[one] for one in best)
