"""Gathers the checks that GPUs did not pass, so that a fault which many share is named once."""

import re
from dataclasses import dataclass

from hipperf.fleet.gpus import Gpu
from hipperf.fleet.hosts import fold
from hipperf.grouping import grouped
from hipperf.results.health import Check


@dataclass(frozen=True)
class Fault:
    check: Check  # as the first of the GPUs has it
    gpus: list[Gpu]
    fleet_size: int  # the number of GPUs of this model

    @property
    def extent(self) -> str:
        if len(self.gpus) == self.fleet_size > 1:
            return f"all {self.fleet_size} GPUs"
        return f"{len(self.gpus)} of {self.fleet_size} GPU{'s' if self.fleet_size > 1 else ''}"

    @property
    def hosts(self) -> str:
        return fold(gpu.place.host for gpu in self.gpus)


def _kind(check: Check) -> tuple[str, str, str]:
    """A cause may quote each GPU's own figure, so its numbers do not make it another fault."""
    return check.name, check.verdict, re.sub(r"[0-9][0-9.]*", "", check.cause)


def gather(gpus: list[Gpu]) -> list[Fault]:
    """Returns the faults of one model's GPUs: `bad` before `warn`, and the commonest first."""
    found = [
        (check, gpu)
        for gpu in gpus
        for check in gpu.checks.values()
        if check.verdict in ("bad", "warn")
    ]
    faults = [
        Fault(alike[0][0], [gpu for _, gpu in alike], len(gpus))
        for alike in grouped(found, lambda pair: _kind(pair[0])).values()
    ]
    return sorted(faults, key=lambda fault: (fault.check.verdict != "bad", -len(fault.gpus)))
