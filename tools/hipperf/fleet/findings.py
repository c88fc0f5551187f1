"""Presents what was found in a fleet: as a verdict, as lines of text and as JSON."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property

from hipperf.fleet.faults import Fault
from hipperf.fleet.gpus import MIN_ROUNDS, UNOPTIMIZED, Gpu, Model
from hipperf.fleet.ranking import MIN_GPUS, VERDICTS, Ranking, Standing
from hipperf.health import Check
from hipperf.results.dates import day
from hipperf.results.model import DISTURBANCES, CaseKey, Json
from hipperf.verdict import DEFAULT_MUST_CATCH, Headlines, Subject, Verdict

SHOWN_HEALTHY = 8
SHOWN_DETAILS = 3
TESTED_CASES = 10  # the slow cases that a GPU's subject names
SHOWN_FILES = 8
SHOWN_UNHEALTHY = 8
SHOWN_HOST_CHARACTERS = 200
HEADINGS = ["verdict", "host", "PCI", "device", "rank", "link", "NUMA", "speed", "slow cases"]
CONDEMNING = {"failed", "slow", "unhealthy"}
MEANINGS = {
    "failed": "a case failed, or the run did not finish",
    "slow": "it is slower than the other GPUs of its model",
    "unhealthy": "one of its checks is bad",
    "disturbed": "it was shared or throttled, or its build was not optimized",
    "stale": "its results are left from an earlier run",
    "suspect": "it seems slow, but in too few rounds to tell",
    "mismatched": "its driver differs from that of the others",
    "unranked": "too few other GPUs ran the same cases",
    "incomplete": "it lacks cases, rounds or checks that the others have",
    "noisy": "a doubling would have been missed in too many of its cases",
    "ok": "no check is bad, and it keeps up with the others",
}
NEXT_STEPS = {
    "disturbed": "Remove the disturbance, and run those nodes again.",
    "stale": "Run the stale nodes again.",
    "suspect": f"Run the suspect nodes again, with --rounds {MIN_ROUNDS} or more.",
    "mismatched": "Install one driver on all nodes, or judge each driver's nodes apart.",
    "unranked": f"Run the same cases on {MIN_GPUS} or more GPUs of each model.",
    "incomplete": "Run the same command on every node.",
    "noisy": "Run the same command on every node while it is idle, with more rounds.",
}
CAUSES = DISTURBANCES | {UNOPTIMIZED: "hipperf was built for debugging"}
REMEDIES = {
    "shared": "stop the other process",
    "throttled": "check the GPU's cooling and power",
    UNOPTIMIZED: "build it with -DCMAKE_BUILD_TYPE=Release",
}


@dataclass(frozen=True)
class Findings:
    groups: list[Ranking]
    missing: list[str]
    unreadable: list[str]
    not_read: list[str] = field(default_factory=list)
    tolerance: float = 0

    @cached_property
    def verdict(self) -> Verdict:
        """Its subjects are the GPUs, whatever is missing, and the unreadable files."""
        verdict = Verdict("hipperf fleet", Headlines("PASSED", "FAILED", "UNDECIDED"))
        gpus = [(standing, group) for group in self.groups for standing in group.standings]
        for standing, group in sorted(gpus, key=lambda pair: VERDICTS.index(pair[0].verdict)):
            address = standing.gpu.place.pci_address
            name = standing.gpu.label + (f" at {address}" if address else "")
            _settle(verdict.ask(title(group.model), name), standing, group)
        for word, lines in {"missing": self.missing, "unreadable": self.unreadable}.items():
            for line in lines:  # each begins with the host, rank or file that it is about
                verdict.ask(word, line.partition(": ")[0]).fail(word, line)
        if shares := [one.judged_share for one, _ in gpus if one.verdict == "ok"]:
            is_wide = self.tolerance > DEFAULT_MUST_CATCH
            loss = f"a loss of over {self.tolerance:.0%}" if is_wide else "a doubling"
            percent = math.floor(round(100 * min(shares), 6))
            cases = "every warm case" if percent == 100 else f"{percent}% or more of the warm cases"
            verdict.scope = f"On each GPU that is ok, {loss} would have been caught in {cases}."
        return verdict

    @property
    def replaced(self) -> list[str]:
        return [
            f"{file}: this GPU has newer results"
            for group in self.groups
            for standing in group.standings
            for file in standing.gpu.replaced_files
        ]


def _settle(subject: Subject, standing: Standing, group: Ranking) -> None:
    gpu, word = standing.gpu, standing.verdict
    if word in CONDEMNING:
        subject.fail(word, MEANINGS[word])
    elif word == "ok":
        subject.clear(word, MEANINGS[word])
    else:
        subject.doubt(word, MEANINGS[word], NEXT_STEPS[word])
    if standing.speed is not None:
        subject.details.append(f"speed: {standing.speed:.1%} of its model's")
    subject.details += details(standing, group.labels, TESTED_CASES)
    for check in gpu.checks_that_are("bad") + gpu.checks_that_are("warn"):
        subject.details += [f"{check.verdict}: {check.title}: {check.figure}", *explanation(check)]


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
        f"{case.time_ns / case.median_ns:.2f} times the model's {case.median_ns / 1e3:.3f} us"
        for case in standing.slow_cases
    ]
    lines = _first(lines, shown)
    for flag, count in gpu.disturbances.items():
        rows = "1 row is" if count == 1 else f"{count} rows are"
        lines.append(f"not judged: {rows} flagged {flag}, because {CAUSES[flag]}")
        lines.append(f"{REMEDIES[flag]}, then run this node again")
    if standing.stale_cases:
        oldest = day(min([gpu.date, *gpu.earlier_dates.values()])) or "an unknown date"
        lines.append(
            f"{standing.stale_cases} of its cases ran before its peers', as early as "
            f"{oldest}: run it again, or raise --max-age"
        )
    if standing.missed_job:
        lines.append(f"its file is from an earlier job; the newest has no rank {gpu.place.rank}")
    if standing.verdict == "suspect" and standing.slow_cases:
        lines.append(f"too few rounds to tell: run again with --rounds {MIN_ROUNDS}")
    if standing.verdict == "unranked":
        lines.append(f"too few of its cases were measured by {MIN_GPUS} or more of this model")
    if standing.verdict == "noisy":
        lines.append(f"a doubling would show in only {standing.judged_share:.0%} of the warm cases")
    lists = {
        "much slower in some rounds of {} cases": [labels[c] for c in standing.erratic_cases],
        "lacks {} of its peers' cases, or rounds of them": [
            labels[c] for c in standing.absent_cases
        ],
        "lacks {} of its peers' checks": standing.absent_checks,
    }
    return lines + [
        f"{text.format(len(names))}: {', '.join(_first(names, shown))}"
        for text, names in lists.items()
        if names
    ]


def title(model: Model) -> str:
    traits = [model.platform, model.architecture]
    if not model.is_gpu:
        traits = ["host platform: these are not GPU figures"]
    traits += [f"1/{model.partitions} of a card"] if model.partitions > 1 else []
    traits += ["quick set"] if model.quick else []
    return f"{model.name} ({', '.join(filter(None, traits))})"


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


def listed(group: Ranking, show_all: bool) -> tuple[list[Standing], list[str]]:
    """Returns the GPUs that get a row, and the lines that count the others."""
    standings = group.standings if show_all else _shown(group.standings)
    hidden = Counter(one.verdict for one in group.standings)
    hidden.subtract(one.verdict for one in standings)
    return standings, [
        f"and {hidden[verdict]} more {word} ones, which --all lists"
        for verdict, word in {"unhealthy": "unhealthy", "ok": "healthy"}.items()
        if hidden[verdict]
    ]


def summary(group: Ranking) -> str:
    count = len(group.standings)
    return f"{title(group.model)}: devices {count}, cases compared {group.compared_cases}"


def _group_lines(group: Ranking, show_all: bool) -> Iterator[str]:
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
    yield findings.verdict.closing_line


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
        "erratic_cases": [case._asdict() for case in standing.erratic_cases],
        "absent_checks": standing.absent_checks,
        "judged_share": standing.judged_share,
        "checks": [asdict(check) for check in gpu.checks.values()],
    }


def _group_document(group: Ranking) -> Json:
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
        "exit_code": findings.verdict.exit_code,
        "conclusion": findings.verdict.closing_line,
    }
