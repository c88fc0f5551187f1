"""Words what was found in one trace."""

import re
from collections.abc import Iterator

import numpy as np

from hipperf.explain import picture
from hipperf.explain.analysis import BUSY_SHARE, LEAST_SAVING, Explanation, Prediction
from hipperf.explain.replay import Timeline, covered
from hipperf.render.document import (
    Card,
    Cards,
    Cell,
    Column,
    Document,
    Kind,
    Lines,
    Row,
    Section,
    Table,
)
from hipperf.text import counted
from hipperf.verdict import Headlines, Verdict

HEADLINES = Headlines("EXPLAINED", "", "NO ESTIMATE")
COLLECTIVE = re.compile("[nr]ccl|msccl|all_?(reduce|gather)|reduce_?scatter", re.IGNORECASE)
PARTS = {
    "kernel": "GPU busy",
    "copy": "Idle for copies",
    "wait": "Idle for waits",
    "allocation": "Idle for allocation",
    "launch": "Idle for launches",
    "host": "Idle for other host code",
}


def time_text(microseconds: float, sign: str = "") -> str:
    if abs(microseconds) < 1000:
        return f"{round(microseconds):{sign}d} us"
    return f"{microseconds / 1e3:{sign}.2f} ms"


def _breakdown(timelines: dict[str, Timeline]) -> Table:
    columns, cells = [Column("A step")], {name: list[Cell]() for name in [*PARTS.values(), "Total"]}
    for title, timeline in timelines.items():
        columns += [Column(title, Kind.NUMBER), Column("Share", Kind.NUMBER)]
        times = {PARTS[name]: time for name, time in timeline.parts.items()}
        for name, time in (times | {"Total": timeline.step_us}).items():
            share = time / timeline.step_us
            cells[name] += [Cell(time_text(time)), Cell(f"{share:.0%}", share=share)]
    return Table(columns, [Row([name, *own]) for name, own in cells.items()], "parts")


def _card(rank: int, gain: Prediction) -> Card:
    remedy, after = gain.remedy, time_text(gain.after.step_us)
    lines = [
        f"Where: {counted(max(round(gain.calls), 1), 'call')} a step, at {'; '.join(gain.places)}",
        f"Change: {remedy.change}",
        f"Safe if {remedy.condition}",
    ]
    headline = f"{rank}. {remedy.title} ({remedy.kind}): saves {gain.saving:.0%}, leaving {after}"
    return Card(headline, lines, "warn")


def _collective_share(timeline: Timeline) -> float:
    """Returns the share of the steps in which the GPU runs nothing but collectives."""
    names = [job.work.name for action in timeline.plan for job in action.jobs]
    if not (collectives := set(filter(COLLECTIVE.search, set(names)))):
        return 0
    window, others = timeline.bounds[[0, -1]], [name not in collectives for name in names]
    time = np.ptp(covered(timeline.jobs, window)) - np.ptp(covered(timeline.jobs[others], window))
    return float(time / np.ptp(window))


def _verdict(found: Explanation) -> Verdict:
    verdict = Verdict("hipperf explain", HEADLINES)
    subject = verdict.ask("trace", found.trace.source)
    if found.refusal:
        subject.doubt("trace", found.refusal, remedy=found.refusal)
    elif found.not_estimated and not found.gains:
        subject.doubt("trace", "no rate", remedy="The gain from pinning needs --machine.")
    else:
        subject.clear("trace")
        if found.is_busy and (share := _collective_share(found.traced)) > 1 - BUSY_SHARE:
            verdict.scope = (
                f"The GPU is busy, but for {share:.0%} of a step only with collectives, which may "
                "wait for a slower rank. Explain the other ranks' traces too."
            )
        elif found.is_busy:
            verdict.scope = "The GPU is busy, so the runtime is not the problem."
        elif found.gains:
            best = found.gains[0]
            verdict.scope = f"{best.remedy.title}, to save about {best.saving:.0%} of a step."
            if found.not_estimated:
                verdict.scope += " Pinning may save more, but its gain needs --machine."
        else:
            verdict.scope = f"No remedy would save {LEAST_SAVING:.0%} of a step."
            if 2 * found.traced.parts["host"] > found.traced.step_us:
                verdict.scope += " Most of it goes to the application's own host code."
    return verdict


def _notes(found: Explanation) -> Iterator[str]:
    yield from found.trace.notes
    steps, error = counted(len(found.traced.bounds) - 1, "step"), found.replay_error
    yield f"The unchanged replay of {steps} differs from the trace by {error:.1%}."
    if len(found.gains) > 1:
        yield "Each gain is for that change alone, so they do not add up."
    if not found.is_busy:
        yield "The idle time of a call includes the operator and the Python code that prepare it."
    if not found.is_busy and (share := _collective_share(found.traced)) >= LEAST_SAVING:
        yield f"Collectives take {share:.0%} of a step. They count as busy, even while they wait."


def _data(found: Explanation, verdict: Verdict) -> dict[str, object]:
    remedies = [
        {
            "kind": gain.remedy.kind,
            "saving": gain.saving,
            "step_us_after": gain.after.step_us,
            "calls": gain.calls,
            "places": gain.places,
            "change": gain.remedy.change,
            "safe_if": gain.remedy.condition,
        }
        for gain in found.gains
    ]
    return {
        "steps": len(found.traced.bounds) - 1,
        "step_us": found.traced.step_us,
        "parts_us": found.traced.parts,
        "replay_error": found.replay_error,
        "step_us_without_profiler": found.unprofiled.step_us if found.unprofiled else None,
        "gpu_bound": found.is_busy,
        "remedies": remedies,
        "not_estimated": found.not_estimated,
        "slower_than_machine": found.slow,
        "notes": found.trace.notes,
        "exit_code": verdict.exit_code,
        "conclusion": verdict.closing_line,
    }


def of(found: Explanation, is_drawn: bool) -> Document:
    timelines, verdict = {"Traced": found.traced}, _verdict(found)
    drawn = {"As traced": found.traced}
    if found.unprofiled:
        timelines["Without profiler"] = found.unprofiled
        drawn = {"Before, without the profiler": found.unprofiled}
    drawn |= {f"After: {gain.remedy.title}": gain.after for gain in found.gains}
    cards = [_card(rank, gain) for rank, gain in enumerate(found.gains, start=1)]
    sections = [
        Section([_breakdown(timelines)], "Where the time goes"),
        Section([Cards(cards, "remedies", indent=3)], "What to change" if cards else ""),
        Section([Lines(list(found.not_estimated.values()), "Not estimated", "Not estimated: ")]),
        Section([Lines(found.slow, "Slower than the machine", "Slow: ")]),
        Section(picture.of(drawn) if is_drawn else [], "One step", is_page_only=True),
    ]
    title, notes = f"Explanation of {found.trace.source}", list(_notes(found))
    return Document(title, verdict, sections, lambda: _data(found, verdict), notes=notes)
