"""Gives each case its verdict, and adds the groups and metrics that changed."""

import math
import re

from hipperf import stats
from hipperf.arguments import DEFAULT_MIN_EFFECT_PERCENT
from hipperf.compare import commands, failures, gross, groups, metrics, validity, why
from hipperf.compare.evidence import Pair, Pairs, pair_up
from hipperf.compare.model import (
    NOT_TIMED,
    REGRESSIONS,
    UNCHANGED_OR_FASTER,
    CaseVerdict,
    Comparison,
    Entry,
    as_ratio,
)
from hipperf.compare.times import TimeRule, TimeTest
from hipperf.compare.wording import LARGEST_STATED_LOSS, MAX_LISTED_OF_A_KIND, UNCONFIRMED
from hipperf.results import context, reproduce, selection
from hipperf.results.accepted import Accepted
from hipperf.results.model import DISTURBANCES, REACH_KEY, UNREAD, CaseKey, Results, number
from hipperf.results.reader import check_same_kind

ABSENT = "not in NEW"
# The rule for far slower processes has no p-value. This much of ALPHA is set aside for it.
FAR_SLOWER_ALPHA = 0.005
# The kinds of test divide the rest in these proportions.
WEIGHTS = {"times": 6, "failures": 2, "groups": 1, "metrics": 1}


def _alphas(**tests: int) -> dict[str, float]:
    """Shares the chance of a false alarm among the kinds that have something to test."""
    total = sum(WEIGHTS[kind] for kind, count in tests.items() if count) or 1
    return {kind: (stats.ALPHA - FAR_SLOWER_ALPHA) * WEIGHTS[kind] / total for kind in tests}


def _verdict(pair: Pair, test: TimeTest | None, rule: TimeRule) -> tuple[CaseVerdict, str]:
    """Returns the first verdict that applies to a case that has not failed, and the reason."""
    old, new = pair.old, pair.new
    if new.failures and not pair.was_measured:
        return CaseVerdict.STILL_FAILING, failures.worst_reason(new)
    if old.was_measured and not new.was_measured:
        return CaseVerdict.VANISHED, f"skipped: {new.skips[-1].reason}" if new.skips else ABSENT
    if not new.was_measured:
        return CaseVerdict.SKIPPED, new.skips[-1].reason if new.skips else ABSENT
    if not old.was_measured:
        return CaseVerdict.ADDED, "failed in OLD" if old.failures else ""
    if pair.unlike_lines:
        return CaseVerdict.NOISY, ""
    flaky = f"fails at times in both: {failures.worst_reason(new)}" if new.failures else ""
    if test and test.verdict is CaseVerdict.SLOWER:
        return CaseVerdict.SLOWER, flaky
    if reason := gross.far_slower(pair):
        return CaseVerdict.SLOWER, reason
    if flaky:
        return CaseVerdict.STILL_FAILING, flaky
    if test and pair.rounds >= rule.rounds_to_clear:
        return test.verdict, ""
    causes = {DISTURBANCES[f] for row in old.disturbed + new.disturbed for f in row.disturbances}
    if causes:
        return CaseVerdict.DISTURBED, " and ".join(sorted(causes))
    return CaseVerdict.TOO_FEW_ROUNDS, ""


def _warning(pair: Pair, verdict: CaseVerdict, test: TimeTest | None, margin: float) -> str:
    """Returns why a case that is no regression rules out a pass all the same, or else ""."""
    if verdict in REGRESSIONS:
        return ""
    if not all(row.is_refused_call for row in pair.new.failures):
        return "NEW must not give wrong data, crash or hang, even if OLD does"
    if pair.unlike_lines:
        return pair.unlike_lines
    if verdict in UNCHANGED_OR_FASTER or not pair.was_measured:
        return ""
    if test and verdict is CaseVerdict.NOISY:
        return UNCONFIRMED if test.is_unconfirmed else gross.in_noisy_case(pair)
    return gross.in_untested_case(pair, margin)


def _set_figures(case: Entry, pair: Pair, test: TimeTest | None, margin: float) -> None:
    old, new = pair.old, pair.new
    case.old_ns, case.new_ns = (as_ratio(s.mean.value) if s.rows else None for s in (old, new))
    if pair.rounds:
        # A paired change is far more exact than either time, so NEW's time follows it.
        case.new_ns = as_ratio(old.mean.value + pair.shift.value)
        case.change = as_ratio(pair.shift.value) - 1
    if test and pair.shift.value > margin:
        case.p_value = pair.shift.p_above(0)
    if test and case.verdict not in NOT_TIMED:
        case.set_change(pair.shift)
        case.least_found = as_ratio(min(test.detectable, gross.least_noticed(pair.shift))) - 1
        loss = as_ratio(test.detectable) - 1
        case.detectable = None if case.is_cold_and_noisy and loss > LARGEST_STATED_LOSS else loss


def _case(
    key: CaseKey, pair: Pair, failure: str | None, test: TimeTest | None, rule: TimeRule
) -> Entry:
    old, new = pair.old, pair.new
    if failure is None:
        verdict, reason = _verdict(pair, test, rule)
    else:
        verdict, reason = CaseVerdict.FAILED, failure
    case = Entry(key.name, key.program, verdict, len(old.rows), len(new.rows), reason=reason)
    case.warning = _warning(pair, verdict, test, rule.margin)
    was_left_out = verdict is CaseVerdict.SKIPPED and not old.failures
    case.is_optional = verdict is CaseVerdict.ADDED or was_left_out

    rows = [*new.rows.values(), *old.rows.values(), *new.disturbed]
    case.is_cold = any("cold" in row.flags for row in rows)
    case.has_unlike_lines = bool(pair.unlike_lines)
    case.pairs = len(pair.ratios)
    if not pair.ratios:
        # A side that says "unmatched" only knows that the other did not come. That one knows why.
        case.alone = min((r.alone for r in rows if r.alone), key="unmatched".__eq__, default="")

    _set_figures(case, pair, test, rule.margin)
    return case


