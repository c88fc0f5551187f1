"""Presents what was found in a fleet to a CI system: as Markdown for a comment, and as JUnit."""

from hipperf.fleet import findings
from hipperf.fleet.findings import Findings
from hipperf.fleet.ranking import VERDICTS, Ranking
from hipperf.render import junit, markdown

FAULT_HEADINGS = ("verdict", "check", "GPUs", "hosts", "found", "expected", "likely cause", "try")


def _gpu_table(found: Findings, show_all: bool) -> markdown.Part:
    """All models share one table, so that no model's healthy GPUs displace another's bad ones."""
    has_models = len(found.groups) > 1
    rows = [
        [
            *findings.cells(standing),
            *([findings.title(group.model)] if has_models else []),
            "; ".join(findings.reasons(standing, group.labels)),
        ]
        for group in found.groups
        for standing in findings.listed(group, show_all)[0]
    ]
    rows.sort(key=lambda row: VERDICTS.index(row[0]))
    headings = [*findings.HEADINGS, *(["model"] if has_models else []), "why"]
    return markdown.table(headings, rows, "GPUs")


def _fault_table(found: Findings) -> markdown.Part:
    rows = []
    for group in found.groups:
        for fault in group.faults:
            check = fault.check
            extent = f"{fault.extent} ({group.model.name})"
            figure = f"{fault.gpus[0].label}: {check.figure}"
            remedy = check.expected, check.cause, check.advice
            rows.append([check.verdict, check.title, extent, fault.hosts, figure, *remedy])
    rows.sort(key=lambda row: row[0] != "bad")
    return markdown.table(FAULT_HEADINGS, rows, "faults", "Checks that did not pass:")


def _unused_files(found: Findings, show_all: bool) -> list[str]:
    return list(map(": ".join, findings.unused_files(found, show_all)))


def _summary(group: Ranking, show_all: bool) -> str:
    hidden = len(group.standings) - len(findings.listed(group, show_all)[0])
    return f"{findings.summary(group)}." + (f" --all lists {hidden} more." if hidden else "")


def as_markdown(found: Findings, show_all: bool) -> str:
    parts = [
        markdown.verdict(found.verdict.closing_line),
        markdown.paragraphs((_summary(group, show_all) for group in found.groups), "models"),
        _gpu_table(found, show_all),
        _fault_table(found),
        markdown.bullets(found.missing, "missing results", "Missing:"),
        markdown.bullets(found.unreadable, "unreadable files", "Unreadable:"),
        markdown.bullets(
            _unused_files(found, show_all), "unused files", "Files that were not used:"
        ),
    ]
    return markdown.document(parts, show_all)


def as_junit(found: Findings) -> str:
    return junit.of_verdict(found.verdict, _unused_files(found, show_all=False))
