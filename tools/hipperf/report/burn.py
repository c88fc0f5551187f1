"""The section Burn-in: what `hipPerfDoctor --burn` read while it loaded the GPU."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from hipperf.render.document import Block, LegendEntry, Picture
from hipperf.report import drawing, scales
from hipperf.report.runs import LARGEST_PLOTTED, Run
from hipperf.report.wording import remark
from hipperf.results.model import Json, number
from hipperf.stats import Floats

PANELS = {
    "teraflops": "Rate (TFLOP/s)",
    "core_mhz": "Core clock (MHz)",
    "watts": "Power (W)",
    "celsius": "Temperature (°C)",
}
MAX_POINTS = 600


def _readings(burn: Json, key: str) -> Floats:
    """A reading that is absent or damaged becomes NaN, which leaves a gap in its line."""
    given = burn[key] if isinstance(burn.get(key), list) and len(burn[key]) <= MAX_POINTS else []
    return np.array([number(one, -LARGEST_PLOTTED, LARGEST_PLOTTED) for one in given], dtype=float)


@drawing.styled
def _picture(burns: dict[Run, Json]) -> Picture:
    figure = Figure(figsize=(drawing.WIDTH_INCHES, 4.4), layout="constrained")
    panels = figure.subplots(2, 2, sharex=True).flat
    for axes, (key, label) in zip(panels, PANELS.items(), strict=True):
        drawn: list[float] = []
        for run, burn in burns.items():
            seconds, values = _readings(burn, "seconds"), _readings(burn, key)
            if len(seconds) == len(values):
                axes.plot(seconds, values, ".-", color=drawing.COLOURS[run.number], markersize=3)
                drawn += list(values[np.isfinite(seconds + values)])
        scales.scale_figures(axes, drawn or [0], is_logarithmic=False)
        axes.set(xlabel="Seconds", ylabel=label)
        if not drawn:
            axes.set_yticks([])
            axes.text(0.5, 0.5, "no usable readings", transform=axes.transAxes, ha="center")
    legend = [
        LegendEntry(run.lettered(str(burn.get("method") or "")), drawing.COLOURS[run.number])
        for run, burn in burns.items()
    ]
    return Picture(drawing.svg(figure), legend=legend)


def blocks(runs: list[Run]) -> Iterator[Block]:
    if burns := {run: burn for run in runs for file in run.files if (burn := file.table("burn"))}:
        yield remark("A healthy GPU holds its rate, even if its power cap keeps the clock down.")
        yield _picture(burns)
