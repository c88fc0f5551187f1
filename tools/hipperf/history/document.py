"""Puts a history into a document, with a section for each machine and a card for each finding."""

from hipperf.history import charts, data, wording
from hipperf.history.judging import History
from hipperf.history.model import Status
from hipperf.render.document import Card, Cards, Document, Lines, Section, Tone

TONES: dict[Status, Tone] = {Status.STANDS: "bad", Status.SUSPECT: "warn", Status.IMPROVEMENT: "ok"}


def _machine(history: History, place: int, everything: bool) -> Section:
    machine = history.machines[place]
    cards = [
        Card(
            f"{finding.status.value}: {wording.headline(finding)}",
            list(wording.details(finding, everything)),
            TONES.get(finding.status, ""),
            finding.command,
            key=f"{place} {number}",
        )
        for number, finding in enumerate(history.of(machine))
    ]
    notes = list(wording.notes(machine, history.verdict, everything))
    return Section([Lines(notes), Cards(cards, "findings")], wording.title(machine))


def of(history: History, everything: bool) -> Document:
    sections = [_machine(history, place, everything) for place in range(len(history.machines))]
    return Document(
        "History",
        history.verdict,
        [*sections, Section([charts.widget(history)], "Series", is_page_only=True)],
        data=lambda: data.of(history),
        notes=[
            f"{'Unreadable' if one.is_unreadable else 'Not read'}: {one.line}"
            for one in history.unread
        ]
        + history.notes,
        is_complete=everything,
    )
