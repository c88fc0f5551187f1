"""The kinds of value that options take. Each refusal says what is accepted."""

import argparse
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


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
    """The unit may follow the number, as in 3%."""

    def parse(text: str) -> float:
        with suppress(ValueError):
            if least <= (value := float(text.removesuffix(unit))) <= most:
                return value
        raise refusal(f"a number from {least}{unit} to {most}{unit}", text)

    return parse


def text_of(accepted: str) -> Callable[[str], str]:
    """An empty word is most often a shell variable that was never set."""

    def parse(text: str) -> str:
        if not text:
            raise refusal(accepted, text)
        return text

    return parse


def path(text: str) -> Path:
    return Path(text_of("a path")(text))


def names(text: str) -> list[str]:
    words = [word.strip() for word in text.strip(", ").split(",")]
    if not all(words):
        raise refusal("names with commas between them", text)
    return words


def regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text_of("a regular expression")(text))
    except (re.error, OverflowError, RecursionError) as error:
        raise refusal(f"a regular expression ({error})", text) from error
