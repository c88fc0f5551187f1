"""Reads the list of hosts that a fleet must have, as Slurm, MPI launchers and PBS write it."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet

from hipperf.errors import UserError
from hipperf.files import inputs
from hipperf.text import printable

MAX_HOST_LIST_BYTES = 16 << 20
MAX_HOSTS = 200_000
MAX_NAME_LENGTH = 255  # the most that a domain name can have

_RANGES = re.compile(r"\[([0-9,-]*)\]")
# A separator inside brackets belongs to the range, as in node[1,3].
_ENTRY = re.compile(r"(?:\[[0-9,-]*\]|[^,+;])+")
# A host may have a user before it, and its slots after it: me@node17:8, node17*8 or node17/0-7.
_HOST = re.compile(r"(?:[\w.-]+@)?((?:[\w.-]|\[[0-9,-]*\])+)([:*/]\S*)?")
_SLOT_NUMBERS = re.compile(r"[0-9-]+(?::\S*)?")


def _patterns(word: str) -> Iterator[str]:
    """Yields the hosts of a word such as node0:8,node[4-7]:8, without their slots."""
    after_slots = False
    for entry in _ENTRY.findall(word):
        if after_slots and (_SLOT_NUMBERS.fullmatch(entry) or "=" in entry.partition(":")[0]):
            continue  # the slots are a list themselves, as in node17/0-3,8
        match = _HOST.fullmatch(entry)
        if match is None:
            raise ValueError(f"{entry[:40]!r} is not a host name, or the file is not UTF-8")
        after_slots = bool(match[2])
        yield match[1]


def _stem(word: str) -> str:
    """Returns "node" for node17, me@node17:8 and node[1-4]. A bare number gives ""."""
    match = _HOST.match(word)
    if match and match[1].count(".") == 3 and match[1][0].isdigit():
        return "an address"
    return re.sub(r"[0-9,\[\].-]", "", match[1]) if match else ""


def _split_line(line: str) -> tuple[list[str], list[str]]:
    """Returns the line's hosts, and the words that might be hosts but are not taken for any.

    After the first word, launchers write settings and properties: node17 slots=8, or node17 bigmem.
    So a later word is a host only if it is named like the first, as in node17 node18.
    """
    words = ",".join(part.strip() for part in line.partition("#")[0].split(",")).split()
    if not words:
        return [], []
    if words[0] == "rank" and (ranked := re.fullmatch(r"[0-9]+=(.+)", "".join(words[1:2]))):
        return list(_patterns(ranked[1])), []  # Open MPI's rankfile: rank 0=node17 slot=0:1
    hosts, doubtful = list(_patterns(words[0])), []
    stems = set(map(_stem, hosts))
    for word in words[1:]:
        if "=" in word.partition(":")[0]:
            word = word.partition(",")[2]  # another host may follow: node17 slots=8,node18
        if "=" in word.partition(":")[0] or not (stem := _stem(word)):
            continue
        if stem in stems:
            hosts += _patterns(word)
        else:
            doubtful.append(word)
    return hosts, doubtful


def _numbers(ranges: str) -> Iterator[str]:
    """Yields 08, 09, 10 and 17 for 08-10,17. ClusterShell would refuse Slurm's 01-128."""
    for one in ranges.split(","):
        bounds = re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", one)
        if not (bounds and (numbers := range(int(bounds[1]), int(bounds[2] or bounds[1]) + 1))):
            raise ValueError(f"[{ranges[:40]}] is not a range of hosts")
        yield from (str(number).zfill(len(bounds[1])) for number in numbers)


def _expand(pattern: str, room: int) -> list[str]:
    if len(_RANGES.sub("0", pattern)) > MAX_NAME_LENGTH:
        raise ValueError(f"{pattern[:40]!r} is longer than {MAX_NAME_LENGTH} characters")
    names = [""]
    for at, piece in enumerate(_RANGES.split(pattern)):  # text and ranges alternate
        endings = list(islice(_numbers(piece), room + 1)) if at % 2 else [piece]
        if len(names) * len(endings) > room:
            raise ValueError(f"the file names more than {MAX_HOSTS:,} hosts")
        names = [name + ending for name in names for ending in endings]
    return names


def read_hosts(path: Path) -> list[str]:
    """Returns each host once. The file may be a pipe: <(echo $SLURM_JOB_NODELIST)."""
    lines = inputs.read_bytes(path, MAX_HOST_LIST_BYTES).decode("utf-8-sig", "replace").splitlines()
    hosts: list[str] = []
    seen, warning = set(), ""
    for line in dict.fromkeys(lines):  # PBS repeats a host for each of its cores
        try:
            patterns, doubtful = _split_line(line)
            for pattern in patterns:
                if pattern not in seen:
                    seen.add(pattern)
                    hosts += _expand(pattern, room=MAX_HOSTS - len(hosts))
        except ValueError as error:
            raise UserError(f"{path}:{lines.index(line) + 1}: {error}") from error
        if doubtful and not warning:
            warning = f"warn: {path}:{lines.index(line) + 1}: {doubtful[0][:40]!r}"
    if not hosts:
        raise UserError(f"{path}: names no host")
    if warning:
        advice = "is not taken for a host; if it is one, put a comma before it"
        print(printable(f"{warning} {advice}"), file=sys.stderr)
    return list(dict.fromkeys(hosts))


def fold(hosts: Iterable[str]) -> str:
    """Returns a short form such as node[01-04]. A name that is no host's is listed as it is."""
    names = set(hosts)
    plain = {name for name in names if re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name)}
    folded = [str(NodeSet.fromlist(sorted(plain), resolver=RESOLVER_NOGROUP))] if plain else []
    return ",".join(folded + sorted(names - plain))
