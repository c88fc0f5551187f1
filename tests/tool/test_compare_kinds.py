"""Regressions that no single case's time shows, and what a comparison says that it could see."""

import json
import math
import random

import pytest

from hipperf import stats
from hipperf.ab.priorities import suspects
from hipperf.cli import main
from hipperf.compare import data, judging
from hipperf.compare.document import of as document_of
from hipperf.compare.subjects import verdict_of
from hipperf.render import terminal
from hipperf.results import reader

CONTEXT = {"hipperf_format": 1, "platform": "amd", "device": {"name": "GPU"}}


@pytest.fixture(autouse=True)
def _seed():
    random.seed(1)


def rows(name, factors=(1,) * 8, noise=0.003, program="prog", **more):
    """One row for each factor of 1000 ns. A function in `more` gets the row's time."""
    made = []
    for number, factor in enumerate(factors):
        time = 1000 * factor * math.exp(random.gauss(0, noise))
        row = {"name": name, "program": program, "round": number, "index": 0, "time_unit": "ns"}
        extra = {key: value(time) if callable(value) else value for key, value in more.items()}
        made.append(row | {"real_time": time} | extra)
    return made


def failures(name, rounds, index=0):
    row = {"name": name, "program": "prog", "index": index, "reason": "hipErrorLaunchFailure"}
    return [row | {"round": number} for number in rounds]


def document(listed):
    """Every file also has one steady case, so that a missed regression gives exit code 0."""
    measured = [row for row in listed if "real_time" in row] + rows("steady", program="other")
    failed = [row for row in listed if "reason" in row]
    return {"context": CONTEXT, "benchmarks": measured, "failed": failed}


def compare(old, new, must_catch=None):
    sides = (reader.from_document(document(side), "file") for side in (old, new))
    return judging.compare(*sides, must_catch_percent=must_catch)


def regressions(outcome, otherwise=0):
    """Returns the findings, less the cases that a group stands for, and checks the exit code."""
    cases = data.of(outcome, verdict_of(outcome))["cases"]
    found = [case for case in cases if case["verdict"] in ("slower", "failed", "vanished")]
    assert verdict_of(outcome).exit_code == (1 if found else otherwise)
    found = [case for case in found if not case["part_of"]]
    return [(case["name"], case["group"] or case["metric"] or case["verdict"]) for case in found]


def program(name, factor_of=lambda _: 1, luck=(1,) * 8):
    return [
        row
        for number in range(24)
        for row in rows(
            f"{name}/{number}",
            [factor_of(number) * shared for shared in luck],
            noise=0.1,
            program=name,
            axes={"api": name, "direction": "H2D" if number % 2 else "D2H"},
        )
    ]


def test_a_slower_program_is_reported_once():
    outcome = compare(program("a") + program("b"), program("a", lambda _: 1.15) + program("b"))
    assert regressions(outcome) == [("a", "program")]
    assert "1 group slower" in verdict_of(outcome).closing_line
    listed = terminal.render(document_of(outcome, False)).splitlines()
    assert not any(line.startswith("too noisy") and " a/" in line for line in listed)
    assert {f"a/{number}" for number in range(24)} <= {key.name for key in suspects(outcome)}


def test_a_slower_value_of_an_axis_is_reported_once():
    new = [row for name in "ab" for row in program(name, lambda number: 1 + 0.15 * (number % 2))]
    assert regressions(compare(program("a") + program("b"), new)) == [("direction=H2D", "axis")]


def test_one_slow_case_does_not_make_its_group_slower():
    new = program("a", lambda number: 1 if number else 100)
    assert regressions(compare(program("a"), new)) == [("a/0", "slower")]


def test_cases_that_share_their_processs_luck_are_not_separate_evidence():
    old, new = (1, 1, 1, 1, 1, 1.4, 1.4, 1.4), (1, 1, 1, 1.4, 1.4, 1.4, 1.4, 1.4)
    assert regressions(compare(program("a", luck=old), program("a", luck=new))) == []


@pytest.mark.parametrize(
    ("old", "new", "is_slower"),
    [
        ([1] * 8, [1, 100] * 4, True),
        ([1] * 8, [1] * 5 + [4] * 3, True),
        ([1] * 7 + [100], [1, 100] * 4, True),
        ([1] * 8, [1] * 7 + [100], False),
        ([1] * 6 + [100] * 2, [1, 100] * 4, False),
        ([1] * 4, [10] * 3, True),
        ([1] * 4, [1.5] * 3, True),
        ([1] * 4, [1] * 3, False),
    ],
)
def test_slow_processes_and_lost_rounds(old, new, is_slower):
    others = [row for number in range(9) for row in rows(f"s{number}")]
    outcome = compare(rows("a", old) + others, rows("a", new) + others)
    assert regressions(outcome) == [("a", "slower")] * is_slower


