"""Chooses the latency distributions to plot."""

from dataclasses import dataclass

from hipperf.grouping import grouped
from hipperf.report.charts import in_page_order
from hipperf.report.runs import Case, Run, positive

MAX_DISTRIBUTIONS = 240  # rows on the page
MAX_DISTRIBUTIONS_OF_PROGRAM = 32  # for each run
MIN_SAMPLES = 16


@dataclass(frozen=True)
class Distribution:
    label: str
    run: int
    case: Case
    samples_us: list[float]


def distributions(runs: list[Run]) -> tuple[dict[str, list[Distribution]], int]:
    """By program, the cases that move no bytes; and how many more there would be."""
    rows = []
    for name in dict.fromkeys(name for run in runs for name in run.cases):
        for number, run in enumerate(runs):
            case = run.cases.get(name)
            if case is None or case.gigabytes_per_second or not positive(case.microseconds):
                continue
            if len(samples := case.samples_us()) >= MIN_SAMPLES:
                label = f"{name}  {run.letter}" if len(runs) > 1 else name
                rows.append(Distribution(label, number, case, samples))
    by_program = grouped(rows, lambda row: row.case.program)
    chosen, room = {}, MAX_DISTRIBUTIONS
    for program in in_page_order(by_program):
        if room:
            count = min(room, MAX_DISTRIBUTIONS_OF_PROGRAM * len(runs))
            chosen[program] = by_program[program][:count]
            room -= len(chosen[program])
    return chosen, len(rows) - sum(map(len, chosen.values()))
