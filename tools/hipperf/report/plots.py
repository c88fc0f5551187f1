"""The sections with charts, and the share of the page that each program gets in them."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from hipperf.grouping import grouped
from hipperf.render.document import Block, Fold, Picture
from hipperf.report import curves, drawing
from hipperf.report.runs import BANDWIDTH, TIME, Run, RunCase, all_cases, positive
from hipperf.report.wording import remark

MAX_CHARTS = 72
MAX_ROWS = 240  # of distributions on the page, and again of bars
MAX_ROWS_OF_PROGRAM = 32  # for each run
MIN_SAMPLES = 16
ABOUT_CURVES = (
    "Each point is the median for one operation. A GB is 10⁹ bytes. Bytes count once, but cases "
    "marked traffic count the bytes read plus the bytes written. Data that fits in a cache can "
    "move faster than the memory's limit. No line joins points that are more than "
    f"{curves.MAX_JOINED_RATIO} times apart, because nothing was measured between them."
)
ABOUT_BARS = (
    "These programs have no curve, because their cases do not differ in an amount alone. Each bar "
    "is the median for one operation."
)
ABOUT_DISTRIBUTIONS = (
    "Histograms of the stored samples of all rounds, on a square-root scale. | is the median and "
    "\N{MULTIPLICATION SIGN} the 99th percentile. A sample of a batch is the batch's mean."
)

T = TypeVar("T")


def fit(
    runs: list[Run], choose: Callable[[list[RunCase]], list[T]], most_of_program: int, most: int
) -> tuple[dict[str, list[T]], int]:
    """Returns the items that fit on the page, by program, and the number that are left out.

    `choose` makes the items from a program's cases. Programs that measure a limit of the hardware
    come first, and the others follow by name. When room is short, the programs take turns, so that
    each gets its first item before any gets a second.
    """
    plottable = (case for case in all_cases(runs) if positive(case.figures[TIME]))
    cases = grouped(plottable, lambda case: case.program)
    programs = sorted(cases, key=lambda name: (not any(one.is_peak for one in cases[name]), name))
    items = {program: choose(cases[program]) for program in programs}
    claims = [
        (program, own[turn])
        for turn in range(most_of_program)
        for program, own in items.items()
        if turn < len(own)
    ][:most]
    chosen: dict[str, list[T]] = {}
    for program, item in claims:
        chosen.setdefault(program, []).append(item)
    return chosen, sum(map(len, items.values())) - len(claims)


def _blocks(about: str, pictures: dict[str, list[Picture]], left_out: int) -> Iterator[Block]:
    if pictures:
        more = f"{left_out} more are left out; their figures are under Every case."
        yield remark(about, more if left_out else "")
        yield from (Fold(program, own) for program, own in pictures.items())


def _with_distribution(cases: list[RunCase]) -> list[RunCase]:
    return [
        case
        for case in cases
        if BANDWIDTH not in case.figures and len(case.samples_us()) >= MIN_SAMPLES
    ]


def _with_bars(cases: list[RunCase]) -> list[RunCase]:
    """A program gets no bars if it has a curve, or its distributions show all that it measures."""
    if curves.charts(cases):
        return []
    is_shown = drawing.quantities(cases) == [TIME] and len(_with_distribution(cases)) == len(cases)
    return [] if is_shown else cases


def of_curves(runs: list[Run]) -> Iterator[Block]:
    chosen, left_out = fit(runs, curves.charts, curves.MAX_CHARTS_OF_PROGRAM, MAX_CHARTS)
    pictures = {program: list(map(drawing.curves, charts)) for program, charts in chosen.items()}
    return _blocks(ABOUT_CURVES, pictures, left_out)


def of_bars(runs: list[Run]) -> Iterator[Block]:
    chosen, left_out = fit(runs, _with_bars, MAX_ROWS_OF_PROGRAM * len(runs), MAX_ROWS)
    pictures = {program: [drawing.bars(cases)] for program, cases in chosen.items()}
    return _blocks(ABOUT_BARS, pictures, left_out)


def of_distributions(runs: list[Run]) -> Iterator[Block]:
    chosen, left_out = fit(runs, _with_distribution, MAX_ROWS_OF_PROGRAM * len(runs), MAX_ROWS)
    pictures = {program: [drawing.distributions(cases)] for program, cases in chosen.items()}
    return _blocks(ABOUT_DISTRIBUTIONS, pictures, left_out)
