"""The scales and ticks of the charts' axes."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import EngFormatter, MaxNLocator

from hipperf.results.axes import BYTE_UNITS

NUMBER = "{x:,.10g}"


def _size_label(size: float, _position: object) -> str:
    unit = next((unit for unit in reversed(BYTE_UNITS) if size >= BYTE_UNITS[unit]), "B")
    return f"{size / BYTE_UNITS[unit]:.4g} {unit}"


def _size_ticks(least: float, most: float) -> list[float]:
    """Returns up to five powers of two, or the ends if there are too few between them."""
    low, high = math.log2(least), math.log2(most)
    step = next((step for step in (1, 2, 5) if high - low <= 4.5 * step), 10)
    powers = range(math.ceil(low / step) * step, math.floor(high) + 1, step)
    return [2.0**power for power in powers] if len(powers) > 1 else [least, most]


def decimal_ticks(axis: Axis) -> None:
    """Puts at least four round numbers on a logarithmic axis, even a short one."""
    low, high = axis.get_view_interval()
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for steps in ((1,), (1, 3), (1, 2, 5), (1, 1.5, 2, 3, 5, 7)):
        ticks = [step * 10.0**power for power in decades for step in steps]
        ticks = [tick for tick in ticks if low <= tick <= high]
        if len(ticks) >= 4:
            break
    axis.set_ticks(ticks)
    axis.set_ticks([], minor=True)
    axis.set_major_formatter(NUMBER)


def span(values: list[float]) -> tuple[float, float]:
    """Returns limits for a logarithmic axis, wide enough that noise does not look like a trend."""
    margin = max(1.25, math.sqrt(4 * min(values) / max(values)))
    return min(values) / margin, max(values) * margin


def scale_amounts(axes: Axes, amounts: list[float], unit: str) -> None:
    """Sets up the horizontal axis. The amounts rise."""
    is_logarithmic = unit == "B" or (amounts[0] > 1e-9 and amounts[-1] >= 8 * amounts[0])
    if unit == "B":
        axes.set_xscale("log", base=2)
        axes.set_xticks(_size_ticks(amounts[0], amounts[-1]))
        axes.xaxis.set_major_formatter(_size_label)
        axes.minorticks_off()
    elif is_logarithmic:
        axes.set_xscale("log")
        decimal_ticks(axes.xaxis)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=not unit))
        axes.xaxis.set_major_formatter(NUMBER)
    # The measured amounts make the best ticks, unless their labels would touch.
    places = np.log(amounts) if is_logarithmic else np.array(amounts)
    if all(np.diff(places) >= np.ptp(places) / (4 if unit == "B" else 10)):
        axes.set_xticks(amounts)


def scale_figures(axes: Axes, values: list[float], is_logarithmic: bool) -> None:
    """Sets up the vertical axis. A linear one includes zero."""
    if is_logarithmic:
        axes.set(yscale="log", ylim=span(values))
        decimal_ticks(axes.yaxis)
    else:
        low, high = 1.1 * min(0, *values), 1.1 * max(0, *values)
        axes.set_ylim(low, high if high - low > 1e-9 else 1)
    is_large = max(map(abs, values)) >= 1e5
    axes.yaxis.set_major_formatter(EngFormatter(sep="") if is_large else NUMBER)
