"""Reads result files: one program's, or the rounds that `hipperf run` put together."""

import json
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from hipperf import privacy
from hipperf.errors import UserError
from hipperf.files import inputs
from hipperf.grouping import grouped
from hipperf.results import migration
from hipperf.results.model import HEALTH_KEYS, Advice, Json, Measurement, Results, Unmeasured

FORMAT_VERSION = 1
MAX_DEPTH = 64
# Each parsed value takes tens of bytes, so a large file of tiny values could fill the memory.
LEAST_BYTES_PER_VALUE = 4
ALWAYS_ALLOWED_VALUES = 2_000_000
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"[]{}")
# A bad value in one of these keys is an error. In any other key it counts as absent.
ESSENTIAL_KEYS = {"name", "program", "round", "flags", "reason"}
# Files in the same format that hold no figures, by the key of the context that marks them.
NOT_RESULTS = {"smoke": "a self-test (--smoke)", "catalogue": "a list of cases (--list)"}

RowType = TypeVar("RowType", Measurement, Unmeasured)


class _Outline(msgspec.Struct):
    """A file whose rows are still text. Parsing them one at a time keeps the memory small."""

    context: Json
    benchmarks: list[msgspec.Raw]
    skipped: list[msgspec.Raw] = []
    failed: list[msgspec.Raw] = []
    advice: list[Any] = []
    findings: Any = None
    verdict: Any = None
    answer: Any = None
    judged: Any = None


_DECODERS = {kind: msgspec.json.Decoder(kind) for kind in (Measurement, Unmeasured)}
_FIELDS = {kind: msgspec.structs.fields(kind) for kind in (Measurement, Unmeasured, Advice)}


def check_same_kind(one: Results, other: Results) -> None:
    if one.is_gpu != other.is_gpu:
        host, gpu = (other, one) if one.is_gpu else (one, other)
        raise UserError(
            f"{host.source} was measured on the host platform and {gpu.source} on a GPU: "
            "they cannot be compared"
        )


