"""Files from before rows had axes and metrics.

The programs of commit 019dd0e wrote released/before.json and after.json on the host platform. Only
the build folder's path was changed. The tool of that commit wrote released/verdicts.csv.
"""

import csv
import json
from pathlib import Path

import pytest
from report_pages import document, make_page, row

from hipperf.cli import main
from hipperf.results import reader
from hipperf.results.model import Metric

RELEASED = Path(__file__).parent / "released"
FILES = [RELEASED / "before.json", RELEASED / "after.json"]


def migrated(name, **more):
    return reader.from_document(document([row(name, **more)]), "file").cases[name][0]


@pytest.mark.parametrize(
    ("name", "axes"),
    [
        ("copy/H2D/pinned/4KiB", {"direction": "H2D", "part3": "pinned", "bytes": 4096}),
        ("copy/16777226B/x1000", {"bytes": 16777226, "part3": "x1000"}),
        ("copy/4KiBx16x4", {"bytes": 4096 * 64, "shape": "x16x4"}),
        ("copy/1B/1B", {"part2": "1B", "bytes": 1}),
        ("sample/64x64", {"part2": "64x64"}),
        (
            "link/gpu0-and-gpu12/engine",
            {"from": "0", "to": "12", "ways": "both", "part3": "engine"},
        ),
    ],
)
def test_a_name_becomes_axes(name, axes):
    measurement = migrated(name)
    assert measurement.axes == {"family": name.partition("/")[0]} | axes
    assert measurement.axis_units == ({"bytes": "B"} if "bytes" in axes else {})


def test_counters_and_the_enqueue_time_become_metrics():
    counters = {"setup_ns": 5, "calls_per_second": 2.5, "grid_blocks": 8}
    assert migrated("a", counters=counters, cpu_time=250).metrics == (
        Metric("setup_ns", "ns", 5, "lower"),
        Metric("calls_per_second", "1/s", 2.5, "higher"),
        Metric("grid_blocks", "", 8, "none"),
        Metric("enqueue_us", "us", 0.25, "lower"),
    )
    assert migrated("a", nanoseconds=250, cpu_time=250).metrics == ()


def test_what_a_row_declares_is_kept():
    metric = {"name": "score_ns", "unit": "points", "value": -3, "better": "higher"}
    declared = migrated(
        "a/1000B", axes={"nodes": 1000}, metrics=[metric], counters={"score_ns": -3}
    )
    assert (declared.axes, declared.axis_units) == ({"nodes": 1000}, {})
    assert declared.metrics == (Metric("score_ns", "points", -3, "higher"),)


def test_a_failure_outside_any_case_gets_no_axes():
    failed = [
        {"name": name, "program": "p", "index": index, "reason": "why"}
        for name, index in (("clean-up", None), ("copy", 0))
    ]
    read = reader.from_document(document([], failed=failed), "file")
    assert [failure.axes for failure in read.failed] == [{}, {"family": "copy"}]


def test_released_files_give_the_released_verdicts(capsys):
    def table(text):
        rows = list(csv.reader(text.splitlines()))[1:]
        words = [cells[:3] + cells[8:11] for cells in rows]
        return words, [float(cell) for cells in rows for cell in cells[3:8]]

    assert main(["compare", *map(str, FILES), "--format", "csv"]) == 1
    words, figures = table((RELEASED / "verdicts.csv").read_text())
    assert len(words) == 10
    assert table(capsys.readouterr().out) == (words, pytest.approx(figures))


def test_released_files_are_overlaid_on_a_page_with_every_case(tmp_path):
    documents = [json.loads(path.read_text()) for path in FILES]
    page = make_page(tmp_path, *documents)
    titles = {
        f"{run}: {ways}, link/engine/16KiB" for run in "AB" for ways in ("One way", "Both ways")
    }
    assert titles <= {text.partition(" in ")[0] for text in page.section("GPU pairs").texts}
    names = {row["name"] for one in documents for row in one["benchmarks"]}
    assert names <= set(page.section("Every case").texts)
