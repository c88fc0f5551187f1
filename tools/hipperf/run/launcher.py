"""Finds this process's rank under a launcher, and chooses its GPU and file name from it."""

import os
import re
import socket
import time
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import msgspec

from hipperf.errors import UserError
from hipperf.files import suffixes
from hipperf.files.output import STANDARD_OUTPUT, IfTaken, OutputFile, with_mark
from hipperf.results.model import VISIBLE_DEVICES


@dataclass(frozen=True)
class Rank:
    rank: int
    local_rank: int | None  # None if the launcher does not tell
    world_size: int | None

    @property
    def has_peers(self) -> bool:
        return self.world_size is None or self.world_size > 1


def _number(variable: str) -> int | None:
    value = os.environ.get(variable, "")
    return int(value) if re.fullmatch("[0-9]{1,9}", value) else None


class Launcher(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The names of the environment variables that one launcher sets. It may lack some."""

    name: str
    rank: str
    local_rank: str = ""
    world_size: str = ""
    local_size: str = ""  # the ranks on this node, which only the programs read
    node: str = ""  # this node's place, where local_size is a list for all nodes
    only_with: str = ""  # must be set too, because other software uses the same names
    ranks_batch_scripts: bool = False  # a batch script gets rank 0, but no world size

    def read(self) -> Rank | None:
        rank, world_size = _number(self.rank), _number(self.world_size)
        if rank is None or (self.only_with and not os.environ.get(self.only_with)):
            return None
        if self.ranks_batch_scripts and rank == 0 and world_size is None:
            return None
        return Rank(rank, _number(self.local_rank), world_size)


# A process inherits the variables of every launcher around it. So the table has the launchers that
# run inside others first, as mpirun runs inside a Slurm job. The programs are built with it too.
TABLE = msgspec.json.decode(
    files("hipperf.data").joinpath("launchers.json").read_bytes(), type=list[Launcher]
)


def find_rank() -> Rank | None:
    """Returns the rank from the first launcher that gives one, or None if there is no launcher.

    One launcher may set the variables of several rows, as `srun --mpi=pmix` does. So later rows
    fill in what the first lacks, unless their rank or world size shows them to be an outer job's.
    """
    ranks = [found for launcher in TABLE if (found := launcher.read())]
    if not ranks:
        return None
    rank, local_rank, world_size = ranks[0].rank, ranks[0].local_rank, ranks[0].world_size
    for other in ranks[1:]:
        is_same_job = other.rank == rank and (
            None in (world_size, other.world_size) or other.world_size == world_size
        )
        if local_rank is None and is_same_job:
            local_rank, world_size = other.local_rank, world_size or other.world_size
    return Rank(rank, local_rank, world_size)


def _sees_one_device() -> bool:
    lists = [os.environ.get(name, "").strip(", ") for name in VISIBLE_DEVICES]
    return any(devices and "," not in devices for devices in lists)


def gpu_of(rank: Rank) -> int:
    """Returns the local rank, or 0 if that is unknown or this process sees only one GPU.

    A rank beyond the last GPU fails. Wrapping around would measure another GPU twice, and so hide
    that the node has lost one.
    """
    return 0 if _sees_one_device() else rank.local_rank or 0


def doubt_about_gpu(rank: Rank) -> str | None:
    """Returns a warning if gpu_of() may give several ranks the same GPU."""
    if rank.local_rank is not None or not rank.has_peers or _sees_one_device():
        return None
    return (
        "the launcher does not give the local rank, so this rank measures GPU 0, and so does any "
        "other on its host. Give each rank its own --gpu, or make only one GPU visible to it"
    )


def result_file(pattern: str | None, rank: Rank | None, gpu: int | None = None) -> OutputFile:
    """Returns the file that -o names. Only a name that the user spelled out replaces a file."""
    if pattern == "-":
        return OutputFile(STANDARD_OUTPUT)
    fields = {
        # Windows and GitHub's artifacts allow no colon in a file's name.
        "%d": time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()),
        "%h": socket.gethostname(),
        "%r": str(rank.rank if rank else 0),
        "%%": "%",
    }
    used = re.findall("%.?", pattern or "")
    if not fields.keys() >= set(used):
        raise UserError(f"-o {pattern}: a percent sign must start %d, %h, %r or %%")
    path = Path(re.sub("%.", lambda field: fields[field[0]], pattern or "."))
    if os.path.isdir(path) or (pattern or "").endswith("/"):
        if rank:
            return OutputFile(path / f"hipperf-{fields['%h']}-{rank.rank}.json", IfTaken.NUMBER_NEW)
        if pattern and gpu:
            return OutputFile(path / f"hipperf-gpu{gpu}.json", IfTaken.NUMBER_NEW)
        return OutputFile(path / "hipperf.json", IfTaken.NUMBER_OLD)
    # The pattern is checked and not the path, where a host's domain would look like a suffix.
    suffixes.check_result_file(Path(pattern or ""))
    if_taken = IfTaken.REPLACE
    if rank and rank.has_peers and "%r" not in used:
        path, if_taken = with_mark(path, str(rank.rank)), IfTaken.NUMBER_OLD
    return OutputFile(path, IfTaken.NUMBER_NEW if "%d" in used else if_taken)