def whole(value: object) -> object:
    """Turns 1.0 into 1, because some tools save every number with a fraction."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _field(holder: object, key: str, kind: type, where: str, default: object = None) -> Any:
    value = holder.get(key, default) if isinstance(holder, dict) else None
    if not isinstance(value, kind):
        raise ValueError(f"{where} has no usable '{key}'")
    return value


def _usable_values(given: Any, kind: type[Any], where: str, essential: Container[str]) -> Json:
    """Returns the values that fit the fields of `kind`. An `essential` key may not be unusable."""
    values = {}
    for field in _FIELDS[kind]:
        key = field.encode_name
        if key in given or field.required:
            try:
                values[field.name] = msgspec.convert(whole(given.get(key)), field.type)
            except ValueError:
                if key in essential:
                    raise ValueError(f"{where} has no usable '{key}'") from None
    return values


def _key_by_key(row: object, kind: type[RowType], where: str) -> RowType:
    """Keeps the usable keys of a row that does not fit the model as a whole."""
    where = f"the case {_field(row, 'name', str, where)!r}"
    return kind(**_usable_values(row, kind, where, ESSENTIAL_KEYS))


def _typed(row: object, kind: type[RowType], where: str) -> RowType:
    is_text = isinstance(row, msgspec.Raw)
    given: Any = row
    try:
        typed: Any = _DECODERS[kind].decode(given) if is_text else msgspec.convert(row, kind)
    except ValueError:
        typed = _key_by_key(json.loads(bytes(given)) if is_text else row, kind, where)
    migration.migrate(typed)
    result: RowType = typed
    return result


def _measurement(row: object) -> Measurement:
    measurement = _typed(row, Measurement, "a case")
    if not measurement.median or not measurement.time_unit:
        raise ValueError(f"the case {measurement.name!r} has no usable 'real_time' in ns")
    measurement.p10 = measurement.p10 or measurement.median
    measurement.stored = row
    return measurement


def _measurements(rows: list[object]) -> Iterator[Measurement]:
    """Yields the typed rows. To save memory, the rounds of a case share its names and axes."""
    firsts: dict[str, Measurement] = {}
    for one in map(_measurement, rows):
        first = firsts.setdefault(one.name, one)
        if (one.program, one.axes, one.axis_units) == (first.program, first.axes, first.axis_units):
            one.name, one.program = first.name, first.program
            one.axes, one.axis_units = first.axes, first.axis_units
        yield one


def _unmeasured(document: Json, section: str) -> list[Unmeasured]:
    rows = _field(document, section, list, "the file", [])
    return [_typed(row, Unmeasured, f"an entry of '{section}'") for row in rows]


def _advice(item: Any) -> Advice:
    question = _field(item, "question", str, "an entry of 'advice'")
    where = f"the advice {question!r}"
    advice = Advice(**_usable_values(item, Advice, where, essential=Advice.__struct_fields__))
    shape = [len(advice.columns)] * len(advice.rows)
    if list(map(len, advice.rows)) != shape:
        raise ValueError(f"{where} has 'rows' that do not have one cell for each column")
    if advice.marks and list(map(len, advice.marks)) != shape:
        raise ValueError(f"{where} has 'marks' that do not have the shape of its rows")
    return advice


def from_document(document: Any, source: str) -> Results:
    """Checks a parsed file and returns its model. `source` names the file in messages."""
    context = document.get("context") if isinstance(document, dict) else None
    version = whole(context.get("hipperf_format")) if isinstance(context, dict) else None
    if not isinstance(version, int) or not isinstance(context, dict):
        raise UserError(f"{source}: not a hipperf result file: it has no context.hipperf_format")
    if version > FORMAT_VERSION:
        raise UserError(f"{source}: its format {version} is newer than this hipperf reads; upgrade")
    for key, what in NOT_RESULTS.items():
        if context.get(key) is True:
            raise UserError(f"{source}: this is {what}, which has no figures")
    try:
        _field(context, "platform", str, "the context")
        _field(_field(context, "device", dict, "the context"), "name", str, "the device")
        rows = _field(document, "benchmarks", list, "the file")
        cases = grouped(_measurements(rows), lambda measurement: measurement.name)
        skipped, failed = _unmeasured(document, "skipped"), _unmeasured(document, "failed")
        advice = tuple(map(_advice, _field(document, "advice", list, "the file", [])))
    except ValueError as error:
        raise UserError(f"{source}: damaged: {error}") from error
    secrets = privacy.recorded_secrets(context)
    for row in (*skipped, *failed):
        row.reason = privacy.scrubbed(row.reason, secrets)
    health = {key: document[key] for key in HEALTH_KEYS if document.get(key) is not None}
    return Results(source, privacy.shown_context(context), cases, skipped, failed, advice, health)


def _is_too_deep(content: bytes) -> bool:
    """Removes the innermost brackets level by level, which is far quicker than parsing."""
    table, step = bytes.maketrans(b"{}", b"[]"), 1 << 16  # A whole copy would double the memory.
    parts = (content[start : start + step] for start in range(0, len(content), step))
    brackets = b"".join(part.translate(table, _NOT_BRACKETS) for part in parts)
    for _ in range(MAX_DEPTH):
        brackets = brackets.replace(b"[]", b"")
    return b"[]" in brackets


def _content(path: Path) -> bytes:
    content = inputs.read_bytes(path, inputs.MAX_FILE_BYTES)
    if not content or content.isspace():
        raise UserError(f"{path}: the file is empty")
    if content.count(b",") > max(len(content) // LEAST_BYTES_PER_VALUE, ALWAYS_ALLOWED_VALUES):
        raise UserError(f"{path}: not a hipperf result file: it has millions of bare values")
    if _is_too_deep(content):
        raise UserError(f"{path}: not a hipperf result file: it nests over {MAX_DEPTH} levels deep")
    return content


def _parsed(content: bytes, path: Path) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path}: not JSON, or cut short: {error}") from error


def read_document(path: Path) -> Any:
    """Returns the file as dictionaries and lists, with every key."""
    return _parsed(_content(path), path)


def read(path: Path) -> Results:
    """Reads a file or a pipe. Samples are parsed only when used."""
    content = _content(path)
    with suppress(ValueError, RecursionError):
        encoding = json.detect_encoding(content)
        utf8 = content if encoding == "utf-8" else content.decode(encoding).encode()
        outline = msgspec.json.decode(utf8, type=_Outline)
        return from_document(msgspec.structs.asdict(outline), str(path))
    # The json module needs three times the memory. But it accepts what Python programs write and
    # msgspec refuses, such as NaN, and it gives the line and column of a syntax error.
    return from_document(_parsed(content, path), str(path))
