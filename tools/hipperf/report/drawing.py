"""Draws the charts."""

import io
import math
import re
import warnings
from collections.abc import Iterator

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from hipperf.grouping import grouped
from hipperf.render.document import Block, LegendEntry, Picture
from hipperf.report import charts
from hipperf.report.runs import BANDWIDTH, Run, all_cases
from hipperf.report.wording import NOT_A_GPU, remark
from hipperf.results.axes import spell
from hipperf.text import counted, printable
from hipperf.text import figure as as_text

COLOURS = ("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2", "#17becf")
INK = "#222222"
# Each run has a line style: the lengths of its dashes and gaps, in line widths.
DASHES = ((), (4, 2), (1, 1.5), (6, 1.5, 1, 1.5), (9, 3), (1, 1.5, 1, 4))
NUMBER = "{x:,.10g}"
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "hipperf",
    "text.parse_math": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "grid.color": "#e8e8e8",
    "lines.markersize": 3.5,
    "xtick.bottom": False,
    "ytick.left": False,
}
styled = matplotlib.style.context(["default", _STYLE])


def panel(bars: int = 0) -> Axes:
    return Figure(figsize=(5.4, max(2.7, 0.22 * bars)), layout="constrained").add_subplot()


def svg(axes: Axes) -> str:
    """Returns markup that can stand inside a page."""
    text, figure = io.StringIO(), axes.get_figure()
    assert isinstance(figure, Figure)
    with warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=metadata)
    markup = text.getvalue()
    # An id must be unique in a page, and matplotlib gives the groups of every chart the same ones.
    markup = re.sub(r'<g id="[^"]*"', "<g", markup[markup.index("<svg") :])
    return re.sub(r"\s+", " ", markup)


def _shortened(label: str, most: int = 36) -> str:
    label = printable(label)
    return label if len(label) <= most else label[:most] + "…"


def _scale_amounts(axes: Axes, amounts: list[float], against: charts.Amount) -> None:
    """Labels up to five of the measured amounts, which rise."""
    is_logarithmic = 0 < 8 * amounts[0] <= amounts[-1]
    axes.set(xscale="log" if is_logarithmic else "linear", xlabel=_shortened(against.name))
    places = {amount: math.log(amount) if is_logarithmic else amount for amount in amounts}
    gap, ticks = (places[amounts[-1]] - places[amounts[0]]) / 5.5, amounts[:1]
    powers = [amount for amount in amounts if math.frexp(amount)[0] == 0.5]
    for amount in powers if len(powers) > 5 else amounts:
        if places[amount] - places[ticks[-1]] > gap:
            ticks.append(amount)
    axes.set_xticks(ticks, [_shortened(spell(tick, against.unit), 12) for tick in ticks])


def _curves(axes: Axes, chart: charts.Chart) -> None:
    values: list[float] = []
    for curve, colour in zip(chart.curves, COLOURS, strict=False):
        for run, cases in grouped(curve.cases, lambda case: case.run).items():
            heights = [case.figures.get(chart.quantity, math.nan) for case in cases]
            amounts, dashes = list(map(curve.amount, cases)), DASHES[run.number] or (None, None)
            axes.plot(amounts, heights, "o-", color=colour, linewidth=1.4, dashes=dashes)
            values += filter(math.isfinite, heights)
    limits = {case.limit for curve in chart.curves for case in curve.cases if case.limit}
    if limits and chart.quantity == BANDWIDTH:
        name, rate = max(limits, key=lambda limit: limit[1])
        axes.axhline(rate, color=INK, linewidth=0.9)
        label = f"{_shortened(name)} limit, {rate:,.0f} GB/s"
        axes.text(0.01, rate, label, transform=axes.get_yaxis_transform(), va="bottom")
        values.append(rate)
    if chart.quantity != BANDWIDTH and 1e-9 < min(values) < max(values) / 30:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(numticks=6))
    else:  # from zero, so that noise does not look like a trend
        axes.set_ylim(1.12 * min(0, *values), 1.12 * max(1e-9, *values))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(NUMBER)
    axes.set_ylabel(_shortened(chart.quantity.label))
    amounts = sorted({curve.amount(case) for curve in chart.curves for case in curve.cases})
    _scale_amounts(axes, amounts, chart.curves[0].against)
    axes.minorticks_off()


def _bars(axes: Axes, chart: charts.Chart, labels: list[str]) -> None:
    largest = max(curve.amount(curve.cases[-1]) for curve in chart.curves)
    bars = [
        (case.run.lettered(_shortened(label)), case.figures[chart.quantity], colour)
        for curve, label, colour in zip(chart.curves, labels, COLOURS, strict=False)
        for case in curve.cases
        if curve.amount(case) == largest
    ]
    names, values, colours = zip(*bars, strict=True)
    drawn = axes.barh(range(len(bars)), values, 0.7, color=colours, tick_label=names)
    axes.bar_label(drawn, list(map(as_text, values)), padding=3)
    name, unit = chart.curves[0].against
    where = _shortened(spell(largest, unit) + ("" if unit else f" {name}"))
    axes.set(xlabel=f"{chart.quantity.label} at {where}", xticks=[], xlim=(0, 1.15 * max(values)))
    axes.set_ylim(len(bars) - 0.5, -0.5)
    axes.grid(False)


@styled
def _picture(chart: charts.Chart, runs: list[Run]) -> Picture:
    is_long, (subject, labels), legend = chart.curves[0].is_long, chart.subject_and_labels(), []
    axes = panel(0 if is_long else len(labels) * len(runs))
    if is_long:
        _curves(axes, chart)
        legend += list(map(LegendEntry, labels, COLOURS)) if labels[1:] else []
        legend += [LegendEntry(run.letter, INK, DASHES[run.number]) for run in runs if run.letter]
    else:
        _bars(axes, chart, labels)
    title = chart.question or f"{chart.curves[0].cases[0].program}: {subject}".removesuffix(": ")
    title += "" if runs[0].files[0].is_gpu else f" ({NOT_A_GPU})"
    return Picture(svg(axes), title, legend, is_small=True)


def blocks(runs: list[Run]) -> Iterator[Block]:
    drawn, left_out = charts.choose(all_cases(runs))
    yield from (_picture(chart, runs) for chart in drawn)
    if left_out:
        yield remark(f"Left out: {counted(left_out, 'chart')}. Choose some cases with `--axis`.")
