"""The section Burn-in: what `hipPerfDoctor --burn` read while it loaded the GPU."""

from collections.abc import Iterator

import numpy as np

from hipperf.render.document import Block, LegendEntry, Picture
from hipperf.report import drawing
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
def _picture(burns: dict[Run, Json], key: str) -> Block:
    axes, drawn, legend = drawing.panel(), list[float](), []
    for run, burn in burns.items():
        seconds, values = _readings(burn, "seconds"), _readings(burn, key)
        colour = drawing.COLOURS[run.number]
        if len(seconds) == len(values):
            axes.plot(seconds, values, ".-", color=colour)
            drawn += list(values[np.isfinite(seconds + values)])
        legend.append(LegendEntry(run.lettered(str(burn.get("method") or "")), colour))
    if not drawn:
        return remark(f"{PANELS[key]}: no usable readings.")
    axes.set(xlabel="Seconds", ylim=(0, 1.1 * max(1, *drawn)))
    return Picture(drawing.svg(axes), PANELS[key], legend, is_small=True)


def blocks(runs: list[Run]) -> Iterator[Block]:
    if burns := {run: burn for run in runs for file in run.files if (burn := file.table("burn"))}:
        yield remark("A healthy GPU holds its rate, even if its power cap keeps the clock down.")
        yield from (_picture(burns, key) for key in PANELS)
