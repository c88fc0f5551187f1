"""Puts what was found in a fleet into a document, with a table of GPUs for each model."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial

from hipperf.fleet import data
from hipperf.fleet.findings import Findings, explanation, title
from hipperf.fleet.gpus import Gpu
from hipperf.fleet.ranking import Fault, Ranking
from hipperf.fleet.standing import CONDEMNING, MEANINGS, Standing, first
from hipperf.render.document import (
    Bar,
    Card,
    Cards,
    Cell,
    Column,
    Document,
    Fold,
    Kind,
    Lines,
    Row,
    Section,
    Table,
    Tone,
)
from hipperf.results.dates import day

HEADINGS = ["verdict", "host", "PCI", "device", "rank", "link", "NUMA", "speed", "slow cases"]
# Only some GPUs of these verdicts get a row. The faults name the hosts of all unhealthy ones.
FOLDED = {"unhealthy": "unhealthy", "ok": "healthy"}
SHOWN_GPUS = SHOWN_FILES = 8
SHOWN_ROWS = 16  # of the nodes that passed, and of the cases
SHOWN_HOST_CHARACTERS = 200
MARKS: dict[str, tuple[str, Tone]] = {
    "ok": ("✓", "ok"),
    "warn": ("!", "warn"),
    "bad": ("✗", "bad"),
    "unknown": ("?", ""),
}
LEGEND = [
    "A node shows the verdict and the speed of each GPU, in the order of the PCI addresses.",
    "A check compares one GPU with its hardware's limit, a fixed rule or its peers: "
    + ", ".join(f"{sign} {word}" for word, (sign, _) in MARKS.items())
    + ". Point at a mark to see its figure. A warning does not fail a GPU.",
    "The speed compares a GPU with what its model can do, which is 100%. A slow case takes clearly "
    "longer than that.",
    "The widest spread comes first. A line runs from the slowest GPU to the fastest, with a dot at "
    "the median, on a scale from half to twice the model's speed. Left of the grey band is slow. A "
    "figure is the 10th percentile of the times in a GPU's best round.",
]


def _tone(word: str) -> Tone:
    return "ok" if word == "ok" else "bad" if word in (*CONDEMNING, "missing") else "warn"


def _cells(standing: Standing) -> list[str]:
    run, speed = standing.gpu.newest, standing.speed
    link = None
    if run.lanes is not None:
        link = f"x{run.lanes}" + (f"/x{run.max_lanes}" if (run.max_lanes or 0) > run.lanes else "")
    percent = None if speed.relative is None else f"{speed.relative:.1%}"
    slow_cases = f"{len(speed.slow_cases)}/{speed.compared_cases}"
    values = [standing.verdict, *run.place, link, run.numa_node, percent, slow_cases]
    return ["-" if value is None else str(value) for value in values]


def _mark(gpu: Gpu, name: str) -> Cell:
    check = gpu.checks.get(name)
    hint = f"{check.title}: {check.figure}" if check else ""
    return Cell(*MARKS[check.verdict if check else "unknown"], hint)


def _table(group: Ranking, everything: bool) -> Table:
    """The table has a column for each check that some GPU has figures for, faults first."""
    checks = [check for one in group.standings for check in one.gpu.checks.values()]
    checks.sort(key=lambda check: check.verdict not in ("bad", "warn"))
    titles = {check.name: check.title for check in checks if check.verdict != "unknown"}
    seen: Counter[str] = Counter()
    hidden: Counter[str] = Counter()
    rows = []
    for standing in group.standings:
        word = standing.verdict
        seen[word] += 1
        is_spare = word in FOLDED and seen[word] > SHOWN_GPUS and not standing.speed.slow_cases
        is_folded = is_spare and not everything
        if is_folded:
            hidden[word] += 1
        marks = [_mark(standing.gpu, name) for name in titles]
        cells: list[str | Cell] = [*_cells(standing), *marks]
        rows.append(Row(cells, _tone(word), standing.details(), is_folded=is_folded))
    footer = [f"and {n} more {FOLDED[word]} ones, which --all lists" for word, n in hidden.items()]
    columns = [*map(Column, HEADINGS), *(Column(text, Kind.MARK) for text in titles.values())]
    return Table(columns, rows, "GPUs", footer)


def _card(fault: Fault, size: int, everything: bool) -> Card:
    check, hosts, count = fault.check, fault.hosts, len(fault.gpus)
    if len(hosts) > SHOWN_HOST_CHARACTERS and not everything:
        hosts = hosts[:SHOWN_HOST_CHARACTERS] + "..."
    extent = f"all {size}" if count == size > 1 else f"{count} of {size}"
    return Card(
        f"{check.verdict}  {check.title}: {extent} GPU{'s' if size > 1 else ''}, on {hosts}",
        [f"{fault.gpus[0].label}: {check.figure}", *explanation(check)],
        MARKS[check.verdict][1],
    )


def _model(group: Ranking, everything: bool) -> Section:
    size = len(group.standings)
    faults = Cards([_card(fault, size, everything) for fault in group.faults], "faults", indent=4)
    counts = f"devices {size}, cases compared {group.compared_cases}"
    return Section([_table(group, everything), faults], f"{title(group.model)}: {counts}")


def _nodes(found: Findings) -> Section:
    cells: dict[str, list[Cell]] = {}
    for one in sorted(found.standings, key=lambda one: (one.gpu.place[1] or "", one.gpu.label)):
        text = one.verdict + (f" {one.speed.relative:.0%}" if one.speed.relative else "")
        hint = f"{one.gpu.label} {one.gpu.place.pci_address or ''}"
        cell = Cell(text, _tone(one.verdict), hint)
        cells.setdefault(found.node(one.gpu.place.host), []).append(cell)
    rows: list[Row] = []
    for host, own in found.nodes.items():
        word, notes = own[0].word, [one.reason for one in own if one.word == "missing"]
        is_folded = word == "ok" and len(rows) >= SHOWN_ROWS
        rows.append(Row([word, host, *cells.get(host, [])], _tone(word), notes, "", is_folded))
    blanks = [""] * max(map(len, cells.values()), default=0)
    table = Table(list(map(Column, ["verdict", "host", *blanks])), rows, "nodes")
    return Section([table], "By node", is_page_only=True)


def _spreads(group: Ranking) -> Section:
    rows: list[Row] = []
    for case, gpus, excesses, limit in group.spreads:
        label = group.standings[0].labels[case]
        figures = [gpu.figure(case, min(gpu.times[case])) for gpu in gpus]
        low, middle, high = (max(-1, min(1, -excess / math.log(2))) for excess in excesses)
        bar = Bar(middle, (low, high), min(1, limit / math.log(2)))
        tone: Tone = "warn" if excesses[0] > limit else ""
        is_folded = len(rows) >= SHOWN_ROWS
        rows.append(Row([label, *figures, bar, gpus[0].label], tone, is_folded=is_folded))
    numbers = [Column(text, Kind.NUMBER) for text in ("slowest", "median", "fastest")]
    columns = [Column("case"), *numbers, Column("speed", Kind.BAR), Column("slowest GPU")]
    blocks = [Table(columns, rows, "cases")]
    return Section(blocks, f"Spread of each figure: {title(group.model)}", is_page_only=True)


def _files(found: Findings, gpus: list[Gpu], everything: bool) -> Section:
    def some(lines: list[str]) -> list[str]:
        return lines if everything else first(lines, SHOWN_FILES)

    replaced = [f"{one}: this GPU has newer results" for gpu in gpus for one in gpu.replaced_files]
    return Section(
        [
            Lines(some(replaced), "Files that newer ones replaced", "replaced  "),
            Lines(some(found.not_read), "Files that were not read", "not read  "),
            Lines(list(found.missing), "Missing", "missing  "),
            Lines(found.unreadable, "Unreadable files", "unreadable  "),
        ]
    )


def _remarks(gpus: list[Gpu]) -> Iterator[str]:
    if days := sorted({day(gpu.newest.date) or "" for gpu in gpus} - {""}):
        yield f"Measured {f'from {days[0]} to' if days[1:] else 'on'} {days[-1]}."
    checks = [check for gpu in gpus for check in gpu.checks.values()]
    made = {check.title for check in checks if check.verdict != "unknown"}
    if others := dict.fromkeys(check.title for check in checks if check.title not in made):
        yield f"These checks could not be made from the files: {'; '.join(others)}."


def of(found: Findings, everything: bool) -> Document:
    gpus = [standing.gpu for standing in found.standings]
    words = {subject.word for subject in found.verdict.subjects}
    meanings = [f"{word}: {text}" for word, text in MEANINGS.items() if word in words]
    legend = Fold("How to read the tables", [Lines([*LEGEND, *meanings])], is_open=False)
    sections = [
        _nodes(found),
        *(_model(group, everything) for group in found.groups),
        _files(found, gpus, everything),
        *(_spreads(group) for group in found.groups if group.spreads),
        Section([Lines(list(_remarks(gpus))), legend], is_page_only=True),
    ]
    keys, gauges = partial(data.of, found), partial(data.gauges, found)
    return Document(
        "Cluster check", found.verdict, sections, keys, is_complete=everything, gauges=gauges
    )
