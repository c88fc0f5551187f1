"""Compares the facts that should be equal on all GPUs of a model, such as their memory size."""

import re
from statistics import multimode
from typing import NamedTuple

from hipperf.results.health import Check
from hipperf.results.model import Results, number

Facts = dict[str, float]  # those of FACTS that are known, by key

DRIVER = "peer-driver"
PARTITION_MEMORY_SHARE = 0.55  # a partition has half of the card's memory, or less


class Fact(NamedTuple):
    key: str  # in the context's `device` or `gpu_state`
    title: str
    unit: str
    scale: float
    least_share: float  # of the model's largest value
    cause: str
    advice: str

    def check(self, value: float | None, largest: float) -> Check:
        name = f"peer-{self.key.replace('_', '-')}"
        expected = f"{largest / self.scale:g} {self.unit}, the most that a GPU of this model has"
        if value is None:
            return Check(name, self.title, "unknown", "not known", expected)
        figure = f"{value / self.scale:g} {self.unit}"
        if value < self.least_share * largest:
            return Check(name, self.title, "bad", figure, expected, self.cause, self.advice)
        return Check(name, self.title, "ok", figure, expected)


FACTS = (
    Fact(
        "compute_units",
        "compute units",
        "units",
        1,
        1,
        "Some of its compute units are disabled or masked.",
        "Look for HSA_CU_MASK or an MPS limit, and otherwise have the GPU reset.",
    ),
    Fact(
        "memory_bytes",
        "memory size",
        "GiB",
        2**30,
        0.98,  # drivers reserve slightly different amounts
        "Some of its memory is retired or reserved, or its ECC mode differs.",
        "Compare nvidia-smi -q or amd-smi static with that of a peer.",
    ),
    Fact(
        "memory_bytes_per_second",
        "memory clock and bus",
        "GB/s",
        1e9,
        0.98,
        "Its memory has a lower top clock or a narrower bus.",
        "Compare its firmware and its clock settings with those of a peer.",
    ),
    Fact(
        "max_core_mhz",
        "top core clock",
        "MHz",
        1,
        0.97,
        "Its highest clock has been lowered.",
        "Compare its firmware and its clock settings with those of a peer.",
    ),
    Fact(
        "power_cap_watts",
        "power cap among peers",
        "W",
        1,
        0.97,
        "Its power cap is lower than a peer's, which slows heavy kernels.",
        "Give all GPUs of the model the same cap.",
    ),
)


def read_facts(result: Results) -> Facts:
    given = result.table("gpu_state") | result.device
    return {fact.key: value for fact in FACTS if (value := number(given.get(fact.key)))}


def largest_of(peers: list[Facts]) -> Facts:
    return {fact.key: max(facts.get(fact.key, 0) for facts in peers) for fact in FACTS}


def partitions(facts: Facts, largest: Facts, is_partition: bool) -> int:
    """A partition has a fraction of both units and memory. A faulty GPU lacks one, or a little."""
    units, memory = facts.get("compute_units"), facts.get("memory_bytes")
    has_a_part = memory and memory < PARTITION_MEMORY_SHARE * largest["memory_bytes"]
    if units and 2 * units <= largest["compute_units"] and (has_a_part or is_partition):
        return round(largest["compute_units"] / units)
    return 1


def usual_driver(drivers: list[str | None]) -> str | None:
    """Returns the commonest driver, or of several the newest."""

    def version(driver: str) -> list[str]:
        return [part.zfill(20) for part in re.findall("[0-9]+", driver)]

    return max(multimode(filter(None, drivers)), key=version, default=None)


def _driver_check(driver: str | None, usual: str) -> Check:
    expected = f"{usual}, as on most GPUs of this model"
    if driver is None:
        return Check(DRIVER, "driver", "unknown", "not known", expected)
    if driver == usual:
        return Check(DRIVER, "driver", "ok", driver, expected)
    cause, advice = "Its driver differs from its peers'.", "Install one driver on all nodes."
    return Check(DRIVER, "driver", "warn", driver, expected, cause, advice)


def checks(facts: Facts, largest: Facts, driver: str | None, usual: str | None) -> dict[str, Check]:
    """Returns a check of each fact that some GPU of the model has, by name."""
    found = [one.check(facts.get(one.key), largest[one.key]) for one in FACTS if largest[one.key]]
    found += [_driver_check(driver, usual)] if usual else []
    return {check.name: check for check in found}
