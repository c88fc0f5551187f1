"""Renders a document as one page that needs no network, and in which users' text stays text."""

import base64
import hashlib
import re
from collections.abc import Sequence
from importlib.resources import files

import jinja2
from markupsafe import Markup

from hipperf.errors import EXIT_BAD, EXIT_CANNOT_JUDGE, EXIT_OK
from hipperf.render.document import Banner, Document, Section, Table, Tone, Widget
from hipperf.text import printable

TONES: dict[int, Tone] = {EXIT_OK: "ok", EXIT_BAD: "bad", EXIT_CANNOT_JUDGE: "warn"}
# A browser lays out only what is not folded, so a page of thousands of GPUs opens quickly.
OPEN_ROWS = 100
OPEN_LINES = 8
OPEN_CARDS = 10
UNLINKED_SECTIONS = 3  # A page with more begins with a link to each.
UNBROKEN_CHARACTERS = 40  # A cell with more may take several lines.


def _without_control_characters(value: object) -> object:
    # What a macro returns is a subclass of str, and is HTML already.
    return printable(value) if type(value) is str else value


def _prose(text: str) -> Markup:
    parts = re.split("`([^`]+)`", printable(text))
    return Markup().join(Markup("<code>%s</code>") % s if n % 2 else s for n, s in enumerate(parts))


def _joined(paths: Sequence[str]) -> str:
    return "\n".join(files("hipperf").joinpath(path).read_text("utf-8") for path in paths)


def page(title: str, sections: Sequence[Section], summary: str = "") -> str:
    """`summary` follows the title in the browser's tab.

    The page's content security policy lets its own scripts run, and nothing else.
    """
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hipperf", "."),
        autoescape=True,
        finalize=_without_control_characters,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["kind"] = lambda value: type(value).__name__
    environment.filters["prose"] = _prose
    blocks = [block for section in sections for block in section.blocks]
    widgets = [block for block in blocks if isinstance(block, Widget)]
    has_search = any(isinstance(block, Table) and block.is_searchable for block in blocks)
    scripts = [script for widget in widgets for script in widget.scripts]
    script = _joined(scripts + ["render/search.js"] * has_search)
    return environment.get_template("render/document.html").render(
        title=title,
        summary=summary,
        sections=sections,
        style=_joined(["render/document.css", *(widget.style for widget in widgets)]),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        open_rows=OPEN_ROWS,
        open_lines=OPEN_LINES,
        open_cards=OPEN_CARDS,
        unlinked_sections=UNLINKED_SECTIONS,
        unbroken_characters=UNBROKEN_CHARACTERS,
    )


def render(document: Document) -> str:
    verdict = document.verdict
    answer = Banner(verdict.closing_line, TONES[verdict.exit_code], document.notes)
    return page(document.title, [Section([answer]), *document.sections], verdict.tally)
