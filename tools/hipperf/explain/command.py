"""`hipperf explain`: where a step's time goes in an application's trace, and what to change."""

import argparse
import gc
from functools import partial
from pathlib import Path

from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from hipperf import arguments
from hipperf.errors import OptionError, UserError
from hipperf.explain import analysis, difference, document, kineto, nsight
from hipperf.explain.trace import Trace
from hipperf.files import inputs
from hipperf.files.output import STANDARD_OUTPUT
from hipperf.render import delivery
from hipperf.render.console import Console
from hipperf.render.document import Document
from hipperf.results import reader
from hipperf.results.model import Results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "trace",
        type=arguments.source,
        metavar="TRACE",
        help="from torch.profiler (JSON, plain or gzipped) or from Nsight Systems (SQLite)",
    )
    add(
        "new",
        type=arguments.source,
        nargs="?",
        metavar="NEW",
        help="a later trace of the same job, to see where the added time went",
    )
    add(
        "--machine",
        type=arguments.source,
        metavar="FILE",
        help="a result file from the machine that ran the job, for what it can do",
    )
    delivery.add_options(parser)


def _read(path: Path, bar: Progress) -> Trace:
    task = bar.add_task("Reading", total=None)
    read = nsight.read if nsight.is_sqlite(path) else kineto.read
    return read(path, partial(bar.track, task_id=task))


def _answer(paths: list[Path], results: Results | None, is_drawn: bool) -> Document:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}"), BarColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_interactive)
    with bar:
        traces = [_read(path, bar) for path in paths]
        bar.add_task("Replaying", total=None)
        if len(traces) > 1:
            return difference.of(traces, is_drawn)
        return document.of(analysis.explain(traces[0], results), is_drawn)


def _is_trace(path: Path) -> bool:
    return path.is_file() and (nsight.is_sqlite(path) or inputs.is_chrome_trace(path))


def execute(options: argparse.Namespace) -> int:
    if options.new and options.machine:
        raise OptionError("--machine goes with one trace, not with two")
    output = options.output
    if output and output != STANDARD_OUTPUT and _is_trace(output):
        raise UserError(f"-o {output}: an answer must not replace a trace")
    paths = list(filter(None, [options.trace, options.new]))
    with delivery.of_options(options, [*paths, options.machine]) as destination:
        results = reader.read(options.machine) if options.machine else None
        gc.disable()  # It would go through the millions of events again and again.
        try:
            is_drawn = destination.format == "html"
            return destination.deliver(_answer(paths, results, is_drawn), also_print=True)
        finally:
            gc.enable()
