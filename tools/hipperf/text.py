"""Words figures and lists, and keeps text from result files harmless on a terminal."""

import io
import sys

MAX_LISTED_VALUES = 12


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def figure(value: float | None) -> str:
    """Returns a measured figure with four digits, or as a whole number if it has more."""
    if value is None:
        return ""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def listing(words: list[str], most: int = MAX_LISTED_VALUES) -> str:
    """Joins words with commas, and cuts a long list short."""
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def printable(text: str) -> str:
    """Spells out control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def configure_stdout(encoding: str | None = None) -> None:
    """Makes stdout spell out a character that its encoding lacks, where it would raise an error.

    Without `encoding`, it keeps the locale's.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
