"""Two real processes that take turns. Their figures are scripted, so no verdict is by chance."""

import json
import random
import shutil
import signal
from itertools import groupby

import pytest
from programs import BUILD, run
from scripted_builds import add_program, in_background, is_gone, load, wait_for

from hipperf.cli import main

SAVE = ["--save-old", "old.json", "--save-new", "new.json"]
ONE_ROUND = ["--rounds", 1, "--extra-rounds", 0]


@pytest.fixture(autouse=True)
def build(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "journal").touch()
    monkeypatch.setenv("JOURNAL", str(tmp_path / "journal"))
    program = tmp_path / "build/performance_tests/group/turnsProgram"
    program.parent.mkdir(parents=True)
    program.symlink_to((BUILD / "turnsProgram").resolve())
    return tmp_path / "build"


def ab(*words):
    return main(["ab", *map(str, words)])


def journal(build):
    return [line.split() for line in (build.parent / "journal").read_text().splitlines()]


def assert_no_overlap(build):
    events = [(pid, event) for pid, _, event in journal(build) if event != "verified"]
    assert events[1::2] == [(pid, "end") for pid, _ in events[::2]]


def ways(path):
    return {row["name"]: row.get("alone", "slices") for row in load(path)["benchmarks"]}


def test_the_sides_alternate_and_both_verify(build):
    assert ab(build, "--filter", "plain", "--rounds", 2, "--extra-rounds", 0, *SAVE) == 125
    assert_no_overlap(build)
    old, new = (load(path)["benchmarks"] for path in ("old.json", "new.json"))
    assert [[row["turn"] for row in side] for side in (old, new)] == [[0, 1], [1, 0]]
    assert [row["pair"] for row in old] == [row["pair"] for row in new]
    assert old[0]["pair"] != old[1]["pair"]
    # The figures agree exactly, so the sides stop as early as they may.
    assert {tuple(row["slices"]) for row in old + new} == {(1000,) * 5}
    turns = [pid for pid, _ in groupby(pid for pid, _, event in journal(build) if event == "end")]
    assert len(turns) == 2 * 2 * 5
    assert sum(event == "verified" for *_, event in journal(build)) == 4


def test_iterations_are_kept_exactly(build):
    ab(build, *ONE_ROUND, *SAVE, "--", "--iterations", 37)
    rows = load("old.json")["benchmarks"] + load("new.json")["benchmarks"]
    assert {(row["iterations"], len(row["slices"])) for row in rows} == {(37, 16)}


def test_what_cannot_take_turns_is_measured_whole_and_named(build, monkeypatch, capsys):
    monkeypatch.setenv("CASES", "cold a threads large b skip c")
    assert ab(build, "--quick", *SAVE) == 0
    expected = dict.fromkeys("abc", "slices") | {"cold": "cold", "threads": "threads"}
    assert ways("old.json") == ways("new.json") == expected | {"large": "size"}
    assert_no_overlap(build)
    assert (
        "Cases that took turns in slices: 3. Measured in whole rounds instead: "
        "1 cold, 1 too large to hold twice, 1 with several threads."
    ) in capsys.readouterr().out


@pytest.mark.parametrize("seed", range(8))
def test_any_two_lists_of_cases_are_measured_without_overlap(build, seed):
    generator = random.Random(seed)
    names = [f"{generator.choice(['a', 'a', 'a', 'cold', 'large', 'skip'])}{i}" for i in range(9)]
    lists = [[name for name in names if generator.random() < 0.7] + ["last"] for _ in range(2)]
    is_shuffled = seed % 2
    if is_shuffled:
        generator.shuffle(lists[1])
    cases = [f"CASES={' '.join(own)}" for own in lists]
    ab(build, "--old-env", cases[0], "--new-env", cases[1], "--quick", *ONE_ROUND, *SAVE)
    assert_no_overlap(build)
    found = ways("old.json"), ways("new.json")
    for own, measured in zip(lists, found, strict=True):
        assert list(measured) == [name for name in own if "skip" not in name]
    sliced = [{name for name, way in side.items() if way == "slices"} for side in found]
    assert sliced[0] == sliced[1]
    if not is_shuffled:
        assert sliced[0] == {name for name in lists[0] if name in lists[1] and "a" in name[:1]} | {
            "last"
        }


@pytest.mark.parametrize("rounds", [1, 2])
@pytest.mark.parametrize(
    ("trouble", "reason"), [("fail", "as asked"), ("crash", "crashed"), ("freeze", "hung")]
)
def test_the_other_side_finishes_alone(build, monkeypatch, trouble, reason, rounds):
    monkeypatch.setenv("CASES", "a trouble b")
    monkeypatch.setattr("hipperf.processes.process.GRACE_SECONDS", 0.3)
    words = ["--new-env", f"TROUBLE={trouble}", "--rounds", rounds, "--extra-rounds", 0, *SAVE]
    # OLD waits for longer than both of its limits, which must not count that time.
    limits = ["--time-limit", 1.5, "--", "--timeout", 1]
    assert ab(build, "--quick", *words, *limits) == 1
    old = load("old.json")
    assert (old["failed"], len(old["benchmarks"])) == ([], 3 * rounds)
    assert ways("old.json")["trouble"] == "unmatched"
    assert [reason in row["reason"] for row in load("new.json")["failed"]] == [True] * rounds


def test_a_side_that_freezes_while_it_waits_is_the_one_that_is_ended(build, monkeypatch):
    monkeypatch.setenv("CASES", "trouble b")
    monkeypatch.setattr("hipperf.processes.process.GRACE_SECONDS", 0.3)
    ab(build, "--new-env", "TROUBLE=freeze-other", "--quick", "--time-limit", 1, *ONE_ROUND, *SAVE)
    assert ["hung" in row["reason"] for row in load("old.json")["failed"]] == [True]
    assert (load("new.json")["failed"], list(ways("new.json"))) == ([], ["trouble", "b"])


