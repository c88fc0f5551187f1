"""Finds the ranks, hosts and GPUs that should have left a file and did not."""

from collections import Counter, defaultdict
from itertools import pairwise

from hipperf.fleet import jobs
from hipperf.fleet.gpus import Gpu, GpuRun, Model
from hipperf.grouping import grouped


def _runs_by_world_size(gpus: list[Gpu]) -> dict[int, list[GpuRun]]:
    runs = (run for gpu in gpus for run in gpu.runs if run.place.rank is not None)
    by_size = grouped(runs, lambda run: run.world_size or 0)
    return {size: by_size[size] for size in sorted(by_size) if size}


def left_over(gpus: list[Gpu]) -> set[GpuRun]:
    """Returns the runs of earlier jobs whose rank is missing from the newest job of that size."""
    found = set()
    for runs in _runs_by_world_size(gpus).values():
        start = jobs.start_of_newest(runs)
        present = {run.place.rank for run in runs if run.date >= start}
        found |= {run for run in runs if run.place.rank not in present}
    return found


def _missing_ranks(gpus: list[Gpu], max_age: float) -> list[str]:
    """A job counts until its GPUs have run in a larger one, so a repair hides no missing node."""
    sizes = {
        run.world_size
        for gpu in gpus
        for run in gpu.runs
        if run.date >= gpu.date - max_age and (run.world_size or 0) >= (gpu.runs[0].world_size or 0)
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


def _missing_hosts(gpus: list[Gpu], expected: list[str]) -> list[str]:
    """A name without a domain, on either side, matches that name in any domain."""
    full = {gpu.place.host.lower() for gpu in gpus}
    known = full | {host.partition(".")[0] for host in full}
    return [
        f"{host}: no result"
        for host in expected
        if host.lower() not in known and host.lower().partition(".")[0] not in full
    ]


def _commonest(counts: list[int]) -> int:
    return max(Counter(counts).items(), key=lambda item: (item[1], item[0]))[0]


def _short_hosts(gpus: list[Gpu], gpus_per_host: int | None) -> list[str]:
    devices: dict[str, set[str]] = defaultdict(set)
    peers: dict[Model, set[str]] = defaultdict(set)
    for gpu in gpus:
        devices[gpu.place.host].add(gpu.place.pci_address or f"device {gpu.place.device}")
        peers[gpu.model].add(gpu.place.host)
    lines = {}
    for hosts in peers.values():
        expected = gpus_per_host or _commonest([len(devices[host]) for host in hosts])
        seen = Counter(device for host in hosts for device in devices[host])
        usual = {device for device, count in seen.items() if 2 * count >= len(hosts)}
        for host in hosts:
            lacking = expected - len(devices[host])
            if lacking > 0:
                lines[host] = f"{host}: results from {len(devices[host])} of {expected} GPUs"
                # If the hosts are built alike, the other hosts' addresses show which GPU is gone.
                if len(absent := sorted(usual - devices[host])) == lacking:
                    lines[host] += f"; its peers also have {', '.join(absent)}"
    return [lines[host] for host in sorted(lines)]


def _shared_devices(gpus: list[Gpu]) -> list[str]:
    """Reports the ranks or hosts of one job that measured the same GPU."""
    lines = []
    for gpu in gpus:
        job = (run for run in gpu.runs if jobs.are_close(run, gpu.runs[0]))
        users = {(run.place.host, run.place.rank) for run in job}
        if len(users) > 1:
            device = gpu.place.pci_address or gpu.uuid
            lines.append(
                f"{gpu.place.host}: {len(users)} ranks all measured {device}, "
                "and not GPUs of their own"
            )
    return sorted(lines)


def find(gpus: list[Gpu], hosts: list[str], gpus_per_host: int | None, max_age: float) -> list[str]:
    return [
        *_missing_hosts(gpus, hosts),
        *_short_hosts([gpu for gpu in gpus if gpu.model.is_gpu], gpus_per_host),
        *_short_hosts([gpu for gpu in gpus if not gpu.model.is_gpu], gpus_per_host),
        *_shared_devices(gpus),
        *_missing_ranks(gpus, max_age),
    ]
