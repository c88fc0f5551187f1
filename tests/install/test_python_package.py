"""The hipperf command, installed with pip, alone or with the programs. No index is asked."""

import json
import re
import site
import sys
from pathlib import Path

import pytest
from programs import ROOT

OFFLINE = ("--no-index", "--no-deps", "--no-build-isolation", "--cache-dir=cache")
# The wheel is built of these alone: one with a process of its own, and two that share one.
FEW_PROGRAMS = {"hipPerfDoctor", "hipPerfMemcpy1D", "hipPerfStartup"}
SYSTEM_LIBRARY = r"ld-linux|lib(c|dl|gcc_s|m|pthread|stdc\+\+|udev)\.so"
ONE_COPY = ("--programs", "hipPerfMemcpy1D", "--quick", "--filter", "Async/H2D/pinned/4KiB")


def new_venv(shell, name):
    """A new environment that borrows pip and the dependencies, but not their .pth files."""
    shell(sys.executable, "-m", "venv", "--without-pip", name)
    folder = shell.folder / name
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_command_alone_measures_and_reports(shell, git_url, prefix, source):
    venv = new_venv(shell, "my venv")
    python = venv / "bin/python"
    package = f"git+{git_url}#subdirectory=tools"
    if source == "wheel":
        shell("git", "clone", git_url, "my checkout")
        shell(python, "-m", "pip", "wheel", *OFFLINE, "./my checkout/tools")
        assert shell("git", "-C", "my checkout", "status", "--short") == ""
        [package] = shell.folder.glob("hipperf-*-py3-none-any.whl")
    shell(python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", package)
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


def test_both_packages_have_the_same_name_version_and_dependencies():
    whole, command = (
        re.search(r"^\[project]$.*?^\[tool", (ROOT / file).read_text(), re.DOTALL | re.MULTILINE)[0]
        for file in ("pyproject.toml", "tools/pyproject.toml")
    )
    assert "msgspec" in command
    assert whole == command


def url_with_few_programs(shell, git_url):
    """Returns the URL of one commit, which makes pip keep the wheel that it builds."""
    shell("git", "clone", git_url, "few")
    for source in shell.folder.glob("few/perftests/*/*.cpp"):
        if source.stem not in FEW_PROGRAMS:
            source.unlink()
    git = ("git", "-C", "few", "-c", "user.name=test", "-c", "user.email=")
    shell(*git, "commit", "--all", "--message=Few")
    return f"git+{(shell.folder / 'few').as_uri()}@{shell(*git, 'rev-parse', 'HEAD').strip()}"


def check_first_steps(shell, venv):
    hipperf = venv / "bin/hipperf"
    assert "Nothing is bad" in shell(hipperf, "doctor")
    choice = "^hipMemcpyAsync/H2D/pinned/4KiB|^startup/"
    shell(hipperf, "run", "--quick", "--filter", choice, "--rounds=1", "-o", "run.json")
    result = json.loads((shell.folder / "run.json").read_text())
    sharing = {row["program"] for row in result["benchmarks"] if row["shared_process"]}
    assert sharing == FEW_PROGRAMS - {"hipPerfDoctor"}
    assert str(venv) in result["context"]["libraries"]["libhwloc.so.15"]
    shell(hipperf, "report", "run.json", "-o", "report.html")
    assert "hipMemcpyAsync" in (shell.folder / "report.html").read_text()


def test_one_install_gives_the_command_and_the_programs(shell, git_url):
    """pip deletes its checkout and its build folder, so nothing can depend on them."""
    shell.reuse_objects("*")
    shell.variables["HIP_PLATFORM"] = "host"
    package = url_with_few_programs(shell, git_url)
    for name in ("from git", "from wheel"):
        venv = new_venv(shell, name)
        shell(venv / "bin/python", "-m", "pip", "install", *OFFLINE, "--no-compile", package)
        check_first_steps(shell, venv)
        [package] = shell.folder.glob("cache/**/hipperf-*-py3-none-linux_*.whl")

    assert {path.name for path in venv.glob("bin/hipPerf*")} == FEW_PROGRAMS
    (shell.folder / "link").symlink_to(venv / "bin/hipPerfStartup")
    assert "startup/" in shell("./link", "--list")
    notices = {path.stem for path in venv.glob("lib/*/site-packages/hipperf-*/licenses/*")}
    assert notices == {"CLI11", "fmt", "hwloc", "nlohmann-json"}

    programs = list(venv.glob("libexec/hipperf/performance_tests/*/*"))
    # At this size, all the programs fit into 30 MB when compressed.
    assert sum(path.stat().st_size for path in programs) < len(FEW_PROGRAMS) * 1.4e6
    for name, path in re.findall(r"(\S+) => (.*)", shell("ldd", *programs)):
        assert path.startswith(str(venv)) or re.search(SYSTEM_LIBRARY, name)
    # A library's calls to the driver must reach the harness, which counts them.
    launcher = venv / "libexec/hipperf/performance_tests/memcpy/hipPerfMemcpy1D"
    bindings = shell(launcher, "--list", LD_DEBUG="bindings", LD_BIND_NOW=1)
    assert re.search(r"libstdc\+\+.* to .*hipPerfMemcpy1D.so .*`ioctl'", bindings)
