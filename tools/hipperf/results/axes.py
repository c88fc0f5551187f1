"""How axes read in labels and messages, and the few axes that have a meaning for the report."""

import re
from collections.abc import Iterable

from hipperf.results.model import Axes, CaseAxes

BYTE_UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40}
DIRECTIONS = {"H2D", "D2H", "D2D", "H2H", "peer"}

_GPU_NUMBER = re.compile("[0-9]{1,2}")
# The programs give these names to axes that were declared without one.
_UNNAMED = re.compile("family|part[0-9]+")


def spell(value: str | float, unit: str = "") -> str:
    """Returns a value as --axis takes it: H2D, 4KiB, 5us, or 1000 for a count."""
    if isinstance(value, str):
        return value
    if unit == "B" and value > 0:
        unit = next((unit for unit in reversed(BYTE_UNITS) if value % BYTE_UNITS[unit] == 0), unit)
        value /= BYTE_UNITS[unit]
    return f"{value:.15g}{unit}"


def gpu_pair(axes: Axes) -> tuple[int, int] | None:
    """Returns the GPU numbers in the axes `from` and `to`, if the case has both."""
    first, second = axes.get("from"), axes.get("to")
    if not (isinstance(first, str) and isinstance(second, str)):
        return None
    is_pair = _GPU_NUMBER.fullmatch(first) and _GPU_NUMBER.fullmatch(second)
    return (int(first), int(second)) if is_pair else None


def labels(row: CaseAxes, without: Iterable[str] = ()) -> tuple[str, ...]:
    """Returns a word for each axis, such as ("H2D", "4KiB", "copies=10").

    A number is preceded by the name of its axis, because it would mean nothing alone. The axes of
    a pair of GPUs become one word, such as gpu0-to-gpu1.
    """
    words = {}
    for name, value in row.axes.items():
        word = spell(value, unit := row.axis_units.get(name, ""))
        is_number = not isinstance(value, str) or value.isdecimal()
        is_clear = (name, unit) == ("bytes", "B") or _UNNAMED.fullmatch(name)
        words[name] = f"{name}={word}" if is_number and not is_clear else word
    if pair := gpu_pair(row.axes):
        ways = row.axes.get("ways")
        words["from"] = f"gpu{pair[0]}-{'and' if ways == 'both' else 'to'}-gpu{pair[1]}"
        without = [*without, "to", *(["ways"] if ways in ("one", "both") else [])]
    return tuple(word for name, word in words.items() if name not in without)


def values_by_axis(rows: Iterable[CaseAxes]) -> dict[str, list[str]]:
    """Returns the values that each axis takes: kinds in the order met, then amounts, rising."""
    found: dict[str, dict[tuple[str | float, str], None]] = {}
    for row in rows:
        for name, value in row.axes.items():
            found.setdefault(name, {})[value, row.axis_units.get(name, "")] = None

    def order(entry: tuple[str | float, str]) -> float:
        return float("-inf") if isinstance(entry[0], str) else entry[0]

    return {
        name: [spell(*entry) for entry in sorted(entries, key=order)]
        for name, entries in found.items()
    }
