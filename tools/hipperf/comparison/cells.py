"""The words and figures that the terminal and Markdown share."""

from hipperf.comparison.model import REGRESSIONS, Case, Comparison, Verdict

HEADINGS = ("Verdict", "Change", "90% interval", "Old us", "New us", "Rounds", "Case")
MAX_LISTED_OF_A_KIND = 10


def _microseconds(nanoseconds: float | None) -> str:
    return "-" if nanoseconds is None else f"{nanoseconds / 1000:.3f}"


def row(case: Case) -> tuple[str, ...]:
    return (
        case.verdict.value,
        "-" if case.change is None else f"{case.change:+.1%}",
        "-" if case.interval is None else "{:+.1%} to {:+.1%}".format(*case.interval),
        _microseconds(case.old_ns),
        _microseconds(case.new_ns),
        f"{case.old_rounds}/{case.new_rounds}",
        case.name,
    )


def listed(comparison: Comparison, everything: bool) -> list[Case]:
    """Returns the cases to list: every finding, and the first few vanished or undecided cases."""
    if everything:
        return comparison.cases
    vanished = [case.name for case in comparison.cases if case.verdict is Verdict.VANISHED]
    undecided = [
        case.name
        for case in comparison.cases
        if case.verdict is Verdict.TOO_FEW_ROUNDS
        or (case.verdict is Verdict.NOISY and comparison.looks_slower(case))
    ]
    some = vanished[:MAX_LISTED_OF_A_KIND] + undecided[:MAX_LISTED_OF_A_KIND]
    findings = (Verdict.FAILED, Verdict.SLOWER, Verdict.STILL_FAILING, Verdict.FASTER)
    return [case for case in comparison.cases if case.verdict in findings or case.name in some]


def needs_command(comparison: Comparison, case: Case) -> bool:
    return case.verdict in REGRESSIONS or comparison.looks_slower(case)


def title(comparison: Comparison) -> str:
    return (
        f"OLD is {comparison.old}, NEW is {comparison.new}. "
        f"The minimum effect is {comparison.min_effect * 100:g}% of the time."
    )


def notes(comparison: Comparison, listed_count: int) -> list[str]:
    hidden = len(comparison.cases) - listed_count
    hints = [f"--all lists {hidden} more."] if hidden else []
    if comparison.count(Verdict.VANISHED) > MAX_LISTED_OF_A_KIND:
        hints.append("If NEW was meant to run only a part of OLD, name that part with --filter.")
    return comparison.notes + hints


def differences(comparison: Comparison) -> list[tuple[str, ...]]:
    return [
        (found.key, *("(none)" if value is None else value for value in (found.old, found.new)))
        for found in comparison.differences
    ]
