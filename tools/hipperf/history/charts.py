"""Packs the series for the page. Its script draws them, so that they take little room."""

import base64

import numpy as np

from hipperf.history import wording
from hipperf.history.findings import Finding
from hipperf.history.judging import History
from hipperf.history.machines import Machine
from hipperf.history.series import is_ratio
from hipperf.render.document import Widget
from hipperf.results.model import Json
from hipperf.stats import Floats, medians

# A value is kept as one of this many levels between its series' ends. One more means "none".
LEVELS = 0xFFFF


def _packed(values: Floats) -> Json:
    """Returns the columns as 16-bit numbers, on a logarithmic scale where that is possible."""
    is_log = is_ratio(values)
    scaled = np.where(is_log, np.log(np.where(values > 0, values, 1)), values)
    low, high = np.nan_to_num([np.fmin.reduce(scaled), np.fmax.reduce(scaled)])
    levels = np.rint((scaled - low) / np.where(high > low, high - low, 1) * (LEVELS - 1))
    data = np.nan_to_num(levels, nan=LEVELS).astype("<u2").T.tobytes()
    scales = zip(low.tolist(), high.tolist(), is_log.astype(int).tolist(), strict=True)
    return {
        "levels": base64.b64encode(data).decode(),
        "scales": [(float(f"{a:.8g}"), float(f"{b:.8g}"), log) for a, b, log in scales],
    }


def _overview(finding: Finding) -> list[float | None]:
    """Returns the median of the finding's figures on each night, in percent over their start."""
    moved = [one for one in finding.leading if one.change is not None and one.before]
    values = finding.machine.table.values[:, [one.column for one in moved]]
    ratios = medians((values / np.array([one.before for one in moved], float)).T)
    return [round(100 * (ratio - 1), 2) if np.isfinite(ratio) else None for ratio in ratios]


def _data(machine: Machine, findings: list[Finding]) -> Json:
    table = machine.table
    cases = {case: number for number, case in enumerate(table.traits)}
    return _packed(table.values) | {
        "name": machine.name,
        "days": [wording.day(machine, night) for night in range(len(machine.nights))],
        "files": [night.files[0].path for night in machine.nights],
        "cases": [(*case, " ".join(table.traits[case].axes)) for case in cases],
        "figures": [(cases[one.case], *one[1:]) for one in table.figures],
        "findings": [
            {
                "status": finding.status.value,
                "shape": finding.shape,
                "overview": _overview(finding),
                "changes": {one.column: wording.percent(one.change) for one in finding.moved},
            }
            for finding in findings
        ],
    }


def widget(history: History) -> Widget:
    return Widget(
        "history/charts.html",
        "history/charts.css",
        ["history/chart.js", "history/charts.js"],
        lambda: [_data(one, history.of(one)) for one in history.machines],
    )
