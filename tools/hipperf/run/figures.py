"""Reads figures from the lines that a program prints, for --figure."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import geometric_mean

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
    if units.nanoseconds(1, text) is None:
        raise arguments.refusal("a time such as ms, or a rate such as GB/s or tokens/s", text)
    return text


def _number(text: str) -> float:
    text = text.strip().rstrip(".,")  # A group such as [\d.]+ may take in the end of a sentence.
    try:
        return float(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)
    except ValueError:
        return math.nan


@dataclass
class LineReader:
    """Reads the programs of one side."""

    patterns: list[re.Pattern[str]] = field(default_factory=list)
    unit: str = ""  # for the lines that give none
    only: re.Pattern[str] | None = None  # the run's --filter
    matched: set[re.Pattern[str]] = field(default_factory=set)
    examples: list[str] = field(default_factory=list)  # some of the lines that it has seen

    def _readings(self, output: str) -> dict[str, list[tuple[str, str]]]:
        """Returns the value and the unit of each match, by name."""
        lines = [line[:MAX_LINE_LENGTH] for line in _COLOUR.sub("", output).splitlines()]
        lines = [line for line in lines if not line.startswith(HARNESS_LINES)]
        self.examples += sorted(lines, key=lambda line: not re.search(r"\d", line))[:SHOWN_LINES]
        found: dict[tuple[str, int], list[tuple[str, str]]] = defaultdict(list)
        for place, one in enumerate(self.patterns, 1):
            for groups in (match.groupdict("") for line in lines for match in one.finditer(line)):
                self.matched.add(one)
                name = " ".join(groups.get("name", "").split()) or "figure"
                found[name, place].append((groups["value"], groups.get("unit", "").strip()))
        # Two patterns may read two figures of one name, such as its time and its rate.
        first = dict(reversed(found.keys()))
        return {
            name + ("" if place == first[name] else f" (figure {place})"): own
            for (name, place), own in found.items()
        }

    def _row(self, readings: list[tuple[str, str]]) -> Json:
        """Lines of one name give their geometric mean, which a loss in any of them moves."""
        times = []
        for text, own_unit in readings:
            value, shown = _number(text), own_unit or self.unit
            if not 1e-100 < value < 1e100:
                return {"reason": f"it printed {text!r}, which is not a number above 0"}
            if (time := units.nanoseconds(value, shown)) is None:
                what = f"{shown!r} is neither a time nor a rate" if shown else "it has no unit"
                raise OptionError(f"--figure read {text!r}, but {what}; see --unit")
            times.append(time)
        printed = {"name": PRINTED, "unit": shown, "better": "none"}
        is_time = (units.nanoseconds(2, shown) or 0) > (units.nanoseconds(1, shown) or 0)
        mean = float(f"{geometric_mean(times):.12g}")
        printed_value = value * (mean / times[-1]) ** (1 if is_time else -1)
        return {
            **{"real_time": mean, "cpu_time": mean, "time_unit": "ns", "iterations": len(times)},
            **{"run_type": "iteration", "verified": False, "flags": ["unverified"]},
            "metrics": [printed | {"value": float(f"{printed_value:.9g}")}],
        }

    def rows(self, program: str, output: str) -> dict[str, list[Json]]:
        """Returns the sections `benchmarks` and `failed` of a result file."""
        sections: dict[str, list[Json]] = {"benchmarks": [], "failed": []}
        for name, readings in self._readings(output).items():
            # A row that has its program's name stands for a crash.
            name = f"{name} figure" if name == program else name
            if not self.only or self.only.search(name):
                row: Json = {"name": name, "run_name": name, "program": program, "index": None}
                row |= {"axes": {"program": program, "figure": name}} | self._row(readings)
                sections["failed" if "reason" in row else "benchmarks"].append(row)
        return sections


def check_matches(sides: list[LineReader]) -> None:
    """Raises an error for a pattern that matched on no side. One that only OLD met is a finding."""
    for one in sides[0].patterns:
        if not any(one in side.matched for side in sides):
            lines = list(dict.fromkeys(line.strip()[:200] for line in sides[-1].examples if line))
            shown = "".join(f"\n  {line}" for line in lines[:SHOWN_LINES])
            cause = f"Some of the lines are:{shown}" if lines else "No classic program printed any."
            raise OptionError(f"--figure {one.pattern!r} matches no line. {cause}")
