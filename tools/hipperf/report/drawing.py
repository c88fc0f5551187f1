"""Draws the charts: curves, bars and latency distributions."""

import io
import math
import re
import statistics
import warnings

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from hipperf.render.document import LegendEntry, Picture
from hipperf.report import changes, scales, wording
from hipperf.report.curves import Curve, gaps, title_and_labels
from hipperf.report.runs import BANDWIDTH, TIME, Quantity, RunCase, metrics_of, positive
from hipperf.text import figure as as_text
from hipperf.text import printable

COLOURS = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd"),
    *("#8c564b", "#e377c2", "#17becf", "#a8a91e", "#7f7f7f"),
)
INK = "#222222"
# Each run has a line style: the lengths of its dashes and gaps, in line widths.
DASHES = ((), (4, 2), (1, 1.5), (6, 1.5, 1, 1.5), (9, 3), (1, 1.5, 1, 4))
# It also has a mark for its points: matplotlib's name for the mark, and the sign in the legend.
MARKERS, SIGNS = "os^Dvx", "●□△◇▽\N{MULTIPLICATION SIGN}"
MAX_PLOTTED_METRICS = 4
MAX_LIMITS = 4
WIDTH_INCHES = 11.0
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
styled = matplotlib.style.context(["default", _STYLE])


def quantities(cases: list[RunCase]) -> list[Quantity]:
    """Returns what gets a panel. A metric that cannot be better or worse gets one if it varies."""

    def varies(metric: Quantity) -> bool:
        return len({case.figures[metric] for case in cases if metric in case.figures}) > 1

    metrics = [metric for metric in metrics_of(cases) if metric.better != "none" or varies(metric)]
    metrics.sort(key=lambda metric: metric.better == "none")
    bandwidth = [BANDWIDTH] if any(BANDWIDTH in case.figures for case in cases) else []
    return [*bandwidth, TIME, *metrics[:MAX_PLOTTED_METRICS]]


def _shortened(label: str, most: int = 60) -> str:
    label = printable(label)
    return label if len(label) <= most else "…" + label[-most:]


def _panel_label(label: str) -> str:
    """Puts the unit on a second line if the name is long, as a metric's can be."""
    lines = re.split(r" (?=\()", label, maxsplit=1) if len(label) > 20 else [label]
    return "\n".join(_shortened(line, 40) for line in lines)


def svg(figure: Figure) -> str:
    """Returns markup that can stand inside a page."""
    text = io.StringIO()
    with warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=metadata)
    markup = text.getvalue()
    # An id must be unique in a page, and matplotlib gives the groups of every chart the same ones.
    markup = re.sub(r'<g id="[^"]*"', "<g", markup[markup.index("<svg") :])
    return re.sub(r"\s+", " ", markup)


def _caption(case: RunCase, title: str = "") -> str:
    return title if case.run.files[0].is_gpu else f"{title} ({wording.NOT_A_GPU})".strip()


def _draw_curves(axes: Axes, chart: list[Curve], quantity: Quantity) -> None:
    lines = [
        (place, run.number, line)
        for place, curve in enumerate(chart)
        for run, line in curve.lines().items()
    ]
    # Points without lines would hide one another, so those of each curve stand a little aside.
    is_joined = any(len(gaps(list(line))) < len(line) - 1 for *_, line in lines)
    step_inches = 0 if is_joined else 0.05
    axes.set_xmargin(0.05 if is_joined else 0.25)
    for place, run, line in lines:
        breaks = gaps(list(line))
        heights = [case.figures.get(quantity, math.nan) for case in line.values()]
        inches = step_inches * (place - (len(chart) - 1) / 2)
        axes.plot(
            # matplotlib interrupts a line at a point that is not a number.
            np.insert(np.array(list(line), dtype=float), breaks, math.nan),
            np.insert(heights, breaks, math.nan),
            color=COLOURS[place],
            dashes=DASHES[run] or (None, None),
            linewidth=1.4,
            marker=MARKERS[run] if breaks or len(line) < 20 else "",
            markersize=(5 if breaks else 3) + (1 if run else 0),
            markerfacecolor="none" if run else COLOURS[place],
            transform=axes.transData + ScaledTranslation(inches, 0, axes.figure.dpi_scale_trans),
        )
    # Some cases may lack a metric, but its panel must span the same amounts as the others.
    amounts = sorted({amount for *_, line in lines for amount in line})
    axes.update_datalim([(amount, 1) for amount in amounts], updatey=False)
    name, unit = chart[0].against
    scales.scale_amounts(axes, amounts, unit)
    axes.set_xlabel(_shortened(name if unit in ("", "B") else f"{name} ({unit})", 40))


def _draw_limits(axes: Axes, cases: list[RunCase]) -> list[float]:
    """Returns the limits that it drew, in GB/s."""
    limits = dict.fromkeys(case.limit for case in cases if case.limit)
    highest = sorted(limits, key=lambda limit: -limit[1])[:MAX_LIMITS]
    for number, (name, rate) in enumerate(highest):
        axes.axhline(rate, color=INK, linewidth=0.9)
        # Labels alternate between the ends, so that those of close limits do not cover each other.
        place, alignment = (0.99, "right") if number % 2 else (0.01, "left")
        label = f"{_shortened(name)} limit, {rate:,.0f} GB/s"
        axes.text(
            place, rate, label, transform=axes.get_yaxis_transform(), ha=alignment, va="bottom"
        )
    return [rate for _, rate in highest]


