"""--figure and --command: verdicts on programs that only print lines."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import BUILD
from scripted_builds import add_program, load

from hipperf.cli import main
from hipperf.run import figures, units

LINE = r"(?P<name>\w+): (?P<value>\S+) (?P<unit>\S+)"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hipperf(*words):
    return main(list(map(str, words)))


def read(output, *patterns, unit=""):
    reader = figures.LineReader(list(map(figures.pattern, patterns or [LINE])), unit)
    rows = reader.rows("p", output)
    found = {row["name"]: row["real_time"] for row in rows["benchmarks"]}
    return found | {row["name"]: "failed" for row in rows["failed"]}


@pytest.mark.parametrize(
    ("text", "nanoseconds"),
    [
        ("2 us", 2e3),
        ("2 µs", 2e3),
        ("2 ms/it", 2e6),
        ("2 Seconds", 2e9),
        ("1,234.5 ns", 1234.5),
        ("1e-3 s", 1e6),
        ("50 GB/s", 2e7),
        ("50000 MB/sec", 2e7),
        ("1 GiB/s", 1e18 / 2**30),
        ("400 Gbps", 2e7),
        ("2 M/s", 500),
        ("2 ktokens/s", 5e5),
        ("2 us, and more", 2e3),
        ("2 TFLOPS", 5e5),
        ("8 images/s", 1.25e8),
        ("8 FPS", 1.25e8),
        ("\x1b[1m2\x1b[0m us\r", 2e3),
    ],
)
def test_a_figure_becomes_a_time(text, nanoseconds):
    assert read(f"a: {text}\n") == {"a": pytest.approx(nanoseconds)}


@pytest.mark.parametrize("value", ["0", "-1", "nan", "inf", "12,5", "n/a"])
def test_a_value_that_is_no_figure_fails_its_case(value):
    assert read(f"a: {value} ms\nb: 1 ms") == {"a": "failed", "b": 1e6}


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(
    st.lists(st.floats(1e-6, 1e9), min_size=1, max_size=9),
    st.sampled_from(["us", "s/it", "GB/s", "tokens/s"]),
    st.randoms(use_true_random=False),
)
def test_a_loss_in_any_line_of_a_name_raises_its_time(values, unit, generator):
    def time_of(own):
        return read("".join(f"a: {value!r} {unit}\n" for value in own))["a"]

    worse = [*values]
    worse[generator.randrange(len(values))] *= 0.5 if unit.endswith("/s") else 2
    assert time_of(worse) == pytest.approx(time_of(values) * 2 ** (1 / len(values)))


def test_patterns_without_a_name_or_a_unit():
    patterns = r"took (?<value>[\d.]+)", r"at (?P<value>\d+) (?P<unit>\S+)"
    found = read("It took 2. It ran at 4 it/s", *patterns, unit="ms")
    assert found == {"figure": pytest.approx(2e6), "figure (figure 2)": pytest.approx(2.5e8)}
    assert [units.scale_of(unit) for unit in ("%", "MB", "", "J/op")] == [None] * 4


@pytest.mark.parametrize(("fault", "code"), [("slow", 1), ("", 0)])
def test_a_classic_program_under_a_fault(tmp_path, capsys, fault, code):
    (folder := tmp_path / "build/performance_tests/group").mkdir(parents=True)
    (folder / "classicProgram").symlink_to(BUILD / "classicProgram")
    words = ["--figure", LINE, "--new-env", f"HIPPERF_HOST_FAULT={fault}", "--save-new", "new.json"]
    assert (
        hipperf("ab", *words, "--min-effect", 100, "--must-catch", 1000, "--", "-time", "-N", "4M")
        == code
    )
    assert "These figures are from the host platform" in capsys.readouterr().out
    row = load("new.json")["benchmarks"][0]
    assert (row["name"], row["flags"], row["alone"]) == ("scale", ["unverified"], "program")


def test_a_lower_rate_is_slower_and_its_command_shows_that_again(capsys):
    script = 'echo "copy: $RATE GB/s"; echo "start: 3 ms" >&2'
    sides = ["--old-env", "RATE=50", "--new-env", "RATE=40", "--format", "json"]
    assert hipperf("ab", "--command", script, "--figure", LINE, *sides) == 1
    slower, same = json.loads(capsys.readouterr().out)["cases"]
    assert (slower["name"], slower["change"], same["verdict"]) == (
        "copy",
        pytest.approx(0.25),
        "same",
    )
    assert slower["why"] == "It printed 40 GB/s in place of 50."
    variables = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", "COMMAND": script}
    assert subprocess.run(slower["command"], shell=True, env=variables).returncode == 1


def test_a_command_runs_in_each_sides_folder_and_is_not_recorded(tmp_path):
    for name, time in ("old", 5), ("new", 4):
        (tmp_path / name).mkdir()
        (tmp_path / name / "line").write_text(f"a: {time} ms")
    words = ["--command", "cat line # hf_s3cr3t", "--figure", LINE, "--save-new", "n.json"]
    assert [hipperf("ab", *sides, *words) for sides in (("old", "new"), ("new", "old"))] == [0, 1]
    assert "s3cr3t" not in (tmp_path / "n.json").read_text()


def test_a_figure_that_new_no_longer_prints_and_a_command_that_fails_are_regressions(capsys):
    for script, word in ('[ "$X" ] || echo a: 1 s', "vanished"), ("echo a: 1 s; exit $X", "failed"):
        assert hipperf("ab", "--command", script, "--figure", LINE, "--new-env", "X=1") == 1
        assert word in capsys.readouterr().out.splitlines()[-1]


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("a: 1.1 G/s", "a: 550 M/s", 1),
        ("a: 10 GB/s", "a: 10 Gb/s", 1),
        ("a: 1.1 Mcells/s", "a: 550 kcells/s", 125),
        ("a: 1 ms\na: 100 ms", "a: 2 ms", 125),
        ("a: 1 ms\na: 5 GB/s", "a: 1 ms\na: 4 GB/s", 1),
        ("a: 1 ms\nresnet50: 1 ms", "a: 1 ms\nresnet50: 2 ms", 1),
    ],
)
def test_a_loss_does_not_hide_behind_a_unit_a_lost_line_or_a_hidden_value(old, new, code):
    sides = ["--old-env", f"L={old}", "--new-env", f"L={new}", "--extra-rounds", 0]
    sides += ["--old-env", "MODEL=resnet50", "--new-env", "MODEL=resnet50"]
    assert hipperf("ab", "--command", 'echo "$L"', "--figure", LINE, *sides) == code


def test_a_failing_command_is_the_cause_that_is_named_and_shows_none_of_its_words(capsys):
    script = 'KEY=s3cr3t_one; echo "bad $KEY" --token=s3cr3t_two; exit 3'
    assert hipperf("run", "--command", script, "--figure", LINE, "--rounds", 1) == 1
    shown = "".join(capsys.readouterr()) + Path("hipperf.json").read_text()
    assert "exit code 3" in shown and "s3cr3t" not in shown and "matches no line" not in shown


def test_the_files_work_in_compare_history_and_report(tmp_path, capsys):
    for night in range(14):
        command = f"echo step: {(100 if night < 10 else 130) + night % 3} ms"
        assert hipperf("run", "--command", command, "--figure", LINE, "-o", f"{night}.json") == 0
        file = load(f"{night}.json")
        file["context"]["date"] = f"2026-01-{night + 1:02}T00:00:00+00:00"
        (tmp_path / f"{night}.json").write_text(json.dumps(file))
    assert [hipperf("compare", "0.json", new) for new in ("1.json", "12.json")] == [0, 1]
    assert hipperf("history", ".") == 1
    assert "step of command" in capsys.readouterr().out
    assert hipperf("report", "0.json", "-o", "page.html") == 0
    assert "unverified" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [("a: 5 GB/s", "a: 5 Gtokens/s"), ("a: 1 ms\na: 100 ms", "a: 10 ms"), ("a: 1 ms", "a: 1 ms")],
)
def test_history_does_not_pass_a_figure_that_is_now_printed_differently(tmp_path, old, new):
    for name, line in (("old", old), ("new", new)):
        command = ["--command", f"echo '{line}'", "--figure", LINE, "--rounds", 2]
        assert hipperf("run", *command, "-o", f"{name}.json") == 0
    (tmp_path / "nights").mkdir()
    for night in range(20):
        file = load("old.json" if night < 10 else "new.json")
        file["context"]["date"] = f"2026-01-{night + 1:02}T00:00:00+00:00"
        (tmp_path / f"nights/{night}.json").write_text(json.dumps(file))
    assert hipperf("history", "nights") == (0 if old == new else 125)
    assert hipperf("history", "nights", "--since", "2026-01-11") == 0


def test_a_name_keeps_a_model_but_no_credential(monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "s3cr3t_one")
    script = 'f() { echo "$1 $HF_TOKEN $3 ftp://me:s3cr3t@h 1 ms"; }; f resnet50 --key s3cr3t_two'
    pattern = r"(?P<name>.*) (?P<value>\d+) (?P<unit>ms)"
    assert hipperf("run", "--command", script, "--figure", pattern, "--rounds", 1) == 0
    saved = Path("hipperf.json").read_text()
    assert "resnet50 (hidden) (hidden)" in saved and "s3cr3t" not in saved


def test_a_classic_program_that_nothing_reads_is_listed(tmp_path, capsys):
    add_program(tmp_path / "build", "read", then="echo a: 1 ms")
    add_program(tmp_path / "build", "unread", then="echo PASSED")
    add_program(tmp_path / "build", "modern", {"b": 5})
    assert hipperf("ab", "--figure", LINE) == 0
    out = capsys.readouterr().out
    assert "Not judged, because no --figure reads their lines: unread." in out and "2 same" in out


@pytest.mark.parametrize("command", ["run", "ab"])
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (
            ["--figure", LINE, "--figure", "x(?P<value>y)"],
            "matches no line. Some of the lines are:",
        ),
        (["--figure", r"(?P<value>\d+)"], "it has no unit; see --unit"),
        (["--figure", r"(?P<value>\d+) (?P<unit>%)"], "'%' is neither a time nor a rate"),
        (["--figure", LINE, "--quick"], "--command does not go with"),
        ([], "--command needs a --figure"),
    ],
)
def test_a_mistake_is_named(capsys, command, words, message):
    assert hipperf(command, "--command", "echo a: 7 ms and 9 %", *words) == 2
    assert message in capsys.readouterr().err
