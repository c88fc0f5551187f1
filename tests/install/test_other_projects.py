"""Another CMake project builds its own benchmarks on the harness."""

import json
import os
import re
import shutil
import sys

import pytest
from programs import ONE_PASS, ROOT

from hipperf.processes.discovery import find_programs

EXAMPLE = ROOT / "docs/example"
FETCHING = """cmake_minimum_required(VERSION 3.24)
project(fetching CXX)
set(CMAKE_CXX_STANDARD 11)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/archives")
include(FetchContent)
FetchContent_Declare(hipperf GIT_REPOSITORY "${URL}" GIT_TAG main)
FetchContent_MakeAvailable(hipperf)
enable_testing()
hipperf_add_benchmarks(.)
"""
CLASSIC_DIRECTIVES = """/* HIT_START
 * BUILD: %t %s ../../src/test_common.cpp ../../src/timer.cpp
 * TEST: %t
 * HIT_END
 */
"""
BY_COMMAND = """/* HIT_START
 * BUILD_CMD: %t %hc %S/%s -I%S/../../src %S/../../src/test_common.cpp -o %T/%t
 * TEST: %t
 * HIT_END
 */
#include "perf/perf.h"
#include "test_common.h"
int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    suite.run({"wait"}, [](perf::Case& c) {
      c.timeOnHost([] { HIPCHECK(hipDeviceSynchronize()); });
    });
  });
}
"""
NEW_AXIS_AND_METRIC = """/* HIT_START
 * BUILD: %t %s
 * HIT_END
 */
#include "perf/perf.h"
int main(int argc, char* argv[]) {
  HipTest::parseStandardArguments(argc, argv, true);
  return perf::runSuite([](perf::Suite& suite) {
    for (const char* flavour : {"mild", "hot"}) {
      for (const int widgets : {10, 100, 1000}) {
        suite.run({"own", perf::axis("flavour", flavour), perf::axis("widgets", widgets)},
                  [&](perf::Case& c) {
          c.timeOnHost([] { HIPCHECK(hipDeviceSynchronize()); });
          c.addMetric("warmth", widgets + 0.25, "K", perf::Better::lower);
        });
      }
    }
  });
}
"""
TESTS = {"hipPerfExample", "old/classic", "old/byCommand"}
ODD_FLAGS = r"""-DODD='"a;b\\c $$<CONFIG> [é"'"""


@pytest.fixture
def project(tmp_path):
    """The manual's example, a classic program, and a program that a command builds."""
    folder = shutil.copytree(EXAMPLE, tmp_path / "my project")
    classic = (ROOT / "tests/programs/fixtures/classicProgram.cpp").read_text()
    (folder / "old").mkdir()
    (folder / "old/classic.cpp").write_text(CLASSIC_DIRECTIVES + classic.split("*/", 1)[1])
    (folder / "old/byCommand.cpp").write_text(BY_COMMAND)
    return folder


def configure(shell, project, *options, succeeds=True):
    output = shell("cmake", "-S", project, "-B", "my build", *options, succeeds=succeeds)
    return " ".join(output.split())


def build_and_run(shell):
    shell("cmake", "--build", "my build", "--parallel", 2)
    log = shell("ctest", "--test-dir", "my build", "--output-on-failure")
    assert set(re.findall(r"performance_tests/(\S+)\.tst \.* +Passed", log)) == TESTS
    assert set(re.findall(r"performance_tests.smoke/(\S+)\.smoke \.* +Passed", log)) == TESTS
    assert f"out of {2 * len(TESTS)}" in log
    programs = find_programs(shell.folder / "my build")
    shell(programs["hipPerfExample"], *ONE_PASS, "--json", "result.json")
    rows = json.loads((shell.folder / "result.json").read_text())["benchmarks"]
    assert [row["name"] for row in rows] == [f"example/H2D/registered/4{u}iB" for u in "KM"]


def build_record(shell, program):
    result = shell.folder / "record.json"
    result.unlink(missing_ok=True)
    shell(shell.folder / "my build/performance_tests" / program, *ONE_PASS, "--json", result)
    return json.loads(result.read_text())["context"]["build"]


def test_the_manual_shows_the_example():
    text = (EXAMPLE / "CMakeLists.txt").read_text()
    assert f"```cmake\n{text}```" in (ROOT / "docs/writing-benchmarks.md").read_text()


