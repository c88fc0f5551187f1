"""What a page shows under a slower case: both sides' samples, and its neighbours in size."""

import numpy as np

from hipperf.compare import wording
from hipperf.compare.evidence import Pair
from hipperf.compare.model import CaseVerdict, Comparison, Entry
from hipperf.render.document import Block, Column, Kind, Picture, Row, Table
from hipperf.results.axes import labels, spell
from hipperf.text import figure

BINS, LEFT, WIDTH, HEIGHT = 72, 34, 360, 26
COLOURS = {"OLD": "#8fa6b8", "NEW": "#d9827c"}
NEIGHBOURS = 2  # on each side


def _samples(pair: Pair) -> list[Block]:
    """Draws a histogram for each side on one scale, with a tick for each round's figure."""
    sides = {"OLD": pair.old, "NEW": pair.new}
    samples = [
        [t for row in s.rows.values() for t in row.samples or [row.median]] for s in sides.values()
    ]
    ends = [end for own in samples for end in np.percentile(own, [1, 95])]
    ends += [*pair.old.times.values(), *pair.new.times.values()]
    low, high = 0.98 * min(ends), 1.02 * max(ends)
    shapes = []
    for place, (name, side) in enumerate(sides.items()):
        counts, _ = np.histogram(np.log(samples[place]), BINS, (np.log(low), np.log(high)))
        base = (place + 1) * (HEIGHT + 7) - 7
        steps = (f"V{base - HEIGHT * n / counts.max(initial=1):.1f}h{WIDTH / BINS}" for n in counts)
        shares = np.log(np.array(list(side.times.values())) / low) / np.log(high / low)
        ticks = "".join(f"M{LEFT + WIDTH * share:.1f} {base}v5" for share in shares)
        shapes += [
            f'<text y="{base - 4}">{name}</text>',
            f'<path d="M{LEFT} {base}{"".join(steps)}V{base}z" fill="{COLOURS[name]}"/>',
            f'<path d="{ticks}" stroke="#222" stroke-width="0.7"/>',
        ]
    bottom = 2 * HEIGHT + 25
    for share, anchor in (0, "start"), (0.5, "middle"), (1, "end"):
        time = figure(low * (high / low) ** share / 1e3)
        x = LEFT + WIDTH * share
        shapes.append(f'<text x="{x}" y="{bottom}" text-anchor="{anchor}">{time} us</text>')
    head = f'<svg viewBox="0 0 {LEFT + WIDTH} {bottom + 3}" font-size="11" fill="#555">'
    return [Picture(f"{head}{''.join(shapes)}</svg>", is_small=True)]


def _neighbours(comparison: Comparison, entry: Entry) -> list[Block]:
    """Lists the cases that differ only in their sizes, or if they have none in their counts."""
    own = next(iter(comparison.pairs[entry.key].new.rows.values()))
    amounts = [name for name, value in own.axes.items() if not isinstance(value, str)]
    names = [name for name in amounts if own.axis_units.get(name) == "B"] or amounts
    found = []
    for case in comparison.cases:
        if case.is_case and case.program == entry.program:
            row = next(iter(comparison.pairs[case.key].new.rows.values()), None)
            if row and labels(row, names) == labels(own, names):
                sizes = [row.axes.get(name, "") for name in names]
                found += [] if any(isinstance(size, str) for size in sizes) else [(sizes, case)]
    found.sort(key=lambda one: one[0])
    place = [case.key for _, case in found].index(entry.key)
    rows = [
        Row(
            [
                " ".join(map(spell, sizes, (own.axis_units.get(name, "") for name in names))),
                wording.figures(case)[0],
                "this case" if case is entry else case.verdict.value,
            ]
        )
        for sizes, case in found[max(0, place - NEIGHBOURS) : place + NEIGHBOURS + 1]
    ]
    columns = [Column(f"By {', '.join(names)}"), Column("", Kind.NUMBER), Column("")]
    return [Table(columns, rows, "sizes")] if names and len(rows) > 1 else []


def blocks(comparison: Comparison, entry: Entry) -> list[Block]:
    pair = comparison.pairs.get(entry.key)
    if entry.is_case and entry.verdict is CaseVerdict.SLOWER and pair and pair.rounds:
        return _samples(pair) + _neighbours(comparison, entry)
    return []
