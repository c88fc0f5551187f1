"""Finds what must be said of the two runs as wholes, such as that they are one and the same."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping
from os.path import realpath

from hipperf import privacy
from hipperf.compare import why
from hipperf.compare.evidence import Pairs
from hipperf.compare.model import Entry, Flaw
from hipperf.errors import UserError
from hipperf.results.model import DISTURBANCES, UNREAD, Results, is_unoptimized
from hipperf.text import listing

OUT_OF_BUDGET = "the --budget ran out"
LIBRARY_VARIABLES = ("LD_LIBRARY_PATH", "LD_PRELOAD")
# Two runs never agree in this many different times by chance.
LEAST_TELLING_TIMES = 16
WHY_ALONE = {
    "cold": "cold",
    "threads": "with several threads",
    "size": "too large to hold twice",
    "program": "of programs that cannot take turns",
    "unmatched": "that the other side did not measure at the same time",
}


def _figures(side: Results) -> set[tuple[str, float, float]]:
    return {(name, row.median, row.p10) for name, rows in side.cases.items() for row in rows}


def _is_one_run(old: Results, new: Results) -> bool:
    """A copy counts too, and so does a file that was cut from the other or joined into it."""
    fewer, more = sorted((_figures(old), _figures(new)), key=len)
    if not (fewer and fewer <= more):
        return False
    is_one_file = os.path.isfile(old.source) and realpath(old.source) == realpath(new.source)
    date = old.context.get("date")
    has_rounds_that_differ = len(fewer) > len({name for name, _, _ in fewer})
    is_of_one_date = has_rounds_that_differ and date is not None and date == new.context.get("date")
    return is_one_file or is_of_one_date or len({t for _, t, _ in fewer}) >= LEAST_TELLING_TIMES


def _idle_library_variables(old: Results, new: Results) -> list[str]:
    """Returns the variables that differ although both sides loaded the same libraries."""
    keys = ["runtime_library", "runtime_version", "driver_version", "driver_release"]
    if all(side.context.get("libraries") for side in (old, new)):
        keys.append("libraries")
    elif not old.context.get("runtime_library"):
        return []
    if any(old.context.get(key) != new.context.get(key) for key in keys):
        return []
    before, after = old.texts("environment"), new.texts("environment")
    # Without the list of libraries, nothing shows whether one was preloaded.
    names = LIBRARY_VARIABLES if "libraries" in keys else LIBRARY_VARIABLES[:1]
    return [name for name in names if before.get(name, "") != after.get(name, "")]


def _what_ran(side: Results) -> list[object]:
    variables = side.texts("environment").items()
    others = {name: value for name, value in variables if name not in LIBRARY_VARIABLES}
    return [others, *map(side.context.get, ("programs", "executable", "build", "labels"))]


def flaws(old: Results, new: Results) -> Iterator[Flaw]:
    if _is_one_run(old, new):
        yield Flaw("run named twice", "OLD and NEW hold the same run", "Name two runs.")
    if names := _idle_library_variables(old, new):
        library = old.context.get("runtime_library") or "the same libraries"
        yield Flaw(
            "library path without effect",
            f"{' and '.join(names)} differs, but both sides loaded {library}",
            "Check each side's libraries with ldd.",
            voids_times=_what_ran(old) == _what_ran(new),
        )
    for label, side in (("OLD", old), ("NEW", new)):
        if is_unoptimized(side.context):
            yield Flaw(
                "unoptimized side",
                f"{label} was built without optimization, so its figures are too slow",
                "Build with -DCMAKE_BUILD_TYPE=Release.",
            )
        reason = side.incomplete_reason or ""
        # A budget ends a run between whole programs, and a failure has a row of its own.
        is_explained = reason.startswith(OUT_OF_BUDGET) or (side.failed and "failed" in reason)
        if reason and not is_explained:
            reason = f"{label} is incomplete: {reason}"
            yield Flaw("unfinished side", reason, f"Measure {label} again.", voids_times=False)


def notes(old: Results, new: Results, cases: list[Entry]) -> Iterator[str]:
    """Says how the sides were measured, where that bears on the verdict."""
    if not new.is_gpu:
        yield "These figures are from the host platform, not from a GPU."
    if old.device["name"] != new.device["name"]:
        yield "The devices are different models, so a change need not be the software's."
    for label, side in (("OLD", old), ("NEW", new)):
        if side.incomplete_reason:
            yield f"{label} is incomplete: {side.incomplete_reason}."
        flags = Counter(f for rows in side.cases.values() for row in rows for f in row.disturbances)
        for flag, count in flags.items():
            yield f"{count} of {label}'s rows are `{flag}` and were left out: {DISTURBANCES[flag]}."
    if unread := sorted({row.program for row in new.skipped if row.reason == UNREAD}):
        yield f"Not judged, because no --figure reads their lines: {listing(unread, 10)}."
    if alone := Counter(case.alone for case in cases if case.alone).most_common():
        paired = f"Cases that took turns in slices: {sum(case.pairs > 0 for case in cases)}."
        others = ", ".join(f"{count} {WHY_ALONE.get(why, why)}" for why, count in alone)
        yield f"{paired} Measured in whole rounds instead: {others}."


def changed_driver_calls(pairs: Pairs) -> Iterator[str]:
    """These counts have no noise, so a change is noted even where the time cannot show it."""
    changes = [
        f"{key.name} ({why.became('driver_calls', *change)})"
        for key, pair in pairs.items()
        if (change := why.count_change(pair, "driver_calls"))
    ]
    if changes:
        yield f"The driver calls of one operation changed in {listing(changes, 5)}."


def check_library_paths(label: str, own: Mapping[str, str], other: Mapping[str, str]) -> None:
    """Refuses a side's library path that does not exist, because the loader would ignore it."""
    for name in LIBRARY_VARIABLES:
        usual = f"{os.environ.get(name, '')}:{other.get(name, '')}".split(":")
        for path in own.get(name, "").split(":"):
            # The loader searches for a bare name in LD_PRELOAD, and expands $ORIGIN and $LIB.
            is_plain = "$" not in path and (
                name != "LD_PRELOAD" or ("/" in path and " " not in path)
            )
            if path and is_plain and path not in usual and not os.path.exists(path):
                shown = privacy.without_credentials(path)
                raise UserError(f"{label}'s {name} names {shown}, which does not exist")
