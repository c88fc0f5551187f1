"""The processes that read many result files at once."""

import gc
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

from hipperf.errors import UserError
from hipperf.files.inputs import STANDARD_INPUT
from hipperf.processes.children import die_with_parent
from hipperf.results import folders, reader
from hipperf.results.model import Results

MAX_READERS = 8

Summary = TypeVar("Summary")


def _start_reader(parent: int) -> None:
    die_with_parent(parent)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # parsing makes many objects but no cycles, so collecting only costs time


def _summary(summarize: Callable[[Results], Summary], path: Path) -> Summary | str:
    try:
        return summarize(reader.read(path))
    except UserError as error:
        return str(error)


def summaries(
    paths: list[Path], summarize: Callable[[Results], Summary]
) -> Iterator[tuple[Path, Summary | str]]:
    """Yields each result file in these paths with its summary, or with why it cannot be read."""
    files = folders.result_files(paths)
    regular = dict.fromkeys(f for f in files if f != STANDARD_INPUT and os.path.isfile(f))
    with ProcessPoolExecutor(
        max_workers=min(MAX_READERS, os.cpu_count() or 1),
        mp_context=get_context("fork"),  # so that the readers are children of this process
        initializer=_start_reader,
        initargs=(os.getpid(),),
    ) as readers:
        found = readers.map(partial(_summary, summarize), regular, chunksize=2)
        for file in files:
            if file in regular:
                yield file, next(found)
            elif file not in paths and os.path.exists(file) and file.is_fifo():
                # A pipe that merely lies in a folder may never get a writer.
                yield file, f"{file}: a pipe is read only if you name it"
            else:
                yield file, _summary(summarize, file)
