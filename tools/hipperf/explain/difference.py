"""Says where the time went that a step takes longer in one trace than in another."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from hipperf.explain import picture
from hipperf.explain.analysis import checked, timeline_of
from hipperf.explain.document import HEADLINES, time_text
from hipperf.explain.replay import Timeline, covered
from hipperf.explain.trace import Trace, spans
from hipperf.render.document import Column, Document, Kind, Row, Section, Table
from hipperf.verdict import Verdict

LEAST_CHANGE = 0.03
MOST_SCATTER = 0.1  # Steps that vary by more could hide a change that matters.
MOST_NAMES, MOST_CHARACTERS = 6, 60


@dataclass
class _Side:
    timeline: Timeline
    parts: dict[str, float]  # they add up to a step
    names: dict[str, float]  # the time of each kernel, copy and call in a step


def _side(trace: Trace) -> _Side:
    timeline, names = timeline_of(trace), defaultdict[str, float](float)
    steps, origin = len(timeline.bounds) - 1, timeline.plan[0].call.start
    window, busy = timeline.bounds[[0, -1]], timeline.jobs
    # The calls that the plan leaves out, such as queries, count here too.
    calls = spans(trace.calls) - origin
    threads = {action.call.thread for action in timeline.plan}
    calls = calls[[call.thread in threads for call in trace.calls]]
    layers = (busy[~timeline.transfers], busy, np.concatenate([busy, calls]))
    totals = [0, *(np.ptp(covered(layer, window)) for layer in layers), np.ptp(window)]
    titles = ("kernels", "copies", "runtime calls", "host code")
    for action in timeline.plan[1:]:
        names[action.call.name] += max(action.duration, 0) / steps
        for job in action.jobs:
            names[job.work.name] += job.duration / steps
    return _Side(timeline, dict(zip(titles, np.diff(totals) / steps, strict=True)), names)


def _changes(old: dict[str, float], new: dict[str, float]) -> dict[str, dict[str, float]]:
    pairs = {name: (old.get(name, 0), new.get(name, 0)) for name in old | new if name}
    return {name: {"old_us": a, "new_us": b, "added_us": b - a} for name, (a, b) in pairs.items()}


def _table(title: str, changes: dict[str, dict[str, float]]) -> Table:
    columns = [Column(title), *(Column(word, Kind.NUMBER) for word in ("Old", "New", "Added"))]
    rows = [
        Row([name[:MOST_CHARACTERS], *map(time_text, times.values(), ("", "", "+"))])
        for name, times in changes.items()
    ]
    return Table(columns, rows, "rows")


def _kernels_per_step(timeline: Timeline) -> float:
    kernels = sum(not job.work.direction for action in timeline.plan[1:] for job in action.jobs)
    return (kernels or len(timeline.jobs)) / (len(timeline.bounds) - 1)


def _obstacle(traces: list[Trace], timelines: list[Timeline]) -> str:
    # The replay of a graph runs no operator, however it is recorded.
    lacking = [trace for trace in traces if not trace.operators]
    is_unlike = len(lacking) == 1 and not any("Graph" in call.name for call in lacking[0].calls)
    if is_unlike or len({bool(trace.frames) for trace in traces}) > 1:
        return "Only one has Python's stacks or operators, which slow the host. Record both alike."
    pairs = list(zip(traces, timelines, strict=True))
    if any(not trace.steps and len(timeline.bounds) == 2 for trace, timeline in pairs):
        old, new = map(_kernels_per_step, timelines)
        if abs(new - old) > LEAST_CHANGE * old:
            return (
                f"With {old:.0f} kernels against {new:.0f}, they may not show the same work. "
                "Mark the steps with the profiler's schedule and step()."
            )
    refusals = (f"{trace.source}: {why}" for trace, own in pairs if (why := checked(own)[1]))
    return next(refusals, "")


def of(traces: list[Trace], is_drawn: bool) -> Document:
    old, new = sides = [_side(trace) for trace in traces]
    before, after = old.timeline.step_us, new.timeline.step_us
    parts = _changes(old.parts, new.parts)
    ranked = sorted(_changes(old.names, new.names).items(), key=lambda x: -abs(x[1]["added_us"]))
    names = dict(ranked[:MOST_NAMES])
    cause = (max if after > before else min)(parts, key=lambda name: parts[name]["added_us"])
    verdict = Verdict("hipperf explain", HEADLINES)
    subject = verdict.ask("traces", "pair")
    subject.clear("pair of traces")
    times = [np.diff(side.timeline.bounds) for side in sides]
    scatter = 3 * np.sqrt(sum(own.var() / len(own) for own in times)) / before  # standard errors
    is_same = abs(after / before - 1) < (bound := max(LEAST_CHANGE, scatter))
    obstacle = _obstacle(traces, [old.timeline, new.timeline])
    if not obstacle and is_same and scatter > MOST_SCATTER:
        obstacle = f"The steps vary so much that they could hide {scatter:.0%}. Record more steps."
    if obstacle:
        subject.doubt("pair of traces", obstacle, remedy=obstacle)
        cause = ""
    elif is_same:
        verdict.scope, cause = f"A step takes the same time, to within {bound:.0%}.", ""
    else:
        change = f"{abs(after / before - 1):.0%} {'more' if after > before else 'less'}"
        verdict.scope = f"A step takes {change} time, and the largest part of that is in {cause}."
    drawn = picture.of({"Old": old.timeline, "New": new.timeline}) if is_drawn else []
    sections = [
        Section([_table("A step", parts | _changes({"total": before}, {"total": after}))]),
        Section([_table("Changed most, even if hidden behind other work", names)]),
        Section(drawn, "One step", is_page_only=True),
    ]
    notes = [f"{trace.source}: {note}" for trace in traces for note in trace.notes]
    if len({trace.gpu for trace in traces} - {""}) > 1:
        notes.append(f"The GPUs differ: {traces[0].gpu} and {traces[1].gpu}.")
    data = {
        "old_step_us": before,
        "step_us": after,
        "cause": cause or None,
        "parts": parts,
        "names": names,
        "notes": notes,
        "exit_code": verdict.exit_code,
        "conclusion": verdict.closing_line,
    }
    title = f"{traces[0].source} against {traces[1].source}"
    return Document(title, verdict, sections, lambda: data, notes=notes)
