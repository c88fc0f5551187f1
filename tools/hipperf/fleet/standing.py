"""The verdict on one GPU, and the reasons for it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from hipperf.fleet import peers
from hipperf.fleet.gpus import Gpu
from hipperf.fleet.runs import MIN_ROUNDS, UNOPTIMIZED
from hipperf.fleet.speed import MIN_GPUS, Speed
from hipperf.results.dates import day
from hipperf.results.health import UPGRADE_STEP, lacks_needed_cases
from hipperf.results.model import DISTURBANCES, CaseKey

SHOWN_CASES = 3
MEANINGS = {  # a GPU gets the first verdict that applies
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
VERDICTS = list(MEANINGS)
CONDEMNING = ("failed", "slow", "unhealthy")
NEXT_STEPS = {
    "disturbed": "Remove the disturbance, and run those nodes again.",
    "stale": "Run the stale nodes again.",
    "suspect": f"Run the suspect nodes again, with --rounds {MIN_ROUNDS} or more.",
    "mismatched": "Install one driver on all nodes, or judge each driver's nodes apart.",
    "unranked": f"Run the same cases on {MIN_GPUS} or more GPUs of each model.",
    "unchecked": f"Their health was not judged. {UPGRADE_STEP}",
    "incomplete": "Run the same command on every node, while no other job holds a GPU.",
    "noisy": "Run the same command on every node while it is idle, with more rounds.",
}
CAUSES = DISTURBANCES | {UNOPTIMIZED: "hipperf was built for debugging"}
REMEDIES = {
    "shared": "stop the other process",
    "throttled": "check the GPU's cooling and power",
    UNOPTIMIZED: "build it with -DCMAKE_BUILD_TYPE=Release",
}


def first(lines: list[str], count: int = SHOWN_CASES) -> list[str]:
    return lines if len(lines) <= count else [*lines[:count], f"and {len(lines) - count} more"]


@dataclass
class Standing:
    gpu: Gpu
    speed: Speed
    failures: list[str]
    absent_cases: list[CaseKey]  # or with fewer rounds than its peers
    absent_checks: list[str]  # their titles
    stale_cases: int  # how many it measured long before its peers did
    missed_job: bool  # a later job has no file of its rank
    labels: dict[CaseKey, str]  # each case's name, with its program if another has that name too

    @cached_property
    def verdict(self) -> str:
        others = (verdict for verdict, _ in self._reasons())
        return "failed" if self.failures else min([self.speed.verdict, *others], key=VERDICTS.index)

    def _reasons(self) -> Iterator[tuple[str, str]]:
        """Yields the verdicts that apply, each with a line that says why."""
        gpu = self.gpu
        if bad := gpu.checks_that_are("bad"):
            yield "unhealthy", f"bad checks: {'; '.join(check.title for check in bad)}"
        for flag, count in gpu.disturbances.items():
            rows = "1 row is" if count == 1 else f"{count} rows are"
            yield "disturbed", f"not judged: {rows} flagged {flag}, because {CAUSES[flag]}"
            yield "disturbed", f"{REMEDIES[flag]}, then run this node again"
        if self.stale_cases:
            oldest = day(min(gpu.dates[case] for case in gpu.times)) or "an unknown date"
            cases = f"{self.stale_cases} of its cases ran before its peers'"
            yield "stale", f"{cases}, as early as {oldest}: run it again, or raise --max-age"
        if self.missed_job:
            yield "stale", f"it ran in an earlier job, and the newest has no rank {gpu.place.rank}"
        if any(check.name == peers.DRIVER for check in gpu.checks_that_are("warn")):
            yield "mismatched", f"its driver is {gpu.driver}"
        if lacks_needed_cases(case.name for case in gpu.skipped if case not in gpu.times):
            yield "incomplete", "the doctor had to skip its memory or its link"
        elif any(check.name == "memory-test" for check in gpu.checks_that_are("unknown")):
            yield "incomplete", "the doctor could not test its whole memory"
        erratic = [self.labels[case] for case in self.speed.erratic_cases]
        absent = [self.labels[case] for case in self.absent_cases]
        for verdict, text, names in (
            ("unchecked", "its health was not judged in {} of its files", gpu.unchecked_files),
            ("suspect", "much slower in some rounds of {} cases", erratic),
            ("incomplete", "lacks {} of its peers' cases, or rounds of them", absent),
            ("incomplete", "lacks {} of its peers' checks", self.absent_checks),
        ):
            if names:
                yield verdict, f"{text.format(len(names))}: {', '.join(first(names))}"

    def details(self, shown_cases: int = SHOWN_CASES) -> list[str]:
        cases = list(dict.fromkeys(self.failures))
        for name, program, time, usual, _ in self.speed.slow_cases:
            case = CaseKey(program, name)
            own, model = self.gpu.figure(case, time), self.gpu.figure(case, usual)
            ratio = f"{usual / time:.0%} of" if "GB/s" in own else f"{time / usual:.2f} times"
            cases.append(f"{self.labels[case]}: {own}, {ratio} the model's {model}")
        lines = first(cases, shown_cases) + [line for _, line in self._reasons()]
        if self.verdict == "suspect" and self.speed.slow_cases:
            lines.append(f"too few rounds to tell: run again with --rounds {MIN_ROUNDS}")
        elif self.verdict == "unranked":
            lines.append(f"too few of its cases were measured by {MIN_GPUS} or more of this model")
        elif self.verdict == "noisy":
            share = self.speed.judged_share
            lines.append(f"a doubling would show in only {share:.0%} of the warm cases")
        return lines
