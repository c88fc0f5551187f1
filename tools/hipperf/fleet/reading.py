"""Reads the result files of a fleet in several processes."""

from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

from hipperf.fleet import joining
from hipperf.fleet.gpus import MAX_AGE, Gpu, examine, summarize
from hipperf.health import Check
from hipperf.results import folders, reader
from hipperf.results.model import Json
from hipperf.results.parallel import reader_pool, summary_or_error


def _updated(older: Json, newer: Json) -> Json:
    """Returns the newer context, with the older one's values for what it does not know."""
    merged = older | newer
    for key, old in older.items():
        if isinstance(old, dict) and isinstance(merged[key], dict):
            merged[key] = _updated(old, merged[key])
        elif merged[key] is None and not (key == "throttled_by" and newer.get("throttling_known")):
            merged[key] = old
    return merged


def _checks_of_all(files: list[str]) -> dict[str, Check]:
    """Examines the files of one GPU as one, because a rule may need figures of several programs.

    The files come newest first. They are read again, since a summary keeps too little of its rows.
    The failures of older files are left to hipperf.fleet.joining, which knows the cleared ones.
    """
    parts = [reader.read(Path(file)) for file in reversed(files)]
    context = reduce(_updated, (part.context for part in parts))
    cases = {name: rows for part in parts for name, rows in part.cases.items()}
    return examine(replace(parts[-1], context=context, cases=cases))


def load(paths: list[Path], max_age: float = MAX_AGE) -> tuple[list[Gpu], list[str]]:
    """Returns the GPUs, and a line for each file that could not be read."""
    summaries, unreadable = [], []
    read = partial(summary_or_error, summarize)
    with reader_pool(paths) as readers:
        for one in readers.map(read, folders.result_files(paths), chunksize=4):
            if isinstance(one, str):
                unreadable.append(one)
            else:
                summaries.append(one.compacted())
        joined = joining.join(summaries, max_age)
        spread = [(gpu, files) for gpu, files in joined if len(files) > 1]
        all_checks = readers.map(_checks_of_all, [files for _, files in spread])
        for (gpu, _), checks in zip(spread, all_checks, strict=True):
            gpu.checks = checks
    return [gpu for gpu, _ in joined], unreadable
