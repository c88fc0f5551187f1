"""`hipperf doctor`, `hipperf list`, and what a terminal shows of `hipperf run` and scripts/perf."""

import os
import pty
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from programs import BUILD, ROOT
from scripted_builds import add_program

import hipperf
from hipperf.cli import main

HIPPERF = [sys.executable, "-m", "hipperf"]
DOCTOR = f'exec {BUILD}/hipPerfDoctor --quick "$@"'


def on_terminal(*command):
    ours, theirs = pty.openpty()
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    variables = os.environ | {"TERM": "xterm", "COLUMNS": "200", "PATH": path}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=variables) as process:
        os.close(theirs)
        output = b""
        with suppress(OSError):  # Reading fails once the other end is closed.
            while chunk := os.read(ours, 4096):
                output += chunk
    os.close(ours)
    return process.returncode, output.decode()


def test_the_doctor_gets_every_option_and_gives_its_exit_code(tmp_path):
    add_program(tmp_path / "build", "hipPerfDoctor", then='echo "$@"; exit 77')
    words = ["--json", "a b", "--version", "-h"]
    for folder in [], ["build"]:
        command = [*HIPPERF, "doctor", *folder, *words]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (77, "--json a b --version -h\n")


@pytest.mark.parametrize(
    ("word", "code", "text"),
    [
        ("cudaMemcpyAsync", 0, "hipPerfMemcpy1D[58]  hipMemcpyAsync/D2H/pinned/16MiB\n"),
        ("cuMemcpyHtoD_v2", 0, "hipMemcpyHtoD/H2D"),
        ("cudaMallocHost", 0, "stall/hipHostMalloc"),
        ("cudaMemcpyAsnyc", 2, "are: hipMemcpyAsync, "),
    ],
)
def test_cudas_names_find_ours(tmp_path, capsys, word, code, text):
    for name in "hipPerfMemcpy1D", "hipPerfMemcpyDirect", "hipPerfOverlap":
        add_program(tmp_path / "build", name, then=f'exec {BUILD}/{name} "$@"')
    add_program(tmp_path / "build", "silent")
    assert main(["list", str(tmp_path / "build"), word]) == code
    out, err = capsys.readouterr()
    assert text in (err if code else out)
    assert "warn: no list of cases from silent" in err


def test_a_run_ends_with_the_summary(tmp_path):
    add_program(tmp_path / "build", "p", {"doctor/launch/call": 3700})
    words = ["run", tmp_path / "build", "--rounds", "1", "-o", tmp_path]
    code, screen = on_terminal(*HIPPERF, *words)
    assert code == 0
    assert "3.7 us" in screen
    assert "Health: The GPU's health was not judged" in screen


@pytest.fixture
def script(tmp_path):
    """Returns a function that runs scripts/perf with shell text in place of what it starts."""
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "tools").symlink_to(ROOT / "tools")

    def run(other="echo a line", doctor=DOCTOR, cmake=":"):
        with (tmp_path / "scripts/packages.sh").open("a") as packages:
            packages.write(f"need_build_tools() {{ :; }}; cmake() {{ {cmake}; }}")
        for name, text in ("hipPerfOther", other), ("hipPerfDoctor", doctor):
            (tmp_path / "build" / name).symlink_to(add_program(tmp_path / "build", name, then=text))
        return on_terminal(tmp_path / "scripts/perf")

    (tmp_path / "build").mkdir()
    return run


def test_the_script_shows_one_screen_and_keeps_the_lines(script, tmp_path):
    code, screen = script()
    assert (code, "a line" in screen) == (0, False)
    for text in "50%  hipPerfDoctor", "memory read", "Nothing is bad", "build/perf.log":
        assert text in screen
    assert "== hipPerfOther\na line\n" in (tmp_path / "build/perf.log").read_text()
    assert "doctor/memory/read" in hipperf.load(tmp_path / "build/hipperf.json").cases


@pytest.mark.parametrize(
    ("parts", "code", "text"),
    [
        ({"other": "kill -9 $$"}, 1, "Failed: hipPerfOther"),
        ({"doctor": f"HIPPERF_HOST_FAULT=slow-link {DOCTOR}"}, 1, "bad link"),
        ({"doctor": "echo it is busy; exit 77"}, 77, "it is busy"),
        ({"cmake": "echo no compiler; return 2"}, 2, "no compiler"),
    ],
)
def test_the_script_is_never_wrongly_green(script, parts, code, text):
    ended, screen = script(**parts)
    assert ended == code
    assert text in screen
    assert "Nothing is bad" not in screen
