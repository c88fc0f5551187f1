"""Flattens a run into rows of plain values, for pandas or a CSV file."""

from hipperf.results.model import Json, Measurement, Results, Unmeasured
from hipperf.text import printable

FIRST_KEYS = ("name", "program", "round", "status", "reason", "platform", "device")
FIGURE_KEYS = ("median_ns", "p99_ns", "bytes_per_second", "limit_bytes_per_second", "flags")


def _key(kind: str, name: str, taken: set[str]) -> str:
    """A key begins with a letter, so that no spreadsheet takes a column's title for a formula."""
    return printable(name if name[:1].isalpha() and name not in taken else f"{kind}_{name}")


def of(run: Results) -> list[Json]:
    own_keys = {*FIRST_KEYS, *FIGURE_KEYS}
    taken = own_keys | {axis for row in run.rows for axis in row.axes}

    def record(row: Measurement | Unmeasured, status: str) -> Json:
        reason = row.reason if isinstance(row, Unmeasured) else ""
        machine = run.context["platform"], run.device["name"]
        firsts = (row.name, row.program, row.round, status, reason, *machine)
        flat: Json = dict(zip(FIRST_KEYS, firsts, strict=True))
        if isinstance(row, Measurement):
            limit = row.limit.bytes_per_second if row.limit else None
            figures = (row.median, row.p99, row.bytes_per_second, limit, " ".join(row.flags))
            flat |= zip(FIGURE_KEYS, figures, strict=True)
        for axis, value in row.axes.items():
            is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
            flat[_key("axis", axis, own_keys)] = int(value) if is_whole else value
        for metric in row.metrics if isinstance(row, Measurement) else ():
            flat[_key("metric", metric.name, taken)] = metric.value
        return flat

    return [
        *(record(row, "measured") for rows in run.cases.values() for row in rows),
        *(record(row, "skipped") for row in run.skipped),
        *(record(row, "failed") for row in run.failed),
    ]
