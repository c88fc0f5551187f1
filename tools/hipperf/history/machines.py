"""Sorts files into models of GPU and single GPUs, and the files of each into nights."""

from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from itertools import pairwise
from statistics import median

import numpy as np

from hipperf.grouping import grouped
from hipperf.history.model import MIN_NIGHTS, Figure, NightlyTable
from hipperf.history.reading import File, MachineKind
from hipperf.results.dates import DAY
from hipperf.results.model import CaseKey
from hipperf.stats import Floats, medians

NIGHT_SECONDS = 8 * 3600
# A GPU or a case that has not been heard of for two weeks is no longer in use.
RETIRED_SECONDS = 14 * DAY - NIGHT_SECONDS


class Use(Enum):
    CURRENT = "current"
    WAITING = "waiting"  # it takes turns with other GPUs, and the newest night was theirs
    SILENT = "silent"  # it has stopped reporting, and nothing took its place
    RETIRED = "retired"


@dataclass
class Night:
    """The files of one run of a job, such as one for each program or one for each GPU."""

    files: list[File]
    is_old_commit: bool = False  # true if an earlier night measured a newer commit

    @property
    def date(self) -> float:
        return self.files[0].date

    @property
    def measured(self) -> set[CaseKey]:
        return {case for file in self.files for case in file.traits}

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


@dataclass(eq=False)
class Machine:
    """All GPUs of one model, or one GPU of such a pool."""

    name: str
    nights: list[Night]
    since: float  # what happened before this date is accepted
    pool: "Machine | None" = None
    use: Use = Use.CURRENT

    @property
    def files(self) -> list[File]:
        return [file for night in self.nights for file in night.files]

    @property
    def first_watched(self) -> int:
        """Returns the first night that --since does not accept."""
        return self.nights_before(self.since)

    def values(self, figures: list[Figure], usable_only: bool) -> Floats:
        """Returns the median of each night's files. Disturbed rows and old commits are unusable."""
        columns = {figure: column for column, figure in enumerate(figures)}
        values = np.empty((len(self.nights), len(figures)))
        for row, night in zip(values, self.nights, strict=True):
            # The figures that were not asked for go into a spare last column.
            of_files = np.full((len(night.files), len(figures) + 1), np.nan)
            for own, file in zip(of_files, night.files, strict=True):
                is_unusable = (file.is_disturbed | night.is_old_commit) & usable_only
                places = [columns.get(figure, -1) for figure in file.figures]
                own[places] = np.where(is_unusable, np.nan, file.values)
            row[:] = medians(of_files)[:-1]
        return values

    @cached_property
    def table(self) -> NightlyTable:
        figures = list(dict.fromkeys(one for file in self.files for one in file.figures))
        traits = {case: own for file in self.files for case, own in file.traits.items()}
        rounds = median(file.rounds for file in self.files)
        return NightlyTable(figures, traits, self.values(figures, usable_only=True), rounds)

    def nights_before(self, date: float) -> int:
        return sum(night.files[-1].date < date for night in self.nights)


def _nights(files: list[File], commits: dict[str, float]) -> list[Night]:
    """A new night starts NIGHT_SECONDS after the last, or when a case is measured again.

    Another GPU may measure a case in the same night, but only under the same labels. `commits` has
    the date on which each commit was first measured.
    """
    nights: list[Night] = []
    measured: dict[str, set[CaseKey]] = {}
    for file in files:
        cases = file.traits.keys() | file.failures.keys()
        is_repeat = not cases.isdisjoint(measured.get(file.gpu, ())) or any(
            other.header.table("labels") != file.header.table("labels")
            and not cases.isdisjoint(other.traits)
            for other in (nights[-1].files if nights else ())
        )
        if not nights or is_repeat or file.date - nights[-1].date > NIGHT_SECONDS:
            nights.append(Night([]))
            measured = {}
        nights[-1].files.append(file)
        measured.setdefault(file.gpu, set()).update(cases)
    newest = -np.inf
    for night in nights:
        if dates := [commits[file.commit] for file in night.files if file.commit in commits]:
            night.is_old_commit = max(dates) < newest
            newest = max(newest, *dates)
    return nights


