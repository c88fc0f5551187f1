"""Sorts files into kinds of machine, and the files of each kind into nights."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median

import numpy as np

from hipperf.grouping import grouped
from hipperf.history import robust
from hipperf.history.model import CaseKey, Figure, Table
from hipperf.history.reading import File, Kind

NIGHT_SECONDS = 8 * 3600


@dataclass(frozen=True)
class Night:
    """The files of one run of a job, such as one for each program or one for each GPU."""

    files: list[File]

    @property
    def date(self) -> float:
        return self.files[0].date

    def file_with(self, case: CaseKey) -> File:
        """Returns the first file that has the case, or else the first that has its program."""
        return max(
            self.files,
            key=lambda file: (
                case in file.failures,
                case in file.traits,
                any(other.program == case.program for other in file.traits),
            ),
        )


@dataclass(frozen=True)
class Machine:
    """One kind of machine."""

    name: str
    kind: Kind
    nights: list[Night]

    @property
    def files(self) -> list[File]:
        return [file for night in self.nights for file in night.files]

    @cached_property
    def table(self) -> Table:
        traits = {case: own for file in self.files for case, own in file.traits.items()}
        figures = list(dict.fromkeys(one for file in self.files for one in file.figures))
        columns = {figure: column for column, figure in enumerate(figures)}
        values = np.empty((len(self.nights), len(figures)))
        for row, night in zip(values, self.nights, strict=True):
            of_files = np.full((len(night.files), len(figures)), np.nan)
            for own, file in zip(of_files, night.files, strict=True):
                own[[columns[figure] for figure in file.figures]] = file.values
            row[:] = robust.medians(of_files)
        return Table(figures, traits, values, median(file.rounds for file in self.files))


def _nights(files: list[File]) -> list[Night]:
    """A new night starts NIGHT_SECONDS after the last, or when a case is measured again.

    Another GPU may measure a case in the same night, but only under the same labels.
    """
    nights: list[Night] = []
    measured: dict[tuple[str, ...], set[CaseKey]] = {}
    for file in files:
        cases = file.traits.keys() | file.failures.keys()
        is_repeat = not cases.isdisjoint(measured.get(file.gpu, ())) or any(
            other.context.get("labels") != file.context.get("labels")
            and not cases.isdisjoint(other.traits)
            for other in (nights[-1].files if nights else ())
        )
        if not nights or is_repeat or file.date - nights[-1].date > NIGHT_SECONDS:
            nights.append(Night([]))
            measured = {}
        nights[-1].files.append(file)
        measured.setdefault(file.gpu, set()).update(cases)
    return nights


def _follow_moved_cases(nights: list[Night]) -> None:
    """Gives a case its newest program, unless two programs used its name in the same night."""
    newest: dict[str, CaseKey] = {}
    every: set[CaseKey] = set()
    shared: set[str] = set()
    for night in nights:
        cases = {case for file in night.files for case in file.traits}
        counts = Counter(case.name for case in cases)
        shared.update(name for name, count in counts.items() if count > 1)
        newest |= {case.name: case for case in cases}
        every |= cases
    moved = {
        case: newest[case.name]
        for case in every
        if case.name not in shared and case != newest[case.name]
    }
    for night in nights if moved else ():
        night.files[:] = [
            replace(
                file,
                figures=[
                    Figure(moved[one.case], *one[1:]) if one.case in moved else one
                    for one in file.figures
                ],
                traits={moved.get(case, case): own for case, own in file.traits.items()},
            )
            for file in night.files
        ]


def _name(kind: Kind, kinds: list[Kind]) -> str:
    twins = [one for one in kinds if one.device == kind.device]
    units_differ = any(one.compute_units != kind.compute_units for one in twins)
    details = [
        kind.platform,
        kind.architecture if any(one.architecture != kind.architecture for one in twins) else "",
        f"{kind.compute_units or 'unknown'} compute units" if units_differ else "",
        "quick" if kind.is_quick else "",
    ]
    host = f" on {kind.host}" if kind.host else ""
    return f"{kind.device}{host} ({', '.join(filter(None, details))})"


def of_files(files: list[File], by_host: bool) -> list[Machine]:
    """`files` are in the order of their dates."""
    kinds = grouped(files, lambda file: file.kind._replace(host=file.gpu[0] if by_host else ""))
    machines = [Machine(_name(kind, [*kinds]), kind, _nights(own)) for kind, own in kinds.items()]
    for machine in machines:
        _follow_moved_cases(machine.nights)
    return sorted(machines, key=lambda machine: machine.name)
