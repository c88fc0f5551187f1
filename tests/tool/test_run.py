"""`hipperf run`, on scripted programs and on the host build."""

import os
import shutil
import signal
import socket
import subprocess
import sys

import pytest
from programs import BUILD, PROGRAMS
from scripted_builds import (
    add_program,
    calls,
    hang,
    hung_pids,
    in_background,
    is_gone,
    load,
    wait_for,
)

from hipperf.cli import main
from hipperf.processes import process
from hipperf.processes.discovery import find_programs
from hipperf.results import reader
from hipperf.run import launcher

COPY = "hipMemcpyAsync/H2D/pinned/4KiB"
# The variables for the rank, the local rank and the world size, where these are all that it takes.
LAUNCHERS = [
    (one.rank, one.local_rank, one.world_size)
    for one in launcher.TABLE
    if one.local_rank and one.world_size and not one.only_with
]
ONE_COPY = ["--programs", "hipPerfMemcpy1D", "--quick", "--filter", COPY, "--rounds", "1"]


@pytest.fixture(autouse=True)
def build(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in sum(LAUNCHERS, launcher.VISIBLE_DEVICES):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / "build"


def run(*words):
    return main(["run", *map(str, words)])


def rows(section, *keys):
    return [tuple(row[key] for key in keys) for row in load("hipperf.json")[section]]


def test_rounds_interleave_and_stay_apart(build):
    first = add_program(build, "a", {"x": "$((100 + CALL))"})
    second = add_program(build, "b", {"y": 7})
    words = ["--quick", "--rounds", "2", "--filter", ".", "--", "-i", "3"]
    assert run(*words) == 0
    assert calls(build) == [f"build/{name} --filter . --quick -i 3" for name in "abab"]
    keys = ("name", "real_time", "round", "repetition_index", "repetitions")
    assert rows("benchmarks", *keys) == [
        ("x", 100, 0, 0, 2),
        ("x", 101, 1, 1, 2),
        ("y", 7, 0, 0, 2),
        ("y", 7, 1, 1, 2),
    ]
    context = load("hipperf.json")["context"]
    assert context["command_line"] == ["hipperf", "run", *words]
    assert context["programs"] == {"a": str(first), "b": str(second)}
    assert context["program_arguments"] == ["--filter", ".", "--quick", "-i", "3"]
    assert (context["rounds"], context["complete"]) == (2, True)
    assert not {"program", "incomplete_reason", "world_size"} & context.keys()


def test_keys_that_hipperf_does_not_know_are_kept(build):
    add_program(
        build, "a", {"x": 1}, then="""sed -i 's/"index"/"mine": [1], &/' "$RESULT" """, own=2
    )
    assert run("--rounds", 1) == 0
    assert (rows("benchmarks", "mine"), load("hipperf.json")["context"]["own"]) == ([([1],)], 2)


def test_programs_are_chosen_by_name_pattern_or_group(build):
    for name, group in [("a1", "g"), ("a2", "g"), ("b", "g"), ("c", "h"), ("d", "g")]:
        add_program(build, name, {name: 1}, group=group)
    assert run("--rounds", 1, "--programs", "a*, h,", "--programs", "d") == 0
    assert calls(build) == ["build/a1", "build/a2", "build/d", "build/c"]


@pytest.mark.parametrize(
    ("ending", "reason", "kept"),
    [
        ({"then": "kill -KILL $$"}, "crashed: signal 9", True),
        ({"then": "echo error: lost; exit 1"}, "exit code 1; it printed: lost", True),
        ({"complete": False}, "ended early with exit code 0", True),
        ({"before": "echo no libx.so; exit 127"}, "exit code 127; it printed: no libx.so", False),
        ({"then": 'echo { > "$RESULT"'}, "its result file: not JSON", False),
    ],
)
def test_a_bad_ending_is_recorded_and_the_rest_go_on(build, capsys, ending, reason, kept):
    add_program(build, "a", {"x": 1}, **ending)
    add_program(build, "b", {"y": 1})
    assert run("--rounds", 2) == 1
    assert rows("benchmarks", "name") == [("x",)] * 2 * kept + [("y",)] * 2
    assert rows("failed", "name", "round") == [("a", 0), ("a", 1)]
    assert reason in rows("failed", "reason")[0][0]
    assert load("hipperf.json")["context"]["complete"] is False
    assert capsys.readouterr().err.count(reason) == 1


def test_a_hang_that_ignores_sigterm_is_killed(build, tmp_path, monkeypatch):
    monkeypatch.setattr(process, "GRACE_SECONDS", 0.1)
    add_program(build, "a", {"x": 1}, before="trap '' TERM", then=hang("pids"))
    add_program(build, "b", {"y": 1})
    assert run("--rounds", 1, "--time-limit", 1.5) == 1
    assert rows("benchmarks", "name") == [("x",), ("y",)]
    assert rows("failed", "reason") == [("hung: not finished after 1.5 s (--time-limit)",)]
    wait_for(lambda: all(map(is_gone, hung_pids(tmp_path / "pids"))))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_keeps_what_finished_and_ends_the_program(build, tmp_path, number):
    add_program(build, "a", {"x": 1})
    add_program(build, "b", {"y": 1}, then="echo $$ > pids; exec sleep 100")
    with in_background("run") as hipperf:
        [pid] = hung_pids(tmp_path / "pids")
        hipperf.send_signal(number)
        code = hipperf.wait(60)
    wait_for(lambda: is_gone(pid))
    outcome = code, rows("benchmarks", "name"), load("hipperf.json")["context"]["incomplete_reason"]
    if number == signal.SIGKILL:
        assert outcome == (-number, [("x",)], "the run had not finished")
    else:
        assert outcome == (128 + number, [("x",), ("y",)], f"stopped by {number.name}")
    assert rows("failed") == []


def test_what_a_program_prints_stays_text(build, capsys):
    add_program(build, "a", {"x": 1}, then=r"printf '[/red]\033[2J\377'; exit 3")
    assert run("--rounds", 1) == 1
    assert "[/red]\\x1b[2J\ufffd" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-o", "absent/r.json"], "cannot write"),
        (["-o", "absent/"], "cannot write"),
        (["-o", "fifo"], "not a regular file"),
        (["-o", "r%p.json"], "percent sign"),
        (["absent"], "no such folder"),
        (["build/performance_tests"], "no programs"),
        (["--programs", "a,z"], "matches 'z'"),
        (["--", "--json=r.json"], "cannot follow"),
        (["--", "--list"], "measures nothing"),
    ],
)
def test_bad_usage_is_refused_before_anything_runs(build, capsys, words, message):
    add_program(build, "a", {"x": 1})
    os.mkfifo("fifo")
    assert run(*words) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert calls(build) == []


