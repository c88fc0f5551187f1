"""Reads the findings about a GPU's health that a result file stores. src/doctor/ makes them."""

import math
import re
import zlib
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from itertools import chain

import msgspec

from hipperf import privacy
from hipperf.results.axes import PEAK_FAMILIES
from hipperf.results.model import Json, Results, number

UPGRADE_STEP = "Run hipPerfDoctor --judge FILE --json FILE, which needs no GPU."
MILDEST_FIRST = ("unknown", "ok", "warn", "bad")


@dataclass(frozen=True)
class Check:
    name: str
    title: str
    verdict: str  # ok, warn, bad or unknown
    figure: str
    expected: str
    cause: str = ""  # the likely cause of a finding
    advice: str = ""  # the next thing to try

    @property
    def gravity(self) -> int:
        return MILDEST_FIRST.index(self.verdict)


@dataclass(frozen=True)
class Checkup:
    checks: tuple[Check, ...]
    verdict: str  # ok, warn, bad or undecided
    answer: str
    is_current: bool = True  # False if the file has no findings that fit its rows


def _reading_lines(path: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _reading_lines(f"{path}/{key}", inner)
    elif isinstance(value, str):
        yield f"{path} {value}"
    elif isinstance(value, int | float) and abs(value) < 1e300:
        yield f"{path} {value:.9g}"


def _checksum(results: Results) -> int:
    """Gives the same number as Evidence::checksum in src/doctor/evidence.cpp."""
    rows = (
        " ".join([row.name, f"{row.median:.9g}", f"{row.bytes_per_second or 0:.9g}", *row.flags])
        for row in chain.from_iterable(results.cases.values())
    )
    failures = (row.name for row in results.failed)
    lines = chain(rows, failures, _reading_lines("checkup", results.context.get("checkup")))
    return sum(zlib.crc32(line.encode(errors="replace")) for line in lines) % 2**32


def _checks(stored: Json) -> list[Check]:
    """Returns no checks if any is damaged. An earlier release may have quoted a secret in one."""
    try:
        checks = msgspec.convert(stored.get("findings"), list[Check])
    except msgspec.ValidationError:
        return []
    if any(check.verdict not in MILDEST_FIRST for check in checks):
        return []
    return [Check(*map(privacy.without_credentials, astuple(check))) for check in checks]


def not_judged(why: str, stored: Json) -> Checkup:
    """Keeps the faults among the stored findings, since losing them could turn into a pass."""
    faults = tuple(check for check in _checks(stored) if check.verdict in ("warn", "bad"))
    answer = f"The GPU's health was not judged, because {why}. {UPGRADE_STEP}"
    if bad := ", ".join(check.title for check in faults if check.verdict == "bad"):
        return Checkup(faults, "bad", f"These checks were bad earlier: {bad}. {answer}", False)
    return Checkup(faults, "undecided", answer, False)


def checkup_of(results: Results) -> Checkup:
    """Returns the file's findings if they fit its rows, and otherwise says that it has none.

    The doctor of an earlier release stored findings without `judged`, by rules that passed more.
    """
    stored = results.stored_health
    checks, judged = _checks(stored), stored.get("judged")
    verdict, answer = stored.get("verdict"), stored.get("answer")
    is_whole = checks and verdict in ("ok", "warn", "bad", "undecided") and isinstance(answer, str)
    if not (is_whole and isinstance(judged, dict)):
        return not_judged("its file has no findings by this release's rules", stored)
    if number(judged.get("checksum"), above=-1) != _checksum(results):
        return not_judged("its file has been changed since its findings were made", stored)
    return Checkup(tuple(checks), str(verdict), str(answer))


def may_show_fault(results: Results) -> bool:
    """Says whether a file without findings has anything in it that a healthy GPU's would not.

    Such a file must be judged before it can pass. Any other can pass on its speed alone.
    """
    readings, link = results.table("checkup"), results.device.get("link")
    link = link if isinstance(link, dict) else {}
    peaks = (
        max(row.bytes_per_second or 0 for row in rows) / rows[0].limit.bytes_per_second
        for rows in results.cases.values()
        if rows[0].limit and rows[0].axes.get("family") in (*PEAK_FAMILIES, "doctor")
        if "both" not in rows[0].axes.values()  # a healthy H100 reached only 48% both ways
    )
    return (
        any(readings[key] for key in readings if re.search("errors|throttled", key))
        or any(
            (number(holder.get(key)) or math.inf) < (number(link.get(f"max_{key}")) or 0)
            for holder in (readings, link)
            for key in ("lanes", "gigatransfers_per_second")
        )
        or any(share < 0.5 for share in peaks)
        or any(re.search("BLOCKING|SERIALIZE", name) for name in results.table("environment"))
    )
