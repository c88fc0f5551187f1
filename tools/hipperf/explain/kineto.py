"""Reads the JSON that PyTorch's profiler writes, on CUDA and on ROCm."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from sys import intern
from typing import Annotated

import msgspec
from msgspec import Meta, Raw, Struct, field

from hipperf.errors import UserError
from hipperf.explain.trace import HOW_TO_RECORD, Call, Trace, Track, Work
from hipperf.files import inputs

MAX_TRACE_BYTES = 4 << 30
BATCH_EVENTS = 4096
CALLS = ("cuda_runtime", "cuda_driver")
WORKS = ("kernel", "gpu_memcpy", "gpu_memset")
DIRECTIONS = {"HtoD": "H2D", "DtoH": "D2H"}
HIP_KINDS = {"1": "H2D", "2": "D2H", "3": "D2D"}
# A rate over no time is written like this, by C++ or by a script in Python, though JSON forbids it.
NOT_FINITE = re.compile(rb'": ?-?(?:inf|nan|Infinity|NaN)\b')
Amount = Annotated[float, Meta(ge=0, le=1e18)]


class _Event(Struct, gc=False):
    ph: str = ""
    cat: str = ""
    name: str = ""
    pid: int | str = 0
    tid: int | str = 0
    ts: Annotated[float, Meta(ge=-1e18, le=1e18)] = 0
    dur: Annotated[float, Meta(ge=-1e18, le=1e18)] = 0
    args: Raw = Raw(b"{}")


class _Arguments(Struct, gc=False):
    correlation: int = -1
    kind: int | str = ""
    bytes: Amount = 0
    size: Amount = 0  # what ROCm 6.2 calls the bytes


class _Device(Struct):
    name: str | None = None


class _File(Struct):
    events: list[Raw] = field(name="traceEvents")
    devices: list[_Device] = field(name="deviceProperties", default_factory=list)


def _decoded(content: bytes) -> _File:
    if re.match(rb"\s*\[\s*\{", content):
        return _File(msgspec.json.decode(content, type=list[Raw]))
    return msgspec.json.decode(content, type=_File)


def _outline(path: Path) -> _File:
    """Leaves the events unparsed, because all of them at once would take gigabytes."""
    content = inputs.read_bytes(path, MAX_TRACE_BYTES)
    try:
        if (encoding := json.detect_encoding(content)) != "utf-8":
            content = content.decode(encoding).encode()
        with suppress(ValueError):
            return _decoded(content)
        return _decoded(NOT_FINITE.sub(b'": 0', content))
    except (ValueError, RecursionError) as error:
        if not content or content.isspace():
            cause = "the file is empty"
        elif b'"traceEvents"' in content:
            cause = f"the trace is damaged or cut short ({error})"
        else:
            cause = "not a trace of PyTorch's, nor an uncompressed SQLite file of Nsight Systems"
        raise UserError(f"{path}: {cause}. {HOW_TO_RECORD}") from error


@cache
def _copy_named(name: str) -> tuple[str, str]:
    """Returns the direction and memory in a name such as "Memcpy HtoD (Pinned -> Device)"."""
    direction = next((own for word, own in DIRECTIONS.items() if word in name), "D2D")
    return direction, "pageable" if "Pageable" in name else "pinned" if "Pinned" in name else ""


def _spans(events: list[Raw], track: Track) -> Iterator[_Event]:
    decoder = msgspec.json.Decoder(list[_Event], strict=False)
    for first in track(range(0, len(events), BATCH_EVENTS)):
        # The profiler writes the bytes of a name as they are, whether UTF-8 or not.
        text = b",".join(events[first : first + BATCH_EVENTS]).decode(errors="replace")
        yield from [one for one in decoder.decode(f"[{text}]") if one.ph == "X" and one.dur >= 0]


def read(path: Path, track: Track = iter) -> Trace:
    file = _outline(path)
    trace = Trace(str(path), next((device.name or "" for device in file.devices), ""))
    arguments_of = msgspec.json.Decoder(_Arguments, strict=False).decode
    calls: list[tuple[int, Call]] = []
    works: dict[int, list[Work]] = defaultdict(list)
    hip_copies: dict[int, tuple[str, int]] = {}
    try:
        for event in _spans(file.events, track):
            name, start, end = intern(event.name), event.ts, event.ts + event.dur
            if event.cat == "python_function":
                trace.frames[event.tid].add(name, start, end)
            elif event.cat in ("cpu_op", "user_annotation"):
                trace.add_range(name, start, end, event.tid)
            elif event.cat in CALLS:
                given = arguments_of(event.args)
                calls.append((given.correlation, Call(name, start, end, event.tid)))
                if name.startswith("hipMemcpy"):
                    direction = HIP_KINDS.get(str(given.kind), "")
                    hip_copies[given.correlation] = direction, int(given.bytes or given.size)
            elif event.cat in WORKS and start:  # A record that the profiler lost has the time 0.
                given = arguments_of(event.args)
                work = Work(name, start, end, intern(f"{event.pid}/{event.tid}"))
                if event.cat == "gpu_memcpy":
                    work.direction, work.memory = _copy_named(name)
                    work.bytes = int(given.bytes)
                works[given.correlation].append(work)
    except (ValueError, RecursionError) as error:
        cause = re.sub(r"\$(\[\d+\])?\.?", "", str(error))  # It counts from the batch's start.
        raise UserError(f"{path}: a damaged event: {cause}") from error
    # ROCm names a copy that a kernel makes "DtoD", and may omit its size, so the call decides.
    for correlation, (direction, size) in hip_copies.items():
        for work in works.get(correlation, ()):
            work.direction, work.bytes = direction or work.direction, size or work.bytes
    del file
    trace.join(calls, works)
    return trace
