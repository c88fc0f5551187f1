"""Shows on stderr how far a run is: as a bar on a terminal, else as a line for each round."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from rich import progress as bars

from hipperf.render.console import Console
from hipperf.text import printable


class Progress:
    def __init__(self, bar: bars.Progress, prefix: str) -> None:
        self._bar = bar
        self._prefix = prefix
        self._task = bar.add_task("", total=None)
        self._round = ""
        self._started = 0

    def start_round(self, number: int, rounds: int | None, processes_left: int) -> None:
        self._round = f"round {number + 1}" + (f" of {rounds}" if rounds else "")
        self._bar.update(self._task, total=self._started + processes_left)

    def start_step(self, description: str, processes: int) -> None:
        self._round = description
        self._bar.update(self._task, total=self._started + processes)
        if self._bar.disable:
            self.say(description)

    def end_round(self) -> None:
        if self._bar.disable and not self._prefix:
            self.say(f"{self._round} done")

    def start_process(self, label: str) -> None:
        description = f"{self._round}  {printable(label):<36}"
        self._bar.update(self._task, description=description, completed=self._started, refresh=True)
        self._started += 1

    def tick(self) -> None:
        self._bar.refresh()

    def say(self, line: str) -> None:
        self._bar.console.out(printable(self._prefix + line), highlight=False)


@contextmanager
def showing_progress(prefix: str = "") -> Iterator[Progress]:
    """Shows the progress. A rank among many passes a prefix, and then only problems are shown."""
    console = Console(stderr=True)
    bar = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        console=console,
        auto_refresh=False,  # forking is safe only without a drawing thread
        transient=True,
        disable=bool(prefix) or not console.is_interactive,
    )
    with nullcontext() if bar.disable else bar:
        yield Progress(bar, prefix)
