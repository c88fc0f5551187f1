"""Prints a comparison to a terminal. Lines are never folded, so that commands can be pasted."""

from collections.abc import Iterator

from rich.text import Text

from hipperf.compare import cells
from hipperf.compare.model import REGRESSIONS, Comparison, Finding
from hipperf.compare.subjects import verdict_of
from hipperf.render.console import Console
from hipperf.text import printable

STYLES = {Finding.FASTER: "green", Finding.NOISY: "yellow"} | dict.fromkeys(REGRESSIONS, "red")


def _aligned(rows: list[tuple[str, ...]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for verdict, *figures, name in rows:
        padded = map(str.rjust, figures, widths[1:])
        yield "  ".join([verdict.ljust(widths[0]), *padded, name])


def _styled_lines(comparison: Comparison, everything: bool) -> Iterator[tuple[str, str]]:
    yield cells.title(comparison), ""
    for key, old, new in cells.differences(comparison):
        yield f"  {key}: {old} -> {new}", ""
    cases = cells.listed(comparison, everything)
    if cases:
        heading, *lines = _aligned([cells.HEADINGS, *map(cells.row, cases)])
        yield "", ""
        yield heading, "bold"
        for case, line in zip(cases, lines, strict=True):
            yield line, STYLES.get(case.verdict, "")
            if remark := cells.remark(comparison, case):
                yield f"    {remark}", ""
            if cells.needs_command(comparison, case):
                yield f"    $ {case.command}", "dim"
    yield "", ""
    for note in cells.notes(comparison, len(cases)):
        yield note, ""
    yield verdict_of(comparison).closing_line, "bold"


def as_text(comparison: Comparison, everything: bool) -> str:
    return "".join(f"{printable(t)}\n" for t, _ in _styled_lines(comparison, everything))


def show(comparison: Comparison, everything: bool) -> None:
    lines = [Text(printable(t), style) for t, style in _styled_lines(comparison, everything)]
    Console(soft_wrap=True).print(Text("\n").join(lines))
