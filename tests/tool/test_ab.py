"""`hipperf ab`. Verdicts come from scripted figures, so no test depends on this machine's noise."""

import json
import signal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import BUILD
from scripted_builds import (
    add_program,
    calls,
    hang,
    hung_pids,
    in_background,
    is_gone,
    load,
    wait_for,
)

from hipperf.ab import repeating
from hipperf.arguments import as_ranges
from hipperf.cli import main
from hipperf.run.record import Record

SAVE = ["--save-old", "old.json", "--save-new", "new.json"]


@pytest.fixture(autouse=True)
def builds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "old", tmp_path / "new"


def ab(*words):
    return main(["ab", *map(str, words)])


def test_equal_builds_pass_in_a_balanced_order(builds):
    for build in builds:
        add_program(build, "a", {"x": 1000})
        add_program(build, "b", {"y": 1000})
    assert ab(*builds, "--rounds", 4) == 0
    order = ["old/a", "new/a", "old/b", "new/b", "new/a", "old/a", "new/b", "old/b"]
    assert calls(builds[0]) == order * 2


def test_suspects_run_again_with_the_cases_before_them(builds, capsys):
    old, new = builds
    add_program(old, "a", {"first": 1000, "x": 1000, "last": 1000})
    add_program(new, "a", {"added": 1000, "first": 1000, "x": 1200, "last": 1000})
    for build in builds:
        add_program(build, "b", {"y": 1000})
    assert ab(old, new, "--rounds", 4, "--extra-rounds", 2, *SAVE, "--format", "json") == 1
    again = ["old/a --tests 0-1", "new/a --tests 0-2"]
    assert calls(old)[16:] == again + again[::-1]
    verdict = capsys.readouterr().out
    assert main(["compare", "old.json", "new.json", "--format", "json"]) == 1
    assert capsys.readouterr().out == verdict


@pytest.mark.parametrize(
    ("nanoseconds", "without", "with_extra"),
    [
        ("$((CALL == 0 ? 950 : 1200))", 0, 1),
        ("$((CALL < 4 ? 1100 : 1000))", 1, 0),
    ],
)
def test_extra_rounds_can_convict_or_clear(builds, nanoseconds, without, with_extra):
    old, new = builds
    add_program(old, "a", {"steady": 1000, "x": 1000})
    add_program(new, "a", {"steady": 1000, "x": nanoseconds})
    for extra, code in ((0, without), (12, with_extra)):
        assert ab(old, new, "--rounds", 4, "--extra-rounds", extra) == code
        (old.parent / "calls").unlink()


@pytest.mark.parametrize(("side", "code"), [("--new-env", 1), ("--old-env", 0)])
def test_two_environments_on_one_build(builds, capsys, side, code):
    add_program(builds[0], "a", {"x": "${COST:-1000}"})
    assert ab(builds[0], side, "COST=2000", "--extra-rounds", 0, "--format", "json") == code
    assert f"{side} COST=2000 " in json.loads(capsys.readouterr().out)["cases"][0]["command"]


@pytest.mark.parametrize("ending", [None, "kill -KILL $$"])
def test_a_program_that_is_gone_or_crashes_counts_against_new(builds, ending):
    old, new = builds
    for build in builds:
        add_program(build, "a", {"x": 1000})
    add_program(old, "b", {"y": 1000})
    if ending:
        add_program(new, "b", {"y": 1000}, then=ending)
    assert ab(old, new, "--rounds", 4) == 1


@pytest.mark.parametrize(
    ("words", "new_program", "message", "processes"),
    [
        (["--save-new", "absent/r.json"], {}, "cannot write", 0),
        (["-o", "absent/r.md"], {}, "cannot write", 0),
        (["--save-old", "r.json", "-o", "./r.json"], {}, "different files", 0),
        ([], {"platform": "nvidia"}, "cannot be compared", 2),
        ([], {"before": "exit 127"}, "NEW: no program got as far", 2),
    ],
)
def test_what_cannot_be_judged_ends_early(builds, capsys, words, new_program, message, processes):
    add_program(builds[0], "a", {"x": 1000})
    add_program(builds[1], "a", {"x": 1000}, **new_program)
    assert ab(*builds, *words) == 125
    assert message in capsys.readouterr().err
    assert len(calls(builds[0])) == processes


def test_a_signal_saves_both_files_and_gives_no_verdict(builds, tmp_path):
    add_program(builds[0], "a", {"x": 1000})
    add_program(builds[1], "a", {"x": 1000}, then=hang("pids"))
    with in_background("ab", *builds, *SAVE, "-o", "verdict.md") as hipperf:
        pids = hung_pids(tmp_path / "pids")
        hipperf.terminate()
        assert hipperf.wait(60) == 128 + signal.SIGTERM
    wait_for(lambda: all(map(is_gone, pids)))
    assert [len(load(name)["benchmarks"]) for name in ("old.json", "new.json")] == [1, 1]
    assert not (tmp_path / "verdict.md").exists()


def test_real_programs_repeat_their_quick_cases_and_no_others():
    """Two rounds are too few for a verdict, so every case is a suspect."""
    selection = ["--programs", "hipPerfDispatchSpeed", "--quick", "--filter", "/1/wait-at-end$"]
    assert ab(BUILD, *selection, "--rounds", 1, "--extra-rounds", 1, *SAVE) == 125
    rows = load("new.json")["benchmarks"]
    assert [(row["index"], row["round"]) for row in rows] == [
        (index, number) for index in (0, 22, 44, 66) for number in (0, 1)
    ]


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.sets(st.integers(0, 30), min_size=1))
def test_ranges_hold_exactly_the_numbers(numbers):
    ranges = [[int(end) for end in part.split("-")] for part in as_ranges(numbers).split(",")]
    assert [n for ends in ranges for n in range(ends[0], ends[-1] + 1)] == sorted(numbers)


def test_a_list_too_long_for_the_program_becomes_its_whole_selection():
    record = Record({}, None)
    rows = [{"name": str(index), "program": "a", "index": index} for index in range(0, 4000, 2)]
    record.add({"context": {}, "benchmarks": rows}, 0)
    assert repeating.tests_by_program(record, {("a", "4"): True, ("a", "8"): False}) == {
        "a": "0,2,4,8"
    }
    assert repeating.tests_by_program(record, {("a", "3998"): True}) == {"a": ""}


@pytest.mark.parametrize(("rounds", "number"), [([0], 3), ([0, 1], 2), ([1], 2)])
def test_a_repeated_case_lets_the_side_go_first_that_is_due(rounds, number):
    record = Record({}, None)
    for name, own in ("x", rounds), ("other", [0, 1]):
        for one in own:
            record.add({"context": {}, "benchmarks": [{"name": name, "program": "a"}]}, one)
    assert repeating.next_round([record], "a", [("a", "x")]) == number
