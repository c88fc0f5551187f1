"""Builds the value of --tests that repeats some of the cases of an earlier round."""

from itertools import groupby

from hipperf.run.record import Record

MAX_OPTION_LENGTH = 4000  # what the programs accept


def as_ranges(numbers: set[int]) -> str:
    """Returns the numbers in the form that --tests takes, such as 0-3,9."""
    runs = [
        [number for _, number in run]
        for _, run in groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0])
    ]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def tests_of(record: Record, program: str, alone: set[str], with_earlier: set[str]) -> str:
    """Returns the value for the named cases of one program. An empty one means all cases.

    The time of a case, above all of a cold one, can depend on what the process did before. So the
    selected cases before those in `with_earlier` run again too. Each side uses its own numbers,
    because another build may number its cases differently.
    """
    names = {
        row["index"]: row["name"]
        for rows in record.rows.values()
        for row in rows
        if row["program"] == program and isinstance(row.get("index"), int)
    }
    last = max((index for index, name in names.items() if name in with_earlier), default=-1)
    text = as_ranges({index for index, name in names.items() if index <= last or name in alone})
    return text if len(text) <= MAX_OPTION_LENGTH else ""


def tests_for(record: Record, suspects: set[str]) -> dict[str, str]:
    """Returns the value for each program with a suspect, which keeps the cases before it."""
    programs = {
        row["program"]
        for rows in record.rows.values()
        for row in rows
        if row["name"] in suspects and isinstance(row.get("index"), int)
    }
    return {name: tests_of(record, name, suspects, suspects) for name in sorted(programs)}
