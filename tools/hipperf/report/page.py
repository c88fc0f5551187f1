"""Fills the page's template."""

from collections.abc import Callable, Sequence
from functools import partial

from hipperf.grouping import grouped
from hipperf.render import html
from hipperf.report import (
    advice,
    answers,
    canvas,
    changes,
    charts,
    drawing,
    facts,
    flags,
    single_cases,
    tables,
)
from hipperf.report.runs import Run
from hipperf.results.axes import listing
from hipperf.results.model import Results


def render(runs: list[Run], whole_files: Sequence[Results] = ()) -> str:
    """`whole_files` are the runs' files as they were before a selection narrowed them."""
    filters: dict[str, Callable[..., object]] = {
        "figure": canvas.figure_label,
        "listing": listing,
        "explained": flags.explained,
        "change": partial(changes.of_case, runs[0]),
    }
    size_charts, more_charts = charts.size_charts(runs)
    distributions, more_distributions = single_cases.distributions(runs)
    bars, more_bars = single_cases.bars(runs)
    files = [file for run in runs for file in run.files]
    return html.fill(
        "report/page.html",
        ["report/page.css"],
        filters=filters,
        runs=runs,
        is_gpu=files[0].is_gpu,
        devices=", ".join(dict.fromkeys(file.device["name"] for file in files)),
        incomplete=[file for file in files if file.incomplete_reason],
        disturbances=tables.disturbances(case for run in runs for case in run.cases.values()),
        answers=answers.of_runs(runs, whole_files),
        facts=facts.facts(runs),
        changes=changes.summaries(runs),
        notable=f"{changes.NOTABLE_RATIO - 1:.0%}",
        failures=tables.gaps(runs, "failed"),
        skips=tables.gaps(runs, "skipped"),
        advice=advice.by_program(runs),
        peaks=tables.peaks(runs),
        charts=grouped(size_charts, lambda chart: chart.program),
        more_charts=more_charts,
        max_joined_ratio=charts.MAX_JOINED_RATIO,
        bars=bars,
        more_bars=more_bars,
        distributions=distributions,
        more_distributions=more_distributions,
        matrices=tables.pair_matrices(runs),
        cases=tables.cases_by_program(runs),
        canvas=canvas,
        drawing=drawing,
    )
