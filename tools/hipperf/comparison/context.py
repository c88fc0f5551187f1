"""Finds what differs between the contexts of two runs, such as the driver or a variable."""

import json

from hipperf.comparison.model import Difference
from hipperf.results import Json, Results, whole

# These keys differ between any two runs, or have a note of their own.
IGNORED_KEYS = {"date", "command_line", "executable", "programs", "complete", "incomplete_reason"}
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
        if before.get(key) != after.get(key)
    ]


def notes(old: Results, new: Results) -> list[str]:
    found = []
    if not new.is_gpu:
        found.append("These figures are from the host platform, not from a GPU.")
    if old.device["name"] != new.device["name"]:
        found.append("The devices are different models, so a change need not be the software's.")
    before, after = _flatten(old.context), _flatten(new.context)
    library, search_path = before.get("runtime_library"), "environment.LD_LIBRARY_PATH"
    same_library = library and library == after.get("runtime_library")
    if same_library and before.get(search_path) != after.get(search_path):
        found.append(f"LD_LIBRARY_PATH differs, but both sides loaded {library}.")
    for label, results in (("OLD", old), ("NEW", new)):
        if reason := results.incomplete_reason:
            found.append(f"{label} is incomplete: {reason}")
    return found
