"""Replays a trace as it is, without the profiler's cost, and with each remedy."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from hipperf.errors import UserError
from hipperf.explain import machine, plan, steps
from hipperf.explain.remedies import REMEDIES, Changes, Remedy, may_be_pageable
from hipperf.explain.replay import Timeline, recorded, replayed
from hipperf.explain.trace import HOW_TO_RECORD, Trace
from hipperf.results.model import Results

LEAST_SAVING = 0.05
BUSY_SHARE = 0.9
MOST_REPLAY_ERROR = 0.1
FIRST_USE_US = 1000  # A launch that takes longer on an idle GPU is loading its code.
MOST_FIRST_USE_SHARE = 0.25
SET_UP_US = 1e6  # A call that takes longer without waiting, and only once, is setting up.
SAMPLED_CALLS, MOST_PLACES = 41, 3


@dataclass
class Prediction:
    remedy: Remedy
    saving: float  # a share of the step without the profiler
    after: Timeline
    calls: float  # in a step
    places: list[str]


@dataclass
class Explanation:
    trace: Trace
    traced: Timeline
    replay_error: float
    unprofiled: Timeline | None = None  # None if the replay does not match the trace
    is_busy: bool = False
    refusal: str = ""  # why it gives no gains
    gains: list[Prediction] = field(default_factory=list)
    not_estimated: dict[str, str] = field(default_factory=dict)  # the reason, by a remedy's kind
    slow: list[str] = field(default_factory=list)


def timeline_of(trace: Trace) -> Timeline:
    timeline = recorded(plan.as_traced(trace, steps.sequence(trace)))
    if not (len(timeline.jobs) and timeline.step_us > 0):
        raise UserError(f"{trace.source}: its steps give the GPU no work. {HOW_TO_RECORD}")
    return timeline


def _places(trace: Trace, actions: list[plan.Action]) -> list[str]:
    """Returns where most of the calls' time is, by a sample that is spread evenly over it."""
    times = np.cumsum([action.call.end - action.call.start for action in actions])
    sample = np.searchsorted(times, (np.arange(SAMPLED_CALLS) + 0.5) / SAMPLED_CALLS * times[-1])
    counts = Counter(trace.place(actions[place].call) for place in sample)
    return [place for place, _ in counts.most_common(MOST_PLACES)]


def _gain(trace: Trace, before: Timeline, remedy: Remedy, changes: Changes) -> Prediction | None:
    after = replayed([changes.get(place, action) for place, action in enumerate(before.plan)])
    if (saving := 1 - after.step_us / before.step_us) < LEAST_SAVING:
        return None
    own = [action for action in changes.values() if action.call.role in remedy.roles]
    return Prediction(
        remedy, saving, after, len(own) / (len(after.bounds) - 1), _places(trace, own)
    )


def checked(traced: Timeline) -> tuple[float, str]:
    """Returns the error of the unchanged replay, and the reason, if any, to draw no conclusion."""
    replay = replayed(traced.plan)
    error = float(np.abs(np.diff(replay.bounds - traced.bounds)).mean() / traced.step_us)
    return error, _refusal(traced, replay, error)


def _refusal(traced: Timeline, replay: Timeline, error: float) -> str:
    slow = [
        (action, np.searchsorted(traced.bounds, traced.calls[place, 1]))
        for place, action in enumerate(traced.plan)
        if action.duration > FIRST_USE_US
        and action.call.role == "launch"
        and "Graph" not in action.call.name
        and action.call.works[0].start < action.call.end + plan.MOST_LATENCY_US
    ]
    # A kernel is loaded once, so one that is slow to launch in every step shows no start-up.
    counts = Counter(name for name, _ in {(one.call.works[0].name, step) for one, step in slow})
    often = max(len(traced.bounds) - 1, 2)
    first_uses = sum(one.duration for one, _ in slow if counts[one.call.works[0].name] < often)
    has_set_up = len(traced.bounds) == 2 and any(one.duration > SET_UP_US for one in traced.plan)
    if first_uses > MOST_FIRST_USE_SHARE * np.ptp(traced.bounds) or has_set_up:
        return "The trace shows start-up, such as the loading of kernels. Record after a warm-up."
    if error <= MOST_REPLAY_ERROR:
        return ""
    missed = np.diff(traced.calls - replay.calls)[:, 0]
    name, time = traced.plan[missed.argmax()].call.name, missed.max()
    cause = f"{name} waited {time / 1e3:.3g} ms" if time > plan.MOST_WAKING_US else "The GPU waited"
    return f"{cause} for something that the trace does not show, such as another process."


def explain(trace: Trace, results: Results | None) -> Explanation:
    measured = machine.measured(results, trace) if results else machine.Abilities()
    traced = timeline_of(trace)
    error, refusal = checked(traced)
    found = Explanation(trace, traced, error, slow=machine.slower_than(measured, traced.plan))
    if not refusal:
        found.unprofiled = replayed(plan.without_profiler(trace, traced.plan))
    before = found.unprofiled or traced
    found.is_busy = before.parts["kernel"] >= BUSY_SHARE * before.step_us
    if found.is_busy or refusal:
        found.refusal = "" if found.is_busy else refusal
        return found
    abilities = machine.with_best_rates(measured, traced.plan)
    for remedy in REMEDIES:
        changes = remedy.apply(before.plan, abilities)
        if changes and (gain := _gain(trace, before, remedy, changes)):
            found.gains.append(gain)
    found.gains.sort(key=lambda gain: -gain.saving)
    # Where the memory is not named, the trace's best rate may be that of pageable memory itself.
    unpriced = [
        action
        for action in traced.plan
        if may_be_pageable(action)
        and (action.jobs[0].work.direction, "pinned")
        not in (abilities if action.jobs[0].work.memory else measured).rates
    ]
    time = sum(max(one.duration, one.jobs[0].duration) for one in unpriced)
    if (share := time / np.ptp(before.bounds)) >= LEAST_SAVING:
        found.not_estimated["pin"] = (
            f"Copies that may gain from pin_memory=True take {min(share, 1):.0%} of the step, at "
            f"{_places(trace, unpriced)[0]}. To estimate the gain, give --machine a result file "
            "that has the rate of pinned copies."
        )
    return found
