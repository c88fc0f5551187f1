"""Puts what was found in a fleet into a document, with a table of GPUs for each model."""

from collections import Counter
from collections.abc import Iterator

from hipperf.fleet import data
from hipperf.fleet.faults import Fault
from hipperf.fleet.findings import (
    CONDEMNING,
    MEANINGS,
    Findings,
    details,
    explanation,
    first,
    title,
)
from hipperf.fleet.gpus import Gpu
from hipperf.fleet.ranking import Ranking, Standing
from hipperf.render.document import (
    Card,
    Cards,
    Cell,
    Column,
    Document,
    Kind,
    Lines,
    Row,
    Section,
    Table,
    Tone,
)
from hipperf.results.dates import day

HEADINGS = ["verdict", "host", "PCI", "device", "rank", "link", "NUMA", "speed", "slow cases"]
# The GPUs of these verdicts that get a row. The faults name the hosts of all unhealthy ones.
SHOWN_GPUS = {"unhealthy": 8, "ok": 8}
SHOWN_FILES = 8
SHOWN_HOST_CHARACTERS = 200
MARKS: dict[str, tuple[str, Tone]] = {
    "ok": ("✓", "ok"),
    "warn": ("!", "warn"),
    "bad": ("✗", "bad"),
    "unknown": ("?", ""),
}
LEGEND = [
    "A check compares one GPU with its hardware's limit, a fixed rule or its peers: "
    + ", ".join(f"{sign} {word}" for word, (sign, _) in MARKS.items())
    + ". Point at a mark to see its figure. A warning does not fail a GPU.",
    "The speed compares a GPU with what its model can do, which is 100%. A slow case takes clearly "
    "longer than that.",
]


def _link(gpu: Gpu) -> str:
    if gpu.lanes is None:
        return "-"
    return f"x{gpu.lanes}" + (f"/x{gpu.max_lanes}" if (gpu.max_lanes or 0) > gpu.lanes else "")


def _cells(standing: Standing) -> list[str]:
    gpu, place = standing.gpu, standing.gpu.place
    values = [
        standing.verdict,
        place.host,
        place.pci_address,
        place.device,
        place.rank,
        _link(gpu),
        gpu.numa_node,
        None if standing.speed is None else f"{standing.speed:.1%}",
        f"{len(standing.slow_cases)}/{standing.compared_cases}",
    ]
    return ["-" if value is None else str(value) for value in values]


def _mark(gpu: Gpu, name: str) -> Cell:
    check = gpu.checks.get(name)
    hint = f"{check.title}: {check.figure}" if check else ""
    return Cell(*MARKS[check.verdict if check else "unknown"], hint)


def _table(group: Ranking, everything: bool) -> Table:
    """The table has a column for each check that some GPU has figures for."""
    checks = [check for one in group.standings for check in one.gpu.checks.values()]
    titles = {check.name: check.title for check in checks if check.verdict != "unknown"}
    seen: Counter[str] = Counter()
    hidden: Counter[str] = Counter()
    rows = []
    for standing in group.standings:
        word, gpu = standing.verdict, standing.gpu
        seen[word] += 1
        is_spare = word in SHOWN_GPUS and seen[word] > SHOWN_GPUS[word] and not standing.slow_cases
        hidden[word] += is_spare and not everything
        bad = [check.title for check in gpu.checks_that_are("bad")]
        rows.append(
            Row(
                [*_cells(standing), *(_mark(gpu, name) for name in titles)],
                "ok" if word == "ok" else "bad" if word in CONDEMNING else "warn",
                details(standing, group.labels) + [f"bad checks: {'; '.join(bad)}"] * bool(bad),
                is_folded=is_spare and not everything,
            )
        )
    footer = [
        f"and {hidden[word]} more {name} ones, which --all lists"
        for word, name in {"unhealthy": "unhealthy", "ok": "healthy"}.items()
        if hidden[word]
    ]
    columns = [*map(Column, HEADINGS), *(Column(text, Kind.MARK) for text in titles.values())]
    return Table(columns, rows, "GPUs", footer)


def _card(fault: Fault, everything: bool) -> Card:
    check, hosts = fault.check, fault.hosts
    if len(hosts) > SHOWN_HOST_CHARACTERS and not everything:
        hosts = hosts[:SHOWN_HOST_CHARACTERS] + "..."
    return Card(
        f"{check.verdict}  {check.title}: {fault.extent}, on {hosts}",
        [f"{fault.gpus[0].label}: {check.figure}", *explanation(check)],
        MARKS[check.verdict][1],
    )


def _model(group: Ranking, everything: bool) -> Section:
    faults = Cards([_card(fault, everything) for fault in group.faults], "faults", indent=4)
    counts = f"devices {len(group.standings)}, cases compared {group.compared_cases}"
    return Section([_table(group, everything), faults], f"{title(group.model)}: {counts}")


def _files(found: Findings, everything: bool) -> Section:
    def some(lines: list[str]) -> list[str]:
        return lines if everything else first(lines, SHOWN_FILES)

    return Section(
        [
            Lines(some(found.replaced), "Files that newer ones replaced", "replaced  "),
            Lines(some(found.not_read), "Files that were not read", "not read  "),
            Lines(found.missing, "Missing", "missing  "),
            Lines(found.unreadable, "Unreadable files", "unreadable  "),
        ]
    )


def _remarks(found: Findings) -> Iterator[str]:
    gpus = [standing.gpu for group in found.groups for standing in group.standings]
    if days := sorted({day(gpu.date) or "" for gpu in gpus} - {""}):
        yield f"Measured {f'from {days[0]} to' if days[1:] else 'on'} {days[-1]}."
    checks = [check for gpu in gpus for check in gpu.checks.values()]
    made = {check.title for check in checks if check.verdict != "unknown"}
    if others := dict.fromkeys(check.title for check in checks if check.title not in made):
        yield f"These checks could not be made from the files: {'; '.join(others)}."


def of(found: Findings, everything: bool) -> Document:
    words = {subject.word for subject in found.verdict.subjects}
    meanings = [f"{word}: {text}" for word, text in MEANINGS.items() if word in words]
    legend = [Lines([*_remarks(found), *LEGEND]), Lines(meanings, "Verdicts")]
    sections = [
        *(_model(group, everything) for group in found.groups),
        _files(found, everything),
        Section(legend, "How to read the table", is_page_only=True),
    ]
    return Document(
        "Cluster check", found.verdict, sections, lambda: data.of(found), is_complete=everything
    )
