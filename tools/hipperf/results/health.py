"""Reads the findings about a GPU's health that a result file stores. src/doctor/ makes them."""

import math
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from itertools import chain

import msgspec

from hipperf import privacy
from hipperf.results.model import Json, Measurement, Results, number

UPGRADE_STEP = "Run hipPerfDoctor --judge FILE --json FILE on each unpacked file; it needs no GPU."
MILDEST_FIRST = ("unknown", "ok", "warn", "bad")
# The cases from which the checks take their figures.
LATENCY_CASES = "doctor/(launch|allocation)|launch/(enqueue/idle|round-trip/hipStream)"
BANDWIDTH_CASES = (
    "doctor/(memory|link|peer)|bandwidth/(read|write)/traffic/[0-9]+GiB"
    "|link/(H2D|D2H|both)/engine/512MiB|hipMemcpyAsync/(H2D|D2H)/pinned/(16|512)MiB"
)
LONGEST_HEALTHY_NS = 200e3
FAULT_READINGS = (
    "expected|errors|throttled|retirement|recover|peer_links_(down|lost)|peers_over_pcie"
)
MOST_PCIE_BYTES_PER_SECOND = 64e9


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
    own_bounds: tuple[str, ...] = ()  # the names of those that --limits changed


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
    own = tuple(judged["limits"]) if isinstance(judged.get("limits"), dict) else ()
    return Checkup(tuple(checks), str(verdict), str(answer), own_bounds=own)


def lacks_needed_cases(skipped: Iterable[str]) -> bool:
    """Says whether the doctor had to skip a case that it needs, as when the memory is held."""
    return any(re.match("doctor/(memory|compute|burn|link/(H2D|D2H))", name) for name in skipped)


def _has_poor_figure(name: str, rounds: list[Measurement]) -> bool:
    if re.match(LATENCY_CASES, name):
        return min(row.median for row in rounds) > LONGEST_HEALTHY_NS
    if not re.match(BANDWIDTH_CASES, name):
        return bool(re.match("doctor/(compute|burn)|arithmetic/", name))
    best = max(rounds, key=lambda row: row.bytes_per_second or 0)
    least_share = 0.25 if "/both" in name else 0.5
    return (
        not best.limit or (best.bytes_per_second or 0) < least_share * best.limit.bytes_per_second
    )


def _may_have_left_nvlink(results: Results) -> bool:
    return bool(re.search("SXM|[HB][123]00", str(results.device.get("name")))) and any(
        max(row.bytes_per_second or 0 for row in rounds) < MOST_PCIE_BYTES_PER_SECOND
        for name, rounds in results.cases.items()
        if name.startswith("doctor/peer/")
    )


def may_show_fault(results: Results) -> bool:
    """Says whether a file without findings must be judged before it can pass on its speed.

    This gives no verdict. It is cruder and stricter than the checks, and a test holds it to notice
    everything that they call `bad`.
    """
    readings, link = results.table("checkup"), results.device.get("link")
    link = link if isinstance(link, dict) else {}
    return (
        any(readings[key] for key in readings if re.search(FAULT_READINGS, key))
        or _may_have_left_nvlink(results)
        or any(
            (number(holder.get(key)) or math.inf) < (number(link.get(f"max_{key}")) or 0)
            for holder in (readings, link)
            for key in ("lanes", "gigatransfers_per_second")
        )
        or any(_has_poor_figure(*case) for case in results.cases.items())
        or any(re.search("BLOCKING|SERIALIZE", name) for name in results.table("environment"))
    )
