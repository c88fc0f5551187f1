"""Reduces each result file to the little that judging needs, so that thousands fit in memory."""

import re
import sys
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain
from typing import NamedTuple

from hipperf.results import health, reader
from hipperf.results.dates import DAY, recorded_date
from hipperf.results.model import CaseKey, Results, is_unoptimized, number

MAX_AGE = 7 * DAY
MIN_ROUNDS = 3
UNOPTIMIZED = "unoptimized"  # counts as a disturbance of every row
WHOLE_RUN = CaseKey("", "")  # stands for a run that did not finish
VERIFICATION = "verification"  # the check of failed cases, which a fleet follows case by case
MASKS = (
    "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "CUDA_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
)
# Where the context has the figures that should be equal on all GPUs of a model.
FACTS = {
    "compute_units": "device",
    "memory_bytes": "device",
    "memory_bytes_per_second": "device",
    "max_core_mhz": "gpu_state",
    "power_cap_watts": "gpu_state",
}
_GPU_NUMBER = re.compile(r"/gpu[0-9]+$")


@cache
def _interned(case: CaseKey) -> CaseKey:
    """Returns one object for equal cases, so that a fleet holds each name once."""
    return case


class Model(NamedTuple):
    """GPUs are ranked together only if all of this is equal."""

    platform: str
    name: str
    quick: bool  # some cases do less work in the quick set
    architecture: str
    partitions: int = 1  # of the card; hipperf.fleet.peers works this out

    @property
    def is_gpu(self) -> bool:
        return self.platform != "host"


class Place(NamedTuple):
    host: str
    pci_address: str | None
    device: int | None
    rank: int | None


class GpuRun(NamedTuple):
    """When and where one file was written."""

    date: float  # in seconds since 1970
    world_size: int | None
    place: Place
    programs: frozenset[str]


@dataclass
class Gpu:
    """What one file says about a GPU, or several after hipperf.fleet.joining has joined them."""

    model: Model
    runs: list[GpuRun]  # the newest first
    uuid: str  # empty if the runtime gave none
    selector: str  # what chose the device: its entry in a variable of MASKS, or its number
    facts: dict[str, float]  # those of FACTS that are known
    driver: str | None
    lanes: int | None
    max_lanes: int | None
    numa_node: int | None
    files: list[str]
    failures: dict[CaseKey, list[str]]  # a line for each failure
    skipped: dict[CaseKey, str]  # the reason
    times: dict[CaseKey, list[float]]  # the nanoseconds of each undisturbed round of the newest run
    cold_rounds: Counter[CaseKey]
    disturbed: dict[CaseKey, list[str]]  # the flags of the case's disturbed rows
    checks: dict[str, health.Check]  # by name
    is_checked: bool  # a file has current findings
    unchecked_files: list[str]  # those that have none, and in which a check might find a fault
    readings: frozenset[str]  # the keys of what only the doctor reads, such as ECC errors
    is_partition: bool = False  # another device is on the same card
    # Only joined files have the rest. These are the rounds of older files, the newest first.
    earlier_times: dict[CaseKey, list[float]] = field(default_factory=dict)
    # The dates of the cases that the newest file does not have.
    earlier_dates: dict[CaseKey, float] = field(default_factory=dict)
    replaced_files: list[str] = field(default_factory=list)

    @property
    def date(self) -> float:
        return self.runs[0].date

    @property
    def place(self) -> Place:
        return self.runs[0].place

    @property
    def label(self) -> str:
        host, _, device, _ = self.place
        return host if device is None else f"{host} GPU {device}"

    @property
    def disturbances(self) -> Counter[str]:
        """Returns the number of rows with each flag."""
        return Counter(chain.from_iterable(self.disturbed.values()))

    def checks_that_are(self, verdict: str) -> list[health.Check]:
        return [check for check in self.checks.values() if check.verdict == verdict]

    def has_made(self, check: str) -> bool:
        return check in self.checks and self.checks[check].verdict != "unknown"

    def rounds(self, case: CaseKey) -> list[float]:
        """Returns the case's times in the newest run, and then those in older runs."""
        return self.times.get(case, []) + self.earlier_times.get(case, [])

    def compacted(self) -> "Gpu":
        """Returns a copy that shares its names with the other GPUs of this process."""
        return replace(
            self,
            skipped={_interned(case): sys.intern(why) for case, why in self.skipped.items()},
            times={_interned(case): times for case, times in self.times.items()},
            disturbed={_interned(case): flags for case, flags in self.disturbed.items()},
        )


