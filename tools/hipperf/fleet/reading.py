"""Reads the result files of a fleet in several processes."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from hipperf import folders, results
from hipperf.fleet import history
from hipperf.fleet.gpus import MAX_AGE, Gpu, examine, summarize
from hipperf.health import Check
from hipperf.readers import MAX_READERS as MAX_READERS  # scripts may import it from here
from hipperf.readers import reader_pool, summary_or_error


def _checks_of_all(files: list[str]) -> dict[str, Check]:
    """Examines the files of one GPU as one, because a rule may need figures of several programs.

    The files come newest first. They are read again, since a summary keeps too little of its rows.
    """
    parts = [results.read(Path(file)) for file in reversed(files)]
    context = {key: value for part in parts for key, value in part.context.items()}
    if any("environment" in part.context for part in parts):
        variables = (part.texts("environment") for part in parts)
        context["environment"] = {name: text for one in variables for name, text in one.items()}
    cases = {name: rows for part in parts for name, rows in part.cases.items()}
    failed = [row for part in parts for row in part.failed]
    return examine(replace(parts[-1], context=context, cases=cases, failed=failed))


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
        gpus = history.join(summaries, max_age)
        spread = [gpu for gpu in gpus if len(gpu.current_files) > 1]
        all_checks = readers.map(_checks_of_all, [gpu.current_files for gpu in spread])
        for gpu, checks in zip(spread, all_checks, strict=True):
            gpu.checks.clear()
            gpu.checks.update(checks)
    return gpus, unreadable