def test_find_package_with_ninja(shell, project, prefix):
    with (project / "CMakeLists.txt").open("a") as lists:
        lists.write(f"set(CMAKE_CXX_FLAGS [=[{ODD_FLAGS}]=])\n")
    configure(shell, project, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    build_and_run(shell)
    assert not list(prefix.rglob("__pycache__"))

    # The installed harness is optimized, but this project has no build type.
    record = build_record(shell, "hipPerfExample")
    assert re.fullmatch(r"\w+ [\d.]+", record.pop("compiler"))
    assert record == {"type": "", "flags": "-DODD=(hidden) (hidden) (hidden)", "optimized": False}
    record = build_record(shell, "old/byCommand")
    assert (record["type"], record["optimized"]) == ("Release", True)


def test_an_axis_and_a_metric_of_ones_own_are_selected_and_drawn(shell, prefix):
    project = shell.folder / "own"
    project.mkdir()
    shutil.copy(EXAMPLE / "CMakeLists.txt", project)
    (project / "own.cpp").write_text(NEW_AXIS_AND_METRIC)
    configure(shell, project, "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
    shell("cmake", "--build", "my build")

    hipperf = (sys.executable, "-m", "hipperf")
    shell(*hipperf, "run", "my build", "--quick", "--rounds", 1, "--axis", "flavour=hot")
    rows = json.loads((shell.folder / "hipperf.json").read_text())["benchmarks"]
    assert [row["name"] for row in rows] == ["own/hot/10", "own/hot/100", "own/hot/1000"]

    shell(*hipperf, "report", "hipperf.json", "-o", "all.html")
    charts = re.findall(r"<svg.*?</svg>", (shell.folder / "all.html").read_text(), re.DOTALL)
    assert any("widgets" in chart and "warmth" in chart for chart in charts)

    two = "--axis=widgets=10", "--axis=widgets=1000"
    shell(*hipperf, "report", "hipperf.json", *two, "-o", "r.html")
    page = (shell.folder / "r.html").read_text()
    tables = " ".join(re.findall(r"<table.*?</table>", page, re.DOTALL))
    assert "warmth" in tables
    assert re.findall(r"own/hot/\w+", tables) == ["own/hot/10", "own/hot/1000"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("-DHIP_PLATFORM=nvidia", "is for the host platform, but HIP_PLATFORM is nvidia"),
        ("-DCMAKE_CXX_FLAGS=-D_GLIBCXX_USE_CXX11_ABI=0", "does not link with this project's"),
    ],
)
def test_a_project_that_does_not_match_is_told_so(shell, project, prefix, option, message):
    options = (f"-DCMAKE_PREFIX_PATH={prefix}", option)
    assert message in configure(shell, project, *options, succeeds=False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("hipperf_add_benchmarks(. a b)", "takes one folder and, optionally, one label"),
        (
            "function(add)\nhipperf_add_benchmarks(.)\nendfunction()\nadd()",
            "Call enable_language(C) before add()",
        ),
    ],
)
def test_a_wrong_call_is_explained(shell, project, prefix, call, message):
    lists = project / "CMakeLists.txt"
    lists.write_text(lists.read_text().replace("hipperf_add_benchmarks(.)", call))
    assert message in configure(shell, project, f"-DCMAKE_PREFIX_PATH={prefix}", succeeds=False)


def test_fetch_content_with_make(shell, project, git_url):
    (project / "CMakeLists.txt").write_text(FETCHING)
    build = shell.folder / "my build"
    options = (f"-DURL={git_url}", "-DHIP_PLATFORM=host", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    # These are the library's untimed sources. Its other ones are compiled with the same flags.
    shell.reuse_objects("*/hipperf_core.dir/src/*")
    configure(shell, project, "-GUnix Makefiles", *options)
    build_and_run(shell)

    assert "CMAKE_BUILD_TYPE:STRING=\n" in (build / "CMakeCache.txt").read_text()
    commands = (build / "compile_commands.json").read_text()
    assert "hipPerfExample" in commands
    assert not re.search("-Wextra|-Werror|/perftests/|/tests/unit/", commands)
    assert not (build / "CPackConfig.cmake").exists()
    shell("cmake", "--install", build, "--prefix", "nothing")
    assert not os.path.lexists(shell.folder / "nothing")

    # One of hipperf's own programs, with make, and a space in the checkout's and the build's path.
    configure(shell, project, "-DHIPPERF_BUILD_PROGRAMS=ON")
    shell("cmake", "--build", build, "--target", "hipPerfModuleLoad")
    shell(build / "_deps/hipperf-build/hipPerfModuleLoad", "--quick", *ONE_PASS)