def _following_moved_cases(files: list[File]) -> list[File]:
    """Gives a case its newest program, unless two programs used its name in the same night."""
    newest: dict[str, CaseKey] = {}
    shared: set[str] = set()
    for night in _nights(files, {}):
        counts = Counter(case.name for case in night.measured)
        shared.update(name for name, count in counts.items() if count > 1)
        newest |= {case.name: case for case in night.measured}

    def moved(case: CaseKey) -> CaseKey:
        return case if case.name in shared else newest[case.name]

    return [
        file
        if all(moved(case) == case for case in file.traits)
        else replace(
            file,
            figures=[one._replace(case=moved(one.case)) for one in file.figures],
            traits={moved(case): own for case, own in file.traits.items()},
        )
        for file in files
    ]


def _name(kind: MachineKind, kinds: list[MachineKind]) -> str:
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


def _use_of_model(model: Machine, models: list[Machine]) -> Use:
    """A model is overdue once the others have gone on for longer than it ever paused."""
    dates = [night.date for night in model.nights]
    silence = max(one.nights[-1].date for one in models) - dates[-1]
    pause = max((b - a for a, b in pairwise(dates[-2 * MIN_NIGHTS :])), default=DAY)
    if silence <= max(1.5 * pause, NIGHT_SECONDS):
        return Use.CURRENT
    is_replaced = any(one.nights[0].date > dates[-1] for one in models)
    is_gone = silence > RETIRED_SECONDS or dates[-1] < model.since or len(dates) < MIN_NIGHTS // 2
    return Use.RETIRED if is_replaced or is_gone else Use.SILENT


def _use_of_gpu(gpu: str, pool: Machine) -> Use:
    """A GPU that came at regular times is overdue after it has missed two nights."""
    present = [{file.gpu for file in night.files} for night in pool.nights]
    own = [number for number, gpus in enumerate(present) if gpu in gpus]
    missed, last_date = len(present) - 1 - own[-1], pool.nights[own[-1]].date
    if not missed or pool.use is Use.RETIRED:
        return pool.use
    if len(own) == 1 or last_date < max(pool.since, pool.nights[-1].date - RETIRED_SECONDS):
        return Use.RETIRED
    [(period, count)] = Counter(b - a for a, b in pairwise(own)).most_common(1)
    if missed <= period or count < max(0.75 * (len(own) - 1), MIN_NIGHTS // 2):
        return Use.WAITING
    then, now = (len(set().union(*present[:end][-period:])) for end in (own[-1] + 1, None))
    if now < then:
        return Use.SILENT
    is_replaced = not set().union(*present[own[-1] + 1 :]) <= set().union(*present[: own[-1] + 1])
    return Use.RETIRED if is_replaced else Use.WAITING


def of_files(files: list[File], by_host: bool, since: float) -> list[Machine]:
    """Returns each model, followed by its GPUs if it has several. `files` are in order of date."""
    commits = {file.commit: file.date for file in reversed(files) if file.commit}
    # A GPU stays in its first model, even if a driver renames it or it loses compute units.
    firsts = {(one.gpu, one.kind.platform): one.kind for one in reversed(files) if one.header.uuid}

    def kind_of(file: File) -> MachineKind:
        kind = firsts.get((file.gpu, file.kind.platform), file.kind)
        return kind._replace(is_quick=file.kind.is_quick, host=file.host if by_host else "")

    kinds = grouped(files, kind_of)
    models = [
        Machine(_name(kind, [*kinds]), _nights(_following_moved_cases(own), commits), since)
        for kind, own in kinds.items()
    ]
    machines = []
    for model in sorted(models, key=lambda one: one.name):
        model.use = _use_of_model(model, models)
        machines.append(model)
        gpus = grouped(model.files, lambda file: file.gpu)
        for gpu, own in gpus.items() if len(gpus) > 1 else ():
            name, use = f"{model.name}, {own[-1].gpu_name}", _use_of_gpu(gpu, model)
            if use is not Use.RETIRED or len(own) >= MIN_NIGHTS:
                machines.append(Machine(name, _nights(own, commits), since, model, use))
    return machines
