"""Turns a printed figure into a time, so that more is always worse.

A rate becomes the time for one of what it counts. Bytes, bits and operations are counted in
billions, so 50 GB/s is 20 ms, and 8 images/s is 125 ms.
"""

import re

_SECONDS = {
    "ns|nsecs?|nanoseconds?": 1e-9,
    "[uµμ]s|usecs?|microseconds?": 1e-6,
    "ms|msecs?|milliseconds?": 1e-3,
    "s|secs?|seconds?": 1.0,
    "mins?|minutes?": 60.0,
    "h|hours?": 3600.0,
}
_AMOUNT = re.compile(r"([kmgtp]?)(i?)(b|bytes?|bits?|flops?|ops?|hz)", re.IGNORECASE)
_SHORT_RATE = re.compile(r"(\w*(?:b|f|i|q))ps|(\w*(?:flop|op))s|(\w*hz)", re.IGNORECASE)


def _seconds_in(word: str) -> float | None:
    return next((s for names, s in _SECONDS.items() if re.fullmatch(names, word.lower())), None)


def _size_of(amount: str) -> float:
    if not (found := _AMOUNT.fullmatch(amount)):
        return 1
    power = " kmgtp".index(found[1].lower() or " ")
    return float((1024 if found[2] else 1000) ** power) / 1e9


def nanoseconds(value: float, unit: str) -> float | None:
    """Returns None for a unit that is neither a time nor a rate. `value` must be above 0."""
    above, _, below = (part.strip() for part in unit.replace(" per ", "/").partition("/"))
    if seconds := _seconds_in(above):
        return value * seconds * 1e9
    if not below and (short := _SHORT_RATE.fullmatch(above)):
        above, below = "".join(filter(None, short.groups())), "s"
    if seconds := _seconds_in(below.partition("/")[0]):
        return seconds * 1e9 / value / _size_of(above)
    return None
