"""Puts the page together from its sections."""

from hipperf.render import html
from hipperf.render.document import Fold, Lines, Section
from hipperf.report import advice, burn, cases, drawing, facts, opening, pairs
from hipperf.report.runs import Run, all_cases
from hipperf.report.wording import explained_flags

METHOD = (
    "A headline figure is that of the best round, as the doctor judges it. Any other is the median "
    "over the rounds, for one operation. A change is in time, from run A.",
    "A GB is 10⁹ bytes. Bytes count once, but a case marked traffic counts the bytes read plus the "
    "bytes written. H2D is host to device, and D2H is the reverse.",
    "A limit is theoretical: clock times bus width for the memory, and speed times lanes for PCIe. "
    "Data that fits in a cache can move faster than the memory's limit.",
)


def render(runs: list[Run]) -> str:
    disclosures = {
        "Rules and method": Lines([*METHOD, *advice.rules(runs)]),
        "What the flags mean": explained_flags(all_cases(runs)),
        "Values for --axis": cases.axes(runs),
    }
    folds = [Fold(title, [one], is_open=False) for title, one in disclosures.items() if one.texts]
    contents = {
        "": opening.blocks(runs),
        "Advice": advice.blocks(runs),
        "Burn-in": burn.blocks(runs),
        "Charts": drawing.blocks(runs),
        "GPU pairs": pairs.blocks(runs),
        "Every case": [*cases.blocks(runs), *folds],
        "System": facts.blocks(runs),
    }
    sections = [Section(own, title) for title, one in contents.items() if (own := list(one))]
    devices = ", ".join(dict.fromkeys(run.files[0].device["name"] for run in runs))
    return html.page(f"Report on {devices}", sections)
