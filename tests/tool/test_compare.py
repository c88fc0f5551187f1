"""`hipperf compare`: verdicts, exit codes and formats, on made-up results."""

import csv
import json
import shlex
import subprocess

import pytest

from hipperf.cli import main

STEADY = [1000, 1002, 999, 1001, 1000]
NOISY = [1000, 1400, 800, 1200, 900]


def scaled(times, factor):
    return [time * factor for time in times]


def document(cases, failed=(), skipped=(), **context):
    def unmeasured(names):
        return [{"name": name, "program": "prog", "reason": f"why {name}"} for name in names]

    return {
        "context": {"hipperf_format": 1, "platform": "amd", "device": {"name": "GPU"}} | context,
        "benchmarks": [
            {"name": name, "program": "prog", "round": i, "real_time": time, "time_unit": "ns"}
            for name, times in cases.items()
            for i, time in enumerate(times)
        ],
        "failed": unmeasured(failed),
        "skipped": unmeasured(skipped),
    }


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(old, new, *options):
        (tmp_path / "old.json").write_text(json.dumps(old))
        (tmp_path / "new.json").write_text(json.dumps(new))
        code = main(["compare", "old.json", "new.json", *options])
        return code, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("old", "new", "verdict", "code"),
    [
        (document({"a": STEADY}), document({"a": scaled(STEADY, 1.01)}), "same", 0),
        (document({"a": STEADY}), document({"a": scaled(STEADY, 1.05) * 3}), "slower", 1),
        (document({"a": STEADY}), document({"a": scaled(STEADY, 0.9)}), "faster", 0),
        (document({"a": STEADY}), document({"a": [*STEADY, 999, 1001, 3000]}), "same", 0),
        (document({"a": NOISY}), document({"a": NOISY}), "too noisy", 125),
        (document({"a": STEADY}), document({"a": STEADY[:3]}), "too few rounds", 125),
        (document({"a": [1]}), document({"a": [9]}), "too few rounds", 125),
        (document({"a": [1]}), document({"a": [1]}, failed="a"), "failed", 1),
        (document({"a": [1]}, failed="a"), document({}, failed="a"), "failed", 1),
        (document({}, failed="a"), document({}, failed="a"), "still failing", 125),
        (document({"a": [1]}), document({}, skipped="a"), "vanished", 1),
        (document({"a": [1], "b": STEADY}), document({"b": STEADY}), "vanished", 1),
        (document({"b": STEADY}), document({"a": [1], "b": STEADY}), "added", 0),
    ],
)
def test_verdict_and_exit_code(compare, old, new, verdict, code):
    got, text = compare(old, new, "--format", "json")
    verdicts = {case["name"]: case["verdict"] for case in json.loads(text)["cases"]}
    assert (verdicts["a"], got) == (verdict, code)


def test_the_minimum_effect_is_the_users(compare):
    sides = document({"a": STEADY}), document({"a": scaled(STEADY, 1.05)})
    assert compare(*sides, "--min-effect", "10%") == (0, compare(*sides, "--min-effect", "10")[1])


@pytest.mark.parametrize(
    ("new", "options", "words"),
    [
        (document({"a": STEADY}, platform="host"), [], "new.json was measured on the host"),
        (document({"b": STEADY}), [], "no case in common"),
        (document({"a": [1]}), [], "needs 4 rounds"),
        ([], [], "new.json: not a hipperf result file"),
        (document({"a": STEADY}), ["--filter", "z"], "matches no case"),
        (document({"a": STEADY}), ["-o", "old.json"], "would replace"),
        (document({"a": STEADY}), ["-o", "absent/out.md"], "cannot write"),
    ],
)
def test_what_cannot_be_judged_blames_no_commit(compare, new, options, words):
    code, text = compare(document({"a": STEADY}), new, *options)
    assert code == 125
    assert words in text


def test_a_filter_leaves_out_cases_and_the_crashes_that_cost_it_nothing(compare):
    old, new = document({"a": STEADY, "b": STEADY}), document({"a": STEADY}, failed=["prog"])
    assert compare(old, new, "--filter", "a")[0] == 0
    new["failed"][0]["round"] = len(STEADY)
    assert compare(old, new, "--filter", "a")[0] == 1


