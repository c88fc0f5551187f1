"""Finds what differs between the contexts of two runs, such as the driver or a variable."""

import json
from dataclasses import dataclass

from hipperf import privacy
from hipperf.results.model import REACH_KEY, Json, Results
from hipperf.results.reader import whole

# These keys differ between any two runs, or have a note of their own.
IGNORED_KEYS = {
    *("date", "command_line", "executable", "programs", "complete", "incomplete_reason", REACH_KEY),
    *(f"gpu_state.{key}" for key in ("core_mhz", "memory_mhz", "celsius", "watts", "processes")),
    *("checkup", "burn"),
}
MAX_DEPTH = 3


@dataclass(frozen=True)
class Difference:
    """A key of the context whose values differ. A side that lacks the key has None."""

    key: str
    old: str | None
    new: str | None

    def line(self, absent: str) -> str:
        """Returns words such as "driver_version: 13000 -> 13010"."""
        old, new = (absent if value is None else value for value in (self.old, self.new))
        return f"{self.key}: {old} -> {new}"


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