def test_a_case_that_moved_gets_its_further_rounds_in_each_sides_program(build, tmp_path):
    for side, other, cost in (("old", "before", 1000), ("new", "after", 1100)):
        add_program(tmp_path / side, other, {"moved": f"$(({cost} + CALL % 2 * 80))"})
        shutil.copytree(build, tmp_path / side, symlinks=True, dirs_exist_ok=True)
    assert ab("old", "new", "--quick", *SAVE) == 1
    old, new = ([row["name"] for row in load(path)["benchmarks"]] for path in SAVE[1::2])
    assert old.count("moved") == new.count("moved") > old.count("plain") == 4


def test_without_extra_rounds_the_first_ones_give_a_verdict(build, monkeypatch):
    monkeypatch.setenv("CASES", " ".join(["varied", *(f"a{i}" for i in range(13))]))
    assert ab(build, "--quick", "--extra-rounds", 0, "--new-env", "COST=2000") == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_a_stopped_run(build, number):
    with in_background("ab", build, "--rounds", 1000) as hipperf:
        wait_for(lambda: len({line[0] for line in journal(build) if line}) >= 2)
        hipperf.send_signal(number)
        assert hipperf.wait(60) in (128 + number, -number)
    wait_for(lambda: all(is_gone(int(pid)) for pid, *_ in journal(build)))


def test_a_program_that_cannot_take_turns_runs_alone(build, tmp_path, capsys):
    noting = 'echo $$ x start >> "$JOURNAL"; sleep 0.1; echo $$ x end >> "$JOURNAL"'
    add_program(tmp_path / "first", "turnsProgram", {"plain": 1000, "varied": 1000}, before=noting)
    assert ab(tmp_path / "first", build, "--quick", "--rounds", 4, *SAVE) == 0
    assert_no_overlap(build)
    assert ways("new.json") == {"plain": "program", "varied": "program"}
    assert "2 of programs that cannot take turns" in capsys.readouterr().out


def test_only_the_suspect_gets_further_pairs_and_compare_agrees(build, monkeypatch, capsys):
    monkeypatch.setenv("CASES", "varied plain")
    assert ab(build, "--quick", "--new-env", "COST=1050", "--format", "json", *SAVE) == 1
    verdict = capsys.readouterr().out
    rows = {row["name"]: row for row in json.loads(verdict)["cases"]}
    assert (rows["plain"]["verdict"], rows["plain"]["pairs"]) == ("same", 4)
    assert (rows["varied"]["verdict"], rows["varied"]["pairs"]) == ("slower", 6)
    assert rows["varied"]["change"] == pytest.approx(0.05)
    assert main(["compare", "old.json", "new.json", "--format", "json"]) == 1
    assert capsys.readouterr().out == verdict


def test_the_budget_ends_a_run_and_keeps_its_whole_pairs(build, capsys):
    assert ab(build, "--quick", "--rounds", 1000, "--budget", 3, *SAVE) in (0, 125)
    old, new = load("old.json"), load("new.json")
    assert 0 < len(old["benchmarks"]) == len(new["benchmarks"]) < 2000
    assert old["failed"] == new["failed"] == []
    assert "the --budget ran out before 1000 rounds were done" in capsys.readouterr().out


def test_the_budget_ends_a_side_that_hangs(build, monkeypatch, capsys):
    monkeypatch.setenv("CASES", "trouble")
    monkeypatch.setattr("hipperf.processes.process.GRACE_SECONDS", 0.3)
    assert ab(build, "--new-env", "TROUBLE=freeze", "--budget", 2) == 1
    assert "hung: not finished after 2 s, when the --budget ran out" in capsys.readouterr().out


def test_a_sweep_says_which_value_helps_which_case(build, capsys):
    assert ab(build, "--quick", "--sweep", "COST=1000,500,800,2000") == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split() for line in lines[2:4]] == [
        ["COST=500", "COST=800", "COST=2000", "Helped", "most", "by", "Case"],
        ["faster", "-50.0%", "faster", "-20.0%", "slower", "+100.0%", "COST=500", "varied"],
    ]
    assert lines[-2] == "COST=2000: 1 slower, 1 same."


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("json", '"value": "500"'),
        ("csv", "\n500,varied,turnsProgram,faster"),
        ("md", "| COST=500 |"),
        ("xml", 'classname="turnsProgram with COST=500" name="varied"'),
        ("html", ">COST=500</h2>"),
    ],
)
def test_a_sweep_in_each_format(build, tmp_path, suffix, text):
    assert ab(build, "--quick", "--sweep", "COST=1000,500", "-o", f"sweep.{suffix}") == 0
    assert text in (tmp_path / f"sweep.{suffix}").read_text()


def test_a_value_with_which_nothing_runs_loses_no_other(build, capsys):
    assert ab(build, "--quick", "--sweep", "HIPPERF_HOST_DEVICES=1,2,0") == 125
    assert capsys.readouterr().out.splitlines()[-3:-1] == [
        "HIPPERF_HOST_DEVICES=2: 2 same.",
        "HIPPERF_HOST_DEVICES=0: not measured.",
    ]


def test_a_sweep_refuses_other_sides(build, capsys):
    assert ab(build, "--sweep", "COST=1,2", "--new-env", "A=1") == 2
    assert "--sweep makes its own sides" in capsys.readouterr().err


def test_a_stray_variable_is_refused():
    done = run("turnsProgram", env={"HIPPERF_PARTNER": "77,78,1"})
    assert (done.code, "HIPPERF_PARTNER" in done.err) == (2, True)
