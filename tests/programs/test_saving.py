"""What a program's --json does to a file that is already there."""

import json
import os
import signal
import stat
import struct
import subprocess
from datetime import datetime, timedelta, timezone

import pytest
from programs import BUILD, ONE_PASS, run

PROGRAM = "turnsProgram"
ACCESS_LIST = "system.posix_acl_access"


@pytest.fixture
def path(tmp_path):
    """A private result file with the figure of the case `old`."""
    path = tmp_path / "r.json"
    measure("old", path)
    path.chmod(0o600)
    return path


def measure(cases, path, *words, **variables):
    return run(PROGRAM, "-I", "9", "--json", path, *words, env={"CASES": cases} | variables)


def start(cases, path, **variables):
    return subprocess.Popen(
        [BUILD / PROGRAM, "-I", "9", "--json", path],
        env=os.environ | {"CASES": cases} | variables,
        stderr=subprocess.PIPE,
        text=True,
    )


def figures(folder):
    return {
        file.name: [row["name"] for row in json.loads(file.read_text()).get("benchmarks", [])]
        for file in folder.iterdir()
    }


def modes(folder):
    return {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()}


def test_figures_replace_figures_and_the_file_stays_private(path):
    assert measure("skip new", path).code == 0
    assert (figures(path.parent), modes(path.parent)) == ({"r.json": ["new"]}, {0o600})


@pytest.mark.parametrize(
    ("cases", "words", "code"),
    [("skip", [], 77), ("trouble", [], 1), ("a b", ["--smoke"], 0), ("a", ["--list"], 0)],
)
def test_a_run_without_figures_saves_beside_a_file_that_has_some(path, cases, words, code):
    done = measure(cases, path, *words, TROUBLE="fail")
    assert (done.code, done.err.count("r-2.json")) == (code, 1)
    assert figures(path.parent) == {"r.json": ["old"], "r-2.json": []}
    assert modes(path.parent) == {0o600}
    assert measure(cases, path.with_name("r-2.json"), *words, TROUBLE="fail").code == code
    assert len(figures(path.parent)) == 2


def test_a_crash_before_the_first_figure_leaves_the_old_file(path):
    assert measure("skip trouble", path, TROUBLE="crash").code == -signal.SIGKILL
    assert figures(path.parent) == {"r.json": ["old"]}


def test_of_two_runs_that_overlap_both_keep_their_figures(path):
    with start("first trouble", path, TROUBLE="freeze") as first:
        os.waitpid(first.pid, os.WUNTRACED)
        second = measure("second", path)
        first.send_signal(signal.SIGCONT)
        assert "another run has written" in first.stderr.read()
    assert (first.returncode, second.code) == (1, 0)
    assert figures(path.parent) == {"r.json": ["second"], "r-2.json": ["first", "trouble"]}
    assert modes(path.parent) == {0o600}


def test_a_name_with_the_date_never_replaces_a_file(tmp_path):
    now = datetime.now(timezone.utc)
    taken = {f"{now + timedelta(seconds=n):%Y%m%dT%H%M%S}Z.json" for n in range(60)}
    for name in taken:
        (tmp_path / name).write_text("{}")
    processes = [start(f"case{number}", tmp_path / "%d.json") for number in range(6)]
    for process in processes:
        assert ("name was taken" in process.communicate()[1], process.returncode) == (True, 0)
    saved = {name: cases for name, cases in figures(tmp_path).items() if name not in taken}
    assert sorted(saved.values()) == [[f"case{number}"] for number in range(6)]


@pytest.mark.parametrize("words", [ONE_PASS, ["--list"], ["--smoke"]])
def test_a_dash_is_the_standard_output_and_the_lines_go_to_stderr(words):
    done = run("hipPerfMemcpy1D", "-t", "0,1", *words, "--json", "-")
    assert (done.code, json.loads(done.out)["context"]["program"]) == (0, "hipPerfMemcpy1D")
    assert "hipMemcpy/" in done.err


def test_a_run_that_fails_prints_its_json_once():
    done = measure("a throw-outside", "-", THROWN="int")
    assert (done.code, json.loads(done.out)["context"]["complete"]) == (1, False)


def test_an_access_list_is_kept_and_none_is_inherited(path):
    # The kernel's form of "user::rw- user:1234:rw- group::--- mask::rw- other::---".
    entries = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    listed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(path.parent, "system.posix_acl_default", listed)
    except OSError as error:
        pytest.skip(f"the file system has no access control lists: {error.strerror}")
    assert (measure("a", path).code, ACCESS_LIST in os.listxattr(path)) == (0, False)
    os.setxattr(path, ACCESS_LIST, listed)
    assert (measure("b", path).code, os.getxattr(path, ACCESS_LIST)) == (0, listed)
