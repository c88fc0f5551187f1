"""Reads result files in several processes, and keeps one value for each figure of each file."""

import math
import re
import time
from bisect import bisect
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from hipperf.errors import UserError
from hipperf.grouping import grouped
from hipperf.history import robust
from hipperf.history.model import Figure, Flags, Traits
from hipperf.results import folders, parallel, reader
from hipperf.results.axes import spell
from hipperf.results.dates import DAY, UNDATED, recorded_date
from hipperf.results.model import CaseKey, Measurement, Printed, Results, is_unoptimized
from hipperf.stats import Floats

# The labels that name what was measured, such as commit or runtime_sha.
COMMIT_LABEL = re.compile(r"(.*[_.-])?(commit|sha|rev|revision)", re.IGNORECASE)


class MachineKind(NamedTuple):
    """What files must have in common to be one series. The driver is not part of it."""

    platform: str
    device: str
    compute_units: str  # these tell a partition from the whole GPU
    architecture: str  # many AMD GPUs have the same name, "AMD Radeon Graphics"
    is_quick: bool
    host: str = ""  # empty unless the user asks for a series for each host


@dataclass(frozen=True)
class File:
    header: Results  # without its rows
    date: float  # in seconds since 1970
    kind: MachineKind
    host: str
    gpu: str  # what tells GPUs apart: the UUID, or else the host and the GPU's place in it
    commit: str  # empty without such a label
    figures: list[Figure]
    values: Floats  # one for each figure
    is_disturbed: Flags  # true for a figure that has only flagged or unoptimized rows
    rounds: float
    traits: dict[CaseKey, Traits]  # of every case that was measured, even if it was disturbed
    disturbed_rows: int
    failures: dict[CaseKey, list[str]]  # with their reasons
    wrong_data: set[CaseKey]  # those of the failures that failed verification
    skips: dict[CaseKey, str]
    printed: dict[CaseKey, list[Printed]]  # each round of the figures of --figure

    @property
    def path(self) -> str:
        return self.header.source

    @property
    def gpu_name(self) -> str:
        number = _text(self.header.device.get("id"))
        return " ".join(filter(None, [self.host, number and f"GPU {number}"])) or self.gpu


class Unread(NamedTuple):
    """A file that is unreadable, or whose name says that it is not to be read."""

    path: str
    line: str  # the path and the reason
    is_unreadable: bool
    latest_date: float  # infinite unless the names of the other files show its place among them

    @property
    def may_be_a_night(self) -> bool:
        return self.is_unreadable or ".json." in Path(self.path).name


def _samples(rows: list[Measurement]) -> dict[Figure, list[float]]:
    """Returns the values of a case's time, and of its metrics that have a direction."""
    case = rows[0].key
    found = {Figure(case): [row.p10 for row in rows]}
    for row in rows:
        for name, one in row.judged_metrics.items():
            if one.value is not None:
                found.setdefault(Figure(case, name, one.unit, one.better), []).append(one.value)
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
    return "" if value is None else str(reader.whole(value))