@pytest.mark.parametrize(("new_failures", "is_worse"), [(7, True), (2, False)])
@pytest.mark.parametrize("crashes", [False, True])
def test_failing_more_often(new_failures, is_worse, crashes):
    names = [f"case{number}" for number in range(5)]
    failing = ["prog"] if crashes else names

    def side(count):
        passed = [row for name in names for row in rows(name)[count:]]
        index = None if crashes else 0
        return passed + [row for name in failing for row in failures(name, range(count), index)]

    found = regressions(compare(side(1), side(new_failures)), otherwise=125)
    assert sorted(found) == [(name, "failed") for name in failing if is_worse]


@pytest.mark.parametrize("counts", [(1, 8, 7, 8), (3, 5, 2, 18), (4, 10, 9, 9)])
def test_failures_get_fishers_p_value(counts):
    old, old_runs, new, new_runs = counts
    ways = sum(
        math.comb(new_runs, count) * math.comb(old_runs, old + new - count)
        for count in range(new, old + new + 1)
    )
    assert stats.fisher(*counts) == pytest.approx(ways / math.comb(old_runs + new_runs, old + new))


def metric(value, better="lower"):
    def of(time):
        return [{"name": "m", "better": better, "value": value(time) if callable(value) else value}]

    return {"metrics": of}


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        (metric(5), metric(10), "m"),
        (metric(10), metric(5), None),
        (metric(10, "higher"), metric(5, "higher"), "m"),
        (metric(5, "none"), metric(10, "none"), None),
        (metric(0), metric(3), "m"),
        (metric(0), metric(0), None),
        (metric(100), metric(105), None),
        (metric(None), metric(3), None),
        ({"counters": {"setup_ns": 1}}, {"counters": {"setup_ns": 21}}, "setup_ns"),
        ({"counters": {"blocks": 1}}, {"counters": {"blocks": 21}}, None),
        ({"cpu_time": 100}, {"cpu_time": 300}, "enqueue_us"),
        ({"p99": 2000}, {"p99": 9000}, "p99"),
    ],
)
def test_metrics_with_a_direction_are_judged(old, new, name):
    found = regressions(compare(rows("a", **old), rows("a", **new)))
    assert found == ([("a", name)] if name else [])


def test_a_metric_is_reported_beside_the_time_only_if_it_says_more():
    for more, extra in (
        (metric(lambda time: 1e9 / time, "higher"), []),
        (metric(lambda time: time**3), [("a", "m")]),
    ):
        found = regressions(compare(rows("a", **more), rows("a", [2] * 8, **more)))
        assert found == [*extra, ("a", "slower")]


def test_equal_names_in_two_programs_are_two_cases():
    second = rows("copy", [90] * 8, program="second")
    outcome = compare(rows("copy") + second, rows("copy", [1.5] * 8) + second)
    verdicts = {case.program: case.verdict.value for case in outcome.cases}
    assert verdicts == {"prog": "slower", "second": "same", "other": "same"}
    assert "    in prog\n" in terminal.render(document_of(outcome, False))
    assert regressions(compare(rows("copy") + second, second)) == [("copy", "vanished")]


def test_a_case_that_moved_to_another_program_is_still_one_case():
    assert compare(rows("a"), rows("a", program="renamed")).counts == {"same": 2}


def test_joined_files_hide_no_round_and_count_none_twice():
    slow, fast = rows("a", [10] * 4), rows("a", [1] * 4)
    for joined in slow + fast, fast + slow, slow + fast + fast:
        worst = compare(rows("a"), joined).cases[0]
        assert (worst.verdict.value, worst.new_rounds) == ("slower", 8)


def test_the_closing_line_states_the_loss_that_nine_cases_in_ten_would_have_shown():
    def side():
        steady = [row for number in range(8) for row in rows(f"s{number}")]
        return steady + rows("b", noise=0.2) + rows("first", noise=2, flags=["cold"])

    outcome = compare(side(), side())
    loss = max(case.detectable for case in outcome.cases if case.name.startswith("s"))
    assert 0.03 < loss < 0.05
    assert verdict_of(outcome).closing_line == (
        "No regression found: 1 cold, 1 too noisy, 9 same. "
        f"A loss of {math.ceil(loss * 1000) / 10:g}% or more would have been found in 9 of 10 warm "
        "cases."
    )
    assert [case.detectable for case in outcome.cases if case.is_cold] == [None]


@pytest.mark.parametrize(
    ("noisy", "flags", "percent", "factor", "code"),
    [
        (1, [], 5, 1, 0),
        (2, [], 5, 1, 125),
        (2, ["cold"], 5, 1, 0),
        (2, [], 200, 1, 0),
        (0, [], 3, 1, 125),
        (2, [], 5, 2, 1),
    ],
)
def test_must_catch(tmp_path, capsys, noisy, flags, percent, factor, code):
    shared = [row for number in range(8) for row in rows(f"s{number}")]
    shared += [row for number in range(noisy) for row in rows(f"n{number}", noise=0.1, flags=flags)]
    paths = tmp_path / "old.json", tmp_path / "new.json"
    for path, own in zip(paths, (1, factor), strict=True):
        path.write_text(json.dumps(document(shared + rows("a", [own] * 8))))
    assert main(["compare", *map(str, paths), "--must-catch", str(percent)]) == code
    assert ("would have been caught in" in capsys.readouterr().out) == (code == 125)