def _accept(entry: Entry, accepted: Accepted) -> None:
    """Only a steady loss is accepted, and no failure or process that is far slower."""
    is_loss = entry.verdict is CaseVerdict.SLOWER and (entry.metric or not entry.reason)
    if (is_loss or entry.warning == UNCONFIRMED) and (
        rule := accepted.of(entry.name, entry.metric)
    ):
        if accepted.allows(entry.name, entry.metric, entry.change):
            entry.verdict, entry.warning, remark = CaseVerdict.ACCEPTED, "", str(rule)
        else:
            remark = f"only {rule}"
        entry.reason = "; ".join(filter(None, [entry.reason, remark]))
    for metric, loss in entry.doubted_metrics.items():
        if entry.verdict not in REGRESSIONS and not accepted.allows(entry.name, metric, loss):
            entry.warning = entry.warning or f"its {metric} is probably worse, but lacks rounds"


def _entries(
    pairs: Pairs, reach: int | None, min_effect: float, rounds_needed: int, accepted: Accepted
) -> list[Entry]:
    """Judges every case of either file. The worst come first."""
    failed = {key: failures.plain_regression(pair) for key, pair in pairs.items()}
    timed = {key: pair for key, pair in pairs.items() if pair.was_measured and failed[key] is None}
    took_turns = any(pair.ratios for pair in timed.values())
    rule = TimeRule(math.log1p(min_effect), rounds_needed, reach if took_turns else None)

    tested = rule.testable(timed)
    flaky = {key: pair for key, pair in pairs.items() if failures.is_flaky(pair)}
    # An accepted loss must not come back as that of a group.
    grouped = {
        key: pair
        for key, pair in tested.items()
        if not accepted.allows(key.name, None, as_ratio(pair.shift.value) - 1)
    }
    sets, readings = groups.candidates(grouped), list(metrics.readings(tested))
    alpha = _alphas(times=len(tested), failures=len(flaky), groups=len(sets), metrics=len(readings))

    failed |= failures.more_frequent(flaky, alpha["failures"])
    tests = rule.test(tested, alpha["times"])
    cases = {
        key: _case(key, pair, failed[key], tests.get(key), rule) for key, pair in pairs.items()
    }
    entries = list(cases.values())
    for group in groups.slower(sets, tested, rule, alpha["groups"]):
        members = [cases[key] for key in group.members]
        # A group adds nothing if each of its cases is slower alone and all of them are listed.
        is_long = len(members) > MAX_LISTED_OF_A_KIND
        if is_long or any(case.verdict is not CaseVerdict.SLOWER for case in members):
            entries.append(group)
            for case in members:
                case.part_of = case.part_of or group.name
    entries += metrics.changed(readings, cases, rule, alpha["metrics"])

    for entry in (entry for entry in entries if not entry.group):
        _accept(entry, accepted)
        why.add(entry, pairs[entry.key], min_effect)
    rank = list(CaseVerdict).index
    return sorted(
        entries, key=lambda e: (rank(e.verdict), not e.group, -(e.change or 0), e.name, e.program)
    )


def compare(
    old: Results,
    new: Results,
    min_effect_percent: float = DEFAULT_MIN_EFFECT_PERCENT,
    must_catch_percent: float | None = None,
    only: re.Pattern[str] | None = None,
    axes: selection.AxisChoice | None = None,
    accepted: Accepted | None = None,
) -> Comparison:
    """Judges NEW against OLD. `only` and `axes` narrow the cases, as --filter and --axis do."""
    check_same_kind(old, new)
    # If the files share no case, the user probably named a wrong file. That is no regression.
    silent = {row.program for row in new.skipped if row.reason == UNREAD}
    are_related = bool(
        old.names & new.names or new.failed or silent & {r.program for r in old.rows}
    )
    labels = old.labels | new.labels if accepted and accepted.allowances else set()
    old, new = selection.select([old, new], only, axes)
    min_effect = min_effect_percent / 100
    in_both = {row.key for name, rows in new.cases.items() if name in old.cases for row in rows}
    rounds_needed = stats.rounds_needed(len(in_both))
    accepted, pairs = accepted or Accepted(), pair_up(old, new) if are_related else {}
    reach = int(number(new.context.get(REACH_KEY), below=1e9) or 0)
    cases = _entries(pairs, reach, min_effect, rounds_needed, accepted)
    commands.add(cases, pairs, reproduce.Commands(old, new, min_effect_percent))
    flaws = list(validity.flaws(old, new))
    notes = [f"{flaw.reason}." for flaw in flaws] + list(validity.notes(old, new, cases))
    notes += validity.changed_driver_calls(pairs)
    notes += accepted.unused(labels)
    return Comparison(
        old=old.source,
        new=new.source,
        min_effect=min_effect,
        rounds_needed=rounds_needed,
        cases=cases,
        differences=context.differences(old, new),
        notes=list(dict.fromkeys(notes)),
        must_catch=must_catch_percent / 100 if must_catch_percent else None,
        flaws=flaws,
        pairs=pairs,
    )
