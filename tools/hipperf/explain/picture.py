"""Draws one step of each timeline on one scale, with a row for the host and one for the GPU."""

import numpy as np

from hipperf.explain.replay import Timeline, covered
from hipperf.explain.trace import Times
from hipperf.render.document import LegendEntry, Picture

WIDTH, LABEL_WIDTH, ROW_HEIGHT = 500, 20, 10
COLOURS = {
    "kernel": "#1b6e34",
    "copy": "#e69f00",
    "wait": "#b8b8b8",
    "allocation": "#b3261e",
    "launch": "#17609a",
}


def _row(row: int, label: str, spans: dict[str, Times], edges: Times) -> str:
    """Each column is a stack of the shares of its time, so that a million calls stay small."""
    parts, bottoms = [], np.full(WIDTH, (row + 1.0) * (ROW_HEIGHT + 2))
    text = f'<text y="{bottoms[0] - 3}" font-size="7">{label}</text>'
    for name, own in spans.items():
        heights = ROW_HEIGHT * np.diff(covered(own, edges)) / np.diff(edges)
        path = "".join(
            f"M{LABEL_WIDTH + x} {bottoms[x]:.1f}h1v-{heights[x]:.1f}h-1z"
            for x in np.flatnonzero(heights > 0.05)
        )
        parts.append(f'<path d="{path}" fill="{COLOURS[name]}"/>')
        bottoms -= heights
    return text + "".join(parts)


def _median_step(timeline: Timeline) -> Times:
    times = np.diff(timeline.bounds)
    step = np.argsort(times)[len(times) // 2]
    return timeline.bounds[step : step + 2]


def of(timelines: dict[str, Timeline]) -> list[Picture]:
    windows, pictures = [_median_step(timeline) for timeline in timelines.values()], []
    longest = max(end - start for start, end in windows)
    legend = [LegendEntry(name, colour) for name, colour in COLOURS.items()]
    for (caption, timeline), (start, end) in zip(timelines.items(), windows, strict=True):
        edges = np.linspace(start, start + longest, WIDTH + 1)
        calls, jobs = timeline.calls.clip(start, end), timeline.jobs.clip(start, end)
        host = {role: calls[timeline.roles == role] for role in COLOURS}
        gpu = {"kernel": jobs[~timeline.transfers], "copy": jobs[timeline.transfers]}
        rows = _row(0, "Host", host, edges) + _row(1, "GPU", gpu, edges)
        svg = f'<svg viewBox="0 0 {LABEL_WIDTH + WIDTH} {2 * ROW_HEIGHT + 6}">{rows}</svg>'
        pictures.append(Picture(svg, f"{caption} ({(end - start) / 1e3:.2f} ms)", legend))
    return pictures
