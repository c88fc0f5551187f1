"""Each HIP call fails in turn. HIPPERF_TEST_ALL_FAULTS=1 takes every chain of callers to it."""

import os
import random

import pytest
from programs import PROGRAMS
from sweep import ALLOCATES, check_failure, survey

EVERY_SITE = os.environ.get("HIPPERF_TEST_ALL_FAULTS") == "1"
# Only large blocks are checked for room, and kept from one case for the next.
RUNS = [(program, "4k") for program in PROGRAMS] + [("hipPerfMemcpyDirect", "32M")]


def some_of(sites):
    """Of different calls, so that the harness's many hipSetDevice do not crowd the others out."""
    generator = random.Random(sites[0].program)
    by_call = {site.call: site for site in generator.sample(sites, len(sites))}
    return generator.sample(list(by_call.values()), 8)


@pytest.mark.parametrize(("program", "size"), RUNS)
def test_a_failed_call_costs_its_case_and_nothing_else(program, size, record_property):
    sites = survey(program, size)
    sites = sites if EVERY_SITE else some_of(sites)
    faults = [(site, "error") for site in sites]
    faults += [(site, "nomem") for site in sites if ALLOCATES.search(site.call)]
    record_property("faults", len(faults))
    problems = []
    for site, kind in faults:
        try:
            check_failure(site, kind)
        except AssertionError as problem:
            problems.append(f"{site.command(kind)}\n{problem}")
    assert faults
    assert not problems, "\n\n".join(problems)