def summarize(result: Results) -> File:
    context, device = result.context, result.device
    if (date := recorded_date(context)) == UNDATED:
        raise UserError(f"{result.source}: it has no usable context.date, so its night is unknown")
    if date > time.time() + DAY:
        raise UserError(f"{result.source}: its date is in the future, so its night is unknown")
    samples: dict[Figure, list[float]] = {}
    printed: dict[CaseKey, list[Printed]] = {}
    traits, rounds, disturbed, disturbed_rows = {}, [], set(), 0
    for named in result.cases.values():
        for case, rows in grouped(named, lambda row: row.key).items():
            traits[case] = _traits(rows[0])
            if lines := [row.printed for row in rows if row.printed]:
                printed[case] = lines
            quiet = [row for row in rows if not row.disturbances]
            disturbed_rows += len(rows) - len(quiet)
            if not quiet or is_unoptimized(context):
                disturbed.add(case)
            rounds.append(len(quiet or rows))
            samples |= _samples(quiet or rows)
    units, host = _text(device.get("compute_units")), _text(context.get("host_name"))
    # What follows the colon in gfx942:xnack- is a setting, and may be the cause of a change.
    architecture = _text(device.get("architecture")).partition(":")[0]
    failed = grouped(result.failed, lambda row: row.key)
    labels = result.texts("labels")
    return File(
        header=Results(result.source, context, {}, [], []),
        date=date,
        kind=MachineKind(context["platform"], device["name"], units, architecture, result.is_quick),
        host=host,
        gpu=result.uuid or f"{host} {_text(device.get('pci_address'))} {_text(device.get('id'))}",
        commit=" ".join(labels[name] for name in labels if COMMIT_LABEL.fullmatch(name)),
        figures=list(samples),
        values=_typical(list(samples.values())),
        is_disturbed=np.array([figure.case in disturbed for figure in samples], bool),
        rounds=median(rounds or [1]),
        traits=traits,
        disturbed_rows=disturbed_rows,
        failures={case: [row.reason for row in rows] for case, rows in failed.items()},
        wrong_data={row.key for row in result.failed if row.is_wrong_data},
        skips={row.key: row.reason for row in result.skipped},
        printed=printed,
    )


def _in_name_order(path: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), path)


def _pattern(path: str) -> tuple[Path, str]:
    return Path(path).parent, re.sub(r"\d", "0", Path(path).name)


def _placed(lines: dict[str, str], files: list[File]) -> dict[str, float]:
    """Returns the latest date that each unread file can have, if names are in order of date.

    A file's time of change says nothing, because copying a folder renews it.
    """
    named = sorted((_in_name_order(file.path), file.date) for file in files)
    dates = [-math.inf, *(date for _, date in named), math.inf]
    is_in_order = [later > earlier - DAY / 3 for earlier, later in pairwise(dates)]
    found = {}
    for path in lines:
        place = bisect(named, (_in_name_order(path), 0))
        # Names are trusted if the nearest five steps between them all go forward in time.
        is_placed = all(is_in_order[max(place - 2, 0) :][:5]) and fmean(is_in_order) > 0.8
        if named and not place:  # A first name may as well begin another series of names.
            is_placed = is_placed and _pattern(_in_name_order(path)) == _pattern(named[0][0])
        found[path] = dates[place + 1] if is_placed else math.inf
    return found


def load(paths: list[Path]) -> tuple[list[File], list[Unread]]:
    """Returns the files in the order of their dates, and those that could not be read."""
    distinct: dict[object, File] = {}
    unreadable: dict[str, str] = {}
    known: dict[Any, Any] = {}

    def shared(value: Any) -> Any:
        """Every file names the same cases, and one copy of each name is enough."""
        return known.setdefault(value, value)

    # A job's folder is empty until its first night, which is too little data and no mistake.
    empty = list(filter(folders.is_empty, paths))
    paths = [path for path in paths if path not in empty]
    for name, file in parallel.summaries(paths, summarize):
        if isinstance(file, str):
            unreadable[str(name)] = file
            continue
        figures = list(map(shared, file.figures))
        traits = {shared(case): shared(own) for case, own in file.traits.items()}
        # A copy of a file, such as a gzipped one beside it, is not more evidence.
        identity = file.date, file.kind, file.gpu, file.values.tobytes(), str(file.failures)
        distinct.setdefault((*identity, *figures), replace(file, figures=figures, traits=traits))
    files = sorted(distinct.values(), key=lambda file: (file.date, file.path))
    others = folders.not_read(paths) + [f"{path}: holds no *.json file" for path in empty]
    lines = unreadable | {line.rpartition(": ")[0]: line for line in others}
    return files, [
        Unread(path, lines[path], path in unreadable, date)
        for path, date in _placed(lines, files).items()
    ]
