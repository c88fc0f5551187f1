"""Gives the verdict on a whole fleet."""

import math
from dataclasses import dataclass
from functools import cached_property

from hipperf.fleet.ranking import Ranking
from hipperf.fleet.runs import Model
from hipperf.fleet.standing import CONDEMNING, MEANINGS, NEXT_STEPS, VERDICTS, Standing
from hipperf.grouping import grouped
from hipperf.results.health import UPGRADE_STEP, Check
from hipperf.text import listing
from hipperf.verdict import DEFAULT_MUST_CATCH, Headlines, State, Subject, Verdict

TESTED_CASES = 10  # the slow cases that a GPU's subject names


@dataclass(frozen=True)
class Findings:
    groups: list[Ranking]
    missing: dict[str, str]  # each line, with its host or ""
    unreadable: list[str]
    not_read: list[str]
    tolerance: float
    listed_hosts: dict[str, str]  # the names in --hosts, by their lower case

    @property
    def standings(self) -> list[Standing]:
        return [standing for group in self.groups for standing in group.standings]

    def node(self, host: str) -> str:
        """Returns the name that --hosts has for a host, because the scheduler knows that one."""
        listed, name = self.listed_hosts, host.lower()
        return listed.get(name) or listed.get(name.partition(".")[0], host)

    @property
    def nodes(self) -> dict[str, list[Subject]]:
        """Returns the subjects of each host. The worst hosts and subjects come first."""
        subjects = (one for state in State for one in self.verdict.that_are(state) if one.host)
        return grouped(subjects, lambda subject: subject.host)

    @cached_property
    def verdict(self) -> Verdict:
        """Its subjects are the GPUs, whatever is missing, and the unreadable files."""
        verdict = Verdict("hipperf fleet", Headlines("PASSED", "FAILED", "UNDECIDED"))
        gpus = [(standing, group.model) for group in self.groups for standing in group.standings]
        for standing, model in sorted(gpus, key=lambda pair: VERDICTS.index(pair[0].verdict)):
            address = standing.gpu.place.pci_address
            name = standing.gpu.label + (f" at {address}" if address else "")
            _settle(subject := verdict.ask(title(model), name), standing)
            subject.host = self.node(standing.gpu.place.host)
        for word, lines in {"missing": self.missing, "unreadable": self.unreadable}.items():
            for line in lines:  # each begins with the host, rank or file that it is about
                subject = verdict.ask(word, line.partition(": ")[0])
                subject.host = self.node(self.missing.get(line, ""))
                subject.fail(word, line)
        files = {standing.gpu.newest.file for standing, _ in gpus}
        for subject in verdict.subjects:
            if subject.host in files:  # A file that names no host has its path in that place.
                subject.host = ""
        if passed := [standing for standing, _ in gpus if standing.verdict == "ok"]:
            is_wide = self.tolerance > DEFAULT_MUST_CATCH
            loss = f"a loss of over {self.tolerance:.0%}" if is_wide else "a doubling"
            percent = math.floor(round(100 * min(one.speed.judged_share for one in passed), 6))
            cases = "every warm case" if percent == 100 else f"{percent}% or more of the warm cases"
            verdict.scope = f"On each GPU that is ok, {loss} would have been caught in {cases}."
        if count := sum(not standing.gpu.is_checked for standing in passed):
            verdict.scope += f" The health of {count} was not judged. {UPGRADE_STEP}"
        runs = (run for one in passed for run in one.gpu.runs if run.file in one.gpu.files)
        if names := sorted({name for run in runs for name in run.own_bounds}):
            verdict.scope += f" These bounds were not the defaults: {listing(names)}."
        return verdict


def _settle(subject: Subject, standing: Standing) -> None:
    word = standing.verdict
    if word in CONDEMNING:
        subject.fail(word, MEANINGS[word])
    elif word == "ok":
        subject.clear(word, MEANINGS[word])
    else:
        subject.doubt(word, MEANINGS[word], NEXT_STEPS[word])
    if standing.speed.relative is not None:
        subject.details.append(f"speed: {standing.speed.relative:.1%} of its model's")
    subject.details += standing.details(TESTED_CASES)
    for check in standing.gpu.checks_that_are("bad") + standing.gpu.checks_that_are("warn"):
        subject.details.append(f"{check.verdict}: {check.title}: {check.figure}")
        subject.details += (f"    {line}" for line in explanation(check))


def title(model: Model) -> str:
    traits = [model.platform, model.architecture]
    if model.platform == "host":
        traits = ["host platform: these are not GPU figures"]
    traits += [f"1/{model.partitions} of a card"] if model.partitions > 1 else []
    traits += ["quick set"] if model.quick else []
    return f"{model.name} ({', '.join(filter(None, traits))})"


def explanation(check: Check) -> list[str]:
    return [f"expected: {check.expected}", f"likely cause: {check.cause}", f"try: {check.advice}"]
