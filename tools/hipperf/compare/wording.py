"""The words and figures in which a comparison is told, and which of its cases are listed."""

from collections import Counter

from hipperf.compare.model import REGRESSIONS, CaseVerdict, Comparison, Entry

MAX_LISTED_OF_A_KIND = 10
LARGEST_STATED_LOSS = 9.0
UNCONFIRMED = "probably slower, but the run ended before that was confirmed"


def figures(case: Entry) -> tuple[str, ...]:
    """Returns the change, its interval, both times in microseconds, and the rounds."""
    return (
        "-" if case.change is None else f"{case.change:+.1%}",
        "-" if case.interval is None else "{:+.1%} to {:+.1%}".format(*case.interval),
        *("-" if ns is None else f"{ns / 1000:.3f}" for ns in (case.old_ns, case.new_ns)),
        f"{case.old_rounds}/{case.new_rounds}",
    )


def label(case: Entry) -> str:
    return case.name if case.metric is None else f"{case.name} [{case.metric}]"


def remark(comparison: Comparison, case: Entry) -> str:
    """Returns the reason, and what else the row's columns do not show."""
    parts = [case.reason] if case.reason else []
    if case.name in comparison.shared_names:
        parts.append(f"in {case.program}")
    if case.warning:
        parts.append(case.warning)
    elif case.is_cold_and_noisy:
        parts.append("cold")
    elif case.verdict is CaseVerdict.NOISY and case.detectable is not None:
        is_blind = case.least_found > LARGEST_STATED_LOSS
        loss = f"a loss of {case.least_found:.1%} or more would have been found"
        parts.append("even a tenfold loss could have been missed" if is_blind else loss)
    return "; ".join(parts)


def summary(comparison: Comparison, case: Entry) -> str:
    """Returns the change and the remarks in one line."""
    change, interval, *_ = figures(case)
    if case.interval:
        change += f" (90% interval: {interval})"
    group = case.part_of and f"part of the slower group {case.part_of}"
    parts = ["" if case.change is None else change, remark(comparison, case), group]
    return "; ".join(filter(None, parts))


def listed(comparison: Comparison, everything: bool) -> list[Entry]:
    """Returns the rows to list: the findings, but only the first few of the kinds that abound."""
    if everything:
        return comparison.cases
    seen: Counter[object] = Counter()

    def among_first(*kind: object) -> bool:
        seen[kind] += 1
        return seen[kind] <= MAX_LISTED_OF_A_KIND

    def is_listed(case: Entry) -> bool:
        verdict = case.verdict
        if case.warning:
            return verdict is CaseVerdict.STILL_FAILING or among_first("warning")
        if case.is_cold_and_noisy:
            return False
        if verdict in (CaseVerdict.VANISHED, CaseVerdict.DISTURBED) or case.metric is not None:
            return among_first(verdict)
        if verdict in (CaseVerdict.TOO_FEW_ROUNDS, CaseVerdict.NOISY):
            is_suspect = verdict is CaseVerdict.TOO_FEW_ROUNDS or comparison.looks_slower(case)
            return is_suspect and not case.part_of and among_first("undecided")
        if verdict is CaseVerdict.SLOWER and case.part_of:
            return among_first("group", case.part_of)
        return verdict not in (CaseVerdict.SAME, CaseVerdict.ADDED, CaseVerdict.SKIPPED)

    return list(filter(is_listed, comparison.cases))


def needs_command(comparison: Comparison, case: Entry) -> bool:
    if case.verdict is CaseVerdict.ACCEPTED:
        return False
    return case.verdict in REGRESSIONS or bool(case.warning) or comparison.looks_slower(case)
