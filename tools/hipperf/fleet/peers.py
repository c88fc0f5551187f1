"""Sorts GPUs into models, and compares the facts that should be equal on all GPUs of a model."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from hipperf.fleet.gpus import Gpu, Model
from hipperf.grouping import grouped
from hipperf.results.health import Check

DRIVER = "peer-driver"
PARTITION_MEMORY_SHARE = 0.55  # a partition has half of the card's memory, or less


class Fact(NamedTuple):
    key: str  # one of hipperf.fleet.gpus.FACTS
    title: str
    unit: str
    scale: float
    least_share: float  # of the model's largest value
    cause: str
    advice: str


RULES = (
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


def _largest(gpus: list[Gpu]) -> dict[str, float]:
    return {fact.key: max(gpu.facts.get(fact.key, 0) for gpu in gpus) for fact in RULES}


def _partitions(gpu: Gpu, largest: dict[str, float]) -> int:
    """A partition has a fraction of both units and memory. A faulty GPU lacks one, or a little."""
    units, memory = gpu.facts.get("compute_units"), gpu.facts.get("memory_bytes")
    has_a_part = memory and memory < PARTITION_MEMORY_SHARE * largest["memory_bytes"]
    if units and 2 * units <= largest["compute_units"] and (has_a_part or gpu.is_partition):
        return round(largest["compute_units"] / units)
    return 1


def _fact_check(fact: Fact, value: float | None, largest: float) -> Check:
    expected = f"{largest / fact.scale:g} {fact.unit}, the most that a GPU of this model has"
    check = Check(
        f"peer-{fact.key.replace('_', '-')}", fact.title, "unknown", "not known", expected
    )
    if value is None:
        return check
    check = replace(check, verdict="ok", figure=f"{value / fact.scale:g} {fact.unit}")
    if value < fact.least_share * largest:
        return replace(check, verdict="bad", cause=fact.cause, advice=fact.advice)
    return check


def _driver_check(driver: str | None, usual: str) -> Check:
    check = Check(DRIVER, "driver", "ok", usual, f"{usual}, as on most GPUs of this model")
    if driver is None:
        return replace(check, verdict="unknown", figure="not known")
    if driver == usual:
        return check
    cause, advice = "Its driver differs from its peers'.", "Install one driver on all nodes."
    return replace(check, verdict="warn", figure=driver, cause=cause, advice=advice)


def _with_checks(gpus: list[Gpu]) -> list[Gpu]:
    largest = _largest(gpus)
    drivers = Counter(gpu.driver for gpu in gpus if gpu.driver)

    def count_and_version(driver: str) -> tuple[int, list[str]]:
        return drivers[driver], [part.zfill(20) for part in re.findall("[0-9]+", driver)]

    usual_driver = max(drivers, key=count_and_version, default=None)
    checked = []
    for gpu in gpus:
        checks = [
            _fact_check(fact, gpu.facts.get(fact.key), largest[fact.key])
            for fact in RULES
            if largest[fact.key]
        ]
        checks += [_driver_check(gpu.driver, usual_driver)] if usual_driver else []
        checked.append(replace(gpu, checks=gpu.checks | {check.name: check for check in checks}))
    return checked


def by_model(gpus: list[Gpu]) -> dict[Model, list[Gpu]]:
    """Returns the GPUs of each model. Each has gained a check for each fact."""
    models: dict[Model, list[Gpu]] = {}
    for model, alike in grouped(gpus, lambda gpu: gpu.model).items():
        largest = _largest(alike)
        for gpu in alike:
            models.setdefault(model._replace(partitions=_partitions(gpu, largest)), []).append(gpu)
    return {model: _with_checks(models[model]) for model in sorted(models)}
