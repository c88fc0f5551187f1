"""Puts the page together from its sections."""

from collections.abc import Iterator

from hipperf.render import html
from hipperf.render.document import Banner, Block, Section
from hipperf.report import advice, answers, burn, changes, facts, pairs, plots, tables
from hipperf.report.runs import Run, all_cases
from hipperf.report.wording import NOT_A_GPU, remark
from hipperf.results.model import DISTURBANCES, Results


def _opening(runs: list[Run]) -> Iterator[Block]:
    yield remark("hipperf measures how fast a GPU and its runtime move data and launch work.")
    files = [file for run in runs for file in run.files]
    if not files[0].is_gpu:
        source = "These figures come from the host platform, which runs on a CPU."
        yield Banner(f"{source} They are not a GPU's.", "bad")
    for file in files:
        if file.incomplete_reason:
            yield Banner(f"{file.source} is incomplete: {file.incomplete_reason}", "bad")
    flags = {flag for case in all_cases(runs) for flag in case.flags}
    for flag, meaning in DISTURBANCES.items():
        if flag in flags:
            where = f"They are flagged {flag} under Every case."
            yield Banner(f"Some cases were measured while {meaning}.", "bad", [where])


def render(runs: list[Run], whole_files: list[Results]) -> str:
    """`whole_files` are the runs' files as they were before a selection narrowed them."""
    contents = {
        "": _opening(runs),
        "Is the GPU healthy?": answers.blocks(runs, whole_files),
        "Burn-in": burn.blocks(runs),
        "System": facts.blocks(runs),
        "Failures": tables.unmeasured(runs, has_failed=True),
        "Changes from run A": changes.blocks(runs),
        "Hardware limits": tables.limits(runs),
        "Advice": advice.blocks(runs),
        "GPU pairs": pairs.blocks(runs),
        "Curves": plots.of_curves(runs),
        "Bars": plots.of_bars(runs),
        "Latency distributions": plots.of_distributions(runs),
        "Skips": tables.unmeasured(runs, has_failed=False),
        "Every case": tables.every_case(runs),
    }
    sections = []
    for title, content in contents.items():
        if blocks := list(content):
            mark = remark(f"({NOT_A_GPU})" if title and not whole_files[0].is_gpu else "")
            sections.append(Section([mark, *blocks], title))
    devices = ", ".join(dict.fromkeys(file.device["name"] for file in whole_files))
    return html.page(f"Report on {devices}", sections)
