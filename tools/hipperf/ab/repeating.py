"""Runs some of the cases of the earlier rounds once more, on both sides."""

from collections import defaultdict
from collections.abc import Collection
from itertools import chain

from hipperf.arguments import as_ranges
from hipperf.grouping import grouped
from hipperf.results.model import CaseKey
from hipperf.run.record import Record
from hipperf.run.rounds import Launch, Runner

MAX_OPTION_LENGTH = 4000  # what the programs accept


def tests_by_program(record: Record, cases: dict[CaseKey, bool]) -> dict[str, str]:
    """Returns each program's --tests on one side. An empty value means all cases.

    Each side uses its own numbers and programs, because another build may have moved its cases.
    """
    rows = [row for row in chain(*record.rows.values()) if isinstance(row.get("index"), int)]
    by_name = grouped(rows, lambda row: row["name"])
    numbers: dict[str, set[int]] = defaultdict(set)
    for (program, name), with_earlier in cases.items():
        named = by_name.get(name, [])
        for row in [row for row in named if row["program"] == program] or named:
            first = 0 if with_earlier else row["index"]
            numbers[row["program"]].update(range(first, row["index"] + 1))
    selected = {(row["program"], row["index"]) for row in rows}
    texts = {
        program: as_ranges({index for index in own if (program, index) in selected})
        for program, own in sorted(numbers.items())
    }
    # The cases of --figure have no numbers, so their programs run whole.
    unnumbered = {row["program"] for row in record.rows["benchmarks"] if row.get("index") is None}
    texts |= {program: "" for program, _ in cases if program in unnumbered}
    return {name: text if len(text) <= MAX_OPTION_LENGTH else "" for name, text in texts.items()}


def next_round(records: list[Record], program: str, cases: Collection[CaseKey]) -> int:
    """Returns a new number, in which the side goes first that has done so less in these cases.

    OLD goes first in the even rounds.
    """
    rows = [row for record in records for row in record.of(program)]
    number: int = 1 + max(row["round"] for row in rows)
    lead = sum((-1) ** row["round"] for row in rows if (program, row["name"]) in cases)
    return number + 1 if lead * (-1) ** number > 0 else number


def repeat(runner: Runner, cases: dict[CaseKey, bool]) -> None:
    """`cases` says for each whether the selected cases before it run again too.

    The time of a case, above all of a cold one, can depend on what the process did before.
    """
    turns = defaultdict(list)
    for side in runner.sides:
        for program, tests in tests_by_program(side.record, cases).items():
            turns[program].append((side, tests))
    records = [side.record for side in runner.sides]
    launches = [Launch(one, own, next_round(records, one, cases)) for one, own in turns.items()]
    runner.run_programs(launches)
