"""Hangs, signals and output that cannot be written, in every program."""

import json
import os
import random
import re
import resource
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from programs import BUILD, ONE_PASS, PROGRAMS, run
from sweep import AUDIT, by_case, selection, small_cases

COPY = "hipPerfMemcpy1D"


def stuck_in_second_case(program):
    """Options, a fault that hangs the second case (or the only one), and the names of the cases."""
    args, numbers = small_cases(program)
    args = *args, *selection(numbers[:2])
    printed = by_case(run(program, *args, env=AUDIT, merged=True).out)
    del printed[None]
    # A case that has no chain of its own starts with the same one as the first case.
    sites = [re.match(r"audit: site (\S+) hipSetDevice", text) for text in printed.values()]
    first, last = sites[0], sites[-1]
    return args, f"hang:{last[1]}:1" if last else f"hang:{first[1]}:2", list(printed)


@contextmanager
def started(program, *args, fault=""):
    def default_signals():
        for stop in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
            signal.signal(stop, signal.SIG_DFL)

    with subprocess.Popen(
        [BUILD / program, *map(str, args)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=os.environ | AUDIT | {"HIPPERF_HOST_FAULT": fault},
        preexec_fn=default_signals,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, text):
    assert any(text in line for line in process.stdout)


def settled(result):
    return [row["name"] for row in result["benchmarks"] + result["skipped"]]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_hang_or_a_signal_names_its_case_and_keeps_the_finished_ones(program, tmp_path):
    args, fault, (*finished, stuck) = stuck_in_second_case(program)
    path = tmp_path / "r.json"
    for stop in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        with started(program, *args, "--json", path, fault=fault) as process:
            read_until(process, "audit: fault")
            process.send_signal(stop)
            assert f"{stuck}: stopped by {stop.name}" in process.stdout.read()
            assert process.wait() == -stop
        result = json.loads(path.read_text())
        assert (settled(result), result["failed"]) == (finished, [])
        assert stop.name in result["context"]["incomplete_reason"]
        assert list(tmp_path.iterdir()) == [path]

    # A busy machine can hold a healthy case up for longer than the short limit.
    for seconds in 0.5, 20:
        done = run(program, *args, "--timeout", seconds, fault=fault, env=AUDIT)
        if "audit: fault" in done.err:
            break
    assert (done.code, done.lines[-1]) == (1, "error: TEST FAILED")
    assert f"{stuck}: no progress for {seconds:g} s" in done.err
    assert (settled(done.result), done.names("failed")) == (finished, [stuck])


def test_a_pause_is_no_hang():
    with started(COPY, "-t", 0, "--timeout", 2, fault="hang:hipMemcpy") as process:
        read_until(process, "audit: fault")
        time.sleep(0.3)  # for the watchdog to see the last progress
        process.send_signal(signal.SIGSTOP)
        time.sleep(2.5)
        process.send_signal(signal.SIGCONT)
        time.sleep(0.1)
        process.terminate()
        assert "stopped by SIGTERM" in process.stdout.read()


def test_after_sigkill_the_file_is_absent_or_valid(tmp_path):
    generator = random.Random(1)
    saved = []
    for trial in range(25):
        path = tmp_path / f"{trial}.json"
        with started(COPY, "--sizes", "1:4k", *ONE_PASS, "-P", "--json", path) as process:
            read_until(process, f"[{generator.randint(1, 200)}/" if trial else "audit: ")
            time.sleep(generator.uniform(0, 0.002))
        if path.exists():
            saved.append(len(json.loads(path.read_text())["benchmarks"]))
    assert max(saved) > 0


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return writer


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(
    ("output", "cause"),
    [(closed_pipe, "Broken pipe"), (lambda: os.open("/dev/full", os.O_WRONLY), "No space left")],
    ids=["closed-pipe", "full-disk"],
)
def test_lines_that_cannot_be_written_end_the_run(program, output, cause):
    with os.fdopen(output(), "w") as stdout:
        done = run(program, "--quick", *ONE_PASS, stdout=stdout)
    assert done.code == 1
    assert f"cannot write to the standard output: {cause}" in done.err
    assert cause in done.result["context"]["incomplete_reason"]


def test_head_leaves_a_file_with_the_finished_cases(tmp_path):
    path = tmp_path / "r.json"
    args = "--sizes", "1:256k", "--quick", "--json", path
    with subprocess.Popen([BUILD / COPY, *args], stdout=subprocess.PIPE) as process:
        subprocess.run(["head", "-3"], stdin=process.stdout, check=True)
    assert process.returncode == 1
    result = json.loads(path.read_text())
    assert result["benchmarks"]
    assert "Broken pipe" in result["context"]["incomplete_reason"]


@pytest.mark.parametrize("option", ["--no-display", "--list", "--help", "--version"])
def test_even_a_last_line_that_cannot_be_written_is_a_failure(option):
    with Path("/dev/full").open("w") as stdout:
        done = run(COPY, "-t", "0", option, *ONE_PASS, stdout=stdout)
    assert done.code == 1
    assert "No space left" in done.err


@pytest.mark.parametrize("room", [1, 100, 12000, 30000])
def test_a_disk_that_fills_up_leaves_the_last_whole_file(tmp_path, room):
    path = tmp_path / "r.json"
    path.write_text("{}")
    done = run(
        COPY,
        *("--sizes", "1:4k", *ONE_PASS, "--json", path),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.code == (2 if room == 1 else 1)
    assert f"cannot write '{path}': File too large" in done.err
    assert "PASSED" not in done.out
    assert ("context" in json.loads(path.read_text())) == (room >= 12000)
    assert list(tmp_path.iterdir()) == [path]