def test_a_filter_for_a_vanished_case_finds_it(compare):
    old = document({"a": STEADY, "b": STEADY})
    code, text = compare(old, document({"a": STEADY}), "--filter", "b")
    assert (code, text.splitlines()[-1]) == (1, "Regression: 1 vanished.")


def test_the_worst_come_first_with_commands_and_the_context(compare):
    old = document({"a": STEADY, "b/1.5": STEADY}, driver_version=1, date="x")
    new = document(
        {"a": scaled(STEADY, 1.1), "b/1.5": scaled(STEADY, 2)},
        driver_version=2,
        environment={"HIP_X": "1"},
        programs={"prog": "/my build/prog"},
        program_arguments=["--quick"],
    )
    lines = compare(old, new)[1].splitlines()
    assert [line.split()[1] for line in lines if line.startswith("slower")] == ["+100.0%", "+10.0%"]
    assert any(
        line.endswith(r"HIP_X=1 --quick --programs prog --filter '^b/1\.5$'") for line in lines
    )
    assert "  driver_version: 1 -> 2" in lines
    assert not any("date" in line for line in lines)


def test_a_single_programs_command_does_not_overwrite_its_file(compare):
    words = ["./p", "--json", "new.json", "--sizes", "4k", "--filter=x"]
    new = document({}, failed="a", program="prog", executable="./p", command_line=words)
    assert "$ ./p --sizes 4k --filter '^a$'\n" in compare(document({"a": [1]}), new)[1]


def test_the_command_for_a_crash_repeats_the_environment_and_the_selection(compare, tmp_path):
    program = tmp_path / "rocm=7"
    program.write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH" "$@"\n')
    program.chmod(0o755)
    context = {
        "environment": {"LD_LIBRARY_PATH": "/my $lib", "exit;A": "1"},
        "programs": {"prog": str(program)},
        "program_arguments": ["--filter", "a|b", "--quick"],
    }
    sides = document({"a": STEADY}, **context), document({}, failed=["prog"], **context)
    crash, vanished = json.loads(compare(*sides, "--format", "json")[1])["cases"]
    assert subprocess.getoutput(crash["command"]) == "/my $lib --filter a|b --quick"
    assert subprocess.getoutput(vanished["command"]) == "/my $lib --quick --filter ^a$"


def test_names_stay_text_in_every_format(compare, tmp_path):
    name = "=[red]<b>|'\x1b\n"
    shown = r"=[red]<b>|'\x1b\n"
    sides = document({name: STEADY}), document({name: scaled(STEADY, 2)})
    assert f"  {shown}\n" in compare(*sides)[1]
    assert r"| =\[red\]\<b\>\|'\\x1b\\n |" in compare(*sides, "--format", "markdown")[1]
    assert compare(*sides, "-o", "out.csv") == (1, "Regression: 1 slower.\n")
    [row] = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (row["name"], float(row["change"])) == (f"'{shown}", pytest.approx(1))
    [case] = json.loads(compare(*sides, "--format", "json")[1])["cases"]
    assert case["name"] == name
    assert shlex.split(case["command"])[-2:] == ["--filter", "^=\\[red\\]<b>\\|'\x1b\n$"]


@pytest.mark.parametrize(("loaded", "noted"), [("/old/lib.so", True), ("/new/lib.so", False)])
def test_a_library_path_that_had_no_effect_is_noted(compare, loaded, noted):
    def side(folder, library):
        variables = {"LD_LIBRARY_PATH": folder}
        return document({"a": STEADY}, environment=variables, runtime_library=library)

    _, printed = compare(side("/old", "/old/lib.so"), side("/new", loaded))
    assert ("both sides loaded /old/lib.so" in printed) == noted


def test_many_vanished_cases_are_cut_short(compare):
    old = document({f"case{number}": STEADY for number in range(40)})
    code, printed = compare(old, document({"case0": STEADY}))
    assert (code, printed.count("not in NEW")) == (1, 10)
    assert "--filter." in printed
    assert "39 vanished" in printed
