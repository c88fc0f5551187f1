"""Gives each case its verdict."""

import math

from hipperf.comparison import reproduce, statistics
from hipperf.comparison.model import Case, Verdict
from hipperf.comparison.statistics import Shift, Side
from hipperf.results import Results, Unmeasured

# exp() overflows above this value. Only a damaged file has such a ratio.
MAX_LOG_RATIO = 700.0
ORDER = {verdict: place for place, verdict in enumerate(Verdict)}


class _Evidence:
    """The times, failures and skips of one file, each by the name of the case."""

    def __init__(self, results: Results) -> None:
        self.rounds: dict[str, int] = {}
        self.sides: dict[str, Side] = {}
        for name, measurements in results.cases.items():
            # A case that one process measured twice is still one piece of evidence.
            times = {measurement.round: measurement.p10 for measurement in measurements}
            self.rounds[name] = len(times)
            self.sides[name] = statistics.summarize(list(times.values()))
        self.failed = _by_name(results.failed)
        self.skipped = _by_name(results.skipped)
        self.programs = {name: rows[0].program for name, rows in results.cases.items()}
        self.programs |= {row.name: row.program for row in results.failed + results.skipped}

    def nanoseconds(self, name: str) -> float | None:
        return math.exp(self.sides[name].center) if name in self.sides else None


def _by_name(rows: list[Unmeasured]) -> dict[str, str]:
    return {row.name: row.reason for row in rows}


def _fraction(log_ratio: float) -> float:
    return math.expm1(min(log_ratio, MAX_LOG_RATIO))


def _untimed_verdict(name: str, old: _Evidence, new: _Evidence) -> tuple[Verdict, str] | None:
    """Returns the verdict and its reason, or None if the verdict depends on the times."""
    in_old, in_new = name in old.sides, name in new.sides
    if name in new.failed:
        if name not in old.failed or (in_old and not in_new):
            return Verdict.FAILED, new.failed[name]
        if not (in_old and in_new):
            return Verdict.STILL_FAILING, new.failed[name]
    if not in_new:
        skipped = name in new.skipped
        return Verdict.VANISHED, f"skipped: {new.skipped[name]}" if skipped else "not in NEW"
    if not in_old:
        return Verdict.ADDED, "failed in OLD" if name in old.failed else ""
    return None


def _timed_verdicts(shifts: dict[str, Shift], min_effect: float) -> dict[str, Verdict]:
    margin = math.log1p(min_effect)
    slower = statistics.holm({name: shift.p_above(margin) for name, shift in shifts.items()})
    faster = statistics.holm({name: shift.p_below(-margin) for name, shift in shifts.items()})

    def verdict(name: str) -> Verdict:
        if name in slower:
            return Verdict.SLOWER
        if name in faster:
            return Verdict.FASTER
        low, high = shifts[name].interval()
        return Verdict.SAME if -margin < low and high < margin else Verdict.NOISY

    return {name: verdict(name) for name in shifts}


def judge(
    old_results: Results, new_results: Results, min_effect: float, rounds_needed: int
) -> list[Case]:
    """Judges every case that either file measured or that failed in NEW. The worst come first."""
    old, new = _Evidence(old_results), _Evidence(new_results)
    names = old.sides.keys() | new.sides.keys() | new.failed.keys()
    untimed = {name: found for name in names if (found := _untimed_verdict(name, old, new))}
    for name in names - untimed.keys():
        if min(old.rounds[name], new.rounds[name]) < rounds_needed:
            untimed[name] = Verdict.TOO_FEW_ROUNDS, ""
    shifts = {
        name: statistics.shift(old.sides[name], new.sides[name]) for name in names - untimed.keys()
    }
    timed = _timed_verdicts(shifts, min_effect)
    commands = reproduce.Commands(new_results)

    def case(name: str) -> Case:
        verdict, reason = untimed.get(name) or (timed[name], "")
        if name in new.failed and not reason:
            reason = f"fails at times in both: {new.failed[name]}"
        change = interval = None
        if name in old.sides and name in new.sides:
            change = _fraction(new.sides[name].center - old.sides[name].center)
        if name in shifts:
            low, high = shifts[name].interval()
            interval = _fraction(low), _fraction(high)
        program = new.programs[name] if name in new.programs else old.programs[name]
        return Case(
            name=name,
            program=program,
            verdict=verdict,
            old_rounds=old.rounds.get(name, 0),
            new_rounds=new.rounds.get(name, 0),
            old_ns=old.nanoseconds(name),
            new_ns=new.nanoseconds(name),
            change=change,
            interval=interval,
            reason=reason,
            command=commands.of(program, name),
        )

    return sorted(map(case, names), key=lambda c: (ORDER[c.verdict], -(c.change or 0), c.name))
