"""Finds the result files of a fleet, and reads them in several processes."""

import gc
import os
import signal
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from hipperf import results
from hipperf.children import die_with_parent
from hipperf.errors import UserError
from hipperf.fleet.gpus import Gpu, Model, Place, summarize

MAX_READERS = 8


def _files(paths: list[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        try:
            inside = sorted(path.iterdir())
        except NotADirectoryError:
            files.append(path)
            continue
        except OSError as error:
            raise UserError(f"{path}: {error.strerror}") from error
        found = [file for file in inside if file.suffix.lower() == ".json" and file.name[0] != "."]
        if not found:
            raise UserError(f"{path}: holds no *.json file")
        files += found
    # A file that is named twice is read once, or its rounds would count twice.
    return list({os.path.realpath(file): file for file in files}.values())


def _start_reader(parent: int) -> None:
    die_with_parent(parent)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # parsing makes many objects but no cycles, so collecting only costs time


def _gpu_or_error(path: Path) -> Gpu | str:
    try:
        return summarize(results.read(path))
    except UserError as error:
        return str(error)


def load(paths: list[Path]) -> tuple[list[Gpu], list[str]]:
    """Returns the GPUs, and a line for each file that could not be read."""
    gpus: dict[tuple[Model, Place], Gpu] = {}
    unreadable = []
    with ProcessPoolExecutor(
        max_workers=min(MAX_READERS, os.cpu_count() or 1),
        mp_context=get_context("fork"),  # so that the readers are children of this process
        initializer=_start_reader,
        initargs=(os.getpid(),),
    ) as readers:
        for one in readers.map(_gpu_or_error, _files(paths), chunksize=4):
            if isinstance(one, str):
                unreadable.append(one)
            else:
                blank = replace(
                    one,
                    files=[],
                    failures=[],
                    skipped={},
                    times={},
                    disturbed=set(),
                    disturbances=Counter(),
                )
                gpus.setdefault((one.model, one.place), blank).add(one)
    return list(gpus.values()), unreadable
