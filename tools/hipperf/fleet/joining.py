"""Reads a fleet's files, and finds those that are of one GPU.

Files belong together if they have the same UUID, or without one the same host and PCI address. A
new card in an old one's slot replaces that card's files.
"""

from itertools import pairwise
from pathlib import Path

from hipperf.fleet.gpus import Gpu
from hipperf.fleet.runs import GpuRun, summarize
from hipperf.grouping import grouped
from hipperf.results import parallel
from hipperf.results.model import CaseKey

Key = tuple[object, ...]


def _card(run: GpuRun) -> Key:
    """AMD's partitions differ in the last digit of the PCI address, and NVIDIA's not at all."""
    host, address, _, rank = run.place
    return (host, address.rpartition(".")[0] or address) if address else (host, run.selector, rank)


def _function(run: GpuRun) -> str:
    return (run.place.pci_address or "").partition(".")[2] or "0"


def _mark_partitions(runs: list[GpuRun]) -> None:
    """A card is partitioned if one job saw it as several devices."""
    for own in grouped(runs, _card).values():
        for one, other in pairwise(own):
            differ = (one.selector, _function(one)) != (other.selector, _function(other))
            if differ and one.may_share_job(other):
                one.is_partition = other.is_partition = True
        for run in own:
            run.is_partition |= run.selector.startswith("MIG-") or any(
                other.is_partition and other.facts == run.facts for other in own
            )


def _part(run: GpuRun) -> Key:
    """Tells apart the devices of one card, which share its UUID."""
    function = _function(run)
    return run.model.quick, function, run.is_partition and function == "0" and run.selector


def _without_copies(runs: list[GpuRun]) -> list[GpuRun]:
    """A copy, such as `gzip --keep` or `hipPerfDoctor --judge` makes, is no further round.

    Of equal runs, the one with current findings stays, and then the one with more bad checks.
    """

    def preference(run: GpuRun) -> tuple[bool, int]:
        return run.is_checked, sum(check.verdict == "bad" for check in run.checks.values())

    kept = []
    for alike in grouped(runs, lambda run: (run.date, run.place)).values():
        alike.sort(key=preference, reverse=True)
        kept += [run for at, run in enumerate(alike) if run not in alike[:at]]
    return kept


def join(runs: list[GpuRun], max_age: float) -> list[Gpu]:
    runs = _without_copies(sorted(runs, key=lambda run: -run.date))
    _mark_partitions(runs)
    gpus: list[Gpu] = []
    by_uuid: dict[Key, Gpu] = {}
    by_slot: dict[Key, Gpu] = {}
    for run in runs:
        uuid, slot = (run.uuid, *_part(run)), (*_card(run), *_part(run))
        owner, occupant = by_uuid.get(uuid), by_slot.get(slot)
        if not owner and occupant:
            if not (run.uuid and occupant.newest.uuid):
                owner = occupant
            elif not run.may_share_job(occupant.newest):
                occupant.former_runs.append(run)
                continue
        if not owner:
            gpus.append(owner := Gpu(run))
        owner.add(run, max_age)
        by_slot.setdefault(slot, owner)
        if run.uuid:
            by_uuid[uuid] = owner
    return gpus


def load(paths: list[Path], max_age: float) -> tuple[list[Gpu], list[str]]:
    """Returns the GPUs, and a line for each file that could not be read."""
    runs, unreadable = [], []
    names: dict[CaseKey, CaseKey] = {}  # so that a fleet holds each name once
    for _, run in parallel.summaries(paths, summarize):
        if isinstance(run, str):
            unreadable.append(run)
        else:
            run.times = {names.setdefault(case, case): times for case, times in run.times.items()}
            run.sizes = {names[case]: size for case, size in run.sizes.items()}
            runs.append(run)
    return join(runs, max_age), unreadable
