"""The remedies. Each returns the actions that it would change, by their place in the plan.

Each leaves the others' gains alone: a pinned copy still blocks, a joined copy keeps its kind of
memory, and a graph ends at every transfer, wait and allocation.
"""

from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from msgspec.structs import replace

from hipperf.explain.machine import Abilities
from hipperf.explain.plan import GRAPH_LAUNCH_US, STAGED_BYTES, Action, GpuJob, Plan
from hipperf.explain.steps import MARK
from hipperf.explain.trace import FEW_BYTES, Work
from hipperf.grouping import grouped

Changes = dict[int, Action]
SCALAR_BYTES, SMALL_BYTES = 8, 1 << 20
LEAST_JOINED, LEAST_NODES = 4, 4
OPERATOR_US = 30  # the most of the host's time before a call that goes away with the call
COPY_US = 2  # what a copy takes on the GPU apart from its bytes
NODE_GAP_US = 0.5


def _steps(plan: Plan) -> Iterator[range]:
    marks = [place for place, action in enumerate(plan) if action.call.role == MARK]
    return (range(start + 1, end) for start, end in pairwise(marks))


def _copy(action: Action) -> Work | None:
    return action.jobs[0].work if action.call.role == "copy" and len(action.jobs) == 1 else None


def _has_own_wait(plan: Plan, place: int) -> bool:
    return "StreamSynchronize" in plan[place + 1].call.name


def _usual_launch_us(plan: Plan) -> float:
    return median([one.duration for one in plan if one.call.role == "launch"] or [COPY_US])


def _dropped(action: Action) -> Action:
    """Takes a call away with its operator. Its jobs stay, empty, to keep their stream in order."""
    saved = min(action.framework, OPERATOR_US)
    jobs = tuple([replace(job, duration=0, lead=0, gap=0) for job in action.jobs])
    gap, framework = action.gap - saved, action.framework - saved
    return replace(action, gap=gap, framework=framework, duration=0, jobs=jobs, waits=False)


def _without_copies(plan: Plan, places: list[int]) -> Changes:
    waits = [place + 1 for place in places if _has_own_wait(plan, place)]
    return {place: _dropped(plan[place]) for place in places + waits}


def _fetches(plan: Plan, step: range) -> list[int]:
    """Returns the blocking downloads of one number, or of a few that were just computed."""
    return [
        place
        for place in step
        if (work := _copy(plan[place]))
        and work.direction == "D2H"
        and 0 < work.bytes <= (FEW_BYTES if plan[place - 1].call.role == "launch" else SCALAR_BYTES)
        and (plan[place].waits or plan[place + 1].call.role == "wait")
    ]


def may_be_pageable(action: Action) -> bool:
    work = _copy(action)
    return bool(work and work.is_transfer and work.memory != "pinned" and work.bytes > STAGED_BYTES)


def pin(plan: Plan, machine: Abilities) -> Changes:
    changes, call_us = {}, _usual_launch_us(plan)
    for place, action in enumerate(plan):
        if may_be_pageable(action):
            job, work = action.jobs[0], action.jobs[0].work
            if not (rate := machine.rates.get((work.direction, "pinned"))):
                continue
            duration = COPY_US + work.bytes / rate
            # ROCm does not name the memory, so there only a slow copy is taken to be pageable.
            if work.memory or job.duration > 1.5 * duration:
                lead, gap = min(job.lead, call_us), min(job.gap, COPY_US)
                job = replace(job, duration=min(job.duration, duration), lead=lead, gap=gap)
                waits = action.waits and "Async" not in action.call.name
                changes[place] = replace(action, duration=call_us, jobs=(job,), waits=waits)
    return changes


def batch(plan: Plan, machine: Abilities) -> Changes:
    changes: Changes = {}
    for step in _steps(plan):
        fetches, launches, small = set(_fetches(plan, step)), 0, []
        for place in step:
            launches += plan[place].call.role == "launch"
            if (work := _copy(plan[place])) and work.bytes < SMALL_BYTES and place not in fetches:
                # A copy within the GPU is a part of the computation, so it cannot pass a kernel.
                small.append((place, (work.direction, work.memory, work.is_transfer or launches)))
        for (direction, memory, _), members in grouped(small, lambda pair: pair[1]).items():
            if len(places := [place for place, _ in members]) < LEAST_JOINED:
                continue
            jobs = [plan[place].jobs[0] for place in places]
            if rate := machine.rates.get((direction, memory or "pageable")):
                duration = COPY_US + sum(job.work.bytes for job in jobs) / rate
            else:
                shortest = min(COPY_US, *(job.duration for job in jobs))
                duration = COPY_US + sum(job.duration - shortest for job in jobs)
            kept = places.pop(-1 if direction == "D2H" else 0)
            changes |= _without_copies(plan, places)
            joined = replace(plan[kept].jobs[0], duration=duration)
            changes[kept] = replace(plan[kept], jobs=(joined,))
    return changes


