"""Reads result files in several processes, and keeps one value for each figure of each file."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from hipperf import folders, results
from hipperf.axes import spell
from hipperf.comparison.metrics import TAIL
from hipperf.dates import UNDATED, recorded_date
from hipperf.errors import UserError
from hipperf.grouping import grouped
from hipperf.history import robust
from hipperf.history.model import TIME, CaseKey, Figure, Floats, Traits
from hipperf.model import Json, Measurement, Results
from hipperf.readers import reader_pool, summary_or_error


class Kind(NamedTuple):
    """What files must have in common to be one series. The driver is not part of it."""

    platform: str
    device: str
    compute_units: str  # these tell a partition from the whole GPU
    architecture: str  # many AMD GPUs have the same name, "AMD Radeon Graphics"
    is_quick: bool
    host: str = ""  # empty unless the user asks for a series for each host


@dataclass(frozen=True)
class File:
    path: str
    date: float  # in seconds since 1970
    kind: Kind
    gpu: tuple[str, ...]  # the host, and what tells its GPUs apart
    context: Json
    figures: list[Figure]
    values: Floats  # one for each figure
    rounds: float
    traits: dict[CaseKey, Traits]  # of every case that was measured, even if it was disturbed
    disturbed_rows: int
    failures: dict[CaseKey, str]  # with the reason
    skips: dict[CaseKey, str]


def _samples(rows: list[Measurement]) -> dict[tuple[str, str, str], list[float]]:
    """Returns the values of a case's time, and of its metrics that have a direction."""
    found = {(TIME, "ns", "lower"): [row.p10 for row in rows]}
    for row in rows:
        has_own_tail = False
        for metric in row.metrics:
            has_own_tail = has_own_tail or metric.name.startswith(TAIL)
            if metric.name and metric.better != "none" and metric.value is not None:
                found.setdefault((metric.name, metric.unit, metric.better), []).append(metric.value)
        if row.p99 and not has_own_tail:
            found.setdefault((TAIL, "ns", "lower"), []).append(row.p99)
    return found


def _typical(samples: list[list[float]]) -> Floats:
    """Returns the mean of each list, which is geometric if its values are all above 0."""
    values = np.empty(len(samples))
    for places in grouped(range(len(samples)), lambda place: len(samples[place])).values():
        rounds = np.array([samples[place] for place in places])
        geometric = np.exp(robust.of_rounds(np.log(np.where(rounds > 0, rounds, 1))))
        values[places] = np.where((rounds > 0).all(axis=1), geometric, rounds.mean(axis=1))
    return values


def _traits(row: Measurement) -> Traits:
    units = row.axis_units
    axes = (f"{name}={spell(value, units.get(name, ''))}" for name, value in row.axes.items())
    return Traits(tuple(axes), "cold" in row.flags)


def _text(value: object) -> str:
    return "" if value is None else str(results.whole(value))


def summarize(result: Results) -> File:
    context, device = result.context, result.device
    if (date := recorded_date(context)) == UNDATED:
        raise UserError(f"{result.source}: it has no usable context.date, so its night is unknown")
    samples: dict[Figure, list[float]] = {}
    traits, rounds, disturbed_rows = {}, [], 0
    for name, named in result.cases.items():
        for program, rows in grouped(named, lambda row: row.program).items():
            case = CaseKey(program, name)
            traits[case] = _traits(rows[0])
            quiet = [row for row in rows if not (row.flags and row.disturbances)]
            disturbed_rows += len(rows) - len(quiet)
            if quiet:
                rounds.append(len(quiet))
                samples |= {Figure(case, *key): own for key, own in _samples(quiet).items()}
    units = _text(device.get("compute_units"))
    # What follows the colon in gfx942:xnack- is a setting, and may be the cause of a change.
    architecture = _text(device.get("architecture")).partition(":")[0]
    return File(
        path=result.source,
        date=date,
        kind=Kind(context["platform"], device["name"], units, architecture, result.is_quick),
        gpu=tuple(map(_text, (context.get("host_name"), *map(device.get, ("pci_address", "id"))))),
        context=context,
        figures=list(samples),
        values=_typical(list(samples.values())),
        rounds=median(rounds or [1]),
        traits=traits,
        disturbed_rows=disturbed_rows,
        failures={CaseKey(row.program, row.name): row.reason for row in result.failed},
        skips={CaseKey(row.program, row.name): row.reason for row in result.skipped},
    )


def load(paths: list[Path]) -> tuple[list[File], list[str]]:
    """Returns the files in the order of their dates, and a line for each that is unreadable."""
    files: dict[object, File] = {}
    unreadable = []
    known: dict[Any, Any] = {}

    def shared(value: Any) -> Any:
        """Every file names the same cases, and one copy of each name is enough."""
        return known.setdefault(value, value)

    read = partial(summary_or_error, summarize)
    with reader_pool(paths) as readers:
        for file in readers.map(read, folders.result_files(paths), chunksize=2):
            if isinstance(file, str):
                unreadable.append(file)
                continue
            figures = list(map(shared, file.figures))
            traits = {shared(case): shared(own) for case, own in file.traits.items()}
            # A copy of a file, such as a gzipped one beside it, is not more evidence.
            identity = file.date, file.kind, file.gpu, file.values.tobytes(), *file.failures
            files.setdefault((*identity, *figures), replace(file, figures=figures, traits=traits))
    return sorted(files.values(), key=lambda file: (file.date, file.path)), unreadable
