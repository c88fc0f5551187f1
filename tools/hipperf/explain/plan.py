"""Turns calls into a plan, which says how long each thing takes and what it must wait for.

A trace seldom says which stream waited for which. So work stays behind the work that had ended
before it began, and a wait lasts until the work is done that had ended before it returned.
"""

import heapq
import math
from itertools import pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from hipperf.explain.steps import MARK
from hipperf.explain.trace import Call, Times, Trace, Work, spans

# A longer delay than these has a cause that the trace does not show. The plan leaves it out, so
# that it counts against the replay.
MOST_LATENCY_US = 50  # until work starts, after its call or after the work before it
MOST_WAKING_US = 1000  # until a wait returns, or until the first part of a copy is staged
STAGED_BYTES = 64 << 10  # A larger upload from pageable memory holds the host.
# Of a stretch in which no operator or call begins or ends, the rest is the application's own code.
FRAMEWORK_US = 100
# The profiler's cost, fitted with tests/trial/explain_gains.py. It is a share and not a time, as
# it grows with the slowness of the host. It comes at events, so it spares the rest of a stretch.
PROFILER_SHARE = 0.45
PROFILER_REACH_US = 30
FRAME_US = 0.7
MOST_FRAME_SHARE = 0.75
STEP_US = 150  # the most that the profiler's own step() takes
NODE_US = 1  # for each node in the launch of a CUDA graph
GRAPH_LAUNCH_US = 10  # what that launch takes without the profiler


class GpuJob(Struct, gc=False):
    """Work on the GPU. Jobs are numbered from 1, in the order of the plan."""

    work: Work
    duration: float
    lead: float  # the least time from the start of its call to its own
    gap: float  # the least time after the job before it on its stream
    previous: int  # that job, or 0
    crossed: int  # a job on another stream that must end first, or 0


class Action(Struct, gc=False):
    """A call, and the host's time since the call before it."""

    call: Call
    gap: float
    duration: float  # for a call that waits, the time after the wait
    jobs: tuple[GpuJob, ...]
    awaited: tuple[int, ...] = ()
    waits: bool = False  # If not, the next call that waits takes over the awaited jobs.
    framework: float = 0  # the part of the gap that operators and their Python code take


Plan = list[Action]


def _holds_host(call: Call) -> bool:
    """Says whether a copy's call returns only when the copy is done."""
    if call.role != "copy" or not call.works:
        return False
    work = call.works[-1]
    if not work.is_transfer or work.start > call.end + MOST_LATENCY_US:
        return False
    is_staged = work.direction == "D2H" or (work.bytes > STAGED_BYTES and work.start < call.end)
    is_pageable = work.memory == "pageable" or (not work.memory and work.end <= call.end)
    return "Async" not in call.name or (is_pageable and is_staged)


def _usual(delays: Times) -> float:
    return float(np.clip(np.median(delays), 0, MOST_LATENCY_US)) if len(delays) else 1


def _jobs(calls: list[Call]) -> list[GpuJob]:
    works = [work for call in calls for work in call.works]
    owners = [call for call in calls for _ in call.works]
    (start, end), (called, returned) = spans(works).T, spans(owners).T
    latest: dict[str, int] = {}
    previous = []
    for number, work in enumerate(works, start=1):
        previous.append(latest.get(work.stream, 0))
        latest[work.stream] = number
    ends = np.concatenate([[-math.inf], end])  # by the number of the job
    by_end = np.argsort(ends, kind="stable")
    crossed = by_end[np.searchsorted(ends[by_end], start, side="right") - 1]
    crossed[crossed > np.arange(len(works))] = 0
    behind = ends[previous]
    free = np.maximum(behind, ends[crossed])
    # A trace shows only the delay that held a job back. The other is taken to be the usual one.
    is_queued, roles = returned < free, np.array([call.role for call in owners])
    latency = _usual((start - returned)[(roles == "launch") & (free < called)])
    most_lead = returned - called + np.where(is_queued, latency, MOST_LATENCY_US)
    lead = np.minimum(start - called, np.where(roles == MARK, math.inf, most_lead))
    usual_gap = _usual((start - free)[is_queued])
    gap = np.minimum(
        start - behind, np.where(is_queued & (behind == free), MOST_LATENCY_US, usual_gap)
    )
    # A copy that holds the host is staged only once its stream is free.
    holds = np.array([_holds_host(call) for call in owners], bool)
    lead[holds] = np.minimum(start - np.maximum(called, free), MOST_WAKING_US)[holds]
    gap = np.where(holds & (behind > called), np.maximum(gap, lead), gap)
    times = ((end - start).tolist(), lead.tolist(), gap.tolist())
    return list(map(GpuJob, works, *times, previous, crossed.tolist()))


