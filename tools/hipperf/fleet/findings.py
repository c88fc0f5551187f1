"""Presents what was found in a fleet: as an exit code, as lines of text and as JSON."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from hipperf.dates import day
from hipperf.errors import EXIT_BAD, EXIT_CANNOT_JUDGE, EXIT_OK
from hipperf.fleet.faults import Fault
from hipperf.fleet.gpus import Gpu, Model
from hipperf.fleet.ranking import MIN_GPUS, MIN_ROUNDS, VERDICTS, Group, Standing
from hipperf.health import Check
from hipperf.model import DISTURBANCES, CaseKey
from hipperf.results import Json

SHOWN_HEALTHY = 8
SHOWN_DETAILS = 3
SHOWN_FILES = 8
SHOWN_UNHEALTHY = 8
SHOWN_HOST_CHARACTERS = 200
HEADINGS = ["verdict", "host", "PCI", "device", "rank", "link", "NUMA", "speed", "slow cases"]
CONDEMNING = {"failed", "slow", "unhealthy"}
MEANINGS = {
    "failed": "a case failed, or the run did not finish",
    "slow": "it is slower than the other GPUs of its model",
    "unhealthy": "one of its checks is bad",
    "disturbed": "it was not judged, because it was shared or throttled",
    "stale": "its results are much older than those of the others",
    "suspect": "it seems slow, but ran too few rounds to tell",
    "unranked": "too few other GPUs ran the same cases",
    "incomplete": "it lacks cases that the others ran",
    "ok": "no check is bad, and it keeps up with the others",
}
REMEDIES = {
    "shared": "stop the other process",
    "throttled": "check the GPU's cooling and power",
}


@dataclass(frozen=True)
class Findings:
    groups: list[Group]
    missing: list[str]
    unreadable: list[str]
    not_read: list[str] = field(default_factory=list)

    @property
    def verdicts(self) -> Counter[str]:
        return Counter(one.verdict for group in self.groups for one in group.standings)

    @property
    def exit_code(self) -> int:
        verdicts = self.verdicts
        if verdicts.keys() & CONDEMNING or self.missing or self.unreadable:
            return EXIT_BAD
        return EXIT_OK if verdicts.keys() <= {"ok"} else EXIT_CANNOT_JUDGE

    @property
    def replaced(self) -> list[str]:
        return [
            f"{file}: this GPU has newer results"
            for group in self.groups
            for standing in group.standings
            for file in standing.gpu.replaced_files
        ]

    @property
    def conclusion(self) -> str:
        verdicts = self.verdicts
        parts = [f"{verdicts[verdict]} {verdict}" for verdict in VERDICTS if verdicts[verdict]]
        if self.missing:
            parts.append("some missing")
        if self.unreadable:
            parts.append(f"{len(self.unreadable)} unreadable")
        word = {EXIT_OK: "PASSED", EXIT_BAD: "FAILED", EXIT_CANNOT_JUDGE: "UNDECIDED"}
        return f"{word[self.exit_code]}: {', '.join(parts)}"


def _link(gpu: Gpu) -> str:
    if gpu.lanes is None:
        return "-"
    return f"x{gpu.lanes}" + (f"/x{gpu.max_lanes}" if (gpu.max_lanes or 0) > gpu.lanes else "")


def cells(standing: Standing) -> list[str]:
    gpu, place = standing.gpu, standing.gpu.place
    values = [
        standing.verdict,
        place.host,
        place.pci_address,
        place.device,
        place.rank,
        _link(gpu),
        gpu.numa_node,
        None if standing.speed is None else f"{standing.speed:.1%}",
        f"{len(standing.slow_cases)}/{standing.compared_cases}",
    ]
    return ["-" if value is None else str(value) for value in values]


def _first(lines: list[str], count: int) -> list[str]:
    return lines if len(lines) <= count else [*lines[:count], f"and {len(lines) - count} more"]


def details(
    standing: Standing, labels: dict[CaseKey, str], shown: int = SHOWN_DETAILS
) -> list[str]:
    """Returns the reasons for a GPU's verdict, with at most `shown` of its cases."""
    gpu = standing.gpu
    lines = list(dict.fromkeys(standing.failures)) + [
        f"{labels[CaseKey(case.program, case.name)]}: {case.time_ns / 1e3:.3f} us, "
        f"{case.time_ns / case.median_ns:.2f} times the median's {case.median_ns / 1e3:.3f} us"
        for case in standing.slow_cases
    ]
    lines = _first(lines, shown)
    for flag, count in gpu.disturbances.items():
        rows = "1 row is" if count == 1 else f"{count} rows are"
        lines.append(f"not judged: {rows} flagged {flag}, because {DISTURBANCES[flag]}")
        lines.append(f"{REMEDIES[flag]}, then replace this GPU's results with a new run")
    if standing.stale_cases:
        oldest = min(date for date in [gpu.date, *gpu.earlier_dates.values()] if day(date))
        lines.append(
            f"{standing.stale_cases} of its cases ran long before its peers', as early as "
            f"{day(oldest)}: run it again, or raise --max-age"
        )
    if standing.verdict == "suspect":
        lines.append(f"too few rounds to tell: run again with --rounds {MIN_ROUNDS}")
    if standing.verdict == "unranked":
        lines.append(f"too few of its cases were measured by {MIN_GPUS} or more of this model")
    if absent := [labels[case] for case in standing.absent_cases]:
        lines.append(f"lacks {len(absent)} of its peers' cases: {', '.join(_first(absent, shown))}")
    return lines


