"""A fault of the command itself must never read as a verdict."""

import itertools
import json
import os
import resource
import subprocess
import sys
import time
from pathlib import Path

import pytest
from programs import run
from scripted_builds import add_program, in_background, is_gone, load, wait_for

from hipperf.cli import main
from hipperf.results import reader

COMPARE = ["compare", "a.json", "a.json"]
# One round is too few for statistics, so these start without loading SciPy's.
COMMANDS = [
    ["compare", "short.json", "short.json"],
    ["compare", "short.json", "short.json", "--format", "csv"],
    ["fleet", "a.json"],
    ["--help"],
]


@pytest.fixture(autouse=True)
def _folder_with_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {"name": "a", "program": "p", "round": number, "real_time": 1, "time_unit": "ns"}
        for number in range(5)
    ]
    context = {"hipperf_format": 1, "platform": "amd", "device": {"name": "GPU"}}
    for name, kept in (("a.json", rows), ("short.json", rows[:1])):
        (tmp_path / name).write_text(json.dumps({"context": context, "benchmarks": kept}))


def run_into(stdout, words, stderr=subprocess.PIPE, prepare=None):
    ended = subprocess.run(
        [sys.executable, "-m", "hipperf", *words],
        stdout=stdout,
        stderr=stderr,
        env=os.environ | {"PYTHONUNBUFFERED": ""},
        text=True,
        preexec_fn=prepare,
    )
    return ended.returncode, ended.stderr


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_output_to_a_full_disk(words):
    with Path("/dev/full").open("w") as full:
        assert run_into(full, words) == (125, "error: [Errno 28] No space left on device\n")


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        yield pipe


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_output_to_a_closed_pipe(words, closed_pipe):
    assert run_into(closed_pipe, words) == (141, "")


@pytest.mark.parametrize(
    "words", [["run", "-o", "b.json"], ["ab", "--new-env", "A=1", "--save-new", "b.json"]]
)
def test_progress_to_a_closed_pipe_keeps_what_finished(words, closed_pipe, tmp_path):
    add_program(tmp_path / "build", "p", {"a": 1})
    assert run_into(closed_pipe, words, closed_pipe)[0] == 141
    assert [row["name"] for row in load("b.json")["benchmarks"]] == ["a"]


def test_an_error_that_cannot_be_shown_keeps_its_code(closed_pipe):
    assert run_into(closed_pipe, ["compare", "a.json", "absent"], closed_pipe)[0] == 125


@pytest.mark.parametrize(
    ("words", "code"), [(["run"], 2), (["ab"], 125), (COMPARE, 125), (["report", "a.json"], 2)]
)
def test_output_to_a_loop_of_links(words, code, tmp_path, capsys):
    add_program(tmp_path / "build", "p", {"a": 1})
    Path("loop").symlink_to("loop")
    assert main([*words, "-o", "loop"]) == code
    message = "error: loop: cannot write: Too many levels of symbolic links\n"
    assert capsys.readouterr().err == message


def test_a_bug_shows_its_traceback_and_blames_nobody(monkeypatch, capsys):
    monkeypatch.setattr(reader, "read", lambda _: 1 / 0)
    assert main(COMPARE) == 125
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_a_closed_output_keeps_the_verdict():
    Path("b.json").write_bytes(Path("a.json").read_bytes())
    assert run_into(None, ["compare", "a.json", "b.json"], prepare=lambda: os.close(1)) == (0, "")


def test_a_disk_that_fills_keeps_the_last_whole_file(tmp_path):
    add_program(tmp_path / "build", "p", {f"case{number}": 1 for number in range(20)})
    words = ["run", "--rounds", "8", "-o", "b.json"]
    ending = run_into(
        None, words, prepare=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6000,) * 2)
    )
    assert ending[0] == 125
    assert ending[1].endswith("error: b.json: cannot write: File too large\n")
    assert len(load("b.json")["benchmarks"]) in (20, 40)
    assert not list(tmp_path.glob(".*"))


def test_a_wall_clock_that_steps_back_does_not_extend_the_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "time", itertools.count(10**9, -3600).__next__)
    add_program(tmp_path / "build", "p", {"a": 1}, then="exec sleep 100")
    assert main(["run", "--rounds", "1", "--time-limit", "0.1"]) == 1
    assert load("hipperf.json")["failed"][0]["reason"].startswith("hung")


def test_a_killed_fleet_leaves_no_reader_behind():
    Path("fleet").mkdir()
    Path("big").write_text(json.dumps(load("a.json") | {"padding": [1.5] * 200_000}))
    for number in range(2000):
        os.link("big", f"fleet/{number}.json")
    with in_background("fleet", "fleet") as fleet:
        children = Path(f"/proc/{fleet.pid}/task/{fleet.pid}/children")
        wait_for(children.read_text)
        readers = children.read_text().split()
        assert readers
        assert fleet.poll() is None
    wait_for(lambda: all(map(is_gone, readers)))


def test_an_odd_file_name_stays_text(capsys):
    assert main(["report", "a.json", "-o", "\udce9\x1b[2J.html"]) == 0
    assert main(["report", "\x1b[2J\n"]) == 2
    assert capsys.readouterr() == (
        "wrote \\udce9\\x1b[2J.html\n",
        "error: \\x1b[2J\\n: no such file\n",
    )


def test_the_version_is_that_of_the_programs(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == run("hipPerfMemcpy1D", "--version").out


def test_a_programs_option_is_pointed_to_its_place(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["run", "build", "--sizes", "4k"])
    assert "go after --" in capsys.readouterr().err
