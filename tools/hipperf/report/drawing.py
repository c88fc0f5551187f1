"""Draws charts as SVG that can stand inside a page."""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from hipperf.report.charts import UNITS, Chart
from hipperf.report.latencies import Distribution
from hipperf.report.runs import Case, Limit
from hipperf.text import printable

COLOURS = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd"),
    *("#8c564b", "#e377c2", "#17becf", "#a8a91e", "#7f7f7f"),
)
# By run, the lengths of its dashes and gaps in line widths.
DASHES = ((), (4, 2), (1, 1.5), (6, 1.5, 1, 1.5), (9, 3), (1, 1.5, 1, 4))

_WIDTH_INCHES = 11.0
_MAX_LABEL_CHARACTERS = 60
_MAX_LIMITS = 4
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "hipperf",
    "text.parse_math": False,
    "font.size": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "grid.color": "#e8e8e8",
    "xtick.bottom": False,
    "ytick.left": False,
}


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield


def _svg(figure: Figure) -> str:
    text = io.StringIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(text, format="svg", metadata=metadata)
    svg = text.getvalue()
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
    return re.sub(r"\s+", " ", svg)


def _size_label(size: float, _position: object = None) -> str:
    unit = next((unit for unit in reversed(UNITS) if size >= UNITS[unit]), "B")
    return f"{size / UNITS[unit]:g} {unit}"


def _set_ticks(axis: Axis, ticks: list[float], label: Callable[[float, object], str]) -> None:
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(label))


def _size_ticks(axis: Axis) -> None:
    low, high = map(math.log2, axis.get_view_interval())
    step = next((step for step in (1, 2, 5) if high - low <= 6.5 * step), 10)
    powers = range(max(0, math.ceil(low / step) * step), math.floor(high) + 1, step)
    _set_ticks(axis, [2.0**power for power in powers], _size_label)


def _decimal_ticks(axis: Axis) -> None:
    """Round numbers on a logarithmic axis, however few decades it has."""
    low, high = axis.get_view_interval()
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1,), (1, 3), (1, 2, 5), (1, 1.5, 2, 3, 5, 7)):
        ticks = [step * 10.0**power for power in decades for step in steps]
        ticks = [tick for tick in ticks if low <= tick <= high]
        if len(ticks) >= 4:
            break
    _set_ticks(axis, ticks, lambda value, _: f"{value:,.10g}")


def _span(values: list[float]) -> tuple[float, float]:
    """Limits for a logarithmic axis, wide enough that noise does not look like a trend."""
    margin = max(1.25, math.sqrt(4 * min(values) / max(values)))
    return min(values) / margin, max(values) * margin


def _draw_curves(axes: Axes, chart: Chart, value: Callable[[Case], float | None]) -> list[float]:
    values: list[float] = []
    for curve, colour in zip(chart.curves, COLOURS, strict=False):
        for run, points in curve.points.items():
            heights = [value(case) or math.nan for _, case in points]
            values += filter(math.isfinite, heights)
            axes.plot(
                [float(size) for size, _ in points],
                heights,
                color=colour,
                dashes=DASHES[run] or (None, None),
                linewidth=1.4,
                marker="o" if len(points) < 20 else "",
                markersize=3,
            )
    axes.set_xscale("log", base=2)
    _size_ticks(axes.xaxis)
    return values


def _limits(chart: Chart) -> list[Limit]:
    points = (point for curve in chart.curves for run in curve.points.values() for point in run)
    limits = dict.fromkeys(case.limit for _, case in points if case.limit)
    return sorted(limits, key=lambda limit: -limit.gigabytes_per_second)[:_MAX_LIMITS]


def _draw_bandwidth(axes: Axes, chart: Chart) -> None:
    rates = _draw_curves(axes, chart, lambda case: case.gigabytes_per_second)
    limits = _limits(chart)
    for number, limit in enumerate(limits):
        rate = limit.gigabytes_per_second
        axes.axhline(rate, color="#222222", linewidth=0.9)
        axes.annotate(
            f"{_shortened(limit.name)} limit, {rate:,.0f} GB/s",
            xy=(0.01 + 0.5 * (number % 2), rate),
            xycoords=("axes fraction", "data"),
            xytext=(0, 3),
            textcoords="offset points",
        )
    rates += [limit.gigabytes_per_second for limit in limits]
    if limits and max(rates) > 10 * limits[-1].gigabytes_per_second:
        # On a linear axis the memory's curves would flatten those of the link.
        axes.set_yscale("log")
        axes.set_ylim(min(rates) / 1.25, max(rates) * 2.5)
        _decimal_ticks(axes.yaxis)
    else:
        axes.set_ylim(0, 1.1 * max(rates))
    axes.set_ylabel("Bandwidth (GB/s)")


def _draw_time(axes: Axes, chart: Chart) -> None:
    times = _draw_curves(axes, chart, lambda case: case.microseconds)
    axes.set_yscale("log")
    axes.set_ylim(*_span(times))
    _decimal_ticks(axes.yaxis)
    axes.set_ylabel("Time (µs)")


def _shortened(label: str) -> str:
    label = printable(label)
    return label if len(label) <= _MAX_LABEL_CHARACTERS else "…" + label[-_MAX_LABEL_CHARACTERS:]


def size_chart(chart: Chart) -> str:
    with _style():
        figure = Figure(figsize=(_WIDTH_INCHES, 3.0))
        left, right = (0.065, 0.09, 0.41, 0.88), (0.575, 0.09, 0.41, 0.88)
        has_bandwidth = chart.curves[0].has_bandwidth
        if has_bandwidth:
            _draw_bandwidth(figure.add_axes(left), chart)
        _draw_time(figure.add_axes(right if has_bandwidth else left), chart)
        return _svg(figure)


def _draw_distribution(axes: Axes, place: int, row: Distribution, edges: list[float]) -> None:
    counts, _ = np.histogram(row.samples_us, edges)
    first, last = np.flatnonzero(counts)[[0, -1]]
    # The square root keeps a thin tail visible beside the peak.
    heights = 0.8 * np.sqrt(counts[first : last + 1] / counts.max())
    base = place + 0.4
    axes.stairs(
        base - heights,
        edges[first : last + 2],
        baseline=base,
        fill=True,
        color=COLOURS[row.run],
        alpha=0.6,
    )


def distribution_chart(rows: list[Distribution]) -> str:
    medians = [row.case.microseconds for row in rows]
    tails = [row.case.p99_us() or math.nan for row in rows]
    times = [time for row in rows for time in (min(row.samples_us), max(row.samples_us))]
    low, high = _span(times + medians + list(filter(math.isfinite, tails)))
    edges = list(np.geomspace(low, high, 160))
    with _style():
        height = 0.55 + 0.24 * len(rows)
        figure = Figure(figsize=(_WIDTH_INCHES, height))
        axes = figure.add_axes((0.37, 0.5 / height, 0.615, 1 - 0.55 / height))
        for place, row in enumerate(rows):
            _draw_distribution(axes, place, row, edges)
        places = range(len(rows))
        axes.plot(medians, places, "|", color="#111111", markersize=12)
        axes.plot(tails, places, "x", color="#111111", markersize=4)
        axes.set(xscale="log", xlim=(low, high), ylim=(len(rows) - 0.4, -0.6), xlabel="Time (µs)")
        _decimal_ticks(axes.xaxis)
        axes.set_yticks(places, [_shortened(row.label) for row in rows])
        return _svg(figure)