def _at(holder: object, key: str) -> object:
    return holder.get(key) if isinstance(holder, dict) else None


def _count(holder: object, key: str) -> int | None:
    value = reader.whole(_at(holder, key))
    return value if type(value) is int and value >= 0 else None


def _text(holder: object, key: str) -> str | None:
    value = _at(holder, key)
    return value if isinstance(value, str) and value else None


def _keys(result: Results) -> dict[CaseKey, CaseKey]:
    """A case such as module/load/gpu2 is named after the GPU itself, and becomes module/load/gpuN.

    Cases that one file has for several GPUs keep their names.
    """
    general = {
        row.key: CaseKey(row.program, _GPU_NUMBER.sub("/gpuN", row.name)) for row in result.rows
    }
    uses = Counter(general.values())
    return {own: key if uses[key] == 1 else own for own, key in general.items()}


def _failures(result: Results, keys: dict[CaseKey, CaseKey]) -> dict[CaseKey, list[str]]:
    if result.incomplete_reason and not result.failed:
        return {WHOLE_RUN: [f"the run is incomplete: {result.incomplete_reason}"]}
    lines: dict[CaseKey, list[str]] = {}
    for row in result.failed:
        lines.setdefault(keys[row.key], []).append(f"{row.name}: {row.reason}")
    return lines


def _selector(result: Results) -> str:
    mask = next(filter(None, map(result.texts("environment").get, MASKS)), "")
    entries, device = mask.split(",") if mask else [], _count(result.device, "id")
    return entries[device].strip() if device is not None and device < len(entries) else str(device)


def summarize(result: Results) -> Gpu:
    context, device, keys = result.context, result.device, _keys(result)
    times: dict[CaseKey, list[float]] = {}
    disturbed: dict[CaseKey, list[str]] = {}
    cold_rounds: Counter[CaseKey] = Counter()
    flags_of_all = [UNOPTIMIZED] if is_unoptimized(context) else []
    for row in chain.from_iterable(result.cases.values()):
        case = keys[row.key]
        if "cold" in row.flags:
            cold_rounds[case] += 1
        elif flags := row.disturbances + flags_of_all:
            disturbed.setdefault(case, []).extend(flags)
        else:
            times.setdefault(case, []).append(row.p10)
    place = Place(
        host=_text(context, "host_name") or result.source,
        pci_address=_text(device, "pci_address"),
        device=_count(device, "id"),
        rank=_count(context, "rank"),
    )
    programs = frozenset(row.program for row in result.rows)
    version = _count(context, "driver_version")
    facts = {key: number(result.table(holder).get(key)) for key, holder in FACTS.items()}
    architecture = _text(device, "architecture") or ""
    checkup = health.checkup_of(result)
    lacks_findings = not checkup.is_current and health.may_show_fault(result)
    readings = result.table("checkup")
    return Gpu(
        model=Model(context["platform"], device["name"], result.is_quick, architecture),
        runs=[GpuRun(recorded_date(context), _count(context, "world_size"), place, programs)],
        uuid=result.uuid,
        selector=_selector(result),
        facts={key: value for key, value in facts.items() if value},
        driver=_text(context, "driver_release") or (str(version) if version else None),
        lanes=_count(device.get("link"), "lanes"),
        max_lanes=_count(device.get("link"), "max_lanes"),
        numa_node=_count(device, "numa_node"),
        files=[result.source],
        failures=_failures(result, keys),
        skipped={keys[row.key]: row.reason for row in result.skipped},
        times=times,
        cold_rounds=cold_rounds,
        disturbed=disturbed,
        checks={check.name: check for check in checkup.checks},
        is_checked=checkup.is_current,
        unchecked_files=[result.source] if lacks_findings else [],
        readings=frozenset(key for key in readings if readings[key] is not None),
    )
