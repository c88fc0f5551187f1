"""Turns calls into a plan, which says how long each thing takes and what it must wait for.

A trace seldom says which stream waited for which. So work stays behind the work that had ended
before it began, and a wait lasts until the work is done that had ended before it returned.
"""

import heapq
import math
from bisect import bisect_right
from itertools import pairwise
from statistics import median

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from hipperf.explain.steps import MARK
from hipperf.explain.trace import Call, Times, Trace, Work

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
    work = call.works[-1]
    if not work.is_transfer or work.start > call.end + MOST_LATENCY_US:
        return False
    is_staged = work.direction == "D2H" or (work.bytes > STAGED_BYTES and work.start < call.end)
    is_pageable = work.memory == "pageable" or (not work.memory and work.end <= call.end)
    return "Async" not in call.name or (is_pageable and is_staged)


def _jobs(calls: list[Call]) -> list[GpuJob]:
    pairs = [(call, work) for call in calls for work in call.works]
    ends = [-math.inf, *(work.end for _, work in pairs)]
    by_end = sorted(range(len(ends)), key=ends.__getitem__)
    sorted_ends = sorted(ends)
    latest: dict[str, int] = {}
    jobs, latencies, gaps = [], [], []
    for number, (call, work) in enumerate(pairs, start=1):
        previous, latest[work.stream] = latest.get(work.stream, 0), number
        crossed = by_end[bisect_right(sorted_ends, work.start) - 1]
        crossed = crossed if previous != crossed < number else 0
        free = max(ends[previous], ends[crossed])
        lead, gap = work.start - call.start, work.start - ends[previous]
        jobs.append(GpuJob(work, work.end - work.start, lead, gap, previous, crossed))
        if call.role == "launch" and free < call.start:
            latencies.append(work.start - call.end)
        elif call.end < free:
            gaps.append(work.start - free)
    # A trace shows only the delay that held a job back. The other is taken to be the usual one.
    latency, gap = (min(max(median(own or [1]), 0), MOST_LATENCY_US) for own in (latencies, gaps))
    for (call, work), job in zip(pairs, jobs, strict=True):
        free, own = max(ends[job.previous], ends[job.crossed]), call.end - call.start
        is_queued = call.end < free
        is_next = is_queued and ends[job.previous] == free
        job.gap = min(job.gap, MOST_LATENCY_US if is_next else gap)
        if call.role == "copy" and _holds_host(call):
            job.lead = min(work.start - max(call.start, free), MOST_WAKING_US)
            job.gap = max(job.gap, job.lead) if ends[job.previous] > call.start else job.gap
        elif call.role != MARK:
            job.lead = min(job.lead, own + (latency if is_queued else MOST_LATENCY_US))
    return jobs


def _within_gaps(trace: Trace, calls: list[Call], *reaches: float) -> list[Times]:
    """For each reach, sums the stretches between events in each gap, each cut to that reach."""
    threads = {call.thread for call in calls}
    edges = [own.edges for thread, own in trace.operators.items() if thread in threads]
    starts, ends = np.array([(call.start, call.end) for call in calls]).T
    times = np.sort(np.concatenate([starts, ends, *edges]))
    here, before = np.searchsorted(times, starts), np.searchsorted(times, [starts[0], *ends[:-1]])
    sums = (np.cumsum(np.minimum(np.diff(times, prepend=times[0]), one)) for one in reaches)
    return [own[here] - own[before] for own in sums]


def as_traced(trace: Trace, calls: list[Call]) -> Plan:
    jobs, plan, count = _jobs(calls), list[Action](), 0
    pending: list[tuple[float, int]] = []
    frameworks = _within_gaps(trace, calls, FRAMEWORK_US)[0].tolist()
    for (before, call), framework in zip(pairwise([calls[0], *calls]), frameworks, strict=True):
        own = tuple(jobs[count : count + len(call.works)])
        for work in call.works:
            heapq.heappush(pending, (work.end, count := count + 1))
        action = Action(call, call.start - before.end, call.end - call.start, own)
        action.framework = framework
        is_free = call.role == "allocation" and ("Free" in call.name or "Unreg" in call.name)
        if call.role == "copy" and own and _holds_host(call):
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
            done = max([call.start, *(jobs[number - 1].work.end for number in action.awaited)])
            action.duration = min(call.end - done, math.inf if is_free else MOST_WAKING_US)
        plan.append(action)
    return plan


def without_profiler(trace: Trace, plan: Plan) -> Plan:
    """Returns the plan as it would run if nothing were recorded."""
    calls = [action.call for action in plan]
    gaps, frameworks = np.array([(action.gap, action.framework) for action in plan]).T
    frames, starts = np.zeros(len(plan)), np.array([call.start for call in calls])
    for thread in trace.frames.keys() & {call.thread for call in calls}:
        counts = np.searchsorted(np.sort(trace.frames[thread].edges[::2]), starts)
        frames += np.diff(counts, prepend=counts[0])
    kept = 1 - np.minimum(FRAME_US * frames / np.maximum(gaps, 1e-9), MOST_FRAME_SHARE)
    has_operators = any("aten::" in name for own in trace.operators.values() for name in own.names)
    costs = has_operators * PROFILER_SHARE * _within_gaps(trace, calls, PROFILER_REACH_US)[0]
    gaps, frameworks = kept * (gaps - costs), kept * (frameworks - costs)
    changed = []
    for action, gap, framework in zip(plan, gaps.tolist(), frameworks.tolist(), strict=True):
        cost = PROFILER_SHARE * min(max(action.duration, 0), PROFILER_REACH_US)
        jobs = action.jobs
        if action.call.role == MARK and trace.steps:
            gap, framework = max(gap - STEP_US, 0), 0
        elif action.call.name.startswith("cudaGraphLaunch"):
            cost = max(cost, min(NODE_US * len(jobs), action.duration - GRAPH_LAUNCH_US))
        if jobs and not action.waits and action.call.role != MARK:
            jobs = tuple([replace(job, lead=job.lead - cost) for job in jobs])
        duration = action.duration - cost
        changed.append(replace(action, gap=gap, framework=framework, duration=duration, jobs=jobs))
    return changed
