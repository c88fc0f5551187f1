"""Reads figures from the lines that a program prints, for --figure."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import geometric_mean
from typing import NamedTuple

from hipperf import arguments
from hipperf.errors import OptionError
from hipperf.results.model import PRINTED, Json
from hipperf.run import units

MAX_OUTPUT_BYTES = 64 << 20
MAX_LINE_LENGTH = 4000
SHOWN_LINES = 8
HARNESS_LINES = ("note: this ", "note: not bound ", "warn: this program ")
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


def pattern(text: str) -> re.Pattern[str]:
    """Parses the value of --figure. It takes both (?P<name>...) and (?<name>...)."""
    parsed = arguments.regex(re.sub(r"\(\?<(?=\w)", "(?P<", text))
    if "value" not in parsed.groupindex:
        raise arguments.refusal(r"a pattern with a group such as (?P<value>[\d.]+)", text)
    return parsed


def unit(text: str) -> str:
    if units.scale_of(text) is None:
        raise arguments.refusal("a time such as ms, or a rate such as GB/s or tokens/s", text)
    return text


def _number(text: str) -> float:
    text = text.strip().rstrip(".,")  # A group such as [\d.]+ may take in the end of a sentence.
    try:
        return float(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)
    except ValueError:
        return math.nan


def _lines(output: str) -> list[str]:
    lines = _COLOUR.sub("", output).splitlines()
    return [line[:MAX_LINE_LENGTH] for line in lines if not line.startswith(HARNESS_LINES)]


class _Reading(NamedTuple):
    value: float  # NaN if the line had no number above 0
    unit: str
    scale: units.Scale

    @property
    def nanoseconds(self) -> float:
        return self.scale.nanoseconds * self.value ** (-1 if self.scale.is_rate else 1)


def _figures(readings: list[_Reading]) -> Json:
    """Lines of one name give their geometric mean, which a loss in any of them moves."""
    if any(math.isnan(one.value) for one in readings):
        return {"reason": "it printed a value that is not a number above 0"}
    mean = float(f"{geometric_mean(one.nanoseconds for one in readings):.12g}")
    _, unit, scale = readings[0]
    value = (mean / scale.nanoseconds) ** (-1 if scale.is_rate else 1)
    return {
        **{"real_time": mean, "cpu_time": mean, "time_unit": "ns", "iterations": len(readings)},
        **{"run_type": "iteration", "verified": False, "flags": ["unverified"]},
        "counts": scale.counts,
        "metrics": [
            {"name": PRINTED, "unit": unit, "value": float(f"{value:.9g}"), "better": "none"}
        ],
    }


@dataclass
class LineReader:
    """Reads the programs of one side."""

    patterns: list[re.Pattern[str]] = field(default_factory=list)
    unit: str = ""  # for the lines that give none
    only: re.Pattern[str] | None = None  # the run's --filter
    matched: set[re.Pattern[str]] = field(default_factory=set)
    examples: list[str] = field(default_factory=list)  # some of the lines that it has seen

    def _reading(self, groups: dict[str, str]) -> _Reading:
        unit = groups.get("unit", "").strip().rstrip(".,;:)") or self.unit
        value = _number(groups["value"])
        if not 1e-100 < value < 1e100:
            return _Reading(math.nan, unit, units.scale_of(unit) or units.Scale(1))
        if not (scale := units.scale_of(unit)):
            what = f"{unit[:20]!r} is neither a time nor a rate" if unit else "it has no unit"
            raise OptionError(f"--figure read {value:g}, but {what}; see --unit")
        return _Reading(value, unit, scale)

    def _readings(self, output: str) -> dict[str, list[_Reading]]:
        """One name may have several figures, such as a time and a rate. Later ones get a number."""
        found: dict[str, dict[object, list[_Reading]]] = defaultdict(lambda: defaultdict(list))
        lines = _lines(output)
        for one in self.patterns:
            for groups in (match.groupdict("") for line in lines for match in one.finditer(line)):
                self.matched.add(one)
                name = " ".join(groups.get("name", "").split()) or "figure"
                reading = self._reading(groups)
                found[name][one, reading.scale.counts].append(reading)
        return {
            f"{name} (figure {place})" if place > 1 else name: own
            for name, kinds in found.items()
            for place, own in enumerate(kinds.values(), 1)
        }

    def rows(self, program: str, output: str, shown_output: str = "") -> dict[str, list[Json]]:
        """Returns the sections `benchmarks` and `failed`. `shown_output` is without secrets."""
        has_digits_first = sorted(_lines(shown_output), key=lambda line: not re.search(r"\d", line))
        self.examples += has_digits_first[:SHOWN_LINES]
        sections: dict[str, list[Json]] = {"benchmarks": [], "failed": []}
        for name, readings in self._readings(output).items():
            # A row that has its program's name stands for a crash.
            name = f"{name} figure" if name == program else name
            if not self.only or self.only.search(name):
                row: Json = {"name": name, "run_name": name, "program": program, "index": None}
                row |= {"axes": {"program": program, "figure": name}} | _figures(readings)
                sections["failed" if "reason" in row else "benchmarks"].append(row)
        return sections


def check_matches(sides: list[LineReader]) -> None:
    """Raises an error for a pattern that matched on no side. One that only OLD met is a finding."""
    for one in sides[0].patterns:
        if not any(one in side.matched for side in sides):
            lines = list(dict.fromkeys(line.strip()[:200] for line in sides[-1].examples if line))
            shown = " | ".join(lines[:SHOWN_LINES])
            cause = (
                f"Some of the lines are: {shown}" if lines else "No classic program printed any."
            )
            raise OptionError(f"--figure '{one.pattern}' matches no line. {cause}")
