"""Turns what a comparison found into its verdict."""

import math

from hipperf.compare import wording
from hipperf.compare.model import CLEARED, REGRESSIONS, CaseVerdict, Comparison, Entry
from hipperf.errors import EXIT_CANNOT_JUDGE, EXIT_OK
from hipperf.verdict import QUORUM_PERCENT, Headlines, Need, Subject, Verdict

TITLE = "hipperf comparison"
HEADLINES = Headlines("No regression found", "Regression", "Cannot judge")
REMEDIES = {
    CaseVerdict.DISTURBED: "Measure again when the GPU is free and cool.",
    CaseVerdict.STILL_FAILING: "Mend the cases that fail, or leave them out with --filter.",
    CaseVerdict.ADDED: "Measure the same cases on both sides, or choose some with --filter.",
    CaseVerdict.SKIPPED: "See why cases were skipped, or leave them out with --filter.",
}


def _remedy(comparison: Comparison, case: Entry) -> str:
    if case.warning == wording.UNCONFIRMED:
        return "Some cases are probably slower, but short of rounds: raise --budget."
    if case.has_unlike_lines:
        return "Make both sides print the same lines, or change --figure."
    if case.verdict in REMEDIES:
        return REMEDIES[case.verdict]
    if case.verdict is CaseVerdict.TOO_FEW_ROUNDS:
        return f"A verdict needs {comparison.rounds_needed} rounds a side: see --rounds."
    if case.warning:
        return "Some cases look much slower: measure them with more rounds."
    if comparison.loss_to_catch <= comparison.min_effect:
        return "Set --min-effect below --must-catch."
    if comparison.would_catch(case):
        return "Run more rounds, or raise --min-effect."
    return f"Run more rounds{', or lower --min-effect' if comparison.must_catch else ''}."


def _word(comparison: Comparison, case: Entry) -> str:
    """Returns what the closing line counts the entry as, such as "slower" or "groups slower"."""
    word = case.verdict.value
    if case.is_case:
        return "cold" if case.is_cold_and_noisy else word
    kind = "group" if case.group else "metric"
    count = sum(bool(getattr(one, kind)) for one in comparison.cases if one.verdict is case.verdict)
    return f"{kind}{'s' if count > 1 else ''} {word}"


def _judge(comparison: Comparison, case: Entry, subject: Subject) -> None:
    word, reason = _word(comparison, case), wording.summary(comparison, case)
    is_void = any(flaw.voids_times for flaw in comparison.flaws)
    if is_void and case.verdict in (CaseVerdict.SLOWER, *CLEARED):
        subject.doubt("not judged", reason)
    elif case.verdict in REGRESSIONS:
        subject.fail(word, reason)
    elif case.verdict in CLEARED and (comparison.would_catch(case) or not case.is_case):
        subject.clear(word, reason)
    else:
        subject.doubt(word, reason, _remedy(comparison, case))
        subject.is_covered = comparison.would_catch(case)
    if case.warning:
        subject.doubt(word, reason, _remedy(comparison, case), blocks=True)


def _scope(comparison: Comparison, exit_code: int) -> str:
    total, caught = len(comparison.needed), comparison.caught
    kind = "cold" if total and comparison.needed[0].is_cold else "warm"
    if exit_code == EXIT_OK:
        losses = sorted(min(case.least_found, 1e6) for case in comparison.needed)
        percent = math.ceil(losses[math.ceil(total * QUORUM_PERCENT / 100) - 1] * 1000) / 10
        found = sum(100 * loss <= percent for loss in losses)
        return (
            f"A loss of {percent:g}% or more would have been found in {found} of {total} "
            f"{kind} cases."
        )
    if exit_code == EXIT_CANNOT_JUDGE and comparison.is_too_coarse:
        return (
            f"A loss of {comparison.loss_to_catch * 100:g}% would have been caught in {caught} of "
            f"{total} {kind} cases, and a pass needs {QUORUM_PERCENT}% of them."
        )
    return ""


def verdict_of(comparison: Comparison) -> Verdict:
    verdict = Verdict(TITLE, HEADLINES)
    for flaw in comparison.flaws:
        verdict.ask(TITLE, flaw.name).doubt(flaw.name, flaw.reason, flaw.remedy)
    needed = set(map(id, comparison.needed))
    for case in comparison.cases:
        name = f"{case.name} [group]" if case.group else wording.label(case)
        need = Need.QUORUM if id(case) in needed else Need.NOTHING
        subject = verdict.ask(case.program or TITLE, name, need)
        *_, old, new, rounds = wording.figures(case)
        subject.details = [f"old: {old} us, new: {new} us, rounds: {rounds}"]
        subject.details += [case.why] if case.why else []
        if wording.needs_command(comparison, case):
            subject.details += [f"$ {case.command}", *comparison.notes]
        _judge(comparison, case, subject)
    verdict.scope = _scope(comparison, verdict.exit_code)
    if not comparison.cases:
        verdict.scope = "The files have no case in common."
    return verdict
