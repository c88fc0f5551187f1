"""Reads the file of --accept, which lists the losses that a team knows and has accepted.

Each line has a regular expression for the cases' names, the loss that is allowed, and the reason:

    ^hipMalloc/   12%   The new allocator zeroes its pages; see ticket 4711.
"""

import argparse
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hipperf import arguments
from hipperf.errors import OptionError, UserError
from hipperf.files import inputs

MAX_BYTES = 1 << 20
MAX_LINE_LENGTH = 4000
_LINE = re.compile(r"(\S.*?)\s+\+?(\d{1,6}(?:[.,]\d{1,2})?)\s?%\s+(\S.*)")


@dataclass(frozen=True)
class Allowance:
    pattern: re.Pattern[str]
    loss: float  # 0.12 for 12%
    reason: str
    place: str  # its file and line

    def __str__(self) -> str:
        return f"a loss of up to {self.loss * 100:g}% is accepted: {self.reason}"


@dataclass(frozen=True)
class Accepted:
    allowances: tuple[Allowance, ...] = ()

    def of(self, name: str, metric: str | None = None) -> Allowance | None:
        """Returns the first entry that matches the case's name, or else "NAME [METRIC]"."""
        labels = [name, f"{name} [{metric}]"] if metric else [name]
        return next((one for one in self.allowances if any(map(one.pattern.search, labels))), None)

    def allows(self, name: str, metric: str | None, change: float | None) -> bool:
        allowance = self.of(name, metric)
        return bool(allowance and change is not None and change <= allowance.loss + 1e-9)

    def unused(self, labels: Iterable[str]) -> Iterator[str]:
        """Yields a sentence for each entry that matches none of these names."""
        labels = set(labels)
        for one in self.allowances:
            if not any(map(one.pattern.search, labels)):
                yield f"{one.place}: {one.pattern.pattern} matches no case."


def _allowance(line: str, place: str) -> Allowance:
    if len(line) > MAX_LINE_LENGTH or not (found := _LINE.fullmatch(line)):
        raise OptionError(f"{place}: needs a pattern, a loss such as 12%, and a reason")
    try:
        pattern = arguments.regex(found[1])
    except argparse.ArgumentTypeError as error:
        raise OptionError(f"{place}: the pattern {error}") from error
    return Allowance(pattern, float(found[2].replace(",", ".")) / 100, found[3], place)


def read(path: Path | None) -> Accepted:
    """Its errors are those of an option, because no commit is to blame for them."""
    if path is None:
        return Accepted()
    try:
        content = inputs.read_bytes(path, MAX_BYTES)
    except UserError as error:
        raise OptionError(f"--accept {error}") from error
    lines = content.decode(json.detect_encoding(content), errors="replace").splitlines()
    return Accepted(
        tuple(
            _allowance(line, f"{path}, line {number}")
            for number, line in enumerate(map(str.strip, lines), 1)
            if line and not line.startswith("#")
        )
    )


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--accept",
        type=arguments.path,
        metavar="FILE",
        help="known losses, as lines such as: ^hipMalloc/ 12%% the reason",
    )
