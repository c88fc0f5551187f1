"""The processes that read many result files at once."""

import gc
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

from hipperf.errors import UserError
from hipperf.files import inputs
from hipperf.processes.children import die_with_parent
from hipperf.results import reader
from hipperf.results.model import Results

MAX_READERS = 8

Summary = TypeVar("Summary")


def _start_reader(parent: int) -> None:
    die_with_parent(parent)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # parsing makes many objects but no cycles, so collecting only costs time


def summary_or_error(summarize: Callable[[Results], Summary], path: Path) -> Summary | str:
    """Is a reader's task. It returns an error as text, so that the other files are still read."""
    try:
        return summarize(reader.read(path))
    except UserError as error:
        return str(error)


@contextmanager
def reader_pool(paths: list[Path]) -> Iterator[ProcessPoolExecutor]:
    """`paths` are those of the command line. Any reader can read the pipes among them."""
    with (
        inputs.pipes_read_once(paths, reader.MAX_FILE_BYTES),
        ProcessPoolExecutor(
            max_workers=min(MAX_READERS, os.cpu_count() or 1),
            mp_context=get_context("fork"),  # so that the readers are children of this process
            initializer=_start_reader,
            initargs=(os.getpid(),),
        ) as readers,
    ):
        yield readers
