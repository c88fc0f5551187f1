"""Shows on stderr how far a run is: as a bar on a terminal, else as a line for each round."""

from contextlib import AbstractContextManager, nullcontext

from rich import progress as bars

from hipperf.render.console import Console
from hipperf.text import printable


class Progress:
    def __init__(self, prefix: str = "") -> None:
        """A rank among many passes a prefix, and then only problems are shown."""
        console = Console(stderr=True)
        self._bar = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TimeElapsedColumn(),
            console=console,
            auto_refresh=False,  # forking is safe only without a drawing thread
            transient=True,
            disable=bool(prefix) or not console.is_interactive,
        )
        self._prefix = prefix
        self._task = self._bar.add_task("", total=None)
        self._step = ""
        self._started = 0

    def shown(self) -> AbstractContextManager[object]:
        return nullcontext() if self._bar.disable else self._bar

    def start_step(self, description: str, processes_left: int) -> None:
        self._step = description
        self._bar.update(self._task, total=self._started + processes_left)

    def start_process(self, label: str) -> None:
        description = f"{self._step}  {printable(label):<36}"
        self._bar.update(self._task, description=description, completed=self._started, refresh=True)
        self._started += 1

    def tick(self) -> None:
        self._bar.refresh()

    def say(self, line: str) -> None:
        self._bar.console.out(printable(self._prefix + line), highlight=False)

    def say_in_place_of_bar(self, line: str) -> None:
        if self._bar.disable and not self._prefix:
            self.say(line)
