"""Gives axes and metrics to the rows of files that were written before those keys existed.

This is the only module that takes case names apart. For example,
hipMemcpy/H2D/pinned/4KiB becomes family=hipMemcpy, direction=H2D, part3=pinned and bytes=4096.
"""

import math
import re
from functools import lru_cache

from hipperf.results.axes import BYTE_UNITS, DIRECTIONS
from hipperf.results.model import Axes, Better, Measurement, Metric, Unmeasured

# A counter's name ends with its unit.
_SUFFIXES: dict[str, tuple[str, Better]] = {
    "_ns": ("ns", "lower"),
    "_us": ("us", "lower"),
    "_ms": ("ms", "lower"),
    "_per_second": ("1/s", "higher"),
    "_seconds": ("s", "lower"),
    "_bytes": ("B", "none"),
    "_percent": ("%", "none"),
}
# A size such as 4KiB, or a shape such as 4KiBx16x4, which has 16 rows and 4 slices.
_SIZE = re.compile(rf"(\d{{1,15}})({'|'.join(BYTE_UNITS)})((?:x\d{{1,6}}){{0,2}})")
_PAIR = re.compile(r"gpu(\d{1,2})-(to|and)-gpu(\d{1,2})")


@lru_cache(maxsize=1 << 14)
def _axes(name: str) -> tuple[Axes, dict[str, str]]:
    parts = name.split("/")
    sizes = [match for part in parts if (match := _SIZE.fullmatch(part))]
    axes: Axes = {}
    for place, part in enumerate(parts, start=1):
        key = "family" if place == 1 else f"part{place}"
        if sizes and part == sizes[-1][0] and part not in parts[place:]:
            number, unit, shape = sizes[-1].groups()
            counts = map(int, shape.split("x")[1:])
            axes["bytes"] = float(int(number) * BYTE_UNITS[unit] * math.prod(counts))
            axes |= {"shape": shape} if shape else {}
        elif place == 2 and parts[0] == "link" and (pair := _PAIR.fullmatch(part)):
            axes |= {"from": pair[1], "to": pair[3], "ways": "one" if pair[2] == "to" else "both"}
        else:
            axes["direction" if part in DIRECTIONS and "direction" not in axes else key] = part
    return axes, {"bytes": "B"} if sizes else {}


@lru_cache(maxsize=1 << 10)
def _meaning(counter: str) -> tuple[str, Better]:
    return next((found for end, found in _SUFFIXES.items() if counter.endswith(end)), ("", "none"))


def _metrics(row: Measurement) -> tuple[Metric, ...]:
    metrics = []
    for name, value in (row.counters or {}).items():
        unit, better = _meaning(name)
        metrics.append(Metric(name, unit, value, better))
    # cpu_time differs from the median only if the call returned before its work was done.
    if row.cpu_time and row.cpu_time != row.median:
        metrics.append(Metric("enqueue_us", "us", row.cpu_time / 1e3, "lower"))
    return tuple(metrics)


def migrate(row: Measurement | Unmeasured) -> None:
    """Fills in the axes and metrics that the row lacks."""
    if row.axes:
        if isinstance(row, Measurement) and row.counters and not row.metrics:
            row.metrics = _metrics(row)
    elif isinstance(row, Measurement):
        row.axes, row.axis_units = _axes(row.name)
        row.metrics = row.metrics or _metrics(row)
        row.migrated = True
    elif row.index is not None:  # a failure outside any case, such as a crash, has no axes
        row.axes, row.axis_units = _axes(row.name)
        row.migrated = True
