"""Sorts GPUs into models, and sets each against what the others of its model measured."""

import re
from collections import Counter
from typing import NamedTuple

from hipperf.fleet import missing, peers
from hipperf.fleet.gpus import VERIFICATION, Gpu
from hipperf.fleet.hosts import fold
from hipperf.fleet.runs import MIN_ROUNDS, SAME_JOB_SECONDS, Model
from hipperf.fleet.speed import MIN_GPUS, ModelTimes, Spread
from hipperf.fleet.standing import VERDICTS, Standing
from hipperf.grouping import grouped
from hipperf.results.dates import UNDATED
from hipperf.results.health import Check
from hipperf.results.model import CaseKey
from hipperf.verdict import QUORUM_PERCENT


class Fault(NamedTuple):
    """A check that GPUs did not pass, so that a fault which many share is named once."""

    check: Check  # as the first of the GPUs has it
    gpus: list[Gpu]

    @property
    def hosts(self) -> str:
        return fold(gpu.place.host for gpu in self.gpus)


class Ranking(NamedTuple):
    model: Model
    compared_cases: int
    standings: list[Standing]  # worst first
    faults: list[Fault]  # `bad` before `warn`, and the commonest first
    spreads: list[Spread]  # the widest first


def _faults(gpus: list[Gpu]) -> list[Fault]:
    faults: dict[tuple[str, str, str], Fault] = {}
    for gpu in gpus:
        for check in gpu.checks_that_are("bad", "warn"):
            # A cause may quote each GPU's own figure, which does not make it another fault.
            kind = check.name, check.verdict, re.sub(r"[0-9][0-9.]*", "", check.cause)
            faults.setdefault(kind, Fault(check, [])).gpus.append(gpu)
    return sorted(faults.values(), key=lambda fault: (-fault.check.gravity, -len(fault.gpus)))


def _warm_cases(gpu: Gpu) -> set[CaseKey]:
    return {*gpu.times, *gpu.disturbed, *gpu.earlier_times}


class _Expectations:
    """What the GPUs of one model have measured and checked, and when."""

    def __init__(self, gpus: list[Gpu]) -> None:
        self._size = len(gpus)
        self._ran = Counter(case for gpu in gpus for case in _warm_cases(gpu))
        uses = Counter(case.name for case in self._ran)
        self.labels = {
            case: f"{case.name} in {case.program}" if uses[case.name] > 1 else case.name
            for case in self._ran
        }
        self._dates: dict[CaseKey, float] = {}
        for gpu in gpus:
            for case in gpu.times:
                self._dates[case] = max(gpu.dates[case], self._dates.get(case, UNDATED))
        # A repaired node may have been checked more thoroughly than the rest need to be.
        first_runs = [gpu for gpu in gpus if not gpu.replaced_files]
        examples = first_runs if 2 * len(first_runs) >= len(gpus) else gpus
        self._cases = {case for gpu in examples for case in _warm_cases(gpu)}
        self._rounds: Counter[CaseKey] = Counter()
        for gpu in examples:
            self._rounds |= Counter({c: min(len(t), MIN_ROUNDS) for c, t in gpu.times.items()})
        self._checks = {c.name: c.title for gpu in examples for c in gpu.checks_that_are("ok")}
        self._checks.pop(VERIFICATION, None)

    def cases_of(self, gpu: Gpu) -> set[CaseKey]:
        """Returns the cases that a GPU must have. A few that only a minority ran are not asked."""
        known = {*_warm_cases(gpu), *gpu.skipped, *gpu.newest.cold_rounds}
        # The doctor copies to each of the other GPUs, so every GPU lacks the copy to itself.
        to_itself = f"doctor/peer/gpu{gpu.place.device}"
        cases = self._cases - {case for case in self._cases - known if case.name == to_itself}
        rare = {case for case in cases - known if 2 * self._ran[case] < max(self._size, MIN_GPUS)}
        return cases - rare if 100 * len(cases - rare) >= QUORUM_PERCENT * len(cases) else cases

    def is_absent(self, gpu: Gpu, case: CaseKey) -> bool:
        """One round may have been skipped."""
        if case in gpu.times and case not in gpu.disturbed:
            return len(gpu.times[case]) + (case in gpu.skipped) < self._rounds[case]
        return case not in gpu.disturbed and case not in gpu.failures

    def absent_checks(self, gpu: Gpu) -> list[str]:
        made = {check.name for check in gpu.checks_that_are("ok", "warn", "bad")}
        return [title for name, title in self._checks.items() if name not in made]

    def unusual_skips(self, gpu: Gpu) -> list[str]:
        """These are failures, because a lost link or lost memory makes a case skip."""
        if gpu.disturbances["shared"]:
            return []  # the other process may have held the memory
        return [
            f"{self.labels[case]}: skipped, though most of this model measured it: {reason}"
            for case, reason in gpu.skipped.items()
            if 2 * self._ran[case] > self._size and case not in gpu.times
            if case not in gpu.disturbed
        ]

    def is_stale(self, gpu: Gpu, case: CaseKey, max_age: float) -> bool:
        """An earlier file does not stand in for a case that other ranks of the newest job ran."""
        latest = self._dates[case]
        is_of_job = gpu.newest.world_size and abs(latest - gpu.newest.date) <= SAME_JOB_SECONDS
        return gpu.dates[case] < latest - (SAME_JOB_SECONDS if is_of_job else max_age)


