"""What a comparison says about the cause of a loss, and the command that it gives."""

import json
import os
import shutil
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from programs import BUILD, run
from test_compare import STEADY, document

from hipperf.ab import profiling
from hipperf.cli import main


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def verdict(capsys, *words):
    code = main([*map(str, words), "--format", "json"])
    return code, json.loads(capsys.readouterr().out)


def side(factor, keys=None, context=None, **metrics):
    file = document({"before": STEADY, "a": [time * factor for time in STEADY]}, **context or {})
    for row in file["benchmarks"]:
        row |= {"index": int(row["name"] == "a"), "timer": "host", "wait_share": 0}
        if row["name"] == "a":
            row["metrics"] = [{"name": name, "value": value} for name, value in metrics.items()]
            row |= keys or {}
    return file


def compared(capsys, old, new):
    for name, file in ("old.json", old), ("new.json", new):
        Path(name).write_text(json.dumps(file))
    return verdict(capsys, "compare", "old.json", "new.json")[1]


GATED = {"timer": "events", "batch": 64}


@pytest.mark.parametrize(
    ("old", "new", "cause", "words"),
    [
        (
            side(1, driver_calls=7),
            side(2, driver_calls=11),
            "driver_calls",
            "7 driver calls became 11",
        ),
        (side(1, page_faults=0), side(2, page_faults=3), "page_faults", "0 page faults became 3"),
        (side(1, sleeps=0), side(2, sleeps=1), "sleeps", "0 sleeps became 1"),
        (side(1, driver_calls=7), side(2, driver_calls=5), "host", "1 us is the host's"),
        (side(1, {"wait_share": 0.6}), side(2, {"wait_share": 0.3}), "host", "the host's time in"),
        (side(1, {"wait_share": 0.6}), side(2, {"wait_share": 0.8}), "device", "the wait for"),
        (side(1, {"wait_share": 0.6}), side(2, {"wait_share": 0.55}), "both", "50% the host's"),
        (side(1, GATED, enqueue_us=3), side(2, GATED, enqueue_us=3), "device", "the device's"),
        (side(1, enqueue_us=0.5), side(2, enqueue_us=1.5), "host", "the host's"),
        (*(side(f, {"bytes_per_second": 1}) for f in (1, 2)), "call", "itself waits"),
        (side(1, {"wait_share": None}), side(2), "unknown", "did not record"),
    ],
)
def test_the_cause_of_a_loss(capsys, old, new, cause, words):
    slower, same = compared(capsys, old, new)["cases"]
    assert (slower["cause"], words in slower["why"], same["why"]) == (cause, True, None)


def test_more_driver_calls_are_noted_even_if_the_time_is_the_same(capsys):
    outcome = compared(capsys, side(1, driver_calls=7), side(1.001, driver_calls=11))
    assert outcome["exit_code"] == 0
    assert "a (7 driver calls became 11)" in outcome["notes"][0]


def test_the_counts_are_exact_and_only_of_the_reported_step():
    def calls(fault):
        rows = run("hipPerfVirtualMemory", "--quick", "--filter", "^virtual", fault=fault).rows
        return {
            row["axes"]["api"]: metric["value"]
            for row in rows
            for metric in row["metrics"]
            if metric["name"] == "driver_calls"
        }

    none = calls("")
    assert set(none.values()) == {0} and len(none) > 2
    assert calls("ioctl:hipMemMap") == none | {"hipMemMap": 100}


def test_a_profiler_gets_a_range_for_each_case(tmp_path):
    source = """#include <stdio.h>
    int roctxRangePushA(const char* name) { return fprintf(stderr, "push %s\\n", name); }
    int roctxRangePop(void) { return fputs("pop\\n", stderr); }"""
    subprocess.run(["cc", "-xc", "-shared", "-fPIC", "-", "-o", "x.so"], input=source, text=True)
    done = run("turnsProgram", "--quick", env={"LD_PRELOAD": str(tmp_path / "x.so")})
    assert done.err.splitlines()[-4:] == ["push plain", "pop", "push varied", "pop"]


def planted(capsys, fault, program, name, *words):
    choice = ["--programs", program, "--filter", f"^{name}$", "--quick", "--min-effect", 30]
    setting = ["--new-env", f"HIPPERF_HOST_FAULT={fault}", "--budget", 60]
    code, outcome = verdict(capsys, "ab", BUILD, *choice, *setting, *words)
    assert code == 1
    return next(case for case in outcome["cases"] if not case["metric"]), outcome["notes"]


ROUND_TRIP = "hipPerfLaunchLatency", "launch/round-trip/hipStreamSynchronize"


