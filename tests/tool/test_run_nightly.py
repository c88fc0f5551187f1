"""What a nightly job needs from `hipperf run`: labels, a dated name and a packed file."""

import gzip
import json
import os
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest
from report_pages import Page
from scripted_builds import add_program, calls, load

from hipperf.cli import main
from hipperf.results import reader


@pytest.fixture(autouse=True)
def build(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add_program(tmp_path / "build", "a", {"x": 100})
    return tmp_path / "build"


def run(*words):
    return main(["run", "--rounds", "1", *words])


def test_labels_are_saved_as_text():
    labels = {"commit": "007", "flags": "-DX=1 <µ>", "pull request": ""}
    words = [f"--label={key}={value}" for key, value in labels.items()]
    assert run(*words, "--label", "commit=007") == 0
    assert load("hipperf.json")["context"]["labels"] == labels
    assert run() == 0
    assert "labels" not in load("hipperf.json")["context"]


def test_compare_and_the_report_show_the_labels(capsys):
    run("--label", "commit=abc", "--label", "team=x", "-o", "old.json")
    run("--label", "commit=<b>def", "--label", "team=x", "-o", "new.json")
    capsys.readouterr()
    main(["compare", "old.json", "new.json"])
    [line] = [line for line in capsys.readouterr().out.splitlines() if "labels." in line]
    assert all(word in line for word in ("labels.commit", "abc", "<b>def"))
    assert main(["report", "old.json", "new.json"]) == 0
    text = Page(Path("report.html").read_text()).text
    assert "Labels commit=abc, team=x commit=<b>def, team=x" in text


@pytest.mark.parametrize("label", ["commit", "=abc", " =abc", ""])
def test_a_label_needs_a_key_and_an_equals_sign(capsys, label):
    with pytest.raises(SystemExit, match="2"):
        run("--label", label)
    assert "takes KEY=VALUE" in capsys.readouterr().err


def test_a_label_has_one_value(build, capsys):
    assert run("--label", "commit=a", "--label", "commit=b") == 2
    assert "--label commit has two values, 'a' and 'b'" in capsys.readouterr().err
    assert calls(build) == []


def test_a_dated_file_is_named_in_utc_and_packed():
    start = int(time.time())
    command = [sys.executable, "-m", "hipperf", "run", "-o", "%d.json.gz"]
    subprocess.run(command, env=os.environ | {"TZ": "EAST-9"}, check=True)
    [path] = Path().glob("*.gz")
    assert (
        start <= datetime.strptime(path.name, "%Y%m%dT%H%M%S%z.json.gz").timestamp() <= time.time()
    )
    assert json.loads(gzip.decompress(path.read_bytes()))["context"]["complete"] is True
    assert len(reader.read(path).cases["x"]) == 8


@pytest.mark.parametrize("name", ["r.html", "r.XML", ".csv", "r.csv.gz", "r.tar.gz", "r.json.xz"])
def test_the_suffix_of_another_format_is_refused_before_anything_runs(build, capsys, name):
    assert run("-o", name) == 2
    assert "; use .json" in capsys.readouterr().err
    assert calls(build) == []
    assert not Path(name).exists()


def test_names_that_promise_no_other_format(monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: "node.example.rs")
    Path("site.html").mkdir()
    for pattern in ["r", "r.out", "r.yaml", "r-%h", "site.html"]:
        assert run("-o", pattern) == 0
    for name in ["r", "r.out", "r.yaml", "r-node.example.rs", "site.html/hipperf.json"]:
        assert load(name)["context"]["complete"] is True