def sync(plan: Plan, _: Abilities) -> Changes:
    """A step's last fetch brings all of its numbers. A lone one is left to a later step."""
    fetches = (_fetches(plan, step) for step in _steps(plan))
    return _without_copies(plan, [place for own in fetches for place in own[:-1] or own])


def allocation(plan: Plan, machine: Abilities) -> Changes:
    places = [place for place, action in enumerate(plan) if action.call.role == "allocation"]
    if not any(word in plan[at].call.name for at in places for word in ("Free", "Un", "Release")):
        return {}  # The memory is kept already.
    changes, call_us = {place: _dropped(plan[place]) for place in places}, _usual_launch_us(plan)
    # The first use of new memory is slow too. That shows in its call, and in a copy's rate.
    for place in places:
        if (user := plan[place + 1]).jobs and not user.waits:
            saved, jobs = max(user.duration - call_us, 0), user.jobs
            work = _copy(user)
            if work and work.memory != "pinned":
                continue
            if work and (rate := machine.rates.get((work.direction, "pinned"))):
                duration = min(jobs[0].duration, COPY_US + work.bytes / rate)
                jobs = (replace(jobs[0], duration=duration),)
            jobs = tuple(replace(job, lead=job.lead - saved) for job in jobs)
            changes[place + 1] = replace(user, duration=user.duration - saved, jobs=jobs)
    return changes


def _can_be_captured(action: Action) -> bool:
    if work := _copy(action):
        return not work.is_transfer
    return action.call.role == "launch" and "Graph" not in action.call.name


def _as_node(job: GpuJob, machine: Abilities) -> GpuJob:
    return replace(job, lead=0, gap=min(job.gap, max(NODE_GAP_US, machine.node_us - job.duration)))


def graph(plan: Plan, machine: Abilities) -> Changes:
    changes = {}
    for is_captured, run in groupby(range(len(plan)), lambda at: _can_be_captured(plan[at])):
        if not is_captured or len(places := list(run)) < LEAST_NODES:
            continue
        for place in places:
            action = plan[place]
            jobs = tuple([_as_node(job, machine) for job in action.jobs])
            gap = action.gap - action.framework + (GRAPH_LAUNCH_US if place == places[0] else 0)
            changes[place] = replace(action, gap=gap, framework=0, duration=0, jobs=jobs)
    return changes


class Remedy(NamedTuple):
    kind: str
    apply: Callable[[Plan, Abilities], Changes]
    roles: tuple[str, ...]  # of the calls that give its place
    title: str
    change: str
    condition: str


REMEDIES = [
    Remedy(
        "pin",
        pin,
        ("copy",),
        "Pin the host's buffers",
        "Create them once with pin_memory=True, or give that to the DataLoader.",
        "the buffers are reused, since pinning is slow, and the host can spare the memory.",
    ),
    Remedy(
        "batch",
        batch,
        ("copy",),
        "Join the small copies",
        "Keep the pieces as views of one tensor, and copy that once a step.",
        "all the uploads are ready at the first, and no download is read before the last.",
    ),
    Remedy(
        "sync",
        sync,
        ("copy",),
        "Drop the waits that fetch a few bytes",
        "Leave the values on the GPU, and fetch them together later: torch.stack(values).tolist().",
        "no branch and no tensor's shape depends on a value before it is fetched.",
    ),
    Remedy(
        "allocation",
        allocation,
        ("allocation",),
        "Keep the memory",
        "Allocate or register buffers once, and do not call torch.cuda.empty_cache() in a step.",
        "the memory fits, and no other process needs it between the steps.",
    ),
    Remedy(
        "graph",
        graph,
        ("launch", "copy"),
        "Replay the launches as a graph",
        'Capture them with torch.cuda.graph, or use torch.compile(mode="reduce-overhead").',
        "shapes, addresses and branches stay the same, and the Python between them may be skipped.",
    ),
]