def _scale_panel(axes: Axes, cases: list[RunCase], quantity: Quantity) -> None:
    values = [case.figures[quantity] for case in cases if quantity in case.figures]
    if quantity == BANDWIDTH:
        limits = _draw_limits(axes, cases)
        # On a linear axis the memory's curves would flatten those of the link.
        is_logarithmic = bool(limits) and max(values + limits) > 10 * min(limits)
        values += [2 * limit if is_logarithmic else limit for limit in limits]  # with its label
    else:
        # A metric can be zero or negative, so its scale is linear unless its range is wide.
        is_logarithmic = quantity == TIME or 1e-9 < min(values) < max(values) / 10
    scales.scale_figures(axes, values, is_logarithmic)
    axes.set_ylabel(_panel_label(quantity.label))


@styled
def curves(chart: list[Curve]) -> Picture:
    """Draws a panel for each quantity, with two or three in a row."""
    cases = [case for curve in chart for case in curve.cases]
    shown = quantities(cases)
    columns = 2 if len(shown) in (1, 2, 4) else 3
    rows = math.ceil(len(shown) / columns)
    figure = Figure(figsize=(WIDTH_INCHES, 3.0 * rows))
    figure.subplots_adjust(0.085, 0.15 / rows, 0.98, 1 - 0.03 / rows, 0.13 * columns, 0.22)
    for number, quantity in enumerate(shown, start=1):
        axes = figure.add_subplot(rows, columns, number)
        _draw_curves(axes, chart, quantity)
        _scale_panel(axes, cases, quantity)
    title, labels = title_and_labels(chart)
    legend = list(map(LegendEntry, labels, COLOURS)) if len(chart) > 1 else []
    for run in sorted({case.run for case in cases if case.run.letter}, key=lambda run: run.number):
        legend.append(LegendEntry(f"{SIGNS[run.number]} {run.letter}", INK, DASHES[run.number]))
    return Picture(svg(figure), _caption(cases[0], title), legend)


def _panels_of_rows(labels: list[str], shown: list[Quantity]) -> Figure:
    """Returns a figure with a row for each label, and a column for each quantity."""
    height = 0.55 + 0.24 * len(labels)
    figure = Figure(figsize=(WIDTH_INCHES, height))
    figure.subplots_adjust(0.37, 0.5 / height, 0.985, 1 - 0.05 / height, wspace=0.06)
    for number, quantity in enumerate(shown, start=1):
        axes = figure.add_subplot(1, len(shown), number)
        axes.set(yticks=[], ylim=(len(labels) - 0.4, -0.6), xlabel=_panel_label(quantity.label))
    figure.axes[0].set_yticks(range(len(labels)), list(map(_shortened, labels)))
    return figure


def _row_label(case: RunCase) -> str:
    return f"{case.name}  {case.run.letter}".rstrip()


@styled
def bars(cases: list[RunCase]) -> Picture:
    """Each bar carries its value, because one long bar can make the others too short to read."""
    shown = quantities(cases)
    figure = _panels_of_rows(list(map(_row_label, cases)), shown)
    for axes, quantity in zip(figure.axes, shown, strict=True):
        rows = {place: case for place, case in enumerate(cases) if quantity in case.figures}
        values = [case.figures[quantity] for case in rows.values()]
        colours = [COLOURS[case.run.number] for case in rows.values()]
        axes.barh(list(rows), values, height=0.7, color=colours, alpha=0.35)
        axes.set_xticks([])
        axes.grid(False)
        for place, case in rows.items():
            label = changes.appended(as_text(case.figures[quantity]), case, quantity)
            axes.text(0.02, place, label, transform=axes.get_yaxis_transform(), va="center", size=8)
    return Picture(svg(figure), _caption(cases[0]))


def _p99_us(case: RunCase) -> float:
    tails = [tail for one in case.rounds if (tail := positive(one.p99))]
    return statistics.median(tails) / 1e3 if tails else math.nan


@styled
def distributions(cases: list[RunCase]) -> Picture:
    """Draws a histogram of the samples of each case, on one time axis."""
    samples = [case.samples_us() for case in cases]
    medians = [case.figures[TIME] for case in cases]
    tails = list(map(_p99_us, cases))
    extremes = [time for own in samples for time in (min(own), max(own))]
    low, high = scales.span([*extremes, *medians, *filter(math.isfinite, tails)])
    edges = np.geomspace(low, high, 160)
    figure = _panels_of_rows(
        [changes.appended(_row_label(one), one, TIME) for one in cases], [TIME]
    )
    [axes] = figure.axes
    for place, case in enumerate(cases):
        counts, _ = np.histogram(samples[place], edges)
        first, last = np.flatnonzero(counts)[[0, -1]]
        # The square root keeps a thin tail visible beside the peak.
        heights = 0.8 * np.sqrt(counts[first : last + 1] / counts.max())
        base, colour = place + 0.4, COLOURS[case.run.number]
        own_edges = edges[first : last + 2]
        axes.stairs(base - heights, own_edges, baseline=base, fill=True, color=colour, alpha=0.6)
    axes.plot(medians, range(len(cases)), "|", color=INK, markersize=12)
    axes.plot(tails, range(len(cases)), "x", color=INK, markersize=4)
    axes.set(xscale="log", xlim=(low, high))
    scales.decimal_ticks(axes.xaxis)
    return Picture(svg(figure), _caption(cases[0]))
