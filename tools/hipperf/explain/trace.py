"""The model of a trace, whichever profiler wrote it."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hipperf.errors import UserError

Times = NDArray[np.float64]
Track = Callable[[Iterable[Any]], Iterable[Any]]  # passes items on, and may show how far it is
HOW_TO_RECORD = (
    "Record a few steps inside `with torch.profiler.profile() as p:` on a GPU, and save them with "
    "`p.export_chrome_trace('trace.json')`. Or use `nsys export --type sqlite` on a report."
)
# A call that puts work on the GPU and matches none of these is a "launch".
ROLES = {
    "copy": "Memcpy",
    "wait": "Synchronize",
    "allocation": "Malloc|Free|Alloc|Host(Unr|R)egister|Mem(Create|Release|Map|Unmap|SetAccess)",
}
FEW_BYTES = 512  # A download of at most this much is a wait for a result, more than a copy.
LIBRARY_FRAME = re.compile(r"<(built-in|frozen)|nn\.Module|(.*/)?torch/|contextlib\.py")


class Work(Struct, gc=False):
    """A kernel, fill or copy on the GPU."""

    name: str
    start: float
    end: float
    stream: str
    direction: str = ""  # "H2D", "D2H" or "D2D" for a copy
    memory: str = ""  # the host's side of a copy: "pageable", "pinned", or "" if unknown
    bytes: int = 0

    @property
    def is_transfer(self) -> bool:
        return self.direction in ("H2D", "D2H")


class Call(Struct, gc=False):
    """A call of the runtime, with the work that it put on the GPU."""

    name: str
    start: float
    end: float
    thread: int | str
    works: tuple[Work, ...] = ()
    role: str = ""  # "launch", one of ROLES, or "" if it neither gives work nor waits for any


def spans(items: Sequence[Call] | Sequence[Work]) -> Times:
    """Returns a row with the start and the end of each."""
    return np.array([[one.start for one in items], [one.end for one in items]], float).T


@cache
def _role(name: str) -> str:
    return next((role for role, pattern in ROLES.items() if re.search(pattern, name)), "")


class Ranges:
    """The operators or Python frames of one thread. A trace can hold millions."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._edges = array("d")

    def add(self, name: str, start: float, end: float) -> None:
        self.names.append(name)
        self._edges.extend((start, end))

    @property
    def edges(self) -> Times:
        """Returns the start and the end of each in turn."""
        return np.frombuffer(self._edges)

    def around(self, call: Call) -> list[str]:
        """Returns the names of those that hold the call, from the outermost to the innermost."""
        starts, ends = self.edges[::2], self.edges[1::2]
        found = np.flatnonzero((starts <= call.start) & (call.start < ends))
        return [self.names[i] for i in sorted(found, key=lambda i: starts[i] - ends[i])]


@dataclass
class Trace:
    source: str
    gpu: str = ""
    calls: list[Call] = field(default_factory=list)
    orphans: list[Work] = field(default_factory=list)  # work whose call was not recorded
    steps: list[tuple[float, float]] = field(default_factory=list)
    operators: dict[int | str, Ranges] = field(default_factory=lambda: defaultdict(Ranges))
    frames: dict[int | str, Ranges] = field(default_factory=lambda: defaultdict(Ranges))
    notes: list[str] = field(default_factory=list)

    def add_range(self, name: str, start: float, end: float, thread: int | str) -> None:
        if name.startswith("ProfilerStep#"):
            self.steps.append((start, end))
        else:
            self.operators[thread].add(name, start, end)

    def join(self, calls: list[tuple[int, Call]], works: dict[int, list[Work]]) -> None:
        """Gives each call the work that has its correlation id."""
        if not (calls and works):
            lack = "calls of the GPU's runtime" if works else "work on a GPU"
            raise UserError(f"{self.source}: the trace has no {lack}. {HOW_TO_RECORD}")
        latest: dict[int | str, Call] = {}
        for correlation, call in sorted(calls, key=lambda pair: pair[1].start):
            outer = latest.get(call.thread)
            # A driver's call inside a runtime's call is a part of it.
            if not (outer and call.start < outer.end and call.end <= outer.end):
                outer = latest[call.thread] = call
                self.calls.append(call)
            if own := works.pop(correlation, None):
                own.sort(key=attrgetter("start"))
                outer.works += tuple(own)
            outer.role = _role(outer.name) or ("launch" if outer.works else "")
        self.orphans = [work for own in works.values() for work in own]
        if not (leads := [call.works[0].start - call.start for call in self.calls if call.works]):
            cause = "none of the GPU's work belongs to a recorded call"
            raise UserError(f"{self.source}: {cause}. {HOW_TO_RECORD}")
        # Work cannot start before its call. If it seems to, the GPU's clock is behind.
        if (lag := -float(np.percentile(leads, 1, method="lower"))) > 0:
            for work in chain(self.orphans, *(call.works for call in self.calls)):
                work.start, work.end = work.start + lag, work.end + lag

    def place(self, call: Call) -> str:
        """Returns words such as "aten::item in train.py(12): step"."""
        operators = self.operators.get(call.thread, Ranges()).around(call)
        frames = self.frames.get(call.thread, Ranges()).around(call)
        named = [name for name in operators if name.startswith("aten::")] or [call.name]
        own = [name for name in frames if not LIBRARY_FRAME.match(name)]
        ranges = [name for name in operators if not name.startswith("aten::")]
        return " in ".join([named[0], *(own or ranges)[-1:]])
