"""The typed model of a result file. `reader` reads files into it."""

import dataclasses
import json
import re
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType, field

Json = dict[str, Any]
Finite = Annotated[float, Meta(gt=-1e300, lt=1e300)]
Positive = Annotated[float, Meta(gt=0, lt=1e300)]
# A text names a kind, as in direction=H2D. A number is an amount, as in bytes=4096.
Axes = dict[str, str | Finite]
Better = Literal["lower", "higher", "none"]
Mark = Literal["", "good", "bad", "unclear"]
TAIL = "p99"  # the name under which a case's 99th percentile is judged like a metric
# Every case has these metrics, which explain a change of its time. The values are for sentences.
COUNTS = {"driver_calls": "driver calls", "page_faults": "page faults", "sleeps": "sleeps"}
PRINTED = "printed"  # the metric that keeps a figure of --figure in its own unit
COMMAND_PROGRAM = "command"  # the program that the figures of --command belong to
UNREAD = "it writes no result file, and no --figure reads its lines"
# The key of the context that says how many rounds a suspicious case could have had in `ab`.
REACH_KEY = "rounds_in_reach"
# A row with one of these flags says how the GPU was used, and nothing about the code or the card.
DISTURBANCES = {
    "shared": "another process was using the GPU",
    "throttled": "the GPU's clocks were held down",
}
HEALTH_KEYS = ("findings", "verdict", "answer", "judged")
# The variables that choose which GPUs a process sees. A fleet goes by the first that is set.
VISIBLE_DEVICES = (
    "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "CUDA_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
)
# What runtimes report for a GPU that has no UUID, such as zeros or GPU-XX.
_PLACEHOLDER_UUID = re.compile(r"(gpu-|0x)?([0-]*|[f-]*|x+)|n/a|unknown", re.IGNORECASE)


class Printed(NamedTuple):
    """How a process printed a figure of --figure."""

    counts: str  # what its rate counts
    lines: float


def unlike_lines(old: list[Printed], new: list[Printed]) -> str:
    """Returns why the old and the new figures do not say the same thing, or else ""."""
    if not (old and new):
        return ""
    if len({one.counts for one in old + new}) > 1:
        return "its lines have units that cannot be converted into one another"
    lines = {one.lines for one in old}
    if len(lines) == 1 and len(old) > 1 and (other := {one.lines for one in new} - lines):
        return f"it was printed {lines.pop():g} times, and now {min(other):g} times"
    return ""


class CaseKey(NamedTuple):
    """Identifies a case. Two programs may use the same name for different cases."""

    program: str
    name: str


class Metric(Struct, frozen=True, gc=False):
    """A figure that a case reports beside its time, such as upload_us."""

    name: str
    unit: str = ""
    value: Finite | None = None  # None if it was not finite, which JSON cannot express
    better: Better = "none"


class HardwareLimit(Struct, frozen=True, gc=False):
    name: str
    bytes_per_second: Positive


class CaseAxes(Struct, kw_only=True, gc=False):
    """The keys that say which case a row is about. Every kind of row has them."""

    axes: Axes = field(default_factory=dict)
    axis_units: dict[str, str] = field(default_factory=dict)  # a count has no entry
    migrated: bool = False  # true if the file had no axes, so they were made from the name


class Measurement(CaseAxes):
    """One case in one process. Times are nanoseconds for one operation."""

    name: str
    program: str
    round: int = 0
    median: Positive = field(name="real_time", default=0)
    p10: Positive = 0
    flags: tuple[str, ...] = ()
    stored: Any = None  # the whole row, as a dictionary or as JSON that is not parsed yet
    time_unit: Literal["ns"] | None = None
    p99: Positive | None = None
    bytes_per_second: Positive | None = None
    limit: HardwareLimit | None = None
    metrics: tuple[Metric, ...] = ()
    # The migration makes metrics from these two in files that have none.
    counters: dict[str, Finite | None] | None = None
    cpu_time: Positive | None = None
    index: int | None = None  # the case's number in its program
    timer: str = ""
    batch: Finite = 1
    iterations: Finite = 0
    counts: str | None = None  # only a figure of --figure has this: what its rate counts
    wait_share: Finite | None = None
    # `hipperf ab` adds the next four. The two rows that took turns have the same `pair`.
    pair: str = ""
    slices: tuple[Finite, ...] = ()  # the median of each slice
    turn: Literal[0, 1] = 0  # 0 for the side that took the first slice
    alone: str = ""  # why the case did not take turns

    @property
    def key(self) -> CaseKey:
        return CaseKey(self.program, self.name)

    @property
    def judged_metrics(self) -> dict[str, Metric]:
        """Returns the metrics that can be better or worse, and the tail of the times, by name."""
        found = {one.name: one for one in self.metrics if one.name and one.better != "none"}
        if self.p99 and not any(one.name.startswith(TAIL) for one in self.metrics):
            found[TAIL] = Metric(TAIL, "ns", self.p99, "lower")
        return found

    @property
    def printed(self) -> Printed | None:
        return None if self.counts is None else Printed(self.counts, self.iterations)

    @property
    def disturbances(self) -> list[str]:
        return [flag for flag in DISTURBANCES if flag in self.flags]

    @property
    def row(self) -> Json:
        """Returns the row with every key that the file has, including unknown ones."""
        is_text = isinstance(self.stored, msgspec.Raw)
        row: Json = json.loads(bytes(self.stored)) if is_text else self.stored
        return row

    @property
    def samples(self) -> list[float]:
        """Parses the samples on each use. They are most of a file, and few commands need them."""
        samples = self.row.get("samples")
        values = map(number, samples) if isinstance(samples, list) else ()
        return [value for value in values if value]


