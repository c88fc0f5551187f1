"""The memory test, the arithmetic, the burn-in, and the doctor's options for a whole node."""

import json
import re
import signal
import subprocess
import time

import pytest
from programs import BUILD, ONE_PASS, preloading, run
from test_doctor import DOCTOR, KFD, NARROW, NEEDED, checks_of, made_up_tree, numa_nodes

BURN = ("--burn", 0.05)
ONLY_BURN = (*BURN, "--filter", "burn")
WRONG_WORD = r"the memory is wrong at (0x\w+) \(bits 0x\w+\), (0x\w+) "


@pytest.mark.parametrize(
    ("program", "case", "fault", "reason"),
    [
        ("hipPerfMemoryTest", "free", "corrupt:writePattern:9", WRONG_WORD),
        ("hipPerfMemoryTest", "free", "drop:writePattern:8", WRONG_WORD),
        ("hipPerfMemoryTest", "1MiB", "drop:checkPattern:3", r"2 of \d+ checks of the memory ran"),
        ("hipPerfCompute", "fp32", "corrupt:hipMemcpy", r"compute unit [01] \(\d+ of \d+\) gave"),
        ("hipPerfCompute", "fp64", "corrupt:takeTurns", r"60 of 64 results were computed"),
        ("hipPerfCompute", "fp64", "drop:hipMemsetAsync", r"32 of 64 results were computed"),
        (
            "hipPerfCompute",
            "own",
            "corrupt:multiplyMatrices",
            "wrong at or after row . of column 0",
        ),
        ("hipPerfCompute", "own", "drop:multiplyMatrices:4", "wrong at or after row 0 of column 0"),
    ],
)
def test_a_wrong_result_is_named_by_its_place(program, case, fault, reason):
    done = run(program, "--filter", case, *ONE_PASS, fault=fault)
    assert (done.code, done.rows) == (1, [])
    found = re.search(reason, done.result["failed"][0]["reason"])
    assert found, done.result["failed"]
    if reason == WRONG_WORD:
        assert int(found[2], 16) - int(found[1], 16) == 8


def test_a_size_that_is_no_whole_number_of_words_is_tested_too():
    [row] = run("hipPerfMemoryTest", "--sizes", "1000003", "--tests", 0, *ONE_PASS).rows
    assert (row["verified"], row["counters"]["patterns"]) == (True, 4)


def test_the_memory_of_a_gpu_that_another_process_has_open_is_left_to_it(tmp_path):
    env = made_up_tree(tmp_path, {f"{KFD}/proc/200/queues/0/gpuid": 7})
    done = run(DOCTOR, *BURN, "--filter", "memory-test|burn", env=env)
    assert "most was left untested" in checks_of(done)["memory-test"]["cause"]
    assert run(DOCTOR, *NEEDED, env=env).code == 77
    assert (done.code, done.names("skipped")) == (77, ["doctor/burn"])


def test_a_burn_shows_progress_and_saves_its_course(tmp_path):
    done = run(DOCTOR, *ONLY_BURN, env=made_up_tree(tmp_path, {}))
    course = done.result["context"]["burn"]
    assert checks_of(done)["burn"]["verdict"] == "ok"
    assert re.search(r"GPU 0 has burnt for 0 of 0.05 s: \S+ TFLOP/s, 2100 MHz", done.err)
    assert (course["core_mhz"], course["watts"]) == ([2100] * 5, [None] * 5)
    assert course["seconds"] == sorted(course["seconds"]) and course["seconds"][-1] >= 0.05
    assert done.rows[0]["counters"]["memory_patterns"] > 0


@pytest.mark.parametrize(
    ("fault", "check", "cause"),
    [
        ("drop:multiplyMatrices:7", "burn", "a matrix product of hipperf's own kernel is wrong"),
        ("corrupt:hipMemcpyAsync:5", "burn", "data that crossed the link is wrong"),
        ("corrupt:writePattern:5", "burn", "is wrong at 0x"),
        ("throttle:compareProducts:5", "throttling", "held down by a pretended fault"),
    ],
)
def test_a_fault_that_begins_during_a_burn_is_bad(fault, check, cause):
    done = run(DOCTOR, *ONLY_BURN, fault=fault)
    assert (done.code, cause in checks_of(done)[check]["cause"]) == (1, True)


def test_a_burn_that_was_asked_for_and_left_out_is_no_pass():
    assert run(DOCTOR, *BURN, *NEEDED).code == 77


def test_the_gpus_of_a_node_burn_at_once_and_get_one_table(tmp_path):
    words = "--all-gpus", "--burn", 0.5, *NEEDED, "--filter", f"{NEEDED[1]}|burn"
    command = [BUILD / DOCTOR, *map(str, words), "--json", tmp_path / "r.json", "-P"]
    done = subprocess.run(command, capture_output=True, text=True)
    lines = done.stdout.splitlines()
    assert (done.returncode, lines[-2:]) == (0, ["Nothing is bad on GPU 0, 1.", "PASSED!"])
    assert re.fullmatch(r"verdict +GPU +address +memory read .* burn-in", lines[1])
    assert [line.split()[1:3] for line in lines[2:4]] == [
        [f"{n}", f"ffff:0{n}:00.0"] for n in (0, 1)
    ]
    # Both burn before either starts its next case, and their checks do not overlap.
    steps = re.findall(r"has burnt|doctor/memory/read|doctor/compute/fp64", done.stderr)
    assert steps == ["has burnt"] * 2 + ["doctor/memory/read", "doctor/compute/fp64"] * 2


