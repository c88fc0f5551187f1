"""Reduces each result file to the little that ranking needs, so that thousands fit in memory."""

import sys
from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from hipperf import results
from hipperf.running.launcher import VISIBLE_DEVICES


class Case(NamedTuple):
    """Two programs may use the same name for different cases."""

    program: str
    name: str


@cache
def _interned(case: Case) -> Case:
    """Returns one object for equal cases, so that a fleet holds each name once."""
    return case


class Model(NamedTuple):
    """GPUs are ranked together only if all of this is equal."""

    platform: str
    name: str
    quick: bool  # some cases do less work in the quick set

    @property
    def is_gpu(self) -> bool:
        return self.platform != "host"


class Place(NamedTuple):
    host: str
    pci_address: str | None
    device: int | None
    rank: int | None


@dataclass
class Gpu:
    model: Model
    place: Place
    world_size: int | None
    local_rank: int | None
    masks: tuple[str | None, ...]  # the values of VISIBLE_DEVICES
    lanes: int | None
    max_lanes: int | None
    numa_node: int | None
    files: list[str]
    failures: list[str]
    skipped: dict[Case, str]  # the reason
    times: dict[Case, list[float]]  # the nanoseconds of each undisturbed round
    disturbed: set[Case]  # the cases that have a disturbed round
    disturbances: Counter[str]  # the number of rows with each flag

    def add(self, other: "Gpu") -> None:
        """Adds the results that another file has for this GPU."""
        self.files += other.files
        self.failures += other.failures
        self.skipped |= {_interned(case): sys.intern(why) for case, why in other.skipped.items()}
        for case, times in other.times.items():
            self.times.setdefault(_interned(case), []).extend(times)
        self.disturbed.update(map(_interned, other.disturbed))
        self.disturbances += other.disturbances


def _count(holder: object, key: str) -> int | None:
    value = results.whole(holder.get(key)) if isinstance(holder, dict) else None
    return value if type(value) is int and value >= 0 else None


def _text(holder: object, key: str) -> str | None:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, str) and value else None


def _failures(result: results.Results) -> list[str]:
    if result.incomplete_reason and not result.failed:
        return [f"the run is incomplete: {result.incomplete_reason}"]
    return [f"{failure.name}: {failure.reason}" for failure in result.failed]


def summarize(result: results.Results) -> Gpu:
    context, device = result.context, result.device
    warm = [row for rows in result.cases.values() for row in rows if "cold" not in row.flags]
    times: dict[Case, list[float]] = {}
    for row in warm:
        if not row.disturbances:
            times.setdefault(Case(row.program, row.name), []).append(row.p10)
    return Gpu(
        model=Model(context["platform"], device["name"], result.is_quick),
        place=Place(
            host=_text(context, "host_name") or result.source,
            pci_address=_text(device, "pci_address"),
            device=_count(device, "id"),
            rank=_count(context, "rank"),
        ),
        world_size=_count(context, "world_size"),
        local_rank=_count(context, "local_rank"),
        masks=tuple(result.texts("environment").get(name) or None for name in VISIBLE_DEVICES),
        lanes=_count(device.get("link"), "lanes"),
        max_lanes=_count(device.get("link"), "max_lanes"),
        numa_node=_count(device, "numa_node"),
        files=[result.source],
        failures=_failures(result),
        skipped={Case(row.program, row.name): row.reason for row in result.skipped},
        times=times,
        disturbed={Case(row.program, row.name) for row in warm if row.disturbances},
        disturbances=Counter(flag for row in warm for flag in row.disturbances),
    )
