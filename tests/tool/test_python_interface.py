"""hipperf.load, records, compare and the CSV of one run."""

import csv
import io
import subprocess
import sys

import pytest
from report_pages import case, document, row, save

import hipperf
from hipperf.cli import main


def test_records_are_flat_and_lose_nothing_to_a_taken_name(tmp_path, capsys):
    metrics = [{"name": "bytes", "value": 2.5}, {"name": "setup_ns", "value": 7}]
    measured = case({"flags": "=1+1", "bytes": 4096}, 50, flags=["cold"], metrics=metrics)
    failed = {"name": "b", "program": "p", "reason": "wrong", "axes": {"api": "x"}}
    [path] = save(tmp_path, document([measured], failed=[failed]))
    first, second = hipperf.load(path).records()
    assert first.items() >= {"median_ns": 50, "flags": "cold", "axis_flags": "=1+1"}.items()
    assert first.items() >= {"bytes": 4096, "metric_bytes": 2.5, "setup_ns": 7}.items()
    assert (second["status"], second["reason"], second["api"]) == ("failed", "wrong", "x")

    assert main(["export", path]) == 0
    out, err = capsys.readouterr()
    rows = [(r["bytes"], r["axis_flags"], r["api"]) for r in csv.DictReader(io.StringIO(out))]
    assert rows == [("4096", "'=1+1", ""), ("", "", "x")]
    assert "failed in at least one round: 'b'" in err


@pytest.mark.parametrize(("rounds", "time", "code"), [(8, 1000, 0), (8, 2000, 1), (1, 1000, 125)])
def test_a_comparison_is_true_only_for_a_pass(tmp_path, rounds, time, code):
    sides = ([row("a", ns + n, round=n) for n in range(rounds)] for ns in (1001, time))
    old, new = save(tmp_path, *map(document, sides))
    assert main(["compare", old, new]) == code  # This imports the package of the same name.
    outcome = hipperf.compare(hipperf.load(old), new)
    assert (outcome.exit_code, bool(outcome), outcome.cases[0]["name"]) == (code, code == 0, "a")


def test_the_import_loads_no_library():
    check = "import sys, hipperf.cli; sys.exit(bool({'msgspec', 'numpy', 'rich'} & {*sys.modules}))"
    for code in (check, "import hipperf; hipperf.errors.UserError"):
        subprocess.run([sys.executable, "-c", code], check=True)


def test_the_title_of_a_column_stays_text(tmp_path, capsys):
    [path] = save(tmp_path, document([case({"=A1\x1b": 1}, 50, metrics=[{"name": "@b"}])]))
    assert main(["export", path]) == 0
    assert capsys.readouterr().out.splitlines()[0].endswith(r",axis_=A1\x1b,metric_@b")
