"""Turns SIGINT, SIGTERM and SIGHUP into a request, so that a run can save before it ends."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Stop:
    signals: list[signal.Signals] = field(default_factory=list)
    deadline: float = math.inf  # by time.monotonic(); passing it is a request too

    @property
    def requested(self) -> bool:
        return bool(self.signals) or self.is_out_of_time

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    @property
    def reason(self) -> str:
        return f"stopped by {self.signals[0].name}" if self.signals else ""

    @property
    def exit_code(self) -> int:
        return 128 + self.signals[0]


@contextmanager
def catching_signals() -> Iterator[Stop]:
    stop = Stop()
    previous = {
        number: signal.signal(number, lambda caught, _: stop.signals.append(signal.Signals(caught)))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
