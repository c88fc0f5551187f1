"""Finds what differs between the contexts of two runs, such as the driver or a variable."""

import json
from collections import Counter

from hipperf import privacy
from hipperf.comparison.model import Difference, Entry
from hipperf.comparison.sequential import REACH_KEY
from hipperf.model import DISTURBANCES
from hipperf.results import Json, Results, whole

# These keys differ between any two runs, or have a note of their own.
IGNORED_KEYS = {
    *("date", "command_line", "executable", "programs", "complete", "incomplete_reason", REACH_KEY),
    *(f"gpu_state.{key}" for key in ("core_mhz", "memory_mhz", "celsius", "watts", "processes")),
    "checkup",
}
WHY_ALONE = {
    "cold": "cold",
    "threads": "with several threads",
    "size": "too large to hold twice",
    "program": "of programs that cannot take turns",
    "unmatched": "that the other side did not measure at the same time",
}
MAX_DEPTH = 3


def _flatten(holder: Json, prefix: str = "", depth: int = 1) -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in holder.items():
        if value is None or prefix + key in IGNORED_KEYS:
            continue
        if isinstance(value, dict) and depth < MAX_DEPTH:
            flat |= _flatten(value, f"{prefix}{key}.", depth + 1)
        else:
            flat[prefix + key] = value if isinstance(value, str) else json.dumps(whole(value))
    return flat


def differences(old: Results, new: Results) -> list[Difference]:
    before, after = _flatten(old.context), _flatten(new.context)
    return [
        Difference(key, before.get(key), after.get(key))
        for key in sorted(before.keys() | after.keys())
        if privacy.differ(before.get(key), after.get(key))
    ]


def notes(old: Results, new: Results) -> list[str]:
    found = []
    if not new.is_gpu:
        found.append("These figures are from the host platform, not from a GPU.")
    if old.device["name"] != new.device["name"]:
        found.append("The devices are different models, so a change need not be the software's.")
    for label, results in (("OLD", old), ("NEW", new)):
        if reason := results.incomplete_reason:
            found.append(f"{label} is incomplete: {reason}.")
        flags = Counter(f for rows in results.cases.values() for r in rows for f in r.disturbances)
        found += [
            f"{count} of {label}'s rows are `{flag}` and were left out: {DISTURBANCES[flag]}."
            for flag, count in flags.items()
        ]
    return found


def method_notes(cases: list[Entry]) -> list[str]:
    """Says which cases `hipperf ab` could not measure in turns."""
    counts = Counter(case.alone for case in cases if case.alone)
    kinds = ", ".join(f"{count} {WHY_ALONE.get(why, why)}" for why, count in counts.most_common())
    paired = sum(case.pairs > 0 for case in cases)
    text = f"Cases that took turns in slices: {paired}. Measured in whole rounds instead: {kinds}."
    return [text] if counts else []
