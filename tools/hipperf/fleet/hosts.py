"""Reads the list of hosts that a fleet must have."""

import re
from pathlib import Path

from hipperf.errors import UserError

MAX_HOST_LIST_BYTES = 16 << 20
# MPI host files write a host as node17, user@node17 or node17:8.
_HOST = re.compile(r"(?:[\w.-]+@)?([\w.-]+)(?::\S*)?")


def read_hosts(path: Path) -> list[str]:
    """Returns the first word of each line. The file may be a pipe: <(scontrol show hostnames)."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_HOST_LIST_BYTES + 1)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    if len(content) > MAX_HOST_LIST_BYTES:
        raise UserError(f"{path}: larger than {MAX_HOST_LIST_BYTES >> 20} MiB")
    hosts = []
    for number, line in enumerate(content.decode("utf-8-sig", "replace").splitlines(), start=1):
        if words := line.partition("#")[0].split():
            match = _HOST.fullmatch(words[0])
            if match is None:
                raise UserError(
                    f"{path}:{number}: {words[0][:40]!r} is not a host name: "
                    "write one name a line, in UTF-8"
                )
            hosts.append(match[1])
    if not hosts:
        raise UserError(f"{path}: names no host")
    return list(dict.fromkeys(hosts))
