"""Joins the files of each GPU so that its newest results count.

Files belong together if they have the same UUID, or without one the same host and PCI address. A
new card in an old one's slot replaces that card's files. Each case is judged by the newest file
that has it, and files of one date count as further rounds. An older file never clears a GPU. A
failure, a disturbance or a bad check stands until newer files have made that measurement again.
"""

from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

from hipperf.fleet.gpus import MAX_AGE, MIN_ROUNDS, VERIFICATION, WHOLE_RUN, Gpu, summarize
from hipperf.fleet.jobs import are_close
from hipperf.grouping import grouped
from hipperf.results import parallel
from hipperf.results.model import CaseKey

Key = tuple[object, ...]


def _card(file: Gpu) -> Key:
    """AMD's partitions differ in the last digit of the PCI address, and NVIDIA's not at all."""
    host, address, _, rank = file.place
    return (host, address.rpartition(".")[0] or address) if address else (host, file.selector, rank)


def _function(file: Gpu) -> str:
    return (file.place.pci_address or "").partition(".")[2] or "0"


def _mark_partitions(files: list[Gpu]) -> None:
    """A card is partitioned if one job saw it as several devices."""
    for own in grouped(files, _card).values():
        for one, other in pairwise(own):
            differ = (one.selector, _function(one)) != (other.selector, _function(other))
            if differ and are_close(one.runs[0], other.runs[0]):
                one.is_partition = other.is_partition = True
        for file in own:
            file.is_partition |= file.selector.startswith("MIG-") or any(
                other.is_partition and other.facts == file.facts for other in own
            )


def _part(file: Gpu) -> Key:
    """Tells apart the devices of one card, which share its UUID."""
    function = _function(file)
    return file.model.quick, function, file.is_partition and function == "0" and file.selector


def _is_copy(file: Gpu, other: Gpu) -> bool:
    """A file without findings may also lie beside the copy that hipPerfDoctor --judge saved."""
    if other.is_checked and not file.is_checked:
        file = replace(file, checks=other.checks, is_checked=True)
    return replace(file, files=other.files, unchecked_files=other.unchecked_files) == other


def _without_copies(files: list[Gpu]) -> list[Gpu]:
    """A copy of a file, such as the one that `gzip --keep` makes, is no further round."""
    kept: list[Gpu] = []
    for file in sorted(files, key=lambda file: not file.is_checked):
        if not any(_is_copy(file, other) for other in kept):
            kept.append(file)
    return kept


def _rounds(file: Gpu) -> Counter[CaseKey]:
    return Counter({case: len(times) for case, times in file.times.items()}) + file.cold_rounds


def _redone(file: Gpu, newer: list[Gpu]) -> set[CaseKey]:
    """Returns the file's cases that newer files have measured in enough undisturbed rounds.

    The crash of a program, or the early end of a run, is among them once all its cases are.
    """
    had, again = _rounds(file), sum(map(_rounds, newer), Counter[CaseKey]())
    for case, rows in [*file.disturbed.items(), *file.failures.items()]:
        had[case] += len(rows)
    redone = {case for case, count in had.items() if again[case] >= min(count, MIN_ROUNDS)}
    crashes = {case for case in file.failures if case.name == case.program}
    for crash in crashes:
        own = {case for case in had | again if crash == WHOLE_RUN or case.program == crash.program}
        if own & again.keys() and (own & had.keys()) - crashes <= redone:
            redone.add(crash)
    return redone


def _were_checks_redone(file: Gpu, newer: list[Gpu]) -> bool:
    """One check may rest on the readings of another, so newer files must have made them all."""
    made = filter(file.has_made, file.checks)
    return all(any(other.has_made(name) for other in newer) for name in made)


def _may_show_fault(file: Gpu, newer: list[Gpu]) -> bool:
    """Without findings, any of a file's readings may be a fault until it has been taken again."""
    if file.checks_that_are("bad") and not _were_checks_redone(file, newer):
        return True
    is_read_again = any(other.is_checked and file.readings <= other.readings for other in newer)
    return bool(file.unchecked_files) and not is_read_again


