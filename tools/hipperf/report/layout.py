"""The order of the programs on the page, and the share of the page that each one gets."""

from typing import TypeVar

from hipperf.report.runs import Run
from hipperf.results.migration import LEADING_PROGRAMS

T = TypeVar("T")


def fit(
    runs: list[Run], by_program: dict[str, list[T]], most_of_program: int, most: int
) -> tuple[dict[str, list[T]], int]:
    """Returns the items that fit on the page, by program, and the number that are left out.

    Programs that measure a limit of the hardware come first, and the others follow by name. When
    room is short, the programs take turns, so that each gets its first item before any gets a
    second. Migrated files keep the page that they have always had: it has its own order, and each
    program takes all its items at once.
    """
    cases = [case for run in runs for case in run.cases.values()]
    migrated = all(case.description.migrated for case in cases)
    leading = LEADING_PROGRAMS if migrated else sorted({c.program for c in cases if c.is_peak})
    programs = [program for program in leading if program in by_program]
    programs += sorted(by_program.keys() - set(programs))
    claims = [
        (turn, program)
        for program in programs
        for turn in range(min(len(by_program[program]), most_of_program))
    ]
    if not migrated:
        claims.sort(key=lambda claim: claim[0])
    chosen: dict[str, list[T]] = {}
    for turn, program in claims[:most]:
        chosen.setdefault(program, []).append(by_program[program][turn])
    return chosen, sum(map(len, by_program.values())) - len(claims[:most])
