"""The screen with which a run ends on a terminal. What matters most is last, to stay in sight."""

from rich.table import Column, Table
from rich.text import Text

from hipperf.render.console import Console
from hipperf.results.model import Results
from hipperf.results.summary import Headline, Summary
from hipperf.text import listing, printable

STYLES = {"ok": "green", "warn": "yellow", "bad": "red", "undecided": "yellow", "unknown": ""}


def _amount(value: float, unit: str) -> str:
    return f"{value:.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def _cells(figure: Headline) -> list[str]:
    bound = figure.expected.partition(",")[0] if figure.expected.startswith("under") else ""
    limit = f"{figure.share:.0%} of {_amount(figure.limit, figure.unit)}" if figure.limit else bound
    return [figure.title, _amount(figure.value, figure.unit), printable(limit), figure.verdict]


def show(results: Results, summary: Summary) -> None:
    console = Console(markup=False, highlight=False, emoji=False)

    def say(line: str, style: str = "") -> None:
        console.print(Text(printable(line), style))

    advice = Table.grid(Column(), Column(overflow="fold"), padding=(0, 1))
    for tip in summary.advice:
        advice.add_row("-", Text(printable(tip.sentence)))
    if summary.advice:
        say("Advice", "bold")
        console.print(advice, "")
    device = results.device["name"] if results.is_gpu else "The host platform (a CPU, not a GPU)"
    say(device, "bold")
    figures = Table.grid(Column(), Column(justify="right"), padding=(0, 3))
    for figure in summary.figures:
        figures.add_row(*map(Text, _cells(figure)), style=STYLES[figure.verdict])
    console.print(figures, "")
    for check in summary.health.checks:
        if check.verdict in ("warn", "bad"):
            finding = f"{check.verdict} {check.title}: {check.figure}. {check.cause} {check.advice}"
            say(finding, STYLES[check.verdict])
    if failed := list(dict.fromkeys(row.name for row in results.failed)):
        say(f"Failed: {listing(failed, 3)}", "red")
    say(f"Health: {summary.health.answer}", f"bold {STYLES[summary.health.verdict]}")