class _Joined:
    """The results of one GPU, to which its files are added from the newest to the oldest."""

    def __init__(self, newest: Gpu, max_age: float) -> None:
        self._max_age = max_age
        self._dates: dict[CaseKey, float] = {}  # of the newest file that has the case
        self._files: list[Gpu] = []
        self.gpu = replace(
            newest,
            runs=[],
            files=[],
            checks={},
            unchecked_files=[],
            failures={},
            skipped={},
            times={},
            disturbed={},
            earlier_times={},
            earlier_dates={},
            replaced_files=[],
        )

    def _add_checks(self, file: Gpu, newer: list[Gpu]) -> None:
        """A worse verdict stands until newer files have made all of this file's checks again."""
        checks, is_redone = self.gpu.checks, _were_checks_redone(file, newer)
        for name, check in file.checks.items():
            if name == VERIFICATION and newer:
                continue  # gpu.failures has those of its failures that are not cleared
            if is_redone:
                check = next((one.checks[name] for one in newer if one.has_made(name)), check)
            if name not in checks or check.gravity > checks[name].gravity:
                checks[name] = check
        self.gpu.is_checked |= file.is_checked
        self.gpu.unchecked_files.extend(file.unchecked_files)

    def add(self, file: Gpu) -> None:
        gpu, newer = self.gpu, [other for other in self._files if other.date > file.date]
        self._files.append(file)
        gpu.runs.extend(file.runs)
        redone = _redone(file, newer) if newer else set()
        failures = {case: lines for case, lines in file.failures.items() if case not in redone}
        disturbed = {case: flags for case, flags in file.disturbed.items() if case not in redone}
        for case in [*file.times, *file.skipped, *file.disturbed]:
            self._dates.setdefault(case, file.date)
        fresh = [case for case in file.times if self._dates[case] == file.date]
        confirming = []
        if file.date >= gpu.date - self._max_age:
            gpu.facts, gpu.driver = file.facts | gpu.facts, gpu.driver or file.driver
            repeated = (case for case in file.times if self._dates[case] > file.date)
            confirming = [case for case in repeated if len(gpu.rounds(case)) < MIN_ROUNDS]
        if fresh or not newer or _may_show_fault(file, newer):
            self._add_checks(file, newer)
        elif not (failures or disturbed or confirming):
            gpu.replaced_files.extend(file.files)
            return
        gpu.files.extend(file.files)
        for joined, own in (gpu.failures, failures), (gpu.disturbed, disturbed):
            joined.update({case: joined.get(case, []) + lines for case, lines in own.items()})
        gpu.skipped |= {c: why for c, why in file.skipped.items() if self._dates[c] == file.date}
        gpu.times |= {case: gpu.times.get(case, []) + file.times[case] for case in fresh}
        for case in confirming:
            gpu.earlier_times.setdefault(case, []).extend(file.times[case])
        if newer:
            gpu.earlier_dates.update(dict.fromkeys(fresh, file.date))

    def retire(self, file: Gpu) -> None:
        """Adds the file of a card that this one has taken the place of."""
        self.gpu.runs.extend(file.runs)
        self.gpu.replaced_files.extend(file.files)


def join(files: list[Gpu], max_age: float) -> list[Gpu]:
    files = sorted(files, key=lambda file: -file.date)
    _mark_partitions(files)
    gpus: list[_Joined] = []
    by_uuid: dict[Key, _Joined] = {}
    by_slot: dict[Key, _Joined] = {}
    for _, same_date in groupby(files, lambda file: file.date):
        for alike in grouped(same_date, lambda file: file.place).values():
            for file in _without_copies(alike):
                uuid, slot = (file.uuid, *_part(file)), (*_card(file), *_part(file))
                owner, occupant = by_uuid.get(uuid), by_slot.get(slot)
                if not owner and occupant:
                    if not (file.uuid and occupant.gpu.uuid):
                        owner = occupant
                    elif not are_close(occupant.gpu.runs[0], file.runs[0]):
                        occupant.retire(file)
                        continue
                if not owner:
                    gpus.append(owner := _Joined(file, max_age))
                owner.add(file)
                by_slot.setdefault(slot, owner)
                if file.uuid:
                    by_uuid[uuid] = owner
    return [one.gpu for one in gpus]


def load(paths: list[Path], max_age: float = MAX_AGE) -> tuple[list[Gpu], list[str]]:
    """Returns the GPUs, and a line for each file that could not be read."""
    files, unreadable = [], []
    for _, file in parallel.summaries(paths, summarize):
        if isinstance(file, str):
            unreadable.append(file)
        else:
            files.append(file.compacted())
    return join(files, max_age), unreadable
