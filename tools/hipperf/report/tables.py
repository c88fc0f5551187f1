"""The parts of the page that are tables."""

import re
from dataclasses import dataclass, field

from hipperf.grouping import grouped
from hipperf.report.runs import Case, Run
from hipperf.results import Unmeasured

MAX_PEAKS = 16
_PAIR = re.compile(r"link/gpu(\d{1,2})-(to|and)-gpu(\d{1,2})/(.+)")
_PEAK = re.compile(r"bandwidth/|link/(?!gpu\d)")

Row = tuple[str, list[Case | None]]  # a name, and its case in each run


@dataclass
class PairMatrix:
    """A cell is a case, or the word for why there is none."""

    title: str
    run: Run
    cells: dict[tuple[int, int], Case | str] = field(default_factory=dict)

    @property
    def gpus(self) -> list[int]:
        return sorted({gpu for pair in self.cells for gpu in pair})

    @property
    def best(self) -> float:
        cases = [cell for cell in self.cells.values() if isinstance(cell, Case)]
        return max((case.gigabytes_per_second or 0 for case in cases), default=0)


@dataclass(frozen=True)
class Gap:
    """The cases of one program that have no figure for the same reason."""

    run: Run
    program: str
    reason: str
    names: list[str]


def _unmeasured(run: Run, section: str) -> list[Unmeasured]:
    return [entry for file in run.files for entry in getattr(file, section)]


def pair_matrices(runs: list[Run]) -> list[PairMatrix]:
    matrices: dict[tuple[str, str], PairMatrix] = {}
    for run in runs:
        outcomes: dict[str, Case | str] = {}
        outcomes |= {entry.name: "skipped" for entry in _unmeasured(run, "skipped")}
        outcomes |= {name: case for name, case in run.cases.items() if case.gigabytes_per_second}
        outcomes |= {entry.name: "failed" for entry in _unmeasured(run, "failed")}
        for name, outcome in outcomes.items():
            if match := _PAIR.fullmatch(name):
                first, way, second, rest = match.groups()
                title = f"{'One way' if way == 'to' else 'Both ways'}, {rest}"
                matrix = matrices.setdefault((title, run.letter), PairMatrix(title, run))
                matrix.cells[int(first), int(second)] = outcome
                if way == "and":
                    matrix.cells.setdefault((int(second), int(first)), outcome)
    # A machine with one GPU skips every pair, which the list of skips already says.
    return [one for one in matrices.values() if any(c != "skipped" for c in one.cells.values())]


def gaps(runs: list[Run], section: str) -> list[Gap]:
    """`section` is "skipped" or "failed"."""
    return [
        Gap(run, program, reason, list(dict.fromkeys(entry.name for entry in entries)))
        for run in runs
        for (program, reason), entries in grouped(
            _unmeasured(run, section), lambda entry: (entry.program, entry.reason)
        ).items()
    ]


def cases_by_program(runs: list[Run]) -> dict[str, list[Row]]:
    programs = {name: case.program for run in runs for name, case in run.cases.items()}
    rows = ((name, [run.cases.get(name) for run in runs]) for name in programs)
    return dict(sorted(grouped(rows, lambda row: programs[row[0]]).items()))


def peaks(runs: list[Run]) -> list[tuple[Run, Case]]:
    """The cases that are written to reach a limit."""
    names = dict.fromkeys(name for run in runs for name in run.cases if _PEAK.match(name))
    return [
        (run, case)
        for name in sorted(names, key=lambda name: name.startswith("link/"))[:MAX_PEAKS]
        for run in runs
        if (case := run.cases.get(name)) and case.share_of_limit
    ]


def _link(run: Run) -> str | None:
    link = run.files[0].device.get("link")
    if not isinstance(link, dict) or not link.get("lanes"):
        return None
    return (
        f"x{link['lanes']} of x{link.get('max_lanes')}, {link.get('gigatransfers_per_second')} GT/s"
    )


def _facts(run: Run) -> dict[str, object]:
    context, device = run.files[0].context, run.files[0].device
    variables = run.files[0].texts("environment").items()
    return {
        "File": run.label,
        "Device": device["name"],
        "Platform": context["platform"],
        "Host": context.get("host_name"),
        "PCI address": device.get("pci_address"),
        "Link": _link(run),
        "NUMA node": device.get("numa_node"),
        "Driver": context.get("driver_version"),
        "Runtime": context.get("runtime_version"),
        "Runtime library": context.get("runtime_library"),
        "Environment": " ".join(f"{name}={value}" for name, value in variables) or None,
        "Date": context.get("date"),
        "Cases": len(run.cases),
        "Rounds": max((len(case.rounds) for case in run.cases.values()), default=None),
        "Quick set": "yes" if any(file.is_quick for file in run.files) else None,
    }


def facts(runs: list[Run]) -> dict[str, list[object]]:
    """For each fact that some run has, its value in each."""
    columns = [_facts(run) for run in runs]
    rows = {name: [column[name] for column in columns] for name in columns[0]}
    return {name: row for name, row in rows.items() if any(value is not None for value in row)}
