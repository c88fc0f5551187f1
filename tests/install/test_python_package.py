"""The hipperf command, installed with pip. No package index is asked."""

import json
import site
import sys
from pathlib import Path

import pytest

PIP_OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir")
ONE_COPY = ("--programs", "hipPerfMemcpy1D", "--quick", "--filter", "Async/H2D/pinned/4KiB")


@pytest.fixture
def venv(shell):
    """A new environment that borrows pip and the dependencies, but not their .pth files."""
    shell(sys.executable, "-m", "venv", "--without-pip", "my venv")
    folder = shell.folder / "my venv"
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_measures_and_reports(shell, venv, git_url, prefix, source):
    python = venv / "bin/python"
    package = f"git+{git_url}#subdirectory=tools"
    if source == "wheel":
        shell("git", "clone", git_url, "my checkout")
        shell(python, "-m", "pip", "wheel", *PIP_OFFLINE, "./my checkout/tools")
        assert shell("git", "-C", "my checkout", "status", "--short") == ""
        [package] = shell.folder.glob("hipperf-*-py3-none-any.whl")
    shell(python, "-m", "pip", "install", *PIP_OFFLINE, "--ignore-installed", package)
    module = shell(python, "-c", "import hipperf; print(hipperf.__file__)")
    assert Path(module).is_relative_to(venv)

    hipperf = venv / "bin/hipperf"
    path = f"{prefix}/bin:{shell.variables['PATH']}"
    shell(hipperf, "run", *ONE_COPY, "--rounds", 1, "-o", "run.json", PATH=path)
    result = json.loads((shell.folder / "run.json").read_text())
    assert [row["name"] for row in result["benchmarks"]] == ["hipMemcpyAsync/H2D/pinned/4KiB"]
    shell(hipperf, "report", "run.json", "-o", "report.html")
    assert "hipMemcpyAsync" in (shell.folder / "report.html").read_text()

    [metadata] = venv.glob("lib/*/site-packages/hipperf-*.dist-info")
    version = metadata.stem.removeprefix("hipperf-")
    versions = prefix / "lib/cmake/hipperf/hipperf-config-version.cmake"
    assert f'set(PACKAGE_VERSION "{version}")' in versions.read_text()
