"""Joins the events of many series into changes, and works out which figures each one moved.

One slower program shows in its own series, in those of its cases and metrics, and faintly in those
of its axes' values. The noisy ones put it on a slightly different night, or take it for a drift.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hipperf.history import robust
from hipperf.history.events import Event
from hipperf.history.model import MIN_STEP_NIGHTS, Change, Figure, Indices, Shape, Status
from hipperf.history.series import AllSeries
from hipperf.stats import Floats

# An event joins a clearer one if that one's shape fits its series at most this much worse, in
# units of the noise's variance. Half of it is allowed if the two have no program in common.
JOINING_LOSS = 16.0
# In standard errors: a change that is already known shows in a figure, or the figure proves it.
WEAK_T = 2.5
STRONG_T = 4.0


class _Sizes(NamedTuple):
    """How far some figures moved in the direction of an event."""

    sizes: Floats
    errors: Floats

    @property
    def t(self) -> Floats:
        return self.sizes / self.errors


def _fits(event: Event, leader: Event, loss: float) -> bool:
    """Returns whether the leader's shape describes the event's series nearly as well as its own."""
    inside = Shape(event.window[0] + 1, event.window[1] - 1)
    if event.sign != leader.sign or not leader.shape.overlaps(inside):
        return False
    theirs, own = (event.fit.squared_error([one.shape, *event.others]) for one in (leader, event))
    return theirs - own <= loss


def _clusters(events: Iterable[Event], figures: list[Figure]) -> list[list[Event]]:
    """Returns the events that are about the same change. The clearest is first in each list."""
    clusters: list[tuple[list[Event], set[str]]] = []  # each with its programs
    for event in sorted(events, key=lambda one: -abs(one.size)):
        own = {figures[column].case.program for column in event.group.columns.tolist()}
        for cluster, programs in sorted(clusters, key=lambda one: own.isdisjoint(one[1])):
            if _fits(event, cluster[0], JOINING_LOSS / (2 if own.isdisjoint(programs) else 1)):
                cluster.append(event)
                programs.update(() if event.group.kind == "axis" else own)
                break
        else:
            clusters.append(([event], own))
    return [cluster for cluster, _ in clusters]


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
        return _Sizes(event.sign * sizes, errors)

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

    def _members(self, cluster: list[Event], matrix: Floats) -> dict[int, tuple[float, float]]:
        """Returns the size of the change in each figure that it moved, and its t-value."""
        members: dict[int, tuple[float, float]] = {}
        for event in cluster:
            columns = event.group.columns
            sizes, errors = self._sizes(matrix, columns, event, cluster[0].shape)
            t, margins = sizes / errors, self.series.margins[columns]
            is_member = (t >= (WEAK_T if len(columns) == 1 else STRONG_T)) & (sizes >= margins)
            # If most of a group moved alike, its figures need only be consistent with that.
            typical = np.median(sizes[t >= WEAK_T]) if (t >= WEAK_T).any() else 0
            is_near = sizes >= typical / 2
            if typical >= margins.min() and is_near.mean() > 0.5:
                is_consistent = is_near | (typical - sizes < WEAK_T * errors)
                is_member |= is_consistent & (sizes > 0) & (errors < 1)
            for place in np.flatnonzero(is_member):
                members.setdefault(int(columns[place]), (sizes[place], t[place]))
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
        clusters = _clusters(filter(self._has_moved, events), self.series.table.figures)
        first = len(self.known)
        # What all cases did must be known before the others are measured against it.
        for cluster in sorted(clusters, key=lambda own: all(one.index for one in own)):
            if (new := list(filter(self._is_new, cluster))) and (change := self._change(new)):
                # A group's other cases may have had their own change, a night or two away.
                for other in self.known[first:]:
                    gaps = np.abs(np.subtract(other.shape, change.shape))
                    if other.status is change.status and gaps.max() < MIN_STEP_NIGHTS:
                        for column in change.sizes:
                            other.sizes.pop(column, None)
                self.known.append(change)
        return [change for change in self.known[first:] if change.sizes]


def join(
    series: AllSeries, events: Iterable[Event], status: Status, known: list[Change]
) -> list[Change]:
    """Returns the changes, each with this status, that the events add to the known ones."""
    return _Joiner(series, known, status).changes(events)
