"""What all charts share: the style, the scales, and SVG that can stand inside a page."""

import io
import math
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import matplotlib.style
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from hipperf.results.axes import BYTE_UNITS
from hipperf.text import printable

COLOURS = (
    *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd"),
    *("#8c564b", "#e377c2", "#17becf", "#a8a91e", "#7f7f7f"),
)
# Each run has a line style: the lengths of its dashes and gaps, in line widths.
DASHES = ((), (4, 2), (1, 1.5), (6, 1.5, 1, 1.5), (9, 3), (1, 1.5, 1, 4))
# It also has a mark for its points: matplotlib's name for the mark, and the sign in the legend.
MARKS = (
    ("o", "●"),
    ("s", "□"),
    ("^", "△"),
    ("D", "◇"),
    ("v", "▽"),
    ("x", "\N{MULTIPLICATION SIGN}"),
)

WIDTH_INCHES = 11.0
_MAX_LABEL_CHARACTERS = 60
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
def style() -> Iterator[None]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        yield


def svg(figure: Figure) -> str:
    text = io.StringIO()
    metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(text, format="svg", metadata=metadata)
    markup = text.getvalue()
    # An id must be unique in a page, and matplotlib gives the groups of every chart the same ones.
    markup = re.sub(r'<g id="[^"]*"', "<g", markup[markup.index("<svg") :])
    return re.sub(r"\s+", " ", markup)


def size_label(size: float, _position: object = None) -> str:
    unit = next((unit for unit in reversed(BYTE_UNITS) if size >= BYTE_UNITS[unit]), "B")
    return f"{size / BYTE_UNITS[unit]:g} {unit}"


def number_label(value: float, _position: object = None) -> str:
    return f"{value:,.10g}"


def figure_label(value: float | None) -> str:
    """Returns a measured figure with four digits, or as a whole number if it has more."""
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def set_ticks(axis: Axis, ticks: list[float], label: Callable[[float, object], str]) -> None:
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(label))


def size_ticks(axis: Axis, most_steps: float) -> None:
    low, high = map(math.log2, axis.get_view_interval())
    step = next((step for step in (1, 2, 5) if high - low <= most_steps * step), 10)
    powers = range(max(0, math.ceil(low / step) * step), math.floor(high) + 1, step)
    set_ticks(axis, [2.0**power for power in powers], size_label)


def decimal_ticks(axis: Axis) -> None:
    """Puts at least four round numbers on a logarithmic axis, even a short one."""
    low, high = axis.get_view_interval()
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1,), (1, 3), (1, 2, 5), (1, 1.5, 2, 3, 5, 7)):
        ticks = [step * 10.0**power for power in decades for step in steps]
        ticks = [tick for tick in ticks if low <= tick <= high]
        if len(ticks) >= 4:
            break
    set_ticks(axis, ticks, number_label)


def span(values: list[float]) -> tuple[float, float]:
    """Returns limits for a logarithmic axis, wide enough that noise does not look like a trend."""
    margin = max(1.25, math.sqrt(4 * min(values) / max(values)))
    return min(values) / margin, max(values) * margin


def shortened(label: str, most: int = _MAX_LABEL_CHARACTERS) -> str:
    label = printable(label)
    return label if len(label) <= most else "…" + label[-most:]
