"""Reads the result files of a fleet in several processes."""

from functools import partial
from pathlib import Path

from hipperf.fleet import joining
from hipperf.fleet.gpus import MAX_AGE, Gpu, summarize
from hipperf.results import folders
from hipperf.results.parallel import reader_pool, summary_or_error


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
    return joining.join(summaries, max_age), unreadable