@pytest.mark.parametrize(
    ("words", "code"), [((), 0), (("--expect-gpus", 2), 0), (("--strict",), 1)]
)
def test_strict_fails_a_warning(words, code):
    done = run(DOCTOR, *NEEDED, *words, env=numa_nodes(2))
    assert (done.code, checks_of(done)["numa"]["verdict"]) == (code, "bad" if code else "warn")


def test_a_node_with_too_few_gpus_fails_with_one_reason():
    done = run(DOCTOR, "--all-gpus", "--expect-gpus", 3, "--filter", "allocation")
    assert (done.code, done.out.count("finds only 2 of this node's GPUs")) == (1, 1)
    assert re.fullmatch(r"error: GPU 0, 1: .*These checks are bad: GPU count\.", done.lines[-2])


def metrics_in(path):
    lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
    metrics = {name: float(value) for name, _, value in (one.rpartition(" ") for one in lines)}
    assert len(metrics) == len(lines)
    return metrics


def test_the_metrics_have_each_check_and_figure(tmp_path):
    env = made_up_tree(tmp_path, NARROW)
    done = run(DOCTOR, "--filter", "H2D|memory", "--prometheus", tmp_path / "a.prom", env=env)
    metrics, gpu = metrics_in(tmp_path / "a.prom"), 'gpu="0",uuid="GPU-0123456789abcdef"'
    assert (done.code, done.lines[-1]) == (1, "error: TEST FAILED")
    assert (metrics["hipperf_node_exit_code"], metrics[f"hipperf_gpu_verdict{{{gpu}}}"]) == (1, 3)
    assert metrics[f'hipperf_gpu_check_verdict{{{gpu},check="link-width"}}'] == 3
    rate = metrics[f'hipperf_gpu_bytes_per_second{{{gpu},case="doctor/memory/read"}}']
    assert rate == pytest.approx(done.rows[0]["bytes_per_second"])


@pytest.mark.parametrize(
    ("words", "env", "code"),
    [
        ([], {"HIPPERF_HOST_FAULT": "crash:hipMalloc"}, 1),
        (NEEDED, {"HIPPERF_HOST_FAULT": "crash-at-exit:hipMalloc"}, 1),
        (["--timeout", 0.2], {"HIPPERF_HOST_FAULT": "hang:hipMalloc"}, 1),
        (["--all-gpus", "--timeout", 0.2], {"HIPPERF_HOST_FAULT": "hang:hipGetDeviceCount"}, 1),
        (["--all-gpus", *BURN], {"HIPPERF_HOST_FAULT": "crash:compareProducts"}, 1),
        (["--all-gpus"], {"HIPPERF_HOST_DEVICES": "0"}, 1),
        ([], {"HIPPERF_HOST_TAKEN_DEVICE": "0"}, 77),
        (["--limits", "absent"], {}, 2),
    ],
)
def test_an_earlier_pass_never_stands_in_the_metrics(tmp_path, words, env, code):
    (path := tmp_path / "a.prom").write_text("hipperf_node_exit_code 0\n")
    done = run(DOCTOR, *words, "--prometheus", path, env=env)
    metrics = metrics_in(path)
    assert (done.code, metrics["hipperf_node_exit_code"]) == (code, code)
    assert all(value > 1 for name, value in metrics.items() if "hipperf_gpu_verdict" in name)


def test_a_process_that_is_stuck_beyond_its_own_watchdog_fails_its_gpu(tmp_path):
    stop = """
#include <signal.h>
#include <stdlib.h>
__attribute__((constructor)) void stop() { if (getenv("HIPPERF_DOCTOR_SOCKET")) raise(SIGSTOP); }
"""
    words = "--all-gpus", "--timeout", 0.1, "--prometheus", tmp_path / "a.prom"
    done = run(DOCTOR, *words, env=preloading(stop, tmp_path) | {"HIPPERF_HOST_DEVICES": "1"})
    assert (done.code, done.lines[-2]) == (1, "error: GPU 0: the check was stuck for 1 s.")
    assert metrics_in(tmp_path / "a.prom")["hipperf_node_exit_code"] == 1


def test_a_node_that_is_told_to_stop_ends_its_burn(tmp_path):
    words = "--all-gpus", "--burn", "60", "--prometheus", tmp_path / "a.prom"
    command = [BUILD / DOCTOR, *words, "--json", tmp_path / "r.json"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL) as node:
        while not (tmp_path / "r-gpu1.json").exists():
            time.sleep(0.01)
        node.terminate()
        node.communicate(timeout=20)  # The pipe stays open as long as any child lives.
    assert node.returncode == -signal.SIGTERM
    assert metrics_in(tmp_path / "a.prom")["hipperf_node_exit_code"] == 77
    assert not json.loads((tmp_path / "r-gpu1.json").read_text())["context"]["complete"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--expect-gpus", 0], "--expect-gpus takes a whole number from 1"),
        (["--burn", "1m"], "--burn takes seconds above 0"),
        (["--prometheus", "absent/a.prom"], "--prometheus cannot write 'absent/a.prom'"),
        (["--smoke", "--expect-gpus", 8], "--expect-gpus does not go with --smoke"),
        (["--judge", "a.json", "--burn", 1], "--burn does not go with --judge"),
    ],
)
def test_bad_usage_is_named(words, message):
    done = run(DOCTOR, *words)
    assert (done.code, message in done.err) == (2, True)


def test_only_the_doctor_has_its_options_and_its_help_has_no_classic_one():
    assert "--burn S" in (text := run(DOCTOR, "--help").out) and "memsetval" not in text
    assert run(DOCTOR, "--list", "--memsetval", 1).code == 0
    assert run("hipPerfCompute", "--burn", 1).code == 2
