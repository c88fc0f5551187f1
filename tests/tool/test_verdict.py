"""The verdict type that every judging command shares."""

import random

import pytest

from hipperf.verdict import Headlines, Need, State, Verdict


def verdict():
    return Verdict("title", Headlines("PASSED", "FAILED", "UNDECIDED"))


def test_what_no_rule_touched_is_not_judged_and_nothing_is_no_pass():
    found = verdict()
    assert (found.exit_code, found.closing_line) == (125, "UNDECIDED: nothing to judge.")
    found.ask("g", "a").clear("ok")
    assert found.exit_code == 0
    found.ask("g", "b")
    assert (found.exit_code, found.closing_line) == (125, "UNDECIDED: 1 not judged, 1 ok.")


@pytest.mark.parametrize(("open_in_pools", "code"), [((1, 1), 0), ((2, 0), 125)])
def test_each_pool_needs_nine_in_ten(open_in_pools, code):
    found = verdict()
    for pool, count in zip("ab", open_in_pools, strict=True):
        for subject in [found.ask("g", str(n), Need.QUORUM, pool) for n in range(10)][count:]:
            subject.clear("ok")
    assert found.exit_code == code


def test_the_order_of_the_rules_does_not_matter():
    rules = {
        0: lambda subject: subject.clear("ok"),
        1: lambda subject: subject.doubt("noisy", ""),
        2: lambda subject: subject.doubt("gross", "", "Measure again.", blocks=True),
        3: lambda subject: subject.fail("slow", ""),
    }
    expected = [(State.CLEARED, "ok", 0), (State.NOT_JUDGED, "noisy", 0)]
    expected += [(State.NOT_JUDGED, "gross", 125), (State.FAILED, "slow", 1)]
    chance = random.Random(1)
    for _ in range(100):
        found = verdict()
        found.ask("g", "other").clear("ok")
        subject = found.ask("g", "a", Need.NOTHING)
        applied = chance.choices(range(4), k=chance.randint(1, 4))
        for rule in applied:
            rules[rule](subject)
        assert (subject.state, subject.word, found.exit_code) == expected[max(applied)]
