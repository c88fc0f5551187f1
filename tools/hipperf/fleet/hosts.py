"""Reads the list of hosts that a fleet must have, as Slurm, MPI launchers and PBS write it."""

import math
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetException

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


def _count(pattern: str) -> int:
    """Returns how many hosts a pattern stands for. The library would first list them all."""
    if len(_RANGES.sub("0", pattern)) > MAX_NAME_LENGTH:
        raise ValueError(f"{pattern[:40]!r} is longer than {MAX_NAME_LENGTH} characters")
    return math.prod(
        sum(
            abs(int(last or first) - int(first)) + 1
            for first, last in re.findall("([0-9]+)(?:-([0-9]+))?", ranges)
        )
        for ranges in _RANGES.findall(pattern)
    )


def _split_at_padding(bounds: re.Match[str]) -> str:
    """Turns 01-128, which Slurm writes and the library refuses, into 01-99,100-128."""
    first, last = bounds.groups()
    if len(last) <= len(first) or last.startswith("0"):
        return bounds[0]
    return f"{first}-{'9' * len(first)},{10 ** len(first)}-{last}"


def _expand(pattern: str) -> list[str]:
    if "[" not in pattern:
        return [pattern]
    even = _RANGES.sub(lambda one: re.sub(r"(\d+)-(\d+)", _split_at_padding, one[0]), pattern)
    try:
        return list(NodeSet(even, resolver=RESOLVER_NOGROUP))
    except NodeSetException as error:
        raise ValueError(f"{pattern[:40]!r} is not a range of hosts: {error!s:.80}") from error


def _read_lines(path: Path) -> list[str]:
    return inputs.read_bytes(path, MAX_HOST_LIST_BYTES).decode("utf-8-sig", "replace").splitlines()


@contextmanager
def _blaming(path: Path, line_number: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise UserError(f"{path}:{line_number}: {error}") from error


def read_hosts(path: Path) -> list[str]:
    """Returns each host once. The file may be a pipe: <(echo $SLURM_JOB_NODELIST)."""
    line_numbers: dict[str, int] = {}  # of each pattern
    seen, count, warnings = set(), 0, []
    for number, line in enumerate(_read_lines(path), start=1):
        if line in seen:
            continue  # PBS repeats a host for each of its cores
        seen.add(line)
        with _blaming(path, number):
            patterns, doubtful = _split_line(line)
            for pattern in patterns:
                count += 0 if pattern in line_numbers else _count(pattern)
                line_numbers.setdefault(pattern, number)
                if count > MAX_HOSTS:
                    raise ValueError(f"the file names more than {MAX_HOSTS:,} hosts")
        warnings += [f"{path}:{number}: {word[:40]!r}" for word in doubtful[:1]]
    hosts: list[str] = []
    for pattern, number in line_numbers.items():
        with _blaming(path, number):
            hosts += _expand(pattern)
    if not hosts:
        raise UserError(f"{path}: names no host")
    if warnings:
        advice = "is not taken for a host; if it is one, put a comma before it"
        print(printable(f"warn: {warnings[0]} {advice}"), file=sys.stderr)
    return list(dict.fromkeys(hosts))


def fold(hosts: Iterable[str]) -> str:
    """Returns a short form such as node[01-04]. A name that is no host's is listed as it is."""
    names = set(hosts)
    plain = {name for name in names if re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name)}
    folded = [str(NodeSet.fromlist(sorted(plain), resolver=RESOLVER_NOGROUP))] if plain else []
    return ",".join(folded + sorted(names - plain))
