"""Works out the expressions and texts of the health rules for one result file."""

import math
import operator
import re
from collections.abc import Callable
from typing import Any

from hipperf.results.model import Json, Measurement, Results

Value = float | str | None  # None is "not known"
Expression = Any  # a number, a name, a path or a list, as docs/doctor.md describes

PLACEHOLDER = re.compile(r"\{(\w+)(?::(\d))?\}")
LONGEST_TEXT = 200
# A row with one of these flags does not show what the hardware can do.
UNUSABLE = {"shared", "cold"}

ON_NUMBERS: dict[str, Callable[..., float]] = {
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a / b if b else math.nan,
    "<": operator.lt,
    ">": operator.gt,
    "min": min,
    "max": max,
    "floor": math.floor,
    "not": operator.not_,
    "and": lambda a, b: bool(a and b),
}


def _value(found: object) -> Value:
    if isinstance(found, str):
        return found[:LONGEST_TEXT] or None
    return float(found) if isinstance(found, int | float) and abs(found) < 1e300 else None


def _at(holder: object, path: str) -> Value:
    for key in path.split("/")[1:]:
        holder = holder.get(key) if isinstance(holder, dict) else None
    return _value(holder)


def _is_usable(row: Measurement) -> bool:
    """One sample alone may have met a pause of the host."""
    return UNUSABLE.isdisjoint(row.flags) and row.row.get("iterations") != 1


class Facts:
    def __init__(self, results: Results) -> None:
        self._results = results
        rows = [row for rows in results.cases.values() for row in rows]
        failures = [f"{row.name}: {row.reason}" for row in results.failed]
        self.values: dict[str, Value] = {
            "rows": float(len(rows)),
            "shared_rows": float(sum("shared" in row.flags for row in rows)),
            "throttled_rows": float(sum("throttled" in row.flags for row in rows)),
            "failures": float(len(failures)),
            "first_failure": _value(failures[0]) if failures else None,
            "has_environment": float(isinstance(results.context.get("environment"), dict)),
        }

    def define(self, expressions: Json) -> None:
        for name, expression in expressions.items():
            self.values[name] = self._evaluate(expression)

    def holds(self, expression: Expression) -> bool:
        value = self._evaluate(expression)
        return isinstance(value, float) and value != 0

    def fill(self, template: str) -> str:
        """Replaces {name} with a text and {name:2} with a number of two decimals."""
        return PLACEHOLDER.sub(lambda field: self._spell(field) or "?", template)

    def first_text(self, templates: list[str]) -> str:
        """Fills in the first template whose facts are all known."""
        complete = (one for one in templates if all(map(self._spell, PLACEHOLDER.finditer(one))))
        return self.fill(next(complete, ""))

    def _spell(self, field: re.Match[str]) -> str | None:
        value, decimals = self.values[field[1]], field[2]
        if decimals is None:
            return value if isinstance(value, str) else None
        return f"{value + 0.0:.{decimals}f}" if isinstance(value, float) else None

    def _evaluate(self, expression: Expression) -> Value:
        match expression:
            case str() if expression.startswith("/"):
                return _at(self._results.context, expression)
            case str():
                return self.values[expression]
            case ["case", pattern, path]:
                row = self._slowest_case(pattern)
                return _at(row.row, path) if row else None
            case ["variables", pattern]:
                settings = map("=".join, self._results.texts("environment").items())
                found = (one for one in settings if re.search(pattern, one[:LONGEST_TEXT]))
                return _value(", ".join(found))
            case ["matches", subject, pattern]:
                text = self._evaluate(subject)
                return float(bool(re.search(pattern, text))) if isinstance(text, str) else None
            case ["if", condition, if_so, otherwise]:
                return self._evaluate(if_so if self.holds(condition) else otherwise)
            case [name, *operands]:
                return _apply(name, [self._evaluate(operand) for operand in operands])
        return _value(expression)

    def _slowest_case(self, pattern: str) -> Measurement | None:
        """Takes the fastest round of each case that matches, and returns the slowest of those."""
        time, matches = operator.attrgetter("median"), re.compile(pattern).search
        cases = self._results.cases
        usable = (list(filter(_is_usable, cases[name])) for name in sorted(filter(matches, cases)))
        return max((min(rows, key=time) for rows in usable if rows), key=time, default=None)


def _apply(name: str, values: list[Value]) -> Value:
    match name, values:
        case "known", [value]:
            return float(value is not None)
        case "first", [value, fallback]:
            return fallback if value is None else value
        case "contains", [text, part]:
            return float(part in text) if isinstance(text, str) and isinstance(part, str) else None
    all_numbers = all(isinstance(value, float) for value in values)
    return _value(ON_NUMBERS[name](*values)) if all_numbers else None
