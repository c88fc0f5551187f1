"""Parsers for the values of options. When one refuses a value, it says what it accepts."""

import argparse
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from hipperf.files.inputs import STANDARD_INPUT
from hipperf.files.output import STANDARD_OUTPUT

MAX_GPU = 4095
DEFAULT_MIN_EFFECT_PERCENT = 3.0
MAX_SECONDS = 1_000_000  # the most that a program's --timeout takes


def refusal(accepted: str, text: str) -> argparse.ArgumentTypeError:
    return argparse.ArgumentTypeError(f"takes {accepted}, not {text!r}")


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        with suppress(ValueError):
            if least <= int(text) <= most:
                return int(text)
        raise refusal(f"a whole number from {least} to {most}", text)

    return parse


def number(least: float, most: float, unit: str) -> Callable[[str], float]:
    """Returns a parser for a number, which the unit may follow, as in 3%."""

    def parse(text: str) -> float:
        with suppress(ValueError):
            if least <= (value := float(text.removesuffix(unit))) <= most:
                return value
        raise refusal(f"a number from {least}{unit} to {most}{unit}", text)

    return parse


gpu = whole_number(0, MAX_GPU)
time_limit = number(0.1, MAX_SECONDS, "s")
effect = number(0.0001, 1000, "%")


def add_min_effect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--min-effect",
        type=effect,
        default=DEFAULT_MIN_EFFECT_PERCENT,
        metavar="PERCENT",
        help="the smallest change in time that matters (default: %(default)g)",
    )


def text_of(accepted: str) -> Callable[[str], str]:
    """Returns a parser that refuses an empty word, which is usually an unset shell variable."""

    def parse(text: str) -> str:
        if not text:
            raise refusal(accepted, text)
        return text

    return parse


def path(text: str) -> Path:
    return Path(text_of("a path")(text))


def source(text: str) -> Path:
    """Parses the path of an input, for which - means the standard input."""
    return STANDARD_INPUT if text == "-" else path(text)


def destination(text: str) -> Path:
    """Parses the path of an output, for which - means the standard output."""
    return STANDARD_OUTPUT if text == "-" else path(text)


def names(text: str) -> list[str]:
    words = [word.strip() for word in text.strip(", ").split(",")]
    if not all(words):
        raise refusal("names with commas between them", text)
    return words


def axis(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not (name and value):
        raise refusal("NAME=VALUE, such as direction=H2D", text)
    return name, value


def label(text: str) -> tuple[str, str]:
    """The value may be empty, because CI systems leave a variable so where it does not apply."""
    key, equals, value = text.partition("=")
    if not (key.strip() and equals):
        raise refusal("KEY=VALUE, such as commit=4f2a9c1", text)
    return key, value


def regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text_of("a regular expression")(text))
    except (re.error, OverflowError, RecursionError) as error:
        raise refusal(f"a regular expression ({error})", text) from error


def without_options(options: tuple[str, ...], arguments: list[str]) -> list[str]:
    """Returns the arguments without these options, each of which takes a value."""
    kept = []
    words = iter(arguments)
    for word in words:
        if word in options:
            next(words, None)
        elif word.partition("=")[0] not in options:
            kept.append(word)
    return kept


def as_ranges(numbers: set[int]) -> str:
    """Returns the numbers in the form that --tests takes, such as 0-3,9."""
    runs = [
        [number for _, number in run]
        for _, run in groupby(enumerate(sorted(numbers)), key=lambda pair: pair[1] - pair[0])
    ]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
