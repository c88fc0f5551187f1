"""Puts a trace's calls into one sequence, with a mark between each step and the next."""

from bisect import bisect_left
from collections import Counter
from itertools import pairwise

from hipperf.explain.trace import Call, Trace, Work
from hipperf.text import counted

MARK, BESIDE = "mark", "beside"  # the roles of the calls that this module adds
MOST_COLLISIONS = 0.05  # the share of a thread's calls that may overlap another thread's
STEPS_TO_SPARE_ONE = 3
MOST_MARKERS = 10
LEAST_CALLS = 20  # Fewer that repeat are a loop in a step, unless they wait for the whole GPU.
BACKLOG_US = 1000  # A first kernel that starts this late stood behind work that was not recorded.


def _threads_in_turn(calls: list[Call]) -> set[int | str]:
    """Returns the busiest thread and those that take turns with it, as the autograd thread does."""
    counts = Counter(call.thread for call in calls if call.works)
    collisions: Counter[int | str] = Counter()
    for one, other in pairwise(call for call in calls if call.thread in counts):
        if other.start < one.end and one.thread != other.thread:
            collisions.update((one.thread, other.thread))
    collisions[counts.most_common(1)[0][0]] = 0
    return {one for one, count in counts.items() if collisions[one] <= MOST_COLLISIONS * count}


def _repeats(calls: list[Call]) -> list[float]:
    """Returns the bounds of the steps, if the calls repeat. Their rarest name gives the period."""
    names = [call.works[0].name if call.works else call.name for call in calls]
    given = {call.works[0].name for call in calls if call.works}
    counts = Counter(names)
    repeated = [name for name in counts if counts[name] > 2]
    for marker in sorted(repeated, key=counts.__getitem__)[:MOST_MARKERS]:
        places = [place for place, name in enumerate(names) if name == marker]
        piece, count = Counter(tuple(names[a:b]) for a, b in pairwise(places)).most_common(1)[0]
        waits = [n + 1 for n, name in enumerate(piece) if "DeviceSynchronize" in name]
        # The layers of a model repeat too, but other kernels follow them.
        is_last = given.intersection(names[places[-1] :]) <= set(piece)
        is_most = 2 * count >= len(places) and 2 * len(piece) * (count + 1) > len(names)
        if is_last and is_most and (waits or len(piece) >= LEAST_CALLS):
            shift = waits[-1] if waits else -places[0] % len(piece)
            ends = [place + shift for place in [places[0] - len(piece), *places]]
            # The profiler adds a last wait of its own, which is no step.
            ends = [b for a, b in pairwise([-len(names), *ends]) if 2 * (b - a) > len(piece)]
            return [calls[n - 1].end if n else calls[0].start for n in ends if 0 <= n <= len(calls)]
    return []


def _bounds(trace: Trace, calls: list[Call]) -> list[float]:
    starts = [call.start for call in calls if call.works]
    steps = sorted(
        step for step in trace.steps if bisect_left(starts, step[0]) < bisect_left(starts, step[1])
    )
    if steps:
        bounds = [*sorted({start for start, _ in steps}), steps[-1][1]]
    elif len(bounds := _repeats(calls)) > 1:
        trace.notes.append("The trace marks no steps, so they were found from calls that repeat.")
    else:
        trace.notes.append("The trace marks no steps, so all of it counts as one.")
        bounds = [calls[0].start, max(call.end for call in calls)]
    return bounds[1:] if len(bounds) > STEPS_TO_SPARE_ONE else bounds  # The first one warms up.


def sequence(trace: Trace) -> list[Call]:
    """The calls do not overlap. The first is a mark that holds the work of before the steps."""
    threads = _threads_in_turn(trace.calls)
    calls = [call for call in trace.calls if call.role and call.thread in threads]
    bounds = _bounds(trace, calls)
    first = next(call for call in trace.calls if call.works)
    begin = first.works[0].start
    earlier = [work for work in trace.orphans if work.start < begin]
    if not earlier and begin - first.end > BACKLOG_US:
        earlier = [Work("earlier work", first.start, begin, first.works[0].stream)]
        if bounds[0] < begin:
            trace.notes.append(
                f"The first {(begin - bounds[0]) / 1e3:.3g} ms are left out, as the GPU seems to "
                "have been busy with work that was not recorded."
            )
    # The work of other threads is submitted in passing, and takes none of the host's time.
    beside = [call for call in trace.calls if call.works and call.thread not in threads]
    beside += [Call("", w.start, w.start, 0, (w,)) for w in trace.orphans if w.start >= begin]
    if beside:
        trace.notes.append(
            f"No remedy is tried on {counted(len(beside), 'call')} of other threads."
        )
    calls += [Call(call.name, call.start, call.start, 0, call.works, BESIDE) for call in beside]
    earlier += [work for call in calls if call.start < bounds[0] for work in call.works]
    marks = [Call("", time, time, 0, (), MARK) for time in bounds]
    marks[0].works = tuple(sorted(earlier, key=lambda work: work.start))
    inside = [call for call in calls if bounds[0] <= call.start < bounds[-1]]
    calls = sorted(marks + inside, key=lambda call: call.start)
    for one, other in pairwise(calls):
        if other.start < one.end:
            other.start, other.end = one.end, max(one.end, other.end)
    return calls
