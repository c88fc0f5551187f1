"""Works out the timeline that follows from a plan, and where a timeline's time goes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hipperf.explain.plan import MOST_LATENCY_US, Plan
from hipperf.explain.steps import MARK
from hipperf.explain.trace import FEW_BYTES, Call, Times, spans

IDLE_CAUSES = ("copy", "wait", "allocation", "launch")


def _cause(call: Call) -> str:
    work = call.works[0] if call.role == "copy" and call.works else None
    return "wait" if work and work.direction == "D2H" and work.bytes <= FEW_BYTES else call.role


def covered(ranges: Times, times: Times) -> Times:
    """Returns how long at least one of the ranges has lasted, by each of the times."""
    if not len(ranges):
        return np.zeros_like(times)
    starts, ends = ranges[np.argsort(ranges[:, 0])].T
    reach = np.maximum.accumulate(ends)
    total = np.cumsum(reach - np.maximum(starts, np.concatenate([starts[:1], reach[:-1]])))
    last = np.searchsorted(starts, times, side="right") - 1
    return np.where(last < 0, 0, total[last] - np.maximum(reach[last] - times, 0))


@dataclass(frozen=True)
class Timeline:
    """The start and the end of each of a plan's calls and jobs, counted from the first call."""

    plan: Plan
    calls: Times
    jobs: Times

    @cached_property
    def roles(self) -> NDArray[np.str_]:
        return np.array([_cause(action.call) for action in self.plan])

    @cached_property
    def bounds(self) -> Times:
        """A step is over when both the host and the GPU have finished it."""
        marks = [place for place, action in enumerate(self.plan) if action.call.role == MARK]
        submitted = np.cumsum([len(action.jobs) for action in self.plan])[marks]
        done = np.maximum.accumulate(np.concatenate([[0], self.jobs[:, 1]]))
        bounds: Times = np.maximum(self.calls[marks, 0], done[submitted])
        return bounds

    @property
    def step_us(self) -> float:
        return float(np.diff(self.bounds).mean())

    @cached_property
    def transfers(self) -> NDArray[np.bool_]:
        """Says for each job whether it is a copy between the host and the GPU."""
        return np.array([job.work.is_transfer for action in self.plan for job in action.jobs], bool)

    @cached_property
    def parts(self) -> dict[str, float]:
        """Divides a step into "kernel", the IDLE_CAUSES and "host".

        While the GPU is idle, the time goes to the call that the host is in or is preparing.
        """
        window, steps = self.bounds[[0, -1]], len(self.bounds) - 1
        calls = self.calls.copy()
        calls[:, 0] -= [action.framework for action in self.plan]
        calls = calls.clip(*window)
        idle = np.diff(calls - covered(self.jobs, calls))[:, 0]
        parts = {"kernel": np.ptp(covered(self.jobs[~self.transfers], window))}
        parts |= {role: idle[self.roles == role].sum() for role in IDLE_CAUSES}
        # The gaps between kernels are a cost of launching them, even if the host waits meanwhile.
        own = [one.framework + one.duration for one in self.plan]
        most = [MOST_LATENCY_US * len(one.awaited) for one in self.plan]
        between = np.clip(idle - own, 0, most)[self.roles == "wait"].sum()
        parts["wait"], parts["launch"] = parts["wait"] - between, parts["launch"] + between
        parts["copy"] += np.ptp(covered(self.jobs, window)) - parts["kernel"]
        parts["host"] = np.ptp(window) - sum(parts.values())
        return {name: max(float(time), 0) / steps for name, time in parts.items()}


def recorded(plan: Plan) -> Timeline:
    calls = [action.call for action in plan]
    works = [work for call in calls for work in call.works]
    return Timeline(plan, spans(calls) - calls[0].start, spans(works) - calls[0].start)


def replayed(plan: Plan) -> Timeline:
    clock = awaited = 0.0
    calls, starts, ends = [], [], [-np.inf]
    for action in plan:
        start = clock = clock + action.gap
        for job in action.jobs:
            begin = start + job.lead  # Comparisons are faster than max().
            if (free := ends[job.previous] + job.gap) > begin:
                begin = free
            if ends[job.crossed] > begin:
                begin = ends[job.crossed]
            starts.append(begin)
            ends.append(begin + job.duration)
        for number in action.awaited:
            if ends[number] > awaited:
                awaited = ends[number]
        clock = (awaited if action.waits and awaited > start else start) + action.duration
        if clock < start:  # A staged copy's call returns before its copy ends.
            clock = start
        calls.append(start)
        calls.append(clock)
    return Timeline(plan, np.array(calls).reshape(-1, 2), np.array([starts, ends[1:]]).T)
