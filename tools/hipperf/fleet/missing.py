"""Finds the ranks, hosts and GPUs that should have left a file and did not."""

from collections import Counter
from itertools import pairwise
from statistics import multimode

from hipperf.fleet.gpus import Gpu
from hipperf.fleet.runs import GpuRun, Place
from hipperf.grouping import grouped


def _runs_by_world_size(gpus: list[Gpu]) -> dict[int, list[GpuRun]]:
    runs = (run for gpu in gpus for run in gpu.runs + gpu.former_runs if run.place.rank is not None)
    by_size = grouped(runs, lambda run: run.world_size or 0)
    return {size: by_size[size] for size in sorted(by_size) if size}


def _newest_job(runs: list[GpuRun]) -> list[GpuRun]:
    """Takes runs of one world size. A job ends at a long pause.

    Where a rank runs a program again sooner than that, it ends at the longest pause between those
    two runs.
    """
    runs = sorted(runs, key=lambda run: -run.date)
    seen: dict[tuple[Place, str], int] = {}
    for at, run in enumerate(runs):
        if at and not run.may_share_job(runs[at - 1]):
            return runs[:at]
        for program in run.programs:
            later = seen.setdefault((run.place, program), at)
            if runs[later].date > run.date:
                last = max(range(later, at), key=lambda one: runs[one].date - runs[one + 1].date)
                return runs[: last + 1]
    return runs


def left_over(gpus: list[Gpu]) -> set[str]:
    """Returns the files of earlier jobs whose rank is missing from the newest job of that size."""
    files = set()
    for runs in _runs_by_world_size(gpus).values():
        present = {run.place.rank for run in _newest_job(runs)}
        files |= {run.file for run in runs if run.place.rank not in present}
    return files


def _missing_ranks(gpus: list[Gpu], max_age: float) -> list[str]:
    """A job counts until its GPUs have run in a larger one, so a repair hides no missing node."""
    sizes = {
        run.world_size
        for gpu in gpus
        for run in gpu.runs + gpu.former_runs
        if run.date >= gpu.newest.date - max_age
        and (run.world_size or 0) >= (gpu.newest.world_size or 0)
    }
    lines = []
    for size, runs in _runs_by_world_size(gpus).items():
        ranks = {rank for run in runs if (rank := run.place.rank or 0) < size}
        for before, after in pairwise([-1, *sorted(ranks), size] if size in sizes else []):
            if after - before == 2:
                lines.append(f"rank {before + 1} of {size}: no result")
            elif after - before > 2:
                lines.append(f"ranks {before + 1}-{after - 1} of {size}: no result")
    return lines


def _missing_hosts(gpus: list[Gpu], expected: list[str]) -> dict[str, str]:
    """A name without a domain, on either side, matches that name in any domain."""
    full = {gpu.place.host.lower() for gpu in gpus}
    known = full | {host.partition(".")[0] for host in full}
    return {
        f"{host}: no result": host
        for host in expected
        if host.lower() not in known and host.lower().partition(".")[0] not in full
    }


def _devices(gpus: list[Gpu]) -> set[str]:
    """Names a host's devices as other hosts would name theirs, which rules out the UUID.

    Partitions may share an address, so they are numbered. A device is among `gpus` again if it
    also ran the quick set, or ran before it was partitioned, and then it gets the same name.
    """
    slots = Counter(
        (run.place.pci_address or f"device {run.place.device}", run.model.quick, run.is_partition)
        for run in (gpu.newest for gpu in gpus)
    )
    return {
        f"part {part + 1} of {address}" if part else address
        for (address, *_), count in slots.items()
        for part in range(count)
    }


def _short_hosts(gpus: list[Gpu], gpus_per_host: int | None) -> dict[str, str]:
    by_host = grouped(gpus, lambda gpu: gpu.place.host)
    devices = {host: _devices(own) for host, own in by_host.items()}
    lines = {}
    for peers in grouped(gpus, lambda gpu: gpu.newest.model).values():
        hosts = {gpu.place.host for gpu in peers}
        expected = gpus_per_host or max(multimode(len(devices[host]) for host in hosts))
        seen = Counter(device for host in hosts for device in devices[host])
        usual = {device for device, count in seen.items() if 2 * count >= len(hosts)}
        for host in hosts:
            lacking = expected - len(devices[host])
            if lacking > 0:
                lines[host] = f"{host}: results from {len(devices[host])} of {expected} GPUs"
                # If the hosts are built alike, the other hosts' addresses show which GPU is gone.
                if len(absent := sorted(usual - devices[host])) == lacking:
                    lines[host] += f"; its peers also have {', '.join(absent)}"
    return {lines[host]: host for host in sorted(lines)}


def _shared_devices(gpus: list[Gpu]) -> dict[str, str]:
    """Reports the ranks or hosts of one job that measured the same GPU."""
    lines = {}
    for gpu in gpus:
        job = (run for run in gpu.runs if run.may_share_job(gpu.newest))
        users = {(run.place.host, run.place.rank) for run in job}
        if len(users) > 1:
            device = gpu.place.pci_address or gpu.newest.uuid
            fault = f"{len(users)} ranks all measured {device}, and not GPUs of their own"
            lines[f"{gpu.place.host}: {fault}"] = gpu.place.host
    return dict(sorted(lines.items()))


def find(gpus: list[Gpu], hosts: list[str], per_host: int | None, max_age: float) -> dict[str, str]:
    """Returns a line for each finding, with its host. That of a missing rank is not known."""
    lines = _missing_hosts(gpus, hosts)
    # A device of the host platform does not make up for a GPU.
    for alike in grouped(gpus, lambda gpu: gpu.newest.model.platform == "host").values():
        lines |= _short_hosts(alike, per_host)
    return lines | _shared_devices(gpus) | dict.fromkeys(_missing_ranks(gpus, max_age), "")
