"""A row says what its case is, by its axes, and what else was measured, by its metrics."""

import re
import subprocess
import sys

import pytest
from programs import BUILD, ONE_PASS, PROGRAMS, ROOT, case_names, run

COPY = "hipPerfMemcpy1D"
ONE_COPY = ("--filter", "^hipMemcpyAsync/H2D/pinned/4KiB")
ITS_AXES = {"api": "hipMemcpyAsync", "direction": "H2D", "memory": "pinned", "bytes": 4096}


def selected(program, *choices, more=()):
    return case_names(program, *(f"--axis={choice}" for choice in choices), *more)


@pytest.mark.parametrize("program", PROGRAMS)
def test_every_case_has_named_axes_that_tell_it_from_the_others(program):
    listing = run(program, "--list", trace=True)
    cases = listing.result["cases"]
    assert [f"{case['index']:4}  {case['name']}" for case in cases] == listing.lines != []
    assert len({tuple(case["axes"].items()) for case in cases}) == len(cases)
    assert not [axis for case in cases for axis in case["axes"] if re.fullmatch(r"part\d+", axis)]
    assert set(listing.calls) <= {"hipGetDeviceCount"}


@pytest.mark.parametrize(("fault", "section"), [("", "benchmarks"), ("drop", "failed")])
def test_a_row_has_its_axes_whether_or_not_it_has_a_figure(fault, section):
    [row] = run(COPY, *ONE_COPY, *ONE_PASS, fault=fault).result[section]
    assert list(row["axes"].items()) == list(ITS_AXES.items())
    assert row["axis_units"] == {"bytes": "B"}


def test_counters_are_metrics_with_a_unit_and_a_direction():
    cases = ("--sizes", "4k", "--filter", "H2D/staged")
    [row] = run("hipPerfTransferStrategy", *cases, *ONE_PASS).rows
    assert [(metric["name"], metric["unit"], metric["better"]) for metric in row["metrics"]] == [
        ("setup_ns", "ns", "lower"),
        ("host_threads", "", "none"),
        ("enqueue_us", "us", "lower"),
        *((name, "", "none") for name in ("driver_calls", "page_faults", "sleeps")),
    ]
    values = {metric["name"]: metric["value"] for metric in row["metrics"][:3]}
    assert values == row["counters"] | {"enqueue_us": pytest.approx(row["cpu_time"] / 1e3)}


@pytest.mark.parametrize("size", ["4096", "4096B", "4k", "4KiB", "4.096e3"])
def test_every_named_axis_must_match(size):
    choices = ("api=hipMemcpyAsync", "direction=H2D", "memory=pinned", f"bytes={size}")
    assert selected(COPY, *choices) == ["hipMemcpyAsync/H2D/pinned/4KiB"]


def test_the_values_of_one_axis_are_alternatives():
    assert selected("hipPerfLaunchLatency", "nodes=10", "nodes=1000") == [
        "launch/graph/nodes/10",
        "launch/graph/nodes/1000",
    ]
    assert selected("hipPerfLaunchLatency", "part=graph", more=["--quick"]) == [
        "launch/graph/nodes/100"
    ]


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("nodes=1k", "no case matches the selection; the axis nodes has the values 1, 10, 100,"),
        ("part=Graph", "the axis part has the values first, enqueue, device,"),
        ("node=10", "this program has no axis 'node', only family, part, variant, nodes"),
        *((text, "--axis takes NAME=VALUE") for text in ("nodes", "=1", "nodes=")),
    ],
)
def test_a_choice_that_selects_nothing_is_explained(choice, message):
    done = run("hipPerfLaunchLatency", "--axis", choice)
    assert (done.code, done.result) == (2, None)
    assert message in done.err


def test_the_manuals_catalogue_is_current():
    command = [sys.executable, ROOT / "scripts/catalogue.py", BUILD]
    generated = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert generated == (ROOT / "docs/catalogue.md").read_text(), "see scripts/catalogue.py"