def title(model: Model) -> str:
    platform = model.platform if model.is_gpu else "host platform: these are not GPU figures"
    return f"{model.name} ({platform}{', quick set' if model.quick else ''})"


def explanation(check: Check) -> Iterator[str]:
    yield f"    expected: {check.expected}"
    yield f"    likely cause: {check.cause}"
    yield f"    try: {check.advice}"


def _fault_lines(fault: Fault, show_all: bool) -> Iterator[str]:
    check, hosts = fault.check, fault.hosts
    if len(hosts) > SHOWN_HOST_CHARACTERS and not show_all:
        hosts = hosts[:SHOWN_HOST_CHARACTERS] + "..."
    yield f"{check.verdict}  {check.title}: {fault.extent}, on {hosts}"
    yield f"    {fault.gpus[0].label}: {check.figure}"
    yield from explanation(check)


def _shown(standings: list[Standing]) -> list[Standing]:
    """Leaves out the rows that say nothing new. The faults name the hosts of unhealthy GPUs."""
    room = {"ok": SHOWN_HEALTHY, "unhealthy": SHOWN_UNHEALTHY}
    seen: Counter[str] = Counter()
    shown = []
    for one in standings:
        seen[one.verdict] += 1
        if one.slow_cases or seen[one.verdict] <= room.get(one.verdict, len(standings)):
            shown.append(one)
    return shown


def reasons(standing: Standing, labels: dict[CaseKey, str]) -> list[str]:
    bad = [check.title for check in standing.gpu.checks_that_are("bad")]
    return details(standing, labels) + ([f"bad checks: {'; '.join(bad)}"] if bad else [])


def listed(group: Group, show_all: bool) -> tuple[list[Standing], list[str]]:
    """Returns the GPUs that get a row, and the lines that count the others."""
    standings = group.standings if show_all else _shown(group.standings)
    hidden = Counter(one.verdict for one in group.standings)
    hidden.subtract(one.verdict for one in standings)
    return standings, [
        f"and {hidden[verdict]} more {word} ones, which --all lists"
        for verdict, word in {"unhealthy": "unhealthy", "ok": "healthy"}.items()
        if hidden[verdict]
    ]


def summary(group: Group) -> str:
    count = len(group.standings)
    return f"{title(group.model)}: devices {count}, cases compared {group.compared_cases}"


def _group_lines(group: Group, show_all: bool) -> Iterator[str]:
    yield summary(group)
    standings, others = listed(group, show_all)
    rows = [HEADINGS, *map(cells, standings)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    below = [reasons(one, group.labels) for one in standings]
    for row, own_reasons in zip(rows, [[], *below], strict=True):
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
        yield from (f"    {reason}" for reason in own_reasons)
    yield from others
    for fault in group.faults:
        yield from _fault_lines(fault, show_all)
    yield ""


def unused_files(findings: Findings, show_all: bool) -> Iterator[tuple[str, str]]:
    """Yields "replaced" or "not read", and a line about a file."""
    for word, files in {"replaced": findings.replaced, "not read": findings.not_read}.items():
        yield from ((word, line) for line in (files if show_all else _first(files, SHOWN_FILES)))


def lines(findings: Findings, show_all: bool) -> Iterator[str]:
    for group in findings.groups:
        yield from _group_lines(group, show_all)
    yield from map("  ".join, unused_files(findings, show_all))
    yield from (f"missing  {line}" for line in findings.missing)
    yield from (f"unreadable  {line}" for line in findings.unreadable)
    yield findings.conclusion


def _gpu_document(standing: Standing) -> Json:
    gpu = standing.gpu
    return {
        "verdict": standing.verdict,
        **gpu.place._asdict(),
        "lanes": gpu.lanes,
        "max_lanes": gpu.max_lanes,
        "numa_node": gpu.numa_node,
        "speed": standing.speed,
        "compared_cases": standing.compared_cases,
        "slow_cases": [asdict(case) for case in standing.slow_cases],
        "failures": standing.failures,
        "disturbances": gpu.disturbances,
        "files": gpu.files,
        "replaced_files": gpu.replaced_files,
        "day": day(gpu.date),
        "stale_cases": standing.stale_cases,
        "absent_cases": [case._asdict() for case in standing.absent_cases],
        "checks": [asdict(check) for check in gpu.checks.values()],
    }


def _group_document(group: Group) -> Json:
    return group.model._asdict() | {
        "gpus": [_gpu_document(one) for one in group.standings],
        "faults": [
            asdict(fault.check) | {"gpus": len(fault.gpus), "hosts": fault.hosts}
            for fault in group.faults
        ],
    }


def document(findings: Findings) -> Json:
    return {
        "groups": [_group_document(group) for group in findings.groups],
        "missing": findings.missing,
        "unreadable": findings.unreadable,
        "not_read": findings.not_read,
    }
