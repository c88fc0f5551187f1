"""A clock that steps backwards gives a failure or a true figure."""

import random
import re

import pytest
from programs import ONE_PASS, PROGRAMS, preloading, run
from sweep import selection, small_cases

# From its reading number STEP_AT on, the clock STEP_CLOCK is STEP_SECONDS behind.
STAND_IN = r"""
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
static long readings;
static long setting(const char* name) { return atol(getenv(name)); }
int clock_gettime(clockid_t clock, struct timespec* now) {
  const int status = syscall(SYS_clock_gettime, clock, now);
  if (clock == setting("STEP_CLOCK") && __sync_add_and_fetch(&readings, 1) >= setting("STEP_AT")) {
    now->tv_sec -= setting("STEP_SECONDS");
  }
  return status;
}
__attribute__((destructor)) static void end(void) { fprintf(stderr, "readings %ld\n", readings); }
"""
WALL_CLOCK, MONOTONIC_CLOCK = 0, 1


@pytest.fixture(scope="module")
def run_stepping(tmp_path_factory):
    preload = preloading(STAND_IN, tmp_path_factory.mktemp("clock"))

    def run_stepping(program, *args, at, seconds=3600, clock=MONOTONIC_CLOCK):
        step = {"STEP_AT": str(at), "STEP_SECONDS": str(seconds), "STEP_CLOCK": str(clock)}
        return run(program, *args, env=preload | step)

    return run_stepping


def numbers_in(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers_in(item)
    elif not isinstance(value, str):
        yield value


@pytest.mark.parametrize("program", PROGRAMS)
def test_no_figure_is_negative_or_spans_the_step(program, run_stepping):
    args, numbers = small_cases(program)
    args = *args, *selection(numbers[:3])
    steady = run_stepping(program, *args, at=1, seconds=0)
    assert steady.rows or steady.code == 77
    # Child processes report their readings before their parent does.
    readings = int(re.findall(r"readings (\d+)", steady.err)[-1])
    for at in random.Random(1).sample(range(1, readings + 1), 4):
        done = run_stepping(program, *args, at=at)
        assert done.code == (1 if done.result["failed"] else steady.code), done.err
        assert all("clock" in row["reason"] for row in done.result["failed"])
        assert len(done.rows) + len(done.result["failed"]) == len(steady.rows)
        assert all(number is not None and number >= 0 for number in numbers_in(done.rows))
        assert all(row["worst"] < 1000e9 for row in done.rows)


def test_a_step_between_two_samples_does_not_stretch_the_budget(run_stepping):
    reasons = set()
    for at in range(300, 303):
        done = run_stepping("hipPerfMemcpy1D", "-t", "0", "-W", "0", "--max-time", "5", at=at)
        assert (done.code, done.rows) == (1, [])
        reasons.add(re.sub(r"-?[\d.]+", "N", done.result["failed"][0]["reason"]))
    assert reasons == {"the clock stepped back by N s", "the clock gave N s, which is no duration"}


def test_the_wall_clock_does_not_matter(run_stepping):
    done = run_stepping("hipPerfMemcpy1D", "--quick", *ONE_PASS, at=2, clock=WALL_CLOCK)
    assert done.code == 0
