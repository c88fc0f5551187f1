"""What the nights of one machine say about each case, apart from the changes that were found.

The detector says what has changed. This says whether a change would have been seen, and whether a
case looks grossly worse although nothing was proved.
"""

import math
from itertools import pairwise

import numpy as np

from hipperf.grouping import grouped
from hipperf.history import robust
from hipperf.history.events import NEARLY_DOUBLED, newest_excess, suspect_limits
from hipperf.history.machines import RETIRED_SECONDS, Machine
from hipperf.history.model import MIN_NIGHTS, MIN_STEP_NIGHTS, Figure
from hipperf.results.model import CaseKey, unlike_lines
from hipperf.stats import Floats, medians
from hipperf.verdict import DEFAULT_MUST_CATCH, GROSS_RATIO

# A case looks grossly worse if it takes GROSS_RATIO times as long, and this many deviations longer.
GROSS_SIGMAS = 2.5
GROSS = math.log(GROSS_RATIO)


def _in_use(machine: Machine) -> list[CaseKey]:
    """Returns the cases that once ran, unless they were removed or --since accepts the gap."""
    ran: dict[CaseKey, float] = {}
    skipped: dict[CaseKey, float] = {}
    for file in machine.files:
        # A crash is recorded under its program's name, and is no case.
        failed = (case for case in file.failures if case.name != case.program)
        ran |= dict.fromkeys([*file.traits, *failed], file.date)
        skipped |= dict.fromkeys(file.skips, file.date)
    newest = machine.nights[-1].date
    cases = [case for case, date in ran.items() if date >= min(machine.since, newest)]
    recent = [one for one in cases if newest - max(ran[one], skipped.get(one, 0)) < RETIRED_SECONDS]
    # To lose most of the cases is more likely a broken job than a decision.
    most = max(len(night.measured) for night in machine.nights)
    return recent if 2 * len(recent) >= most else cases


def _log_times(machine: Machine, cases: list[CaseKey], usable_only: bool) -> Floats:
    return np.log(machine.values([Figure(case) for case in cases], usable_only))


def _without_bad_nights(logs: Floats) -> Floats:
    """Leaves out the earlier nights on which most cases were far slower than around them."""
    is_bad = medians((logs - robust.running_medians(logs)).T) > GROSS / 2
    is_bad[-MIN_STEP_NIGHTS:] = False
    return logs[~is_bad]


def _gross_limits(spreads: Floats) -> Floats:
    """Returns the limit for three nights: twice GROSS_SIGMAS, unless that would miss a doubling."""
    for_doubling = 0.99 * math.log1p(DEFAULT_MUST_CATCH) - spreads
    limits = np.clip(for_doubling, GROSS_SIGMAS * spreads, 2 * GROSS_SIGMAS * spreads)
    return np.maximum(limits, GROSS)


def _is_in_most(losses: Floats) -> bool:
    return bool(medians(losses[:, None])[0] >= GROSS)


