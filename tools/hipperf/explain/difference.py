"""Says where the time went that a step takes longer in one trace than in another."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from hipperf.explain import picture
from hipperf.explain.analysis import timeline_of
from hipperf.explain.document import HEADLINES, time_text
from hipperf.explain.replay import Timeline, covered
from hipperf.explain.trace import Trace, spans
from hipperf.render.document import Column, Document, Kind, Row, Section, Table
from hipperf.verdict import Verdict

LEAST_CHANGE = 0.03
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


def _obstacle(traces: list[Trace], sides: list[_Side]) -> str:
    if len({(bool(trace.frames), bool(trace.operators)) for trace in traces}) > 1:
        return "Only one has Python's stacks or operators, which slow the host. Record both alike."
    marked = [bool(trace.steps) for trace in traces]
    if not all(marked) and len({len(side.timeline.bounds) == 2 for side in sides}) > 1:
        return "Steps were found in only one. Mark them with the profiler's schedule and step()."
    return ""


def of(traces: list[Trace]) -> Document:
    old, new = sides = [_side(trace) for trace in traces]
    before, after = old.timeline.step_us, new.timeline.step_us
    parts = _changes(old.parts, new.parts)
    ranked = sorted(_changes(old.names, new.names).items(), key=lambda x: -abs(x[1]["added_us"]))
    names = dict(ranked[:MOST_NAMES])
    cause = (max if after > before else min)(parts, key=lambda name: parts[name]["added_us"])
    verdict = Verdict("hipperf explain", HEADLINES)
    subject = verdict.ask("traces", "pair")
    subject.clear("pair of traces")
    scatter = sum(np.diff(side.timeline.bounds).std() for side in sides)
    if obstacle := _obstacle(traces, sides):
        subject.doubt("pair of traces", obstacle, remedy=obstacle)
        cause = ""
    elif abs(after - before) < max(LEAST_CHANGE * before, scatter):
        bound = max(LEAST_CHANGE, scatter / before)
        verdict.scope, cause = f"A step takes the same time, to within {bound:.0%}.", ""
    else:
        change = f"{abs(after / before - 1):.0%} {'more' if after > before else 'less'}"
        verdict.scope = f"A step takes {change} time, and the largest part of that is in {cause}."
    drawn = picture.of({"Old": old.timeline, "New": new.timeline})
    sections = [
        Section([_table("A step", parts | _changes({"total": before}, {"total": after}))]),
        Section([_table("Changed most, even if hidden behind other work", names)]),
        Section(drawn, "One step", is_page_only=True),
    ]
    notes = [f"{trace.source}: {note}" for trace in traces for note in trace.notes]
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
