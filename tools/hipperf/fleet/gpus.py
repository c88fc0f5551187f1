"""Reduces each result file to the little that judging needs, so that thousands fit in memory."""

import sys
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from hipperf import health, results
from hipperf.dates import DAY, UNDATED, recorded_date
from hipperf.model import CaseKey
from hipperf.running.launcher import VISIBLE_DEVICES

MAX_AGE = 7 * DAY


@cache
def _interned(case: CaseKey) -> CaseKey:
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
    """What one file says about a GPU, or several after hipperf.fleet.history has joined them."""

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
    skipped: dict[CaseKey, str]  # the reason
    times: dict[CaseKey, list[float]]  # the nanoseconds of each undisturbed round of the newest run
    disturbed: set[CaseKey]  # the cases that have a disturbed round
    disturbances: Counter[str]  # the number of rows with each flag
    date: float = UNDATED  # in seconds since 1970, of the newest file
    failed: set[CaseKey] = field(default_factory=set)
    checks: dict[str, health.Check] = field(default_factory=dict)  # the doctor's, by name
    # Only joined files have the rest. These are the rounds of older files, the newest first.
    earlier_times: dict[CaseKey, list[float]] = field(default_factory=dict)
    # The dates of the cases that the newest file does not have.
    earlier_dates: dict[CaseKey, float] = field(default_factory=dict)
    # The world size and rank in jobs of another size.
    earlier_ranks: set[tuple[int, int]] = field(default_factory=set)
    # Those of `files` that have the newest results of some case.
    current_files: list[str] = field(default_factory=list)
    replaced_files: list[str] = field(default_factory=list)

    def add(self, other: "Gpu") -> None:
        """Adds another file's results as further rounds. history.join() also minds the dates."""
        self.files += other.files
        self.failures += other.failures
        self.failed |= other.failed
        self.skipped |= other.skipped
        for case, times in other.times.items():
            self.times.setdefault(case, []).extend(times)
        self.disturbed |= other.disturbed
        self.disturbances += other.disturbances

    @property
    def cases(self) -> set[CaseKey]:
        """Returns the cases that were measured or skipped."""
        return self.disturbed.union(self.times, self.skipped)

    @property
    def hardware(self) -> tuple[object, ...]:
        """Returns what is equal for two ranks that measured the same GPU.

        The partitions of a GPU share its PCI address, so the device number and the variables that
        make devices visible are compared too.
        """
        host, address, device, rank = self.place
        return (host, address, device, self.masks, None if address else rank)

    @property
    def label(self) -> str:
        host, _, device, _ = self.place
        return host if device is None else f"{host} GPU {device}"

    def checks_that_are(self, verdict: str) -> list[health.Check]:
        return [check for check in self.checks.values() if check.verdict == verdict]

    def rounds(self, case: CaseKey) -> list[float]:
        """Returns the case's times in the newest run, and then those in older runs."""
        return self.times.get(case, []) + self.earlier_times.get(case, [])

    def compacted(self) -> "Gpu":
        """Returns a copy that shares its names with the other GPUs of this process."""
        return replace(
            self,
            skipped={_interned(case): sys.intern(why) for case, why in self.skipped.items()},
            times={_interned(case): times for case, times in self.times.items()},
            disturbed=set(map(_interned, self.disturbed)),
        )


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


def examine(result: results.Results) -> dict[str, health.Check]:
    return {check.name: check for check in health.examine(result).checks}


def summarize(result: results.Results) -> Gpu:
    context, device = result.context, result.device
    warm = [row for rows in result.cases.values() for row in rows if "cold" not in row.flags]
    times: dict[CaseKey, list[float]] = {}
    for row in warm:
        if not row.disturbances:
            times.setdefault(CaseKey(row.program, row.name), []).append(row.p10)
    return Gpu(
        model=Model(context["platform"], device["name"], result.is_quick),
        place=Place(
            host=_text(context, "host_name") or result.source,
            pci_address=_text(device, "pci_address"),
            device=_count(device, "id"),
            rank=_count(context, "rank"),
        ),
        date=recorded_date(context),
        world_size=_count(context, "world_size"),
        local_rank=_count(context, "local_rank"),
        masks=tuple(result.texts("environment").get(name) or None for name in VISIBLE_DEVICES),
        lanes=_count(device.get("link"), "lanes"),
        max_lanes=_count(device.get("link"), "max_lanes"),
        numa_node=_count(device, "numa_node"),
        files=[result.source],
        failures=_failures(result),
        failed={CaseKey(row.program, row.name) for row in result.failed},
        skipped={CaseKey(row.program, row.name): row.reason for row in result.skipped},
        times=times,
        disturbed={CaseKey(row.program, row.name) for row in warm if row.disturbances},
        disturbances=Counter(flag for row in warm for flag in row.disturbances),
        checks=examine(result),
    )
