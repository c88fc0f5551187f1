"""The notes that say how the two sides of a comparison were measured."""

from collections import Counter

from hipperf.compare.model import Entry
from hipperf.results.model import DISTURBANCES, Results

WHY_ALONE = {
    "cold": "cold",
    "threads": "with several threads",
    "size": "too large to hold twice",
    "program": "of programs that cannot take turns",
    "unmatched": "that the other side did not measure at the same time",
}


def of_runs(old: Results, new: Results) -> list[str]:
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


def of_method(cases: list[Entry]) -> list[str]:
    """Says which cases `hipperf ab` could not measure in turns."""
    counts = Counter(case.alone for case in cases if case.alone)
    kinds = ", ".join(f"{count} {WHY_ALONE.get(why, why)}" for why, count in counts.most_common())
    paired = sum(case.pairs > 0 for case in cases)
    text = f"Cases that took turns in slices: {paired}. Measured in whole rounds instead: {kinds}."
    return [text] if counts else []
