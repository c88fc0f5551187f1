"""Programs that users add: the documented example, and those in fixtures/."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from programs import BUILD, ONE_PASS, ROOT, run


def test_the_documented_example_is_the_one_that_is_built():
    source = (ROOT / "docs/example/hipPerfExample.cpp").read_text()
    assert f"```cpp\n{source}```" in (ROOT / "docs/writing-benchmarks.md").read_text()
    done = run("hipPerfExample", *ONE_PASS)
    assert done.names() == ["example/H2D/registered/4KiB", "example/H2D/registered/4MiB"]
    assert run("hipPerfExample", *ONE_PASS, fault="corrupt").code == 1


def test_a_classic_program_runs_unchanged():
    done = run("classicProgram", "-threads", "--N", "2k", "own", "-t", "3")
    assert done.code == 0
    assert done.lines == ["N 2048 tests 3 kept 2", f"captured element {0x01010101 * 6}", "PASSED!"]
    assert "ignores --json" in done.err


@pytest.mark.parametrize(
    ("mode", "fault", "code", "ending"),
    [
        ("-skip", "", 77, r"captured element \d+\n"),
        ("-fail", "", 1, r"error: asked to fail 2 times\nerror: TEST FAILED\n"),
        ("-assert", "", 1, r'error: assertion mode != "-assert" at .*\nerror: TEST FAILED\n'),
        (
            "-run",
            "error:hipFree",
            1,
            r"error: 'hipErrorUnknown'\(999\) from hipFree\(data\) at .*classicProgram.cpp:\d+\n"
            r"error: API returned error code.\nerror: TEST FAILED\n",
        ),
    ],
)
def test_how_a_classic_program_ends(mode, fault, code, ending):
    done = run("classicProgram", mode, "-N", "1k", fault=fault)
    assert done.code == code
    assert re.search(ending + r"\Z", done.out), done.out


def test_a_program_that_a_command_builds_runs_and_checks_its_vectors():
    done = run("fixtures/commandProgram")
    assert (done.code, done.lines) == (0, ["PASSED!"])
    assert "assertion answers.polynomial" in run("fixtures/commandProgram", fault="drop").out


def test_an_unimplemented_call_ends_a_classic_program_as_skipped():
    done = run("fixtures/commandProgram", "-reset")
    assert done.code == 77
    assert done.lines == ["SKIPPED: the host platform does not implement hipDeviceReset"]


def test_an_unimplemented_call_skips_its_case_alone():
    done = run("apiProgram")
    assert done.code == 0, done.err
    assert done.names() == [
        f"api/{name}"
        for name in ("devices", "pointers", "batchCopy", "hostFunction", "graphNodes", "ipc")
    ]
    reasons = {row["name"]: row["reason"] for row in done.result["skipped"]}
    assert len(reasons) == 6
    assert reasons["api/advice"] == "the host platform does not implement hipMemRangeGetAttribute"
    assert run("apiProgram", "--filter", "advice").code == 77


@pytest.mark.parametrize(
    ("fault", "passing"),
    [
        ("", ["built", "updated", "edited"]),
        ("drop:hipGraphExecUpdate", ["built", "edited"]),
        ("drop:hipGraphExecKernelNodeSetParams", ["built", "updated"]),
        ("drop:hipGraphLaunch", []),
    ],
)
def test_a_graph_of_explicit_nodes_is_run_and_verified(fault, passing):
    done = run("graphProgram", *ONE_PASS, fault=fault)
    assert done.names() == [f"graph/{change}/{n}" for change in passing for n in (10, 1000)]
    assert len(done.names("failed")) == 6 - 2 * len(passing)


def compile_text(text, *options):
    command = ["c++", "-std=c++17", "-fsyntax-only", *options, "-xc++", "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True)


def test_a_header_that_we_lack_does_not_come_from_an_installed_rocm():
    if not Path("/usr/include/hip/hip_fp16.h").exists():
        pytest.skip("ROCm's headers are not installed in /usr/include")
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    (entry,) = [entry for entry in commands if entry["file"].endswith("/graphProgram.cpp")]
    script = (BUILD / "hit/fixtures/fixtures.commandProgram.sh").read_text()
    for command in (entry["command"], script):
        options = [word for word in shlex.split(command) if word.startswith("-I")]
        done = compile_text("#include <hip/hip_fp16.h>\n", *options)
        assert "hipperf's host platform has no <hip/hip_fp16.h>" in done.stderr
        assert done.stderr.count("error:") == 1


def headers_of(platform):
    folder = ROOT / "platforms" / platform / "include/hip"
    code = "".join(path.read_text() for path in sorted(folder.rglob("*.h")))
    return {path.name for path in folder.glob("*.h")}, re.sub(r"//.*|#include.*", "", code)


def test_nvidia_and_host_have_the_same_headers_and_names():
    (nvidia_files, nvidia), (host_files, host) = headers_of("nvidia"), headers_of("host")
    assert nvidia_files == host_files
    name = re.compile(r"\b(?:make_)?(?:hip[A-Z_]|HIP_)\w+")
    assert set(name.findall(nvidia)) == set(name.findall(host))
    assert {"hipGraphCreate", "hipMemMap", "hipDeviceAttributeWarpSize"} < set(name.findall(host))


def calls_as_the_host_declares_them():
    """C++ that names everything the host declares, and makes each call with the host's types."""
    code = headers_of("host")[1].replace("HIPHOST_UNIMPLEMENTED(name, ...)", "")
    code = re.sub(r"HIPHOST_UNIMPLEMENTED\(\s*(\w+),", r"hipError_t \1(", code)
    calls = re.findall(r"^hipError_t (hip\w+)\(([^)]*)\)", code, re.MULTILINE)
    constants = re.findall(r"^(?:  |constexpr \w+ |  ERROR\()(hip[A-Z]\w+)(?:,| =)", code, re.M)
    assert len(calls) > 200
    assert len(constants) > 150
    text = """#include <hip/hip_runtime.h>
#include <utility>
using T = int;
using Kernel = const void*;
#define CALL(n, name, ...) hipError_t declared##n(__VA_ARGS__); \\
  template <typename... A> hipError_t call##n(A... a) { return name(a...); } \\
  template <typename... A> auto use##n(hipError_t (*)(A...)) { return &call##n<A...>; } \\
  auto used##n = use##n(declared##n);
"""
    text += "".join(f"CALL({n}, {name}, {types})\n" for n, (name, types) in enumerate(calls))
    return text + "".join(f"auto constant{n} = {name};\n" for n, name in enumerate(constants))


def test_each_call_takes_the_same_arguments_on_nvidia():
    """A #define is checked only where it is used, so this uses them all."""
    if not (nvcc := shutil.which("nvcc")):
        pytest.skip("no nvcc")
    cuda = Path(nvcc).resolve().parents[1] / "include"
    options = (f"-I{ROOT}/platforms/nvidia/include", f"-I{cuda}")
    done = compile_text(calls_as_the_host_declares_them(), *options)
    assert done.returncode == 0, done.stderr