def _by_model(fleet: list[Gpu]) -> dict[Model, list[Gpu]]:
    models: dict[Model, list[Gpu]] = {}
    for model, alike in grouped(fleet, lambda gpu: gpu.newest.model).items():
        largest = peers.largest_of([gpu.facts for gpu in alike])
        for gpu in alike:
            partitions = peers.partitions(gpu.facts, largest, gpu.newest.is_partition)
            models.setdefault(model._replace(partitions=partitions), []).append(gpu)
    return dict(sorted(models.items()))


def _worst_first(standing: Standing) -> tuple[int, int, str, float]:
    """Speed says little about an unhealthy GPU, so those of one host are kept together."""
    label = standing.gpu.label if standing.verdict == "unhealthy" else ""
    bad_checks = len(standing.gpu.checks_that_are("bad"))
    return VERDICTS.index(standing.verdict), -bad_checks, label, standing.speed.relative or 0


def rank(fleet: list[Gpu], tolerance: float, max_age: float) -> list[Ranking]:
    """Ranks each model's GPUs, each of which gains the checks against its peers' facts.

    A case may always take the share `tolerance` longer.
    """
    newest = max((gpu.newest.date for gpu in fleet), default=0)
    left_over = missing.left_over(fleet)
    rankings = []
    for model, gpus in _by_model(fleet).items():
        largest = peers.largest_of([gpu.facts for gpu in gpus])
        driver = peers.usual_driver([gpu.driver for gpu in gpus])
        for gpu in gpus:
            gpu.checks |= peers.checks(gpu.facts, largest, gpu.driver, driver)
        times, expected = ModelTimes(gpus, tolerance), _Expectations(gpus)
        standings = []
        for gpu in gpus:
            asked, is_old = expected.cases_of(gpu), gpu.newest.date < newest - max_age
            failures = [line for lines in gpu.failures.values() for line in lines]
            standing = Standing(
                gpu,
                speed=times.judge(gpu, asked),
                failures=failures + expected.unusual_skips(gpu),
                absent_cases=sorted(case for case in asked if expected.is_absent(gpu, case)),
                absent_checks=expected.absent_checks(gpu),
                stale_cases=sum(is_old or expected.is_stale(gpu, c, max_age) for c in gpu.times),
                missed_job=gpu.newest.file in left_over,
                labels=expected.labels,
            )
            standings.append(standing)
        standings.sort(key=_worst_first)
        faults = _faults([standing.gpu for standing in standings])
        spreads = sorted(times.spreads, key=lambda one: one.excesses[-1] - one.excesses[0])
        rankings.append(Ranking(model, int(times.is_ranked.sum()), standings, faults, spreads))
    return rankings
