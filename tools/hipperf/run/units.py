"""Turns a printed figure into a time, so that more is always worse.

A rate becomes the time for one of what it counts. Bytes and operations are counted in
billions, so 50 GB/s is 20 ms, and 8 images/s is 125 ms.
"""

import re
from typing import NamedTuple

_SECONDS = {
    "ns|nsecs?|nanoseconds?": 1e-9,
    "[uµμ]s|usecs?|microseconds?": 1e-6,
    "ms|msecs?|milliseconds?": 1e-3,
    "s|secs?|seconds?": 1.0,
    "mins?|minutes?": 60.0,
    "h|hours?": 3600.0,
}
_NOUNS = "tok|tokens?|items?|images?|img|samples?|elements?|elems?|msgs?|reqs?|it|iters?"
_AMOUNT = re.compile(rf"([kmgtp]?)(i?) ?(b|bytes?|bits?|flops?|ops?|hz|{_NOUNS}|)", re.IGNORECASE)
_SHORT_RATE = re.compile(r"(\w*(?:b|f|i|q))ps|(\w*(?:flop|op))s|(\w*hz)", re.IGNORECASE)


class Scale(NamedTuple):
    """A time is `nanoseconds` times the value, and a rate's is `nanoseconds` over the value."""

    nanoseconds: float
    is_rate: bool = False
    counts: str = ""  # what a rate counts. Only figures that count the same can be compared.


def _seconds_in(word: str) -> float | None:
    return next((s for names, s in _SECONDS.items() if re.fullmatch(names, word.lower())), None)


def _amount(text: str) -> tuple[float, str]:
    """Returns a size and what it counts, such as (1000, "token") for ktokens."""
    if not (found := _AMOUNT.fullmatch(text)):
        return 1, text
    prefix, binary, noun = found.groups()
    size = float((1024 if binary else 1000) ** " kmgtp".index(prefix.lower() or " "))
    # "Gb" is bits, but an all lower-case "gb" is a sloppy "GB".
    is_bits = noun.lower().startswith("bit") or (noun == "b" and not prefix.islower())
    noun = noun.lower().removesuffix("s")
    if noun in ("b", "byte", "bit"):
        return size / (8e9 if is_bits else 1e9), "byte"
    return size / (1e9 if noun in ("flop", "op", "hz") else 1), noun


def scale_of(unit: str) -> Scale | None:
    """Returns None for a unit that is neither a time nor a rate."""
    above, _, below = (part.strip() for part in unit.replace(" per ", "/").partition("/"))
    if seconds := _seconds_in(above):
        size, counts = _amount(below) if below else (1, "")
        return Scale(seconds * 1e9 / size, counts=counts)
    if not below and (short := _SHORT_RATE.fullmatch(above)):
        above, below = "".join(filter(None, short.groups())), "s"
    if seconds := _seconds_in(below.partition("/")[0]):
        size, counts = _amount(above)
        return Scale(seconds * 1e9 / size, True, counts or "unit")
    return None
