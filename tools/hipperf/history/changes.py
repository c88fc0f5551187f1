"""Joins the events of many series into changes, and works out which figures each one moved.

One slower program shows in its own series, in those of its cases and metrics, and faintly in those
of its axes' values. The noisy ones put it on a slightly different night, or take it for a drift.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hipperf.history import robust
from hipperf.history.events import Event
from hipperf.history.model import MIN_STEP_NIGHTS, Change, Flags, Indices, Shape, Status
from hipperf.history.series import AllSeries
from hipperf.stats import Floats

# An event joins a clearer one if that one's shape fits its series at most this much worse, in
# units of the noise's variance. Half of it is allowed if the two have no program in common.
JOINING_LOSS = 16.0
# In standard errors: a change that is already known shows in a figure, or the figure proves it.
WEAK_T = 2.5
STRONG_T = 4.0
# In the test of whether a whole group changed, one figure has at most this log-likelihood ratio.
MAX_LOG_LIKELIHOOD = 3.0


class _Sizes(NamedTuple):
    """How far some figures moved in the direction of an event."""

    columns: Indices
    sizes: Floats
    errors: Floats

    @property
    def t(self) -> Floats:
        return self.sizes / self.errors

    def log_likelihoods(self, size: float) -> Floats:
        """Returns for each figure how much likelier it is to have moved by `size` than by 0."""
        ratios = size * (self.sizes - size / 2) / self.errors**2
        return np.clip(ratios, -MAX_LOG_LIKELIHOOD, MAX_LOG_LIKELIHOOD)


class _Joiner:
    def __init__(self, series: AllSeries, known: list[Change], status: Status) -> None:
        self.series, self.known, self.status = series, list(known), status
        self.raw, self.own, self.searched = (
            one.clean_but_newest if status is Status.SUSPECT else one.clean
            for one in (series.raw, series.own, series.searched)
        )

    def _known_shapes(self, event: Event) -> list[Shape]:
        """Returns the changes within the event's nights that may have moved its cases."""
        cases, (first, end) = self.series.case_numbers, event.window
        return [
            one.shape
            for one in self.known
            if first < one.shape.end and one.shape.start < end
            if one.is_common or np.isin(cases[event.group.columns], cases[list(one.sizes)]).any()
        ]

    def _sizes(self, matrix: Floats, columns: Indices, event: Event, shape: Shape) -> _Sizes:
        drifts = [one for one in event.others if not one.is_step]
        others = sorted({*drifts, *self._known_shapes(event)})
        sizes, errors = robust.sizes(matrix[:, columns], [shape, *others], event.window)
        return _Sizes(columns, event.sign * sizes, errors)

    def _is_new(self, event: Event) -> bool:
        """Returns whether the changes that are known leave the event unexplained."""
        if not self._known_shapes(event):
            return True
        rest = self._sizes(self.searched, np.array([event.index]), event, event.shape)
        return bool(rest.t[0] >= (WEAK_T if self.status is Status.SUSPECT else 1.5 * STRONG_T))

    def _has_moved(self, event: Event) -> bool:
        """Returns whether the figures really moved, and did not only fall behind the others."""
        columns = event.group.columns
        raw, own = (self._sizes(one, columns, event, event.shape) for one in (self.raw, self.own))
        least = np.maximum(self.series.margins[columns], own.sizes / 2)
        return bool(((raw.t >= WEAK_T) & (raw.sizes >= least)).any())

    def _clusters(self, events: Iterable[Event]) -> list[list[Event]]:
        """Returns the events that are about the same change. The clearest is first in each list."""
        figures = self.series.table.figures
        clusters: list[tuple[list[Event], set[str]]] = []  # each with its programs

        def fits(event: Event, leader: Event, loss: float) -> bool:
            if event.sign != leader.sign:
                return False
            theirs, own = (
                event.fit.squared_error([one.shape, *event.others]) for one in (leader, event)
            )
            inside = Shape(event.window[0] + 1, event.window[1] - 1)
            return leader.shape.overlaps(inside) and theirs - own <= loss

        # A change of the common level leaves traces in other series, which must not lead it.
        for event in sorted(
            filter(self._has_moved, events),
            key=lambda one: -abs(one.size) * (2 if one.group.kind == "common" else 1),
        ):
            own = {figures[column].case.program for column in event.group.columns.tolist()}
            for cluster, programs in sorted(clusters, key=lambda one: own.isdisjoint(one[1])):
                if fits(event, cluster[0], JOINING_LOSS / (2 if own.isdisjoint(programs) else 1)):
                    cluster.append(event)
                    programs.update(() if event.group.kind == "axis" else own)
                    break
            else:
                clusters.append(([event], own))
        return [cluster for cluster, _ in clusters]

    def _members(self, cluster: list[Event], matrix: Floats) -> dict[int, tuple[float, float]]:
        """Returns the size of the change in each figure that it moved, and its t-value."""
        margins = self.series.margins
        members: dict[int, tuple[float, float]] = {}

        def admit(moved: _Sizes, chosen: Flags) -> None:
            rows = zip(moved.sizes[chosen], moved.t[chosen], strict=True)
            for column, row in zip(moved.columns[chosen].tolist(), rows, strict=True):
                members.setdefault(column, row)

        every = [self._sizes(matrix, one.group.columns, one, cluster[0].shape) for one in cluster]
        groups = [
            (moved, size := np.median(moved.sizes[moved.t >= WEAK_T]), moved.log_likelihoods(size))
            for moved in every
            if len(moved.columns) > 1 and (moved.t >= WEAK_T).any()
        ]
        # A figure that is too noisy to speak for itself goes with the best group that it is in.
        is_decided = np.zeros(len(margins), bool)
        for moved, size, ratios in sorted(groups, key=lambda one: -one[2].sum()):
            is_open = ~is_decided[moved.columns]
            is_likely = ratios[is_open].sum() > max(MAX_LOG_LIKELIHOOD, is_open.sum() / 2)
            if is_likely and size >= margins[moved.columns].min():
                may_belong = (ratios > -MAX_LOG_LIKELIHOOD) & (moved.sizes > 0) & (moved.errors < 1)
                admit(moved, is_open & may_belong)
                is_decided[moved.columns] = True
        for moved in every:
            least = WEAK_T if len(moved.columns) == 1 else STRONG_T
            admit(moved, (moved.t >= least) & (moved.sizes >= margins[moved.columns]))
        return members

    def _change(self, cluster: list[Event]) -> Change | None:
        leader, shape = cluster[0], cluster[0].shape
        common = self._sizes(self.searched, np.array([0]), leader, shape)
        is_common = common.t[0] >= WEAK_T or any(one.index == 0 for one in cluster)
        members = self._members(cluster, self.raw if is_common else self.own)
        order = sorted(members, key=lambda one: (self.series.is_rough[one], -members[one][1]))
        if not (sizes := {column: leader.sign * float(members[column][0]) for column in order}):
            return None
        plausible = shape.start, shape.start
        if shape.is_step:
            plausible = leader.fit.plausible(shape, [shape, *leader.others])
        return Change(
            status=self.status if leader.sign > 0 else Status.IMPROVEMENT,
            shape=shape,
            plausible=plausible,
            sizes=sizes,
            window=leader.window,
            is_common=is_common,
            excess=max(one.excess for one in cluster),
        )

    def changes(self, events: Iterable[Event]) -> list[Change]:
        first = len(self.known)
        # What all cases did must be known before the others are measured against it.
        for cluster in sorted(self._clusters(events), key=lambda own: all(e.index for e in own)):
            if (new := list(filter(self._is_new, cluster))) and (change := self._change(new)):
                # A group's other cases may have had their own change, a night or two away.
                for other in self.known[first:]:
                    gaps = np.abs(np.subtract(other.shape, change.shape))
                    if other.status is change.status and gaps.max() < MIN_STEP_NIGHTS:
                        other.sizes = {
                            c: s for c, s in other.sizes.items() if c not in change.sizes
                        }
                self.known.append(change)
        return [change for change in self.known[first:] if change.sizes]


def join(
    series: AllSeries, events: Iterable[Event], status: Status, known: list[Change]
) -> list[Change]:
    """Returns the changes, each with this status, that the events add to the known ones."""
    return _Joiner(series, known, status).changes(events)
