"""Reduces a run to one figure for each case, in the formats that benchmark trackers read."""

import statistics
from collections import Counter
from dataclasses import dataclass

from hipperf.grouping import grouped
from hipperf.results.model import Json, Measurement, Results, is_unoptimized

# Bencher refuses the whole file if one name is empty or longer than this.
MAX_NAME_BYTES = 1024


@dataclass(frozen=True)
class Point:
    name: str
    nanoseconds: list[float]  # the median of each round that was not disturbed

    @property
    def value(self) -> float:
        return statistics.median(self.nanoseconds)


def _rounds_by_name(run: Results) -> dict[str, list[Measurement]]:
    """Adds the program to a name that two programs use, also if one of them skipped or failed."""
    uses = Counter(name for _, name in {(row.program, row.name) for row in run.rows})
    return grouped(
        (row for rows in run.cases.values() for row in rows),
        lambda row: f"{row.name} in {row.program}" if uses[row.name] > 1 else row.name,
    )


def _some(names: list[str]) -> str:
    return f"{names[0][:100]!r}{f' and {len(names) - 1} more' if len(names) > 1 else ''}"


def figures(run: Results) -> tuple[list[Point], list[str]]:
    """Returns the figures, and warnings about what a tracker will not be able to show."""
    found, disturbed, unnamed = [], [], []
    for name, rounds in _rounds_by_name(run).items():
        nanoseconds = [row.median for row in rounds if not row.disturbances]
        text = name.encode(errors="backslashreplace")
        if not nanoseconds:
            disturbed.append(name)
        elif not 0 < len(text) <= MAX_NAME_BYTES:
            unnamed.append(name)
        else:
            found.append(Point(text.decode(), nanoseconds))
    problems = {
        "left out, because the GPU was shared or throttled in every round": disturbed,
        f"left out, because a name must have 1 to {MAX_NAME_BYTES} bytes": unnamed,
    }
    return found, [f"{problem}: {_some(names)}" for problem, names in problems.items() if names]


def warnings_about(run: Results) -> list[str]:
    warnings = []
    if failed := list(dict.fromkeys(row.name for row in run.failed)):
        warnings.append(f"failed in at least one round: {_some(failed)}")
    elif run.incomplete_reason:
        warnings.append(f"the run is incomplete: {run.incomplete_reason}")
    if is_unoptimized(run.context):
        warnings.append("the programs were built without optimization, so they are too slow")
    if not run.is_gpu:
        warnings.append("these figures are from the host platform, not from a GPU")
    return warnings


def for_github_action(found: list[Point], run: Results) -> list[Json]:
    """Returns the input of github-action-benchmark's tool customSmallerIsBetter."""
    device = run.device["name"] if run.is_gpu else "the host platform (not a GPU)"
    entries = []
    for figure in found:
        times = figure.nanoseconds
        # The action gives this unit to a program's own file, so a chart that began there goes on.
        entry = {"name": figure.name, "unit": "ns/iter", "value": figure.value}
        if len(times) > 1:
            entry["range"] = f"± {(max(times) - min(times)) / 2:.6g}"
        entries.append(entry | {"extra": f"rounds: {len(times)}\ndevice: {device}"})
    return entries


def for_bencher(found: list[Point]) -> Json:
    """Returns the input of Bencher's adapter json. Its built-in measure latency is in ns."""
    entries = {}
    for figure in found:
        times = figure.nanoseconds
        bounds = {"lower_value": min(times), "upper_value": max(times)} if len(times) > 1 else {}
        entries[figure.name] = {"latency": {"value": figure.value} | bounds}
    return entries
