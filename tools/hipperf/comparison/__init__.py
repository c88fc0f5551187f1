"""Says which cases became slower between two sets of results. docs/compare.md has the method."""

from hipperf.comparison.interface import add_options, chosen_format, compare, show, show_sweep
from hipperf.comparison.model import Comparison, Entry, Finding
from hipperf.comparison.subjects import verdict_of

__all__ = [
    "Comparison",
    "Entry",
    "Finding",
    "add_options",
    "chosen_format",
    "compare",
    "show",
    "show_sweep",
    "verdict_of",
]
