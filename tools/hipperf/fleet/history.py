"""Joins the files of each GPU so that its newest results count. docs/fleet.md gives the rules."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby

from hipperf.fleet.gpus import Gpu
from hipperf.fleet.ranking import MIN_ROUNDS
from hipperf.grouping import grouped
from hipperf.model import CaseKey

SAME_JOB_SECONDS = 600  # the ranks of one job start within this time


def _are_of_one_job(one: Gpu, other: Gpu) -> bool:
    is_close = one.date == other.date or abs(one.date - other.date) <= SAME_JOB_SECONDS
    return is_close and one.world_size == other.world_size


def _newest_first(files: list[Gpu]) -> list[Gpu]:
    return sorted(files, key=lambda file: -file.date)


def _files_by_gpu(files: list[Gpu]) -> Iterator[list[Gpu]]:
    """A GPU may have had other ranks in older jobs. Two ranks of one job are never joined."""
    by_rank = grouped(_newest_first(files), lambda file: (file.model, file.place)).values()
    for newest, *others in grouped(by_rank, lambda own: (own[0].model, own[0].hardware)).values():
        older = [own for own in others if not _are_of_one_job(newest[0], own[0])]
        yield _newest_first([*newest, *chain.from_iterable(older)])
        yield from (own for own in others if _are_of_one_job(newest[0], own[0]))


def _without_copies(files: list[Gpu]) -> list[Gpu]:
    """A copy of a file, such as the one that `gzip --keep` makes, is no further round."""
    kept: list[Gpu] = []
    for file in files:
        if not any(replace(file, files=other.files) == other for other in kept):
            kept.append(file)
    return kept


class _Joined:
    """The results of one GPU, to which its files are added from the newest to the oldest."""

    def __init__(self, newest: Gpu, max_age: float) -> None:
        self._max_age = max_age
        self._dates: dict[CaseKey, float] = {}  # of the newest file that has the case
        self.gpu = replace(
            newest,
            files=[],
            failures=[],
            failed=set(),
            skipped={},
            times={},
            disturbed=set(),
            disturbances=Counter(),
            current_files=[],
            earlier_times={},
            earlier_dates={},
            earlier_ranks=set(),
            replaced_files=[],
        )

    def _is_repeated(self, case: CaseKey, date: float) -> bool:
        return self._dates.get(case, date) > date

    def _is_replaced(self, file: Gpu) -> bool:
        gpu = self.gpu
        if file.date == gpu.date or not all(self._is_repeated(c, file.date) for c in file.cases):
            return False
        if gpu.date - file.date > self._max_age:
            return True
        # A failure that comes and goes is a fault, so a recent one outlasts a good run.
        return not file.failures and all(
            len(gpu.rounds(case)) >= MIN_ROUNDS for case in file.disturbed.union(file.times)
        )

    def add(self, file: Gpu) -> None:
        gpu = self.gpu
        if file.world_size and file.world_size != gpu.world_size and file.place.rank is not None:
            gpu.earlier_ranks.add((file.world_size, file.place.rank))
        if self._is_replaced(file):
            gpu.replaced_files.extend(file.files)
            return
        gpu.files.extend(file.files)
        gpu.failures.extend(file.failures)
        gpu.failed.update(file.failed)
        gpu.disturbances.update(file.disturbances)
        fresh = {case for case in file.cases if not self._is_repeated(case, file.date)}
        gpu.disturbed.update(file.disturbed & fresh)
        gpu.skipped.update({case: why for case, why in file.skipped.items() if case in fresh})
        for case, times in file.times.items():
            if case in fresh:
                gpu.times[case] = gpu.times[case] + times if case in gpu.times else times
            elif self._dates[case] - file.date <= self._max_age:
                gpu.earlier_times.setdefault(case, []).extend(times)
        if fresh or file.date == gpu.date:
            gpu.current_files.extend(file.files)
        self._dates.update(dict.fromkeys(fresh, file.date))
        if file.date != gpu.date:
            gpu.earlier_dates.update(dict.fromkeys(fresh, file.date))


def join(files: list[Gpu], max_age: float) -> list[Gpu]:
    """Returns one entry for each GPU."""
    gpus = []
    for own in _files_by_gpu(files):
        joined = _Joined(own[0], max_age)
        for _, same_date in groupby(own, lambda file: file.date):
            for file in _without_copies(list(same_date)):
                joined.add(file)
        gpus.append(joined.gpu)
    return gpus
