"""Reduces each result file to the little that judging needs, so that thousands fit in memory."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from hipperf.fleet import peers
from hipperf.results import health, reader
from hipperf.results.dates import recorded_date
from hipperf.results.model import VISIBLE_DEVICES, CaseKey, Results, is_unoptimized

MIN_ROUNDS = 3
SAME_JOB_SECONDS = 600  # the ranks of one job start within this time
UNOPTIMIZED = "unoptimized"  # counts as a disturbance of every row
WHOLE_RUN = CaseKey("", "")  # stands for a run that did not finish
_GPU_NUMBER = re.compile(r"/gpu[0-9]+$")


class Model(NamedTuple):
    """GPUs are ranked together only if all of this is equal."""

    platform: str
    name: str
    quick: bool  # some cases do less work in the quick set
    architecture: str
    partitions: int = 1  # of the card; only a comparison with its peers shows this


class Place(NamedTuple):
    host: str
    pci_address: str | None
    device: int | None
    rank: int | None


@dataclass
class GpuRun:
    """What one file says about a GPU. Copies of a file are equal, whatever their findings."""

    file: str = field(compare=False)
    date: float  # in seconds since 1970
    world_size: int | None
    place: Place
    model: Model
    uuid: str  # empty if the runtime gave none
    spelled_uuid: str | None = field(compare=False)  # as in the file, and not in lower case
    selector: str  # what chose the device: its entry in one of VISIBLE_DEVICES, or its number
    facts: peers.Facts
    driver: str | None
    lanes: int | None
    max_lanes: int | None
    numa_node: int | None
    programs: set[str]
    readings: set[str]  # the keys of what only the doctor reads, such as ECC errors
    checks: dict[str, health.Check] = field(compare=False)  # by name
    is_checked: bool = field(compare=False)  # it has current findings
    needs_findings: bool = field(compare=False)  # it has none, and a check might find a fault
    own_bounds: tuple[str, ...] = field(compare=False)
    skipped: dict[CaseKey, str]  # the reason
    failures: dict[CaseKey, list[str]] = field(default_factory=dict)  # a line for each failure
    times: dict[CaseKey, list[float]] = field(default_factory=dict)  # ns of each undisturbed round
    sizes: dict[CaseKey, float] = field(default_factory=dict)  # the bytes moved in that time
    cold_rounds: Counter[CaseKey] = field(default_factory=Counter)
    disturbed: dict[CaseKey, list[str]] = field(default_factory=dict)  # the flags of those rows
    is_partition: bool = False  # another device is on the same card

    def may_share_job(self, other: "GpuRun") -> bool:
        """A file names its job's size, but not the job. Files without a date have equal ones."""
        is_close = self.date == other.date or abs(self.date - other.date) <= SAME_JOB_SECONDS
        return is_close and self.world_size == other.world_size


def _count(holder: object, key: str) -> int | None:
    value = reader.whole(holder.get(key)) if isinstance(holder, dict) else None
    return value if type(value) is int and value >= 0 else None


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def _selector(result: Results) -> str:
    mask = next(filter(None, map(result.texts("environment").get, VISIBLE_DEVICES)), "")
    entries, device = mask.split(",") if mask else [], _count(result.device, "id")
    return entries[device].strip() if device is not None and device < len(entries) else str(device)


def _keys(result: Results) -> dict[CaseKey, CaseKey]:
    """A case such as module/load/gpu2 is named after the GPU itself, and becomes module/load/gpuN.

    Cases that one file has for several GPUs keep their names.
    """
    general = {
        row.key: CaseKey(row.program, _GPU_NUMBER.sub("/gpuN", row.name)) for row in result.rows
    }
    uses = Counter(general.values())
    return {own: key if uses[key] == 1 else own for own, key in general.items()}


def summarize(result: Results) -> GpuRun:
    context, device, keys = result.context, result.device, _keys(result)
    host, address = _text(context.get("host_name")), _text(device.get("pci_address"))
    architecture = _text(device.get("architecture")) or ""
    version = _count(context, "driver_version")
    checkup = health.checkup_of(result)
    run = GpuRun(
        file=result.source,
        date=recorded_date(context),
        world_size=_count(context, "world_size"),
        place=Place(host or result.source, address, _count(device, "id"), _count(context, "rank")),
        model=Model(context["platform"], device["name"], result.is_quick, architecture),
        uuid=result.uuid,
        spelled_uuid=device["uuid"] if result.uuid else None,
        selector=_selector(result),
        facts=peers.read_facts(result),
        driver=_text(context.get("driver_release")) or (str(version) if version else None),
        lanes=_count(device.get("link"), "lanes"),
        max_lanes=_count(device.get("link"), "max_lanes"),
        numa_node=_count(device, "numa_node"),
        programs={case.program for case in keys},
        readings={key for key, value in result.table("checkup").items() if value is not None},
        checks={check.name: check for check in checkup.checks},
        is_checked=checkup.is_current,
        needs_findings=not checkup.is_current and health.may_show_fault(result),
        own_bounds=checkup.own_bounds,
        skipped={keys[row.key]: row.reason for row in result.skipped},
    )
    flags_of_all = [UNOPTIMIZED] if is_unoptimized(context) else []
    for row in chain.from_iterable(result.cases.values()):
        if "cold" in row.flags:
            run.cold_rounds[keys[row.key]] += 1
        elif flags := row.disturbances + flags_of_all:
            run.disturbed.setdefault(keys[row.key], []).extend(flags)
        else:
            run.times.setdefault(keys[row.key], []).append(row.p10)
            if row.bytes_per_second:
                run.sizes[keys[row.key]] = row.bytes_per_second * row.median / 1e9
    for failure in result.failed:
        run.failures.setdefault(keys[failure.key], []).append(f"{failure.name}: {failure.reason}")
    if result.incomplete_reason and not result.failed:
        run.failures[WHOLE_RUN] = [f"the run is incomplete: {result.incomplete_reason}"]
    return run
