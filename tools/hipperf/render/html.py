"""Renders a document as one page that needs no network, and in which users' text stays text."""

import base64
import hashlib
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files

import jinja2

from hipperf.errors import EXIT_BAD, EXIT_CANNOT_JUDGE, EXIT_OK
from hipperf.render.document import Document, Kind, Widget
from hipperf.text import printable

TONES = {EXIT_OK: "ok", EXIT_BAD: "bad", EXIT_CANNOT_JUDGE: "warn"}
# A browser lays out only what is not folded, so a page of thousands of GPUs opens quickly.
OPEN_ROWS = 100
OPEN_LINES = 8
OPEN_CARDS = 10


def _without_control_characters(value: object) -> object:
    # What a macro returns is a subclass of str, and is HTML already.
    return printable(value) if type(value) is str else value


def _joined(paths: Sequence[str]) -> str:
    return "\n".join(files("hipperf").joinpath(path).read_text("utf-8") for path in paths)


def fill(
    template: str,
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
    filters: Mapping[str, Callable[..., object]] | None = None,
    **values: object,
) -> str:
    """Fills a template that extends render/base.html. The paths are within this package.

    The page's content security policy lets the given scripts run, and nothing else.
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
    environment.filters.update(filters or {})
    script = _joined(scripts)
    return environment.get_template(template).render(
        values,
        style=_joined(["render/base.css", *styles]),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def render(document: Document) -> str:
    blocks = [block for section in document.sections for block in section.blocks]
    widgets = [block for block in blocks if isinstance(block, Widget)]
    return fill(
        "render/document.html",
        ["render/document.css", *(widget.style for widget in widgets)],
        [script for widget in widgets for script in widget.scripts],
        {"kind": lambda value: type(value).__name__},
        document=document,
        tone=TONES[document.verdict.exit_code],
        Kind=Kind,
        open_rows=OPEN_ROWS,
        open_lines=OPEN_LINES,
        open_cards=OPEN_CARDS,
    )
