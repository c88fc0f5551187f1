"""Fills the template of a page, so that text from result files stays text."""

from collections.abc import Callable, Mapping

import jinja2

from hipperf.errors import EXIT_BAD, EXIT_CANNOT_JUDGE, EXIT_OK
from hipperf.text import printable

# The word for each exit code in the names of CSS classes.
TONES = {EXIT_OK: "ok", EXIT_BAD: "bad", EXIT_CANNOT_JUDGE: "warn"}


def _without_control_characters(value: object) -> object:
    # What a macro returns is a subclass of str, and is HTML already.
    return printable(value) if type(value) is str else value


def render(
    template: str, filters: Mapping[str, Callable[..., object]] | None = None, /, **values: object
) -> str:
    """`template` is a path in this package, such as "fleet/page.html"."""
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
    return environment.get_template(template).render(values)
