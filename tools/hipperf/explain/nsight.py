"""Reads the SQLite file that Nsight Systems exports."""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from sys import intern
from typing import Any

from hipperf.errors import UserError
from hipperf.explain.trace import HOW_TO_RECORD, Call, Trace, Track, Work

MAGIC = b"SQLite format 3\0"
KIND = "CUPTI_ACTIVITY_KIND_"
TIMES = "start / 1e3, end / 1e3"
# What gives each table's name, copyKind, kind of host memory, and bytes.
WORKS = {
    "KERNEL": "(SELECT value FROM StringIds WHERE id = shortName), NULL, NULL, 0",
    "GRAPH_TRACE": "'Graph', NULL, NULL, 0",  # a whole graph, unless its nodes were traced
    "MEMSET": "'Memset', NULL, NULL, 0",
    "MEMCPY": "'Memcpy', copyKind, CASE copyKind WHEN 1 THEN srcKind ELSE dstKind END, bytes",
}
DIRECTIONS = {None: "", 1: "H2D", 2: "D2H"}
MEMORIES = {0: "pageable", 1: "pinned"}


def is_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def _read(database: sqlite3.Connection, trace: Trace, track: Track) -> None:
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
    if f"{KIND}RUNTIME" not in tables:
        cause = "not an export of Nsight Systems with CUDA's calls"
        raise UserError(f"{trace.source}: {cause}. {HOW_TO_RECORD}")

    def rows(table: str, columns: str, rest: str = "") -> Iterable[Any]:
        query = f"SELECT {columns} FROM {table} {rest}"
        return track(database.execute(query)) if table in tables else ()

    # Correlation ids repeat between processes, so only the busiest process is read.
    busy: Counter[int] = Counter()
    for table in WORKS:
        busy.update(dict(rows(KIND + table, "globalPid >> 24, sum(end - start)", "GROUP BY 1")))
    process = int(max(busy, key=busy.__getitem__, default=0))
    if len(busy) > 1:
        trace.notes.append(f"Of {len(busy)} processes, this is the busiest, {process & 0xFFFFFF}.")
    works: dict[int, list[Work]] = defaultdict(list)
    for table, own in WORKS.items():
        columns = f"correlationId, {TIMES}, deviceId || '/' || streamId, {own}"
        for row in rows(
            KIND + table, columns, f"WHERE globalPid >> 24 = {process} AND end >= start"
        ):
            correlation, start, end, stream, name, kind, memory, size = row
            copy = DIRECTIONS.get(kind, "D2D"), MEMORIES.get(memory, ""), int(size)
            works[correlation].append(Work(intern(name), start, end, intern(stream), *copy))
    chosen = f"WHERE globalTid >> 24 = {process} AND end >= start"
    columns = f"correlationId, value, {TIMES}, globalTid"
    calls = [
        (correlation, Call(intern(name.partition("_v")[0]), start, end, thread))
        for correlation, name, start, end, thread in rows(
            f"{KIND}RUNTIME", columns, f"JOIN StringIds ON id = nameId {chosen}"
        )
    ]
    columns = f"coalesce(text, value, ''), {TIMES}, globalTid"
    for name, *rest in rows("NVTX_EVENTS", columns, f"LEFT JOIN StringIds ON id = textId {chosen}"):
        trace.add_range(intern(re.sub(r", (op_id|seq|sizes) = .*", "", name)), *rest)
    trace.gpu = next((str(name) for (name,) in rows("TARGET_INFO_GPU", "name")), "")
    trace.join(calls, works)


def read(path: Path, track: Track = iter) -> Trace:
    trace, address = Trace(str(path)), f"{path.resolve().as_uri()}?mode=ro&immutable=1"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            _read(database, trace, track)
    except (sqlite3.Error, AttributeError, TypeError, ValueError) as error:
        raise UserError(f"{path}: the database is damaged or cut short ({error})") from error
    return trace