class Cases:
    """The cases that a machine still measures. Each array has an item or a column for each."""

    def __init__(self, machine: Machine) -> None:
        self.machine, self.keys = machine, _in_use(machine)
        self.usable, self.every = (_log_times(machine, self.keys, one) for one in (True, False))
        self.is_current = self._is_current()
        self.first_watched = machine.first_watched
        self.rests_on_pool = bool(machine.pool) and len(machine.nights) < MIN_NIGHTS
        if machine.pool and self.rests_on_pool:  # Its newest night follows those of the pool.
            end = machine.pool.nights_before(machine.nights[-1].date)
            earlier = _log_times(machine.pool, self.keys, usable_only=True)[:end]
            self.usable, self.every = (
                np.vstack([earlier, one[-1:]]) for one in (self.usable, self.every)
            )
            self.first_watched = machine.pool.first_watched
        self.counts = np.isfinite(self.usable).sum(axis=0)

    def _is_current(self) -> list[bool]:
        """A case that runs on every night must be in the newest, and a weekly one in its week."""
        counted = [not night.is_old_commit for night in self.machine.nights]
        found = []
        for every, usable in zip(self.every[counted].T, self.usable[counted].T, strict=True):
            runs = np.flatnonzero(np.isfinite(every))[-MIN_NIGHTS:].tolist()
            period = min((b - a for a, b in pairwise(runs)), default=1)
            found.append(bool(np.isfinite(usable[-period:]).any()))
        return found

    def detectable_losses(self, min_effect: float) -> Floats:
        """Returns the losses that three nights would show, as a suspect or as grossly worse.

        Each is one standard deviation above its limit, for the noise of those nights.
        """
        rounds = self.machine.table.rounds
        _, spreads, count = newest_excess(self.usable, MIN_STEP_NIGHTS, rounds)
        limits = suspect_limits(spreads, count, MIN_STEP_NIGHTS, "time", rounds)
        as_suspect = np.maximum(limits, math.log1p(min_effect)) + spreads
        spreads = newest_excess(_without_bad_nights(self.usable), MIN_STEP_NIGHTS)[1]
        least = np.minimum(as_suspect, _gross_limits(spreads) + spreads)
        return np.asarray(np.expm1(least.clip(0, 100)))

    def gross_losses(self) -> Floats:
        """Returns the logarithm of each loss that looks gross, and 0 for the other cases."""
        watched = self.every[min(max(self.first_watched - 1, 0), len(self.every) - 1) :]
        first, last = (robust.packed(one)[0] for one in (watched, watched[::-1]))
        # The last three nights are all slow.
        lasting, spreads, count = newest_excess(_without_bad_nights(watched), MIN_STEP_NIGHTS)
        losses = [np.where((lasting > _gross_limits(spreads)) & (count > 3), lasting, 0)]
        # Only the first night or two were fast, or the loss came too unevenly for a drift.
        now = last[:MIN_STEP_NIGHTS].min(axis=0)
        total = now - first[:2].max(axis=0)
        losses.append(np.where(total > 3 * GROSS_SIGMAS * robust.noise(self.every), total, 0))
        losses.append(np.where(_is_in_most(now - first[0]), now - first[0], 0))
        # Slow nights have begun to come and go. With few rounds, single cases do so by chance.
        if len(watched) >= 2 * MIN_NIGHTS:
            third = np.sort(last[:MIN_NIGHTS], axis=0)[-MIN_STEP_NIGHTS]
            often = np.minimum(third, last[:MIN_STEP_NIGHTS].max(axis=0))
            often -= np.sort(first[:MIN_NIGHTS], axis=0)[-2]
            losses.append(np.where(self.machine.table.rounds > 2 or _is_in_most(often), often, 0))
        # Where the detector does not look, the last night alone counts.
        newest, spreads, _ = newest_excess(watched, 1)
        is_unwatched = (self.counts < MIN_NIGHTS) | np.isnan(self.usable[-1])
        is_slow_gpu = self.rests_on_pool and _is_in_most(newest)
        # With one round a night, the detector doubts even a whole program that has doubled.
        for own in grouped(range(len(newest)), lambda place: self.keys[place].program).values():
            is_unwatched[own] |= medians(newest[own, None])[0] >= NEARLY_DOUBLED
        is_slow = is_slow_gpu | (is_unwatched & (newest > GROSS_SIGMAS * spreads))
        worst = np.nan_to_num([*losses, np.where(is_slow, newest, 0)]).max(axis=0)
        return np.where(worst >= GROSS, worst, 0)

    def unlike_lines(self, case: CaseKey) -> str:
        """Returns why a figure of --figure no longer says what it did at first, or else ""."""
        machine = self.machine
        if case not in machine.nights[-1].file_with(case).printed:
            return ""
        files = [f for f in machine.files if case in f.printed and f.date >= machine.since]
        first, last = files[:-1][:MIN_STEP_NIGHTS], files[-1:]
        return unlike_lines(*([p for f in own for p in f.printed[case]] for own in (first, last)))

    def why_missing(self, case: CaseKey) -> str:
        nights = [night for night in self.machine.nights if not night.is_old_commit]
        file = nights[-1].file_with(case)
        if case in file.failures:
            return f"it failed: {file.failures[case][-1]}"
        if case in file.traits:
            return "the GPU was shared or throttled, or the build was not optimized"
        if case in file.skips:
            return f"skipped: {file.skips[case]}".strip(": ")
        return "not in the newest night"
