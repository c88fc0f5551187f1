"""Samples the slower cases on both sides with Linux perf, and names what has gained time.

The program notes its timed spans (src/measure/probes.h), and only the samples within them count. So
set-up and verification stay out of the profile.
"""

import math
import re
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from hipperf.arguments import without_options
from hipperf.compare.model import CaseVerdict, Comparison, Entry, Gain
from hipperf.compare.why import microseconds
from hipperf.errors import UserError
from hipperf.processes.process import Job, run_process, temporary_path
from hipperf.processes.stopping import Stop
from hipperf.results import reader
from hipperf.results.model import CaseKey, number
from hipperf.results.reproduce import SELECTING_OPTIONS, filter_for
from hipperf.run.rounds import Runner
from hipperf.run.series import Series

MOST_CASES = 5
SECONDS = 1.0  # of timed spans on each side
MOST_PASSES = 100_000
PERIOD_NS = 100_000
LEAST_SAMPLES = 100
# A gain is named if it is this many standard errors, and this share of all gains.
LEAST_ERRORS = 4
LEAST_SHARE = 0.1
UNKNOWN = "[unknown]"
_SAMPLE = re.compile(r"^ *(\d+)\.(\d{9}): +[0-9a-f]+ (.*) \((.*)\)$", re.MULTILINE)

Place = tuple[str | None, str]  # a function and its library, or None and a library


class NoProfile(Exception):
    """Its text says why."""


def samples_within(script: str, spans: bytes) -> Counter[Place]:
    """Counts the lines of `perf script` that lie in the spans, by function and by library."""
    samples = _SAMPLE.findall(script)
    times = np.array([int(seconds + digits) for seconds, digits, *_ in samples], np.int64)
    is_within = np.searchsorted(np.frombuffer(spans, np.int64), times, side="right") % 2
    counts: Counter[Place] = Counter()
    for (*_, function, path), counts_it in zip(samples, is_within, strict=True):
        if counts_it:
            library = PurePath(path).name
            counts.update([(None, library), *([(function, library)] * (function != UNKNOWN))])
    return counts


def _perf(job: Job, stop: Stop, *words: str) -> str:
    command = [shutil.which("perf") or "perf", *words]
    ending = run_process(replace(job, command=command, kept_output_bytes=1 << 28), stop)
    if ending.code:
        is_refusal = re.search("paranoid|[Pp]ermission|not permitted", ending.output)
        cause = "it is not allowed here; see kernel.perf_event_paranoid" if is_refusal else ""
        raise NoProfile(f"perf failed: {cause or ending.complaint}")
    return ending.output


def _profile(side: Series, key: CaseKey, passes: int, stop: Stop) -> tuple[Counter[Place], float]:
    """Returns the samples, and the nanoseconds of one operation that each stands for."""
    job = side.job(key.program)
    words = without_options((*SELECTING_OPTIONS, "--iterations", "-i", "-I"), job.command)
    words += ["--filter", filter_for([key]), "--iterations", str(passes)]
    with temporary_path() as result:
        data, spans = (str(result.with_name(name)) for name in ("perf.data", "spans"))
        job = (
            replace(job, command=words).writing_to(result).with_variables({"HIPPERF_SPANS": spans})
        )
        # -N keeps perf from copying the programs into the user's home folder.
        how = ["-N", "-e", "cpu-clock", "-c", str(PERIOD_NS), "-k", "CLOCK_MONOTONIC", "-o", data]
        _perf(job, stop, "record", *how, "--", *job.command)
        if not (Path(spans).exists() and (rows := reader.read(result).cases.get(key.name))):
            raise NoProfile(f"{side.label}the program does not note its timed spans")
        script = _perf(job, stop, "script", "-i", data, "--ns", "-F", "time,ip,sym,dso")
        counts = samples_within(script, Path(spans).read_bytes())
    return counts, PERIOD_NS / (passes * rows[0].batch)


def gains(old: Counter[Place], old_ns: float, new: Counter[Place], new_ns: float) -> list[Gain]:
    """Returns the places that take longer in NEW, with the largest gain first."""
    added = {place: new[place] * new_ns - old[place] * old_ns for place in new}
    total = sum(max(gain, 0) for (function, _), gain in added.items() if function is None)
    return [
        Gain(*place, gain)
        for place, gain in sorted(added.items(), key=lambda item: -item[1])
        if gain > LEAST_SHARE * total
        and gain > LEAST_ERRORS * math.sqrt(new[place] * new_ns**2 + old[place] * old_ns**2)
    ]


def _sentence(found: list[Gain]) -> str:
    def listed(*, functions: bool) -> str:
        own = [one for one in found if bool(one.function) == functions][:3]
        names = (
            f"{one.function:.100} in {one.library}" if functions else one.library for one in own
        )
        amounts = (microseconds(one.added_ns) for one in own)
        return ", ".join(f"{name} (+{added})" for name, added in zip(names, amounts, strict=True))

    if not found:
        return "In the profile, no function of the host has gained time."
    parts = (("libraries", listed(functions=False)), ("functions", listed(functions=True)))
    return " ".join(f"These {kind} gained time: {text}." for kind, text in parts if text)


def _add_to(entry: Entry, runner: Runner) -> None:
    row = next(row for row in runner.sides[1].record.of(entry.program) if row["name"] == entry.name)
    if entry.is_cold or row.get("index") is None or entry.program not in runner.sides[0].programs:
        raise NoProfile("only a warm case that one program has on both sides can be sampled")
    pass_ns = (number(row.get("mean")) or 1e9) * (number(row.get("batch")) or 1)
    passes = min(math.ceil(SECONDS * 1e9 / pass_ns), MOST_PASSES)
    old, new = (_profile(side, entry.key, passes, runner.stop) for side in runner.sides)
    if new[0].total() < LEAST_SAMPLES:
        raise NoProfile("the host hardly runs while it is timed")
    entry.profile = gains(*old, *new)
    entry.why = f"{entry.why} {_sentence(entry.profile)}".strip()


def add(comparison: Comparison, runner: Runner) -> None:
    """Profiles the slowest cases. Whatever goes wrong here leaves the verdict as it is."""
    # A gated case's figure holds none of the host's time, so only its enqueue_us can be profiled.
    gated = {
        CaseKey(row["program"], row["name"])
        for row in runner.sides[1].record.rows["benchmarks"]
        if row.get("timer") == "events"
    }
    slower = {
        entry.key: entry
        for entry in sorted(comparison.cases, key=lambda entry: entry.is_case)
        if entry.verdict is CaseVerdict.SLOWER
        and not entry.group
        and not (entry.cause == "device" and entry.key in gated)
    }
    chosen = sorted(slower.values(), key=lambda entry: -(entry.change or 0))[:MOST_CASES]
    if chosen and not shutil.which("perf"):
        comparison.notes.append("There is no profile, because Linux perf is not installed.")
        return
    runner.stop.deadline = math.inf
    for entry in chosen:
        runner.progress.say(f"profiling {entry.name}")
        try:
            _add_to(entry, runner)
        except (NoProfile, UserError) as error:
            comparison.notes.append(f"There is no profile of {entry.name}: {error}.")
    if len(slower) > MOST_CASES:
        comparison.notes.append(f"Only the {MOST_CASES} cases that lost the most were profiled.")
