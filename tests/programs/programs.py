"""Runs the built programs as a user would."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from hit.discover import discover
from hit.plan import make_plan
from hit.platforms import Platform

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("HIPPERF_TEST_BUILD", "build-test/host")

_plan = make_plan(discover(ROOT / "perftests"), "performance_tests", Platform("host"))
PROGRAMS = [target.name for target in _plan.targets.values() if target.command is None]
COPY_PROGRAMS = [
    f"hipPerfMemcpy{kind}"
    for kind in (
        "1D",
        "Direct",
        "2D",
        "Param2D",
        "3D",
        "Array1D",
        "2DToArray",
        "2DFromArray",
        "Symbol",
    )
]
ONE_PASS = ("--warmups", "1", "--iterations", "1")


@dataclass
class Run:
    code: int
    out: str
    err: str
    result: dict | None
    calls: list[str]  # to the host runtime, if traced

    @property
    def lines(self):
        return self.out.splitlines()

    @property
    def rows(self):
        return self.result["benchmarks"]

    def names(self, section="benchmarks"):
        return [row["name"] for row in self.result[section]]


def run(program, *args, fault="", trace=False, env=None, merged=False, **process_options):
    """With `merged`, `out` holds stderr as well, in the order of printing."""
    with tempfile.TemporaryDirectory() as folder:
        result, calls = Path(folder, "result.json"), Path(folder, "calls")
        variables = {"HIPPERF_HOST_FAULT": fault, "HIPPERF_HOST_TRACE": str(calls) if trace else ""}
        done = subprocess.run(
            [BUILD / program, "--json", result, *map(str, args)],
            text=True,
            errors="replace",
            env=os.environ | variables | (env or {}),
            cwd=folder,
            timeout=300,
            **{"stdout": subprocess.PIPE} | process_options,
            stderr=subprocess.STDOUT if merged else subprocess.PIPE,
        )
        return Run(
            done.returncode,
            done.stdout,
            done.stderr,
            json.loads(result.read_text()) if result.exists() else None,
            calls.read_text().splitlines() if calls.exists() else [],
        )


def preloading(source, folder):
    """The variables that put a C library with this source ahead of the system's."""
    library = folder / "stand_in.so"
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library, "-ldl"]
    subprocess.run(command, input=source, text=True, check=True)
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}


def case_names(program, *args):
    listing = run(program, "--list", *args)
    assert listing.code == 0, listing.err
    assert listing.lines
    return [line.split()[1] for line in listing.lines]


def assert_every_case_fails(program, *selection, fault, reason, options=ONE_PASS):
    """Each selected case gives no figure, and fails with a message that holds `reason`."""
    done = run(program, *selection, *options, fault=fault)
    assert (done.code, done.rows) == (1, [])
    assert done.names("failed") == case_names(program, *selection)
    assert [row for row in done.result["failed"] if reason not in row["reason"]] == []
