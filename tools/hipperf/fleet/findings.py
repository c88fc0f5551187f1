"""Gives the verdict on a fleet, and the reasons for that of each GPU."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from hipperf.fleet.gpus import MIN_ROUNDS, UNOPTIMIZED, Model
from hipperf.fleet.ranking import MIN_GPUS, VERDICTS, Ranking, Standing
from hipperf.results.dates import day
from hipperf.results.health import UPGRADE_STEP, Check
from hipperf.results.model import DISTURBANCES, CaseKey
from hipperf.verdict import DEFAULT_MUST_CATCH, Headlines, Subject, Verdict

SHOWN_DETAILS = 3
TESTED_CASES = 10  # the slow cases that a GPU's subject names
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
    "unchecked": "a file without findings has readings that may show a fault",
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
    "unchecked": f"Their health was not judged. {UPGRADE_STEP}",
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
        if count := sum(one.verdict == "ok" and not one.gpu.is_checked for one, _ in gpus):
            verdict.scope += f" The health of {count} was not judged. {UPGRADE_STEP}"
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
        subject.details.append(f"{check.verdict}: {check.title}: {check.figure}")
        subject.details += (f"    {line}" for line in explanation(check))


def first(lines: list[str], count: int) -> list[str]:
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
    lines = first(lines, shown)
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
        "its health was not judged in {} of its files": gpu.unchecked_files,
        "much slower in some rounds of {} cases": [labels[c] for c in standing.erratic_cases],
        "lacks {} of its peers' cases, or rounds of them": [
            labels[c] for c in standing.absent_cases
        ],
        "lacks {} of its peers' checks": standing.absent_checks,
    }
    return lines + [
        f"{text.format(len(names))}: {', '.join(first(names, shown))}"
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
    yield f"expected: {check.expected}"
    yield f"likely cause: {check.cause}"
    yield f"try: {check.advice}"