def _within_gaps(trace: Trace, calls: list[Call], reach: float) -> Times:
    """Sums the stretches between events in each gap, each cut to the reach."""
    threads = {call.thread for call in calls}
    edges = [own.edges for thread, own in trace.operators.items() if thread in threads]
    starts, ends = spans(calls).T
    times = np.sort(np.concatenate([starts, ends, *edges]))
    before = np.searchsorted(times, np.concatenate([starts[:1], ends[:-1]]))
    sums = np.cumsum(np.minimum(np.diff(times, prepend=times[0]), reach))
    within: Times = sums[np.searchsorted(times, starts)] - sums[before]
    return within


def as_traced(trace: Trace, calls: list[Call]) -> Plan:
    jobs, plan, count = _jobs(calls), list[Action](), 0
    pending: list[tuple[float, int]] = []
    frameworks = _within_gaps(trace, calls, FRAMEWORK_US).tolist()
    for (before, call), framework in zip(pairwise([calls[0], *calls]), frameworks, strict=True):
        own = tuple(jobs[count : count + len(call.works)])
        for work in call.works:
            heapq.heappush(pending, (work.end, count := count + 1))
        action = Action(call, call.start - before.end, call.end - call.start, own)
        action.framework = framework
        is_free = call.role == "allocation" and ("Free" in call.name or "Unreg" in call.name)
        if _holds_host(call):
            action.waits, action.awaited = True, (count,)
        elif "StreamSynchronize" in call.name and before.role == "copy" and before.works:
            action.waits, action.awaited = True, (count,)  # This is how PyTorch's copies block.
        elif call.role == "wait" or (is_free and "Async" not in call.name):
            # The GPU's clock can be ahead of the host's.
            slack = math.inf if "Device" in call.name else MOST_LATENCY_US
            horizon = call.end + (0 if "Event" in call.name else slack)
            awaited = []
            while pending and pending[0][0] <= horizon:
                awaited.append(heapq.heappop(pending)[1])
            action.waits, action.awaited = True, tuple(awaited)
        if action.waits:
            done = max(
                call.start, jobs[action.awaited[-1] - 1].work.end if action.awaited else -math.inf
            )
            action.duration = min(call.end - done, math.inf if is_free else MOST_WAKING_US)
        plan.append(action)
    return plan


def without_profiler(trace: Trace, plan: Plan) -> Plan:
    """Returns the plan as it would run if nothing were recorded."""
    calls = [action.call for action in plan]
    gaps, frameworks = (
        np.array([one.gap for one in plan]),
        np.array([one.framework for one in plan]),
    )
    frames, starts = np.zeros(len(plan)), np.array([call.start for call in calls])
    for thread in trace.frames.keys() & {call.thread for call in calls}:
        counts = np.searchsorted(np.sort(trace.frames[thread].edges[::2]), starts)
        frames += np.diff(counts, prepend=counts[0])
    kept = 1 - np.minimum(FRAME_US * frames / np.maximum(gaps, 1e-9), MOST_FRAME_SHARE)
    has_operators = any("aten::" in name for own in trace.operators.values() for name in own.names)
    costs = has_operators * PROFILER_SHARE * _within_gaps(trace, calls, PROFILER_REACH_US)
    gaps, frameworks = kept * (gaps - costs), kept * (frameworks - costs)
    durations = np.array([action.duration for action in plan])
    costs = PROFILER_SHARE * durations.clip(0, PROFILER_REACH_US)
    changed = []
    for action, gap, framework, cost in zip(
        plan, gaps.tolist(), frameworks.tolist(), costs.tolist(), strict=True
    ):
        call, jobs = action.call, action.jobs
        if call.role == MARK and trace.steps:
            gap, framework = max(gap - STEP_US, 0), 0
        elif call.name.startswith("cudaGraphLaunch"):
            cost = max(cost, min(NODE_US * len(jobs), action.duration - GRAPH_LAUNCH_US))
        if jobs and cost and not action.waits:
            jobs = tuple([replace(job, lead=job.lead - cost) for job in jobs])
        duration = action.duration - cost
        changed.append(Action(call, gap, duration, jobs, action.awaited, action.waits, framework))
    return changed
