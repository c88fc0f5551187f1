"""hipPerfHostNumaAlloc, on this machine's nodes and under a stand-in for its policy calls."""

import os
import re

import pytest
from programs import ONE_PASS, case_names, preloading, run

PROGRAM = "hipPerfHostNumaAlloc"
MODES = {"default": 0, "bind": 2, "preferred": 1, "interleave": 3}

# Follows the policy as the kernel would, so that the tests need no permission and no second node.
STAND_IN = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
static long mode = 1, mask = 1, queries;
static int is(const char* wanted) { return strcmp(getenv("STAND_IN"), wanted) == 0; }
long syscall(long call, long a, long b, long c, long d, long e, long f) {
  if (call != SYS_set_mempolicy && call != SYS_get_mempolicy) {
    return ((long (*)(long, ...))dlsym(RTLD_NEXT, "syscall"))(call, a, b, c, d, e, f);
  }
  if (call == SYS_set_mempolicy) {
    if (is("no-policy")) return errno = EPERM, -1;
    mode = (int)a, mask = b ? *(long*)b : 0;
    fprintf(stderr, "policy %ld %ld\n", mode, mask);
  } else if (d == 0) {
    if (a) *(int*)a = mode;
    if (b) *(long*)b = mask;
  } else {
    if (is("no-query")) return errno = EPERM, -1;
    *(int*)a = is("stray") && ++queries % 4 == 0 ? 77 : mask ? __builtin_ctzl(mask) : 0;
  }
  return 0;
}
"""


@pytest.fixture(scope="module")
def run_with(tmp_path_factory):
    variables = preloading(STAND_IN, tmp_path_factory.mktemp("numa"))
    return lambda kind, *args: run(PROGRAM, *ONE_PASS, *args, env=variables | {"STAND_IN": kind})


def test_lines(run_with):
    done = run_with("plain")
    nodes = sorted({int(name.split("/")[3].removeprefix("node")) for name in case_names(PROGRAM)})
    expected = [f"Cpu count {len(nodes)}, Gpu count 2, Page size {os.sysconf('SC_PAGESIZE')}"]
    for kind, flags in (("Default", "0x20000000"), ("Mapped", "0x20000002")):
        expected.append(f"Testing hipHostMalloc{kind} | hipHostMallocNumaUser".ljust(76, "."))
        mapping = "(dev P) " if kind == "Mapped" else ""
        for policy, mode in MODES.items():
            expected.append(f"Testing MPOL_{policy.upper()}")
            for node, gpu in ((node, gpu) for node in nodes for gpu in (0, 1)):
                place = "is at node: " + f"{node if mode else 0} " * 4
                expected += [
                    f"set cpu {node}, gpu {gpu}, numaMode {mode}, hostMallocflags {flags}",
                    f"Memory (malloc) ret 0 at P (dev P) {place}",
                    f"Memory (hipHostMalloc) ret 0 at P {mapping}{place}",
                ]
    assert re.sub(r"(at|dev) 0x\w+", r"\1 P", done.out).splitlines() == [*expected, "PASSED!"]


def test_each_case_restores_the_policy(run_with):
    calls = re.findall(r"policy (\d+) (\d+)", run_with("plain", "--filter", "interleave").err)
    first = [mode for mode, _ in calls].index("3")
    before = calls[first - 1] if first else ("1", "1")
    assert calls[first + 1 :: 2] == [before] * len(case_names(PROGRAM, "--filter", "interleave"))


def test_a_stray_page_fails_a_binding_alone(run_with):
    done = run_with("stray")
    assert done.names("failed") == case_names(PROGRAM, "--filter", "/bind/")
    assert "Failed at 3: the page is on node 77" in done.out


@pytest.mark.parametrize(
    ("kind", "cause"), [("no-policy", "set the NUMA policy"), ("no-query", "node of a page")]
)
def test_a_refusal_is_a_skip(run_with, kind, cause):
    done = run_with(kind)
    assert (done.code, done.rows) == (77, [])
    assert f"{cause}: Operation not permitted" in done.err


def test_the_real_calls_pass_or_are_refused():
    done = run(PROGRAM, "--quick")
    assert done.names("failed") == []
    assert len(done.rows) + len(done.names("skipped")) == len(case_names(PROGRAM, "--quick"))
