"""Joins the events of many series into changes, and works out which figures each one moved.

One slower program shows in its own series, in those of its cases and metrics, and faintly in those
of its axes' values. The noisy ones put it on a slightly different night, or take it for a drift.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hipperf.history import events, robust
from hipperf.history.events import Event
from hipperf.history.model import CaseKey, Change, Figure, Flags, Floats, Indices, Shape, Status
from hipperf.history.shapes import MIN_STEP_NIGHTS
from hipperf.history.signals import Signals

# An event joins a clearer one if that one's shape fits its series at most this much worse, in
# units of the noise's variance. More is allowed if the two series have a program in common.
MISFIT = 7.0
RELATED_MISFIT = 16.0
# These are in standard errors.
SHOWS = 2.5
CERTAIN = 4.0
BEYOND_KNOWN = 6.0
# In the vote on whether a whole group changed, one figure has at most this log-likelihood ratio.
MAX_VOTE = 3.0


@dataclass(frozen=True)
class _Sizes:
    """How far some figures moved in the direction of an event."""

    columns: Indices
    sizes: Floats
    errors: Floats

    @property
    def strengths(self) -> Floats:
        return self.sizes / self.errors

    def votes(self, size: float) -> Floats:
        """Returns for each figure how much likelier it is to have moved by `size` than by 0."""
        return np.clip(size * (self.sizes - size / 2) / self.errors**2, -MAX_VOTE, MAX_VOTE)


class _Cluster:
    """Events that are about the same change. The clearest one leads, and gives it its shape."""

    def __init__(self, leader: Event, figures: list[Figure]) -> None:
        self.leader, self.figures = leader, figures
        self.events: list[Event] = []
        self.programs = self._programs(leader)
        self.add(leader)

    def _programs(self, event: Event) -> set[str]:
        return {self.figures[column].case.program for column in event.signal.columns.tolist()}

    def add(self, event: Event) -> None:
        self.events.append(event)
        if event.signal.kind != "axis":
            self.programs |= self._programs(event)

    @property
    def is_common(self) -> bool:
        return any(event.signal.kind == "common" for event in self.events)

    @property
    def singles(self) -> set[int]:
        """Returns the figures whose own series shows the change."""
        return {int(one.signal.columns[0]) for one in self.events if len(one.signal.columns) == 1}

    def is_rival(self, other: "_Cluster") -> bool:
        own, theirs = self.leader, other.leader
        is_near = own.shape != theirs.shape and own.shape.distance(theirs.shape) < MIN_STEP_NIGHTS
        return is_near and own.sign == theirs.sign and theirs.strength >= 2 * BEYOND_KNOWN

    def is_related(self, event: Event) -> bool:
        return not self.programs.isdisjoint(self._programs(event))

    def fits(self, event: Event) -> bool:
        leader = self.leader
        if event.sign != leader.sign or event.shape == leader.shape:
            return event.sign == leader.sign
        if not leader.shape.overlaps(Shape(event.window[0] + 1, event.window[1] - 1)):
            return False
        theirs, own = (event.fit.misfit([one.shape, *event.others]) for one in (leader, event))
        return theirs - own <= (RELATED_MISFIT if self.is_related(event) else MISFIT)


def _clarity(event: Event) -> float:
    """A change of the common level leaves traces in other series, which must not lead it."""
    return event.strength * (2 if event.signal.kind == "common" else 1)


class _Joiner:
    def __init__(self, signals: Signals, known: list[Change], is_tentative: bool) -> None:
        self.signals, self.is_tentative = signals, is_tentative
        self.known = [(change, self._cases(change.sizes)) for change in known]
        # Cleaning takes the last nights for bad ones, and those are what a suspect is about.
        self.raw, self.own, self.searched = (
            one.values if is_tentative else one.clean
            for one in (signals.raw, signals.own, signals.searched)
        )

    def _cases(self, columns: Iterable[int]) -> set[CaseKey]:
        return {self.signals.table.figures[column].case for column in columns}

    def _known_shapes(self, event: Event) -> list[Shape]:
        """Returns the changes within the event's nights that may have moved its cases."""
        cases, (first, end) = self._cases(event.signal.columns.tolist()), event.window
        return [
            one.shape
            for one, own in self.known
            if first < one.shape.end and one.shape.start < end
            if one.is_wide or not cases.isdisjoint(own)
        ]

    def _sizes(self, matrix: Floats, columns: Indices, event: Event, shape: Shape) -> _Sizes:
        drifts = [one for one in event.others if not one.is_step]
        others = sorted({*drifts, *self._known_shapes(event)})
        sizes, errors = robust.sizes(matrix[:, columns], [shape, *others], event.window)
        return _Sizes(columns, event.sign * sizes, errors)

    def _is_new(self, event: Event) -> bool:
        """Returns whether the event is more than an echo of the changes that are known."""
        if not self._known_shapes(event):
            return True
        series = self._sizes(self.searched, np.array([event.index]), event, event.shape)
        return bool(series.strengths[0] >= (SHOWS if self.is_tentative else BEYOND_KNOWN))

    def is_real(self, event: Event) -> bool:
        """Returns whether the figures really moved, and did not only fall behind the others."""
        raw, own = (
            self._sizes(matrix, event.signal.columns, event, event.shape)
            for matrix in (self.raw, self.own)
        )
        moved = (raw.strengths >= SHOWS) & (raw.sizes >= self.signals.margins[raw.columns])
        return bool((moved & (raw.sizes >= own.sizes / 2)).any())

    def clusters(self, found: list[Event]) -> list[_Cluster]:
        clusters: list[_Cluster] = []
        for event in sorted(filter(self.is_real, found), key=_clarity, reverse=True):
            related_first = sorted(clusters, key=lambda one: not one.is_related(event))
            if cluster := next((one for one in related_first if one.fits(event)), None):
                cluster.add(event)
            else:
                clusters.append(_Cluster(event, self.signals.table.figures))
        # What all cases did must be known before the others are measured against it.
        return sorted(clusters, key=lambda one: not one.is_common)

    def _is_wide(self, cluster: list[Event]) -> bool:
        common = self._sizes(self.searched, np.array([0]), cluster[0], cluster[0].shape)
        return common.strengths[0] >= SHOWS or any(one.signal.kind == "common" for one in cluster)

    def _members(self, cluster: list[Event], matrix: Floats) -> dict[int, tuple[float, float]]:
        """Returns the size and the strength of the change in each figure that it moved."""
        margins, shape = self.signals.margins, cluster[0].shape
        members: dict[int, tuple[float, float]] = {}

        def admit(moved: _Sizes, chosen: Flags) -> None:
            rows = zip(moved.sizes[chosen], moved.strengths[chosen], strict=True)
            for column, row in zip(moved.columns[chosen].tolist(), rows, strict=True):
                members.setdefault(column, row)

        groups, singles = [], []
        for event in cluster:
            moved = self._sizes(matrix, event.signal.columns, event, shape)
            if len(moved.columns) == 1:
                singles.append(moved)
            elif (moved.strengths >= SHOWS).any():
                groups.append((moved, float(np.median(moved.sizes[moved.strengths >= SHOWS]))))
        # A figure that is too noisy to speak for itself goes with the best group that it is in.
        decided: set[int] = set()
        for moved, size in sorted(groups, key=lambda one: -one[0].votes(one[1]).sum()):
            votes, is_open = moved.votes(size), ~np.isin(moved.columns, list(decided))
            is_large = size >= margins[moved.columns].min()
            if is_large and votes[is_open].sum() > max(MAX_VOTE, is_open.sum() / 2):
                admit(moved, is_open & (votes > -MAX_VOTE) & (moved.sizes > 0) & (moved.errors < 1))
                decided.update(moved.columns.tolist())
        for least, every in ((SHOWS, singles), (CERTAIN, [moved for moved, _ in groups])):
            for moved in every:
                admit(moved, (moved.strengths >= least) & (moved.sizes >= margins[moved.columns]))
        return members

    def _change(self, whole: _Cluster, rivals: list[_Cluster]) -> Change | None:
        if not (cluster := list(filter(self._is_new, whole.events))):
            return None
        leader, is_wide = cluster[0], self._is_wide(cluster)
        members = self._members(cluster, self.raw if is_wide else self.own)
        # A group's other cases may have had a clear change of their own, a night or two away.
        for column in set().union(*(one.singles for one in rivals)) - whole.singles:
            members.pop(column, None)
        if not members:
            return None
        is_rough = self.signals.is_rough
        order = sorted(members, key=lambda column: (is_rough[column], -members[column][1]))
        sizes = {column: leader.sign * float(members[column][0]) for column in order}
        change = Change(leader.shape, leader.sign, sizes, leader.plausible, leader.window, is_wide)
        self.known.append((change, self._cases(sizes)))
        return change

    def changes(self, found: list[Event]) -> list[Change]:
        clusters = self.clusters(found)
        every = [self._change(one, list(filter(one.is_rival, clusters))) for one in clusters]
        return list(filter(None, every))


def find(signals: Signals) -> list[Change]:
    """Returns the changes that are certain, and then the suspects of the newest nights."""
    found = events.find(signals)
    proven = [event for event in found if event.is_proven]
    tentative = [*events.newest(signals), *(event for event in found if not event.is_proven)]
    changes = _Joiner(signals, [], is_tentative=False).changes(proven)
    suspects = _Joiner(signals, changes, is_tentative=True).changes(tentative)
    for suspect in suspects:
        suspect.status = Status.SUSPECT
    return changes + suspects
