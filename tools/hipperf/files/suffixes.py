"""Keeps a file from getting a format other than the one that its suffix promises."""

from collections.abc import Collection
from pathlib import Path

from hipperf.errors import OptionError
from hipperf.files.output import is_gzipped

# The suffixes of each format, with the usual one first.
SUFFIXES = {
    "markdown": (".md", ".markdown", ".mdown", ".mkd"),
    "csv": (".csv",),
    "json": (".json",),
    "junit": (".xml", ".junit"),
    "html": (".html", ".htm"),
    "prometheus": (".prom",),
}
# Formats that people ask for, and that no command writes. Any other suffix promises nothing.
NOT_WRITTEN = (".pdf", ".png", ".svg", ".xlsx", ".yaml", ".zip", ".tar", ".xz", ".zst")


def usual(formats: Collection[str]) -> str:
    """Returns words such as ".txt, .md or .json"."""
    *others, last = dict.fromkeys(SUFFIXES.get(name, [".txt"])[0] for name in formats)
    return f"{', '.join(others)} or {last}" if others else last


def format_of(path: Path, formats: Collection[str], option: str = "-o") -> str | None:
    """Returns the format that the suffix names, or None. Refuses one that is not among `formats`.

    In x.json.gz it is .json that counts, because OutputFile packs such a file.
    """
    name = path.stem if is_gzipped(path) else path.name
    # Path.suffix would be empty for ".html", which is what "$name.html" is if `name` is unset.
    _, dot, ending = name.rpartition(".")
    suffix = dot + ending.lower()
    named = next((key for key, suffixes in SUFFIXES.items() if suffix in suffixes), None)
    if suffix in NOT_WRITTEN or (named and named not in formats):
        raise OptionError(f"{option} {path}: cannot write {suffix}; use {usual(formats)}")
    return named


def check_result_file(path: Path, option: str = "-o") -> None:
    if not path.name.lower().removesuffix(".gz").endswith(".yaml"):  # JSON is valid YAML.
        format_of(path, ["json"], option)