@pytest.mark.parametrize(
    ("fault", "case", "cause"),
    [
        ("ioctl:hipEventCreate", ("hipPerfEventApi", "hipEventCreate"), "driver_calls"),
        ("slow-call:hipEventCreate", ("hipPerfEventApi", "hipEventCreate"), "host"),
        ("slow-call", ("hipPerfStreamApi", "hipStreamSynchronize/idle"), "call"),
        ("slow", ("hipPerfMemFill", "fill/int/managed/kernel/.*"), "device"),
    ],
)
def test_a_planted_cause_is_named(capsys, fault, case, cause):
    assert planted(capsys, fault, *case)[0]["cause"] == cause


def can_sample():
    command = ["perf", "record", "-N", "-e", "cpu-clock", "-o", "-", "true"]
    return shutil.which("perf") and subprocess.run(command, capture_output=True).returncode == 0


@pytest.mark.skipif(not can_sample(), reason="needs Linux perf")
def test_the_profile_names_the_function_that_gained_time(capsys, monkeypatch):
    monkeypatch.setattr(profiling, "SECONDS", 0.2)
    case, _ = planted(capsys, "slow-call", *ROUND_TRIP, "--profile")
    functions = [gain["function"] for gain in case["profile"] if gain["function"]]
    assert "spinInFaultyCall" in functions[0] and functions[0] in case["why"]


@pytest.mark.parametrize(
    ("script", "note"),
    [
        ("", "Linux perf is not installed"),
        ("echo see perf_event_paranoid; exit 255", "not allowed"),
    ],
)
def test_without_perf_the_verdict_stands_and_says_so(capsys, monkeypatch, tmp_path, script, note):
    if script:
        (tmp_path / "perf").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "perf").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    case, notes = planted(capsys, "slow-call", *ROUND_TRIP, "--profile")
    assert case["profile"] == [] and note in notes[-1]


def test_only_samples_within_the_timed_spans_count():
    lines = [
        (5, "setUp"),
        (11, "f(int) const"),
        (12, "[unknown]"),
        (25, "verify"),
        (31, "f(int) const"),
    ]
    script = "".join(f"  7.{at:09}:  7f01 {function} (/lib/x.so)\n" for at, function in lines)
    spans = struct.pack("4q", *(7_000_000_000 + at for at in (10, 20, 30, 40)))
    assert profiling.samples_within(script, spans) == {
        (None, "x.so"): 3,
        ("f(int) const", "x.so"): 2,
    }


def test_a_gain_within_the_noise_is_not_named():
    old = Counter({(None, "x"): 1000, ("f", "x"): 900, ("g", "x"): 100})
    new = Counter({(None, "x"): 1420, ("f", "x"): 960, ("g", "x"): 460})
    found = profiling.gains(old, 2, new, 2)
    assert [(gain.function, gain.added_ns) for gain in found] == [(None, 840), ("g", 720)]


def shell(command):
    path = f"{Path(sys.executable).parent}:{os.defpath}"
    return subprocess.run(command, shell=True, env={"PATH": path}, capture_output=True, text=True)


def test_the_command_of_ab_shows_the_loss_again(capsys):
    case, _ = planted(capsys, "slow-call", "hipPerfEventApi", "hipEventCreate")
    again = shell(case["command"])
    assert again.returncode == 1 and "hipEventCreate" in again.stdout


def test_the_command_for_two_runs_of_one_folder_measures_against_the_old_file(capsys):
    selection = ["--quick", "--programs", "hipPerfEventApi", "--filter", "^hipEventCreate$"]
    assert main(["run", str(BUILD), *selection, "--rounds", "5", "-o", "new.json"]) == 0
    new = json.loads(Path("new.json").read_text())
    old = new | {"benchmarks": [row | {"p10": 0.001} for row in new["benchmarks"]]}
    capsys.readouterr()
    command = compared(capsys, old, new)["cases"][0]["command"]
    assert "hipperf ab" not in command and shell(command).returncode == 1


def test_the_command_runs_the_earlier_cases_unless_the_loss_has_shown_without_them(capsys):
    def sides(rounds_alone):
        for turn, factor in enumerate([1, 2]):
            file = side(factor, context={"programs": {"prog": f"/{turn}/performance_tests/g/prog"}})
            for row in file["benchmarks"]:
                row |= {"pair": str(row["round"]), "slices": [row["real_time"]] * 3, "turn": turn}
            del file["benchmarks"][:rounds_alone]
            yield file

    assert compared(capsys, *sides(0))["cases"][0]["command"] == (
        "hipperf ab /0 /1 --programs prog -- --tests 0-1"
    )
    assert compared(capsys, *sides(2))["cases"][0]["command"].endswith("--filter '^a$'")
