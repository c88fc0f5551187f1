"""Where a directive stands, and the messages that point at it."""

import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Location:
    file: Path
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class HitError(Exception):
    """A fault in the scanned tree. Its text is the whole message for the user."""

    def __init__(self, where: Location | Path, cause: str) -> None:
        super().__init__(f"{where}: error: {cause}")


def report(message: str) -> None:
    """Prints a message on stderr.

    Control characters, which a terminal would obey, and bytes that are not UTF-8 are printed as
    escapes.
    """
    print("".join(c if c.isprintable() else ascii(c)[1:-1] for c in message), file=sys.stderr)


def warn(where: Location, cause: str) -> None:
    report(f"{where}: warning: {cause}")
