"""Finds this process's rank under mpirun or srun, and chooses its GPU and file name from it."""

import os
import re
import socket
from dataclasses import dataclass
from pathlib import Path

from hipperf.errors import UserError

# Each launcher's variables for the rank, the local rank and the number of ranks. Slurm is last,
# because mpirun inside a Slurm job inherits Slurm's variables.
LAUNCHERS = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS"),
]
VISIBLE_DEVICES = [
    "CUDA_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
]


@dataclass(frozen=True)
class Rank:
    rank: int
    local_rank: int
    world_size: int


def find_rank() -> Rank | None:
    """Returns None unless a launcher started this process.

    A Slurm batch script has SLURM_PROCID too, but only srun sets SLURM_STEP_NUM_TASKS.
    """
    for names in LAUNCHERS:
        values = [os.environ.get(name, "") for name in names]
        if all(re.fullmatch("[0-9]{1,9}", value) for value in values):
            return Rank(*map(int, values))
    return None


def gpu_of(rank: Rank) -> int:
    """Returns the local rank, or 0 if the launcher lets this process see only one GPU.

    A rank beyond the last GPU fails. Wrapping around would measure another GPU twice, and so hide
    that the node has lost one.
    """
    lists = [os.environ.get(name, "").strip(", ") for name in VISIBLE_DEVICES]
    sees_one_device = any(devices and "," not in devices for devices in lists)
    return 0 if sees_one_device else rank.local_rank


def result_path(pattern: str | None, rank: Rank | None) -> Path:
    fields = {"%h": socket.gethostname(), "%r": str(rank.rank if rank else 0), "%%": "%"}
    used = re.findall("%.?", pattern or "")
    if not fields.keys() >= set(used):
        raise UserError(f"-o {pattern}: a percent sign must start %h, %r or %%")
    path = Path(re.sub("%.", lambda field: fields[field[0]], pattern or "."))
    if os.path.isdir(path) or (pattern or "").endswith("/"):  # noqa: PTH112 - it never raises
        return path / (f"hipperf-{fields['%h']}-{rank.rank}.json" if rank else "hipperf.json")
    if rank and rank.world_size > 1 and "%r" not in used:
        return path.with_stem(f"{path.stem}-{rank.rank}")
    return path
