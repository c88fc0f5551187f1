"""What the machine can do, by a result file or else by the best that the trace shows."""

import re
from dataclasses import dataclass, field
from statistics import median

from hipperf.errors import UserError
from hipperf.explain.plan import Plan
from hipperf.explain.trace import Trace
from hipperf.grouping import grouped
from hipperf.results.model import Results

COPY_CASES = {
    "pinned": "hipMemcpy(Async)?/{0}/pinned/[^/]+|doctor/link/{0}|link/{0}/engine/[^/]+",
    "pageable": r"hipMemcpy/{0}/pageable/\d+[MG]iB",
}
LAUNCH_CASES = "launch/enqueue/back-to-back|doctor/launch/call"
NODE_CASES = r"launch/graph/nodes/\d+"
UNNAMED = ("", "AMD Radeon Graphics")  # ROCm gives the latter to GPUs that it does not know.
LARGE_BYTES = 1 << 20  # A smaller copy shows the latency rather than the rate.
SLOW_COPY, SLOW_LAUNCH = 2, 3  # The profiler alone can double the time of a launch.


@dataclass
class Abilities:
    rates: dict[tuple[str, str], float] = field(default_factory=dict)  # in bytes a microsecond
    launch_us: float = 0
    node_us: float = 0  # the least that a graph's node takes


def _check_is_same(results: Results, trace: Trace) -> None:
    is_amd = any(call.name.startswith("hip") for call in trace.calls)
    if (platform := results.context["platform"]) != ("amd" if is_amd else "nvidia"):
        cause = f"it is from the platform {platform}, and the trace from another"
        raise UserError(f"--machine {results.source}: {cause}")
    name = results.device["name"]
    if name in UNNAMED or trace.gpu in UNNAMED:
        trace.notes.append(f"The files do not show whether the job ran on --machine's GPU, {name}.")
    elif trace.gpu != name:
        cause = f"it is from the GPU {name}, and the trace from {trace.gpu}"
        raise UserError(f"--machine {results.source}: {cause}")


def measured(results: Results, trace: Trace) -> Abilities:
    _check_is_same(results, trace)

    def figures(pattern: str, key: str) -> list[float]:
        cases = (rows for name, rows in results.cases.items() if re.fullmatch(pattern, name))
        quiet = ([getattr(row, key) or 0 for row in rows if not row.disturbances] for rows in cases)
        return [median(values) for values in quiet if values]

    rates = {
        (direction, memory): rate / 1e6
        for memory, pattern in COPY_CASES.items()
        for direction in ("H2D", "D2H")
        if (rate := max(figures(pattern.format(direction), "bytes_per_second"), default=0))
    }
    times = (min(figures(cases, "median"), default=0) / 1e3 for cases in (LAUNCH_CASES, NODE_CASES))
    if (abilities := Abilities(rates, *times)) == Abilities():
        cause = "it has no figure of copies or launches that is not flagged shared or throttled"
        raise UserError(f"--machine {results.source}: {cause}. Run `hipperf run --quick` again.")
    return abilities


def with_best_rates(machine: Abilities, plan: Plan) -> Abilities:
    """Takes from the trace the rates that the machine's file lacks."""
    rates: dict[tuple[str, str], float] = {}
    for job in (job for action in plan for job in action.jobs):
        if job.work.is_transfer and job.work.bytes >= LARGE_BYTES and job.duration:
            key = job.work.direction, job.work.memory or "pinned"
            rates[key] = max(rates.get(key, 0), job.work.bytes / job.duration)
    return Abilities(rates | machine.rates, machine.launch_us, machine.node_us)


def slower_than(machine: Abilities, plan: Plan) -> list[str]:
    """Returns a sentence for each kind of copy or call that is far slower than the machine's."""
    found = []
    large = (job for action in plan[1:] for job in action.jobs if job.work.bytes >= LARGE_BYTES)
    for key, jobs in grouped(large, lambda job: (job.work.direction, job.work.memory)).items():
        rate = sum(job.work.bytes for job in jobs) / (sum(job.duration for job in jobs) or 1e-9)
        if SLOW_COPY * rate < (own := machine.rates.get((key[0], key[1] or "pageable"), 0)):
            words = f"{key[0]} copies of {key[1] or 'host'} memory ran at {rate / 1e3:.1f} GB/s"
            found.append(f"{words}, and the machine does {own / 1e3:.1f} GB/s.")
    # A launch behind a full queue waits for the GPU, so only those that started soon count.
    prompt = (
        one
        for one in plan
        if one.call.role == "launch"
        and "Graph" not in one.call.name
        and one.call.works[0].start < one.call.end + 1000
    )
    for name, actions in grouped(prompt, lambda action: action.call.name).items():
        time, own = median(action.duration for action in actions), machine.launch_us
        if len(actions) >= 20 and 0 < SLOW_LAUNCH * own < time:
            found.append(f"{name} took {time:.1f} us, and the machine's launch {own:.1f} us.")
    return found
