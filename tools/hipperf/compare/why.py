"""Says where a slower case's added time went, from what the programs counted in its timed spans."""

import math
import re
from statistics import median, quantiles
from typing import NamedTuple

from hipperf.compare.evidence import Pair, Rounds
from hipperf.compare.model import CaseVerdict, Entry
from hipperf.results.model import COUNTS, PRINTED, Measurement

# A count that grew by less than this share does not explain anything.
LEAST_GROWTH = 0.02
# Nor does one whose further events would each have had to take longer than this.
MOST_EVENT_NS = {"driver_calls": 1e9, "page_faults": 1e6, "sleeps": 1e8}
# The host or the device is named if it has this share of the added time.
MOST = 2 / 3
WAITING_CALL = re.compile(r"hip\w+(Synchronize|Query)\b")


class Why(NamedTuple):
    cause: str  # a key of COUNTS, or host, device, both, call or unknown
    sentence: str


def _metric(row: Measurement, name: str) -> float | None:
    return next((one.value for one in row.metrics if one.name == name), None)


def _values(side: Rounds, name: str) -> list[float]:
    return [value for row in side.rows.values() if (value := _metric(row, name)) is not None]


def count_change(pair: Pair, name: str) -> tuple[float, float] | None:
    """Returns both counts, if most processes of one side have more than most of the other."""
    sides = _values(pair.old, name), _values(pair.new, name)
    if not all(sides):
        return None
    fewer, more = sorted(quantiles([*side, *side], method="inclusive") for side in sides)
    if more[0] <= fewer[-1] * (1 + LEAST_GROWTH):
        return None
    return median(sides[0]), median(sides[1])


def microseconds(ns: float) -> str:
    return f"{ns / 1000:.{'3g' if ns < 1e5 else '0f'}} us"


def became(name: str, old: float, new: float) -> str:
    return f"{round(old, 3):g} {COUNTS[name]} became {round(new, 3):g}"


def _shares(pair: Pair, old_ns: float, new_ns: float) -> list[float] | None:
    """Returns the host's share on each side, or None if the call itself waits for the device."""
    sides, first = (pair.old, pair.new), next(iter(pair.new.rows.values()))
    enqueues = [_values(side, "enqueue_us") for side in sides]
    times = zip(enqueues, (old_ns, new_ns), strict=True)
    of_calls = [median(us) * 1e3 / ns for us, ns in times] if all(enqueues) else None
    if first.timer == "events":
        if of_calls and "ungated" in first.flags:
            return [min(share, 1) for share in of_calls]
        # Behind the gate, the host's time is not in the figure. A call that blocks has no gate.
        return None if of_calls and first.batch <= 1 and of_calls[1] > MOST else [0, 0]
    if of_calls and not first.wait_share:
        return of_calls
    shares = [1 - median(row.wait_share or 0 for row in side.rows.values()) for side in sides]
    return None if first.bytes_per_second and min(shares) > MOST else shares


def _where(pair: Pair, old_ns: float, new_ns: float) -> Why:
    rows = [*pair.new.rows.values(), *pair.old.rows.values()]
    if units := [one.unit for one in rows[0].metrics if one.name == PRINTED]:
        before, after = (median(_values(side, PRINTED) or [0]) for side in (pair.old, pair.new))
        unit = next((f" {m.unit}" for m in rows[-1].metrics[:1] if m.unit != units[0]), "")
        return Why("unknown", f"It printed {after:g} {units[0]} in place of {before:g}{unit}.")
    if any(row.wait_share is None and row.timer != "events" for row in rows):
        return Why("unknown", "A side is from a release that did not record where the time goes.")
    added = f"The added {microseconds(new_ns - old_ns)}"
    if not (shares := _shares(pair, old_ns, new_ns)):
        return Why("call", f"{added} is inside the call, which itself waits for the data to move.")
    if WAITING_CALL.match(rows[0].name):
        return Why("call", f"{added} is inside the call, which is itself a wait for the device.")
    host = (shares[1] * new_ns - shares[0] * old_ns) / (new_ns - old_ns)
    if shares == [1, 1]:
        return Why("host", f"{added} is the host's time in the calls. No separate wait is timed.")
    if host >= MOST:
        return Why("host", f"{added} is the host's time in the calls, and not the device's.")
    if host <= 1 - MOST and rows[0].timer != "events":
        return Why("device", f"{added} is in the wait for the device, and not in the other calls.")
    if host <= 1 - MOST:
        return Why("device", f"{added} is the device's time, and not the host's in the calls.")
    return Why("both", f"{added} is {host:.0%} the host's time, and the rest the device's.")


def _of_time(pair: Pair, old_ns: float, new_ns: float) -> Why:
    """`new_ns` must be above `old_ns`. A count that grew comes first, as it needs no clock."""
    grown = {
        name: change
        for name in COUNTS
        if (change := count_change(pair, name))
        and (change[1] - change[0]) * MOST_EVENT_NS[name] > new_ns - old_ns
    }
    where = _where(pair, old_ns, new_ns)
    if not grown:
        return where
    counts = ", and ".join(became(name, *change) for name, change in grown.items())
    # A host that waits longer for the device sleeps or asks the driver more often as a result.
    cause = where.cause if where.cause == "device" else next(iter(grown))
    return Why(cause, f"For each operation, {counts}. {where.sentence}")


def _of_metric(pair: Pair, name: str) -> Why:
    """Explains a slower metric. `enqueue_us` is the host's time by definition."""
    if name == "enqueue_us":
        found = Why("host", "The added time is the host's in the call, and not the device's.")
    else:
        found = Why("unknown", "")
    if (change := count_change(pair, "driver_calls")) and change[1] > change[0]:
        counts = f"For each operation, {became('driver_calls', *change)}."
        return Why("driver_calls", f"{counts} {found.sentence}".strip())
    return found


def add(entry: Entry, pair: Pair, min_effect: float) -> None:
    """Gives the entry its `cause` and `why`, if it is slower or looks so."""
    is_slower = entry.verdict in (CaseVerdict.SLOWER, CaseVerdict.ACCEPTED)
    is_suspect = (entry.change or 0) > min_effect and (entry.warning or entry.part_of)
    old_ns, new_ns = entry.old_ns or math.inf, entry.new_ns or 0
    if entry.metric and is_slower:
        entry.cause, entry.why = _of_metric(pair, entry.metric)
    elif entry.is_case and new_ns > old_ns and (is_slower or is_suspect):
        entry.cause, entry.why = _of_time(pair, old_ns, new_ns)
    elif is_slower:
        entry.cause, entry.why = "unknown", "Only some of NEW's processes are slower."