class Unmeasured(CaseAxes):
    """A skipped or failed case. A program that crashed or hung has its own name as `name`."""

    name: str
    program: str
    round: int = 0
    reason: str = ""
    index: int | UnsetType | None = UNSET  # None for a failure that belongs to no case

    @property
    def key(self) -> CaseKey:
        return CaseKey(self.program, self.name)

    @property
    def is_wrong_data(self) -> bool:
        return "verification failed" in self.reason

    @property
    def is_refused_call(self) -> bool:
        """Says whether the runtime returned an error, as opposed to wrong data or a hang."""
        return not self.is_wrong_data and bool(re.search("(hip|cuda)Error[A-Z]", self.reason))


class Advice(Struct, frozen=True, kw_only=True):
    """What one process concluded from its own figures, as sentences, a table or both."""

    program: str
    question: str
    rule: str  # how the answer follows from the figures
    answers: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()  # each has a cell for every column
    marks: tuple[tuple[Mark, ...], ...] = ()  # empty, or one for every cell
    round: int = 0
    partial: bool = False  # true in a further round of `hipperf ab`, which repeats only some cases


@dataclass(frozen=True)
class Results:
    source: str  # the name of the file in messages
    context: Json  # untyped, because a comparison lists every key that differs, known or not
    cases: dict[str, list[Measurement]]  # by name, in the order of the file
    skipped: list[Unmeasured]
    failed: list[Unmeasured]
    advice: tuple[Advice, ...] = ()
    # Those of HEALTH_KEYS that the file has. Only hipperf.results.health knows if they still hold.
    stored_health: Json = dataclasses.field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Results of {self.source}: {len(self.cases)} cases on {self.device['name']}>"

    def records(self) -> list[Json]:
        """Returns a flat row for each case in each round, with its axes and metrics as keys."""
        from hipperf.results import records  # That module imports this one.

        return records.of(self)

    @property
    def is_gpu(self) -> bool:
        return bool(self.context["platform"] != "host")

    @property
    def device(self) -> Json:
        device: Json = self.context["device"]
        return device

    @property
    def uuid(self) -> str:
        """Returns the GPU's UUID in lower case, or "" if it has none."""
        uuid = self.device.get("uuid")
        return (
            uuid.lower() if isinstance(uuid, str) and not _PLACEHOLDER_UUID.fullmatch(uuid) else ""
        )

    @property
    def is_quick(self) -> bool:
        return self.context.get("quick") is True

    def table(self, key: str) -> Json:
        """Returns a map in the context, such as `environment`, or an empty one if it is absent."""
        value = self.context.get(key)
        return value if isinstance(value, dict) else {}

    def texts(self, key: str) -> dict[str, str]:
        """Returns a map in the context with only its text values."""
        return {
            name: text for name, text in sorted(self.table(key).items()) if isinstance(text, str)
        }

    @property
    def rows(self) -> list[Measurement | Unmeasured]:
        return [*chain.from_iterable(self.cases.values()), *self.skipped, *self.failed]

    @property
    def names(self) -> set[str]:
        """Returns the names of the cases that were measured, were skipped or failed."""
        return {row.name for row in self.rows}

    @property
    def labels(self) -> set[str]:
        """Returns the names, and each as "NAME [METRIC]" for the metrics that are judged."""
        firsts = (rows[0] for rows in self.cases.values())
        return self.names | {f"{row.name} [{one}]" for row in firsts for one in row.judged_metrics}

    @property
    def incomplete_reason(self) -> str | None:
        if self.context.get("complete") is not False:
            return None
        return str(self.context.get("incomplete_reason") or "no reason given")


def is_unoptimized(context: Json) -> bool:
    build = context.get("build")
    return isinstance(build, dict) and build.get("optimized") is False


def number(value: object, above: float = 0, below: float = 1e300) -> float | None:
    """Returns the value if it is a number between the bounds, and otherwise None."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if above < value < below else None
