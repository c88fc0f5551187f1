"""A comparison as other programs read it: the keys of its JSON and the columns of its CSV."""

from dataclasses import asdict

from hipperf.compare.model import CLEARED, UNDECIDED, CaseVerdict, Comparison, Entry
from hipperf.verdict import Verdict

FORMAT_VERSION = 1
COLUMNS = (
    "name",
    "program",
    "verdict",
    "change",
    "change_low",
    "change_high",
    "old_ns",
    "new_ns",
    "old_rounds",
    "new_rounds",
    "reason",
    "command",
    "detectable",
    "metric",
    "group",
    "part_of",
    "pairs",
    "alone",
    "cold",
)


def record(case: Entry) -> dict[str, object]:
    low, high = case.interval or (None, None)
    values = vars(case) | {"verdict": case.verdict.value, "change_low": low, "change_high": high}
    values |= {"cold": case.is_cold, "reason": "; ".join(filter(None, [case.reason, case.warning]))}
    return {column: values[column] for column in COLUMNS}


def _explanation(case: Entry) -> dict[str, object]:
    profile = list(map(asdict, case.profile))
    return {"why": case.why or None, "cause": case.cause or None, "profile": profile}


def _coverage(comparison: Comparison) -> dict[str, object]:
    """Says what the comparison could have seen. Cases that OLD lacks are not counted."""
    cases = [case for case in comparison.cases if case.is_case and not case.is_optional]
    cleared = [case for case in cases if case.verdict in CLEARED]
    same = [case for case in cleared if case.verdict is CaseVerdict.SAME]
    return {
        "cases": len(cases),
        "cleared": len(cleared),
        "undecided": sum(case.verdict in UNDECIDED for case in cases),
        "down_to": max((case.detectable or 0 for case in same or cleared), default=None),
        "warm": len(comparison.needed),
        "caught": comparison.caught,
    }


def of(comparison: Comparison, verdict: Verdict) -> dict[str, object]:
    return {
        "hipperf_comparison_format": FORMAT_VERSION,
        "old": comparison.old,
        "new": comparison.new,
        "min_effect": comparison.min_effect,
        "exit_code": verdict.exit_code,
        "conclusion": verdict.closing_line,
        "counts": comparison.counts,
        "must_catch": comparison.must_catch,
        "coverage": _coverage(comparison),
        "notes": comparison.notes,
        "context_differences": list(map(asdict, comparison.differences)),
        "cases": [record(case) | _explanation(case) for case in comparison.cases],
    }
