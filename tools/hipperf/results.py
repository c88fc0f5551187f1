"""Reads result files: one program's, or the rounds that `hipperf run` put together."""

import json
import re
import stat
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from hipperf.errors import UserError
from hipperf.grouping import grouped

FORMAT_VERSION = 1
MAX_FILE_BYTES = 1 << 30
_SAMPLES = re.compile(rb'("samples":\s*\[)([^]]*)')

Json = dict[str, Any]


@dataclass(frozen=True)
class Measurement:
    """One case in one process. Times are nanoseconds for one operation."""

    name: str
    program: str
    round: int
    median: float
    p10: float
    flags: tuple[str, ...]
    row: Json  # as the file has it


@dataclass(frozen=True)
class Unmeasured:
    """A skipped or failed case. A program that crashed or hung has its own name as `name`."""

    name: str
    program: str
    round: int
    reason: str


@dataclass(frozen=True)
class Results:
    source: str  # what messages call it
    context: Json
    cases: dict[str, list[Measurement]]  # by name, in the order of the file
    skipped: list[Unmeasured]
    failed: list[Unmeasured]

    @property
    def is_gpu(self) -> bool:
        return bool(self.context["platform"] != "host")

    @property
    def device(self) -> Json:
        device: Json = self.context["device"]
        return device

    @property
    def is_quick(self) -> bool:
        return self.context.get("quick") is True

    def texts(self, key: str) -> dict[str, str]:
        """A map of the context, such as `environment`, less whatever is not text."""
        value = self.context.get(key)
        items = value.items() if isinstance(value, dict) else ()
        return {name: text for name, text in sorted(items) if isinstance(text, str)}

    @property
    def rows(self) -> list[Measurement | Unmeasured]:
        return [*chain.from_iterable(self.cases.values()), *self.skipped, *self.failed]

    @property
    def names(self) -> set[str]:
        """Of what was measured, was skipped or failed."""
        return {row.name for row in self.rows}

    @property
    def incomplete_reason(self) -> str | None:
        if self.context.get("complete") is not False:
            return None
        return str(self.context.get("incomplete_reason") or "no reason given")


def check_same_kind(one: Results, other: Results) -> None:
    if one.is_gpu != other.is_gpu:
        host, gpu = (other, one) if one.is_gpu else (one, other)
        raise UserError(
            f"{host.source} was measured on the host platform and {gpu.source} on a GPU: "
            "they cannot be compared"
        )


def number(value: object, above: float = 0, below: float = 1e300) -> float | None:
    """The value, if it is a usable time or amount."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if above < value < below else None


def whole(value: object) -> object:
    """Some tools save 1 as 1.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _field(holder: object, key: str, kind: type, where: str, default: object = None) -> Any:
    value = whole(holder.get(key, default)) if isinstance(holder, dict) else None
    if not isinstance(value, kind):
        raise ValueError(f"{where} has no usable '{key}'")
    return value


def _measurement(row: Any) -> Measurement:
    name = _field(row, "name", str, "a case")
    median = number(row.get("real_time"))
    if median is None or row.get("time_unit") != "ns":
        raise ValueError(f"the case {name!r} has no usable 'real_time' in ns")
    where = f"the case {name!r}"
    return Measurement(
        name=name,
        program=_field(row, "program", str, where),
        round=_field(row, "round", int, where, 0),
        median=median,
        p10=number(row.get("p10")) or median,
        flags=tuple(map(str, _field(row, "flags", list, where, []))),
        row=row,
    )


def _unmeasured(document: Json, section: str) -> list[Unmeasured]:
    where = f"an entry of '{section}'"
    return [
        Unmeasured(
            name=_field(row, "name", str, where),
            program=_field(row, "program", str, where),
            round=_field(row, "round", int, where, 0),
            reason=_field(row, "reason", str, where),
        )
        for row in _field(document, section, list, "the file", [])
    ]


def from_document(document: Any, source: str) -> Results:
    context = document.get("context") if isinstance(document, dict) else None
    version = whole(context.get("hipperf_format")) if isinstance(context, dict) else None
    if not isinstance(version, int) or not isinstance(context, dict):
        raise UserError(f"{source}: not a hipperf result file: it has no context.hipperf_format")
    if version > FORMAT_VERSION:
        raise UserError(f"{source}: its format {version} is newer than this hipperf reads; upgrade")
    if context.get("smoke") is True:
        raise UserError(f"{source}: this is a self-test (--smoke), which has no figures")
    try:
        _field(context, "platform", str, "the context")
        _field(_field(context, "device", dict, "the context"), "name", str, "the device")
        rows = _field(document, "benchmarks", list, "the file")
        cases = grouped(map(_measurement, rows), lambda measurement: measurement.name)
        skipped, failed = _unmeasured(document, "skipped"), _unmeasured(document, "failed")
    except ValueError as error:
        raise UserError(f"{source}: damaged: {error}") from error
    return Results(source, context, cases, skipped, failed)


def _drop_samples(match: re.Match[bytes]) -> bytes:
    """Only if they are all numbers: other bytes are damage, which may span many rows."""
    return match[0] if match[2].translate(None, b"0123456789.,e+- \t\r\n") else match[1]


def read_document(path: Path, with_samples: bool = True) -> Any:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UserError(f"{path}: not a file")
        if status.st_size > MAX_FILE_BYTES:
            raise UserError(f"{path}: larger than {MAX_FILE_BYTES >> 30} GiB")
        content = path.read_bytes()
        if not content or content.isspace():
            raise UserError(f"{path}: the file is empty")
        return json.loads(content if with_samples else _SAMPLES.sub(_drop_samples, content))
    except FileNotFoundError as error:
        raise UserError(f"{path}: no such file") from error
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        if not with_samples:
            return read_document(path)  # fails too, but at the file's true line and column
        raise UserError(f"{path}: not JSON, or cut short: {error}") from error


def read(path: Path, with_samples: bool = True) -> Results:
    """Parsing the samples takes most of the time."""
    return from_document(read_document(path, with_samples), str(path))
