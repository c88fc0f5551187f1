"""What a reader wants first from a result file, as plain data for a terminal or a page."""

import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from hipperf.grouping import grouped
from hipperf.results import health
from hipperf.results.model import Advice, Measurement, Results, number

_MEMORY = "doctor/memory/{0}|bandwidth/{0}/traffic/[0-9]+GiB"
_LINK = "doctor/link/{0}|link/{0}/engine/512MiB|hipMemcpyAsync/{0}/pinned/(16|512)MiB"
_ROUND_TRIP = "doctor/launch/round-trip|launch/round-trip/hipStreamSynchronize"
# The check of the doctor that judges each figure, its title, its unit, and the check's own cases.
HEADLINES = (
    ("memory-read", "memory read", "GB/s", _MEMORY.format("read")),
    ("memory-write", "memory write", "GB/s", _MEMORY.format("write")),
    ("fp32", "FP32", "TFLOP/s", "(doctor/compute|arithmetic)/fp32"),
    ("link-to-gpu", "link to GPU", "GB/s", _LINK.format("H2D")),
    ("link-from-gpu", "link from GPU", "GB/s", _LINK.format("D2H")),
    ("launch", "launch call", "us", "doctor/launch/call|launch/enqueue/idle"),
    ("synchronization", "launch and wait", "us", _ROUND_TRIP),
)
# A table of advice is told by the first of these sentences whose columns it has.
SENTENCES = (
    "As a graph, a {shape} of {nodes} {kind} nodes takes {replay} in place of {direct}.",
    "The fastest way to load a cached file of {file} is {best}, at {GB/s} GB/s.",
    "For scattered {direction} copies of {block}, the fastest way is {best}, at {GB/s} GB/s.",
    "The best hint for {size} of managed memory ({pattern}) is {best}.",
    "The cheapest way to grow a device buffer in steps of {step} is {best}.",
    "The remedy '{remedy}' takes the time from {without} to {with}.",
    "While a long kernel runs on another stream, {call} {caller/kernel}.",
)


class Headline(NamedTuple):
    title: str
    case: str  # the name of the case that gave it
    value: float
    unit: str
    limit: float | None  # the hardware's, in the same unit. A time has none.
    share: float | None  # value / limit
    verdict: str  # of the doctor's check: ok, warn, bad or unknown
    expected: str  # what that check asks for, or ""


class Tip(NamedTuple):
    program: str
    question: str
    sentence: str  # can be read without the question


class Summary(NamedTuple):
    health: health.Checkup
    figures: list[Headline]
    advice: list[Tip]


def _value_and_limit(row: Measurement, unit: str) -> tuple[float | None, float | None]:
    if unit == "us":
        return row.median / 1e3, None
    if unit == "GB/s":
        limit = row.limit.bytes_per_second / 1e9 if row.limit else None
        return (row.bytes_per_second or 0) / 1e9, limit
    metrics = {metric.name: number(metric.value) for metric in row.metrics}
    rate, percent = metrics.get("teraflops"), metrics.get("limit_percent")
    return rate, rate and percent and 100 * rate / percent


def _figures(results: Results, checkup: health.Checkup) -> list[Headline]:
    """Like the doctor's checks, takes each case's fastest round, and then the slowest case."""
    checks, figures = {check.name: check for check in checkup.checks}, []
    for name, title, unit, pattern in HEADLINES:
        cases = [rows for case, rows in results.cases.items() if re.fullmatch(pattern, case)]
        usable = ([row for row in rows if "shared" not in row.flags] for rows in cases)
        if fastest := [min(rows, key=lambda row: row.median) for rows in usable if rows]:
            row = max(fastest, key=lambda row: row.median)
            value, limit = _value_and_limit(row, unit)
            check = checks.get(name)
            judged = (check.verdict, check.expected) if check else ("unknown", "")
            if value:
                share = value / limit if limit else None
                figures.append(Headline(title, row.name, value, unit, limit, share, *judged))
    return figures


def _sentence(rounds: list[Advice]) -> str:
    """Tells the answer that most rounds gave, or else a table's row with the commonest outcome."""
    rounds = [one for one in rounds if not one.partial] or rounds
    question, columns = rounds[0].question, rounds[0].columns
    if answers := Counter(one.answers for one in rounds).most_common(1)[0][0]:
        return f"{question} {'; '.join(answer.rstrip('.') for answer in answers)}."
    rows = [
        (row, marks)
        for one in rounds
        if one.columns == columns
        for row, marks in zip(one.rows, one.marks or [()] * len(one.rows), strict=True)
    ]
    if not rows:
        return ""
    outcomes = grouped(rows, lambda pair: (pair[1], pair[0][-1] if any(pair[1][-1:]) else ""))
    # Of equally common outcomes, a bad one is the most useful to know.
    row, _ = max(outcomes.values(), key=lambda own: (len(own), "bad" in own[0][1]))[0]
    cells = dict(zip(columns, row, strict=True))
    for sentence in SENTENCES:
        with suppress(KeyError):
            return sentence.format_map(cells)
    return f"{question} {', '.join(f'{column}: {cell}' for column, cell in cells.items())}."


def summarize(results: Results) -> Summary:
    """Takes a whole file, because the findings would not fit one that a selection has narrowed."""
    checkup = health.checkup_of(results)
    questions = grouped(results.advice, lambda one: (one.program, one.question))
    tips = [Tip(*key, _sentence(rounds)) for key, rounds in questions.items()]
    return Summary(checkup, _figures(results, checkup), [tip for tip in tips if tip.sentence])