@pytest.mark.parametrize("names", LAUNCHERS)
@pytest.mark.parametrize(("visible", "gpu"), [("", 1), ("0,1", 1), ("5", 0), ("GPU-8f6a", 0)])
def test_a_rank_takes_its_own_gpu_and_file(build, monkeypatch, names, visible, gpu):
    add_program(build, "a", {"x": 1})
    for name, value in zip([*names, "CUDA_VISIBLE_DEVICES"], ["3", "1", "4", visible], strict=True):
        monkeypatch.setenv(name, value)
    assert run("--rounds", 1) == 0
    assert calls(build) == [f"build/a --gpu {gpu}"]
    context = load(f"hipperf-{socket.gethostname()}-3.json")["context"]
    assert [context[key] for key in ("rank", "local_rank", "world_size")] == [3, 1, 4]


def test_a_slurm_batch_script_is_no_rank(monkeypatch):
    for name, value in {"SLURM_PROCID": "0", "SLURM_LOCALID": "0", "SLURM_NTASKS": "8"}.items():
        monkeypatch.setenv(name, value)
    assert launcher.find_rank() is None


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("r.json", "r-3.json"),
        ("%r/r.json", "3/r.json"),
        ("%%r.json", "%r-3.json"),
        ("r.1.json.gz", "r.1-3.json.gz"),
    ],
)
def test_ranks_never_share_a_file(pattern, path, tmp_path):
    (tmp_path / "3").mkdir()
    assert str(launcher.result_file(pattern, launcher.Rank(3, 1, 4)).path) == path


def test_every_host_program_is_found_and_nothing_else():
    assert sorted(find_programs(BUILD)) == sorted(PROGRAMS)


def test_a_program_with_no_matching_case_is_left_out(tmp_path):
    assert run(BUILD, *ONE_COPY, "--programs", "hipPerfEventApi", "--rounds", 2, "--gpu", 1) == 0
    saved = reader.read(tmp_path / "hipperf.json")
    assert [measurement.round for measurement in saved.cases[COPY]] == [0, 1]
    assert list(saved.context["programs"]) == ["hipPerfMemcpy1D"]
    assert (saved.device["id"], saved.context["complete"]) == (1, True)


@pytest.mark.parametrize(
    ("words", "devices", "code", "message"),
    [
        (["--filter", "nothing-is-called-so"], "2", 2, "no case of any program matches"),
        (["--filter", "("], "2", 2, "regular expression"),
        (["--gpu", 2], "2", 2, "--gpu takes 0 to 1"),
        (["--", "--bogus"], "2", 2, "Bad argument '--bogus'"),
        ([], "0", 1, "No GPU!"),
    ],
)
def test_a_run_that_cannot_start_says_one_line_and_keeps_the_old_file(
    tmp_path, monkeypatch, capsys, words, devices, code, message
):
    monkeypatch.setenv("HIPPERF_HOST_DEVICES", devices)
    (tmp_path / "hipperf.json").write_text("earlier")
    assert run(BUILD, *ONE_COPY, *words) == code
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert (tmp_path / "hipperf.json").read_text() == "earlier"


@pytest.mark.parametrize(
    ("fault", "words", "failed"),
    [
        ("drop", [], [COPY]),
        ("hang:hipMemcpyAsync", ["--", "--timeout", "1"], [COPY]),
        ("hang:hipMemcpyAsync", ["--time-limit", "1.5"], [COPY]),
        ("crash:hipMemcpyAsync", [], [COPY]),
    ],
)
def test_a_failure_is_charged_to_its_case(monkeypatch, fault, words, failed):
    monkeypatch.setenv("HIPPERF_HOST_FAULT", fault)
    assert run(BUILD, *ONE_COPY, *words) == 1
    assert [name for (name,) in rows("failed", "name")] == failed


def test_a_classic_program_runs_once_and_is_left_out(build, capsys):
    add_program(build, "a", {"x": 1}).with_name("classic").symlink_to(BUILD / "classicProgram")
    assert run("--rounds", 2) == 0
    assert capsys.readouterr().err.count("classic is not judged") == 1
    assert [row["name"] for row in load("hipperf.json")["skipped"]] == ["classic"]
    assert list(load("hipperf.json")["context"]["programs"]) == ["a"]


@pytest.mark.skipif(not shutil.which("mpirun"), reason="needs Open MPI")
def test_mpirun_gives_each_rank_a_gpu():
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2"]
    subprocess.run(
        [*mpirun, sys.executable, "-m", "hipperf", "run", BUILD, *ONE_COPY, "-o", "r%r.json"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        check=True,
        timeout=120,
    )
    assert [load(f"r{rank}.json")["context"]["device"]["id"] for rank in (0, 1)] == [0, 1]
