"""Turns what the tests found about a case, a group or a metric into a row of the comparison."""

import math

from hipperf.compare.evidence import Pair
from hipperf.compare.groups import Group
from hipperf.compare.metrics import NANOSECONDS, Reading
from hipperf.compare.model import CaseVerdict, Entry
from hipperf.compare.warning_signs import least_noticed
from hipperf.compare.wording import LARGEST_STATED_LOSS
from hipperf.results.model import CaseKey, Measurement
from hipperf.results.reproduce import Commands
from hipperf.stats import Shift

# exp() overflows above this value. Only a damaged file has such a ratio.
MAX_LOG_RATIO = 700.0


def _fraction(log_ratio: float) -> float:
    return math.expm1(min(log_ratio, MAX_LOG_RATIO))


def _interval(shift: Shift) -> tuple[float, float]:
    low, high = shift.interval()
    return _fraction(low), _fraction(high)


def _why_alone(rows: list[Measurement]) -> str:
    """A side that says "unmatched" only knows that the other did not come. That one knows why."""
    return min((row.alone for row in rows if row.alone), key="unmatched".__eq__, default="")


def case_row(
    key: CaseKey,
    pair: Pair,
    verdict: CaseVerdict,
    reason: str,
    shift: Shift | None,
    log_detectable: float | None,
    part_of: str | None,
    commands: Commands,
) -> Entry:
    program, name = key
    old, new = pair.old, pair.new
    rows = [*new.rows, *old.rows, *new.disturbed]
    is_cold = any("cold" in row.flags for row in rows)
    if (
        is_cold
        and verdict is CaseVerdict.NOISY
        and (log_detectable or 0) > math.log1p(LARGEST_STATED_LOSS)
    ):
        log_detectable = None
    new_ns = math.exp(new.side.center) if new.rounds else None
    if pair.ratios:
        # The paired change is far more exact than either time, so the row's times follow it.
        new_ns = math.exp(min(old.side.center + pair.change, MAX_LOG_RATIO))
    return Entry(
        name=name,
        program=program,
        verdict=verdict,
        old_rounds=old.rounds,
        new_rounds=new.rounds,
        old_ns=math.exp(old.side.center) if old.rounds else None,
        new_ns=new_ns,
        change=_fraction(pair.change) if pair.rounds else None,
        interval=_interval(shift) if shift else None,
        reason=reason,
        command=commands.of(program, name),
        detectable=None if log_detectable is None else _fraction(log_detectable),
        part_of=part_of,
        is_cold=is_cold,
        noticeable=_fraction(least_noticed(shift)) if shift else math.inf,
        is_optional=verdict is CaseVerdict.ADDED
        or (verdict is CaseVerdict.SKIPPED and not old.failures),
        pairs=len(pair.ratios),
        alone="" if pair.ratios else _why_alone(rows),
    )


def group_row(group: Group, commands: Commands) -> Entry:
    programs = list(dict.fromkeys(program for program, _ in group.members))
    is_program = group.kind == "program"
    whose = "of this program" if is_program else "with this value"
    return Entry(
        name=group.name,
        program=programs[0] if len(programs) == 1 else "",
        verdict=CaseVerdict.SLOWER,
        old_rounds=group.rounds[0],
        new_rounds=group.rounds[1],
        old_ns=math.exp(group.old.center),
        new_ns=math.exp(min(group.old.center + group.shift.estimate, MAX_LOG_RATIO)),
        change=_fraction(group.shift.estimate),
        interval=_interval(group.shift),
        reason=f"the {len(group.members)} cases {whose} are slower together",
        command=commands.of(group.name, group.name)
        if is_program
        else commands.of(*group.members[0]),
        group=group.kind,
    )


def metric_row(reading: Reading, verdict: CaseVerdict, commands: Commands) -> Entry:
    program, name = reading.key
    factor = NANOSECONDS.get(reading.unit)
    values = f"from {reading.old:.6g} to {reading.new:.6g} {reading.unit}".rstrip()
    return Entry(
        name=name,
        program=program,
        verdict=verdict,
        old_rounds=reading.rounds[0],
        new_rounds=reading.rounds[1],
        old_ns=reading.old * factor if factor else None,
        new_ns=reading.new * factor if factor else None,
        change=_fraction(reading.shift.estimate) if reading.is_ratio else None,
        interval=_interval(reading.shift) if reading.is_ratio else None,
        reason=f"{reading.name} went {values}",
        command=commands.of(program, name),
        metric=reading.name,
    )
