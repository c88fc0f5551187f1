"""hipPerfMemBandwidth and hipPerfLinkBandwidth."""

import pytest
from programs import ONE_PASS, case_names, run

MEMORY = "hipPerfMemBandwidth"
LINK = "hipPerfLinkBandwidth"
ROUTES = ("--filter", "^link/")


def test_kernels_count_memory_traffic_and_are_flagged_in_cache():
    done = run(MEMORY, "--sizes", "64k", "--filter", "traffic", *ONE_PASS)
    assert {row["name"]: row["bytes"] // 65536 for row in done.rows} == {
        "bandwidth/read/traffic/64KiB": 1,
        "bandwidth/write/traffic/64KiB": 1,
        "bandwidth/copy/traffic/64KiB": 2,
        "bandwidth/triad/traffic/64KiB": 3,
        "working-set/read/traffic/64KiB": 1,
    }
    for row in done.rows:
        assert (row["byte_counting"], row["verified"]) == ("traffic", True)
        assert "cached" in row["flags"]


@pytest.mark.parametrize("size", ["1", "4097", "100001"])
def test_memory_cases_pass_at_odd_sizes(size):
    done = run(MEMORY, "--sizes", size, "--filter", "traffic|^latency", *ONE_PASS)
    assert (done.code, len(done.rows)) == (0, 6)
    assert [row["reason"] for row in done.result["skipped"]] == ["needs a multiple of 32KiB"]


@pytest.mark.parametrize(
    ("fault", "cases"),
    [
        ("drop", "."),
        ("drop:measuredKernel", "^bandwidth"),
        ("drop:readTiles", "^working-set"),
        ("drop:follow", "^latency"),
        ("drop:linkNodes", "^latency"),
        # The source then lacks its pattern, as if the loads went to the wrong place.
        ("drop:writeSpan", "/read/"),
    ],
)
def test_memory_cases_fail_when_their_work_is_spoiled(fault, cases):
    selection = ("--sizes", "64k", "--filter", cases)
    done = run(MEMORY, *selection, *ONE_PASS, fault=fault)
    assert (done.code, done.rows) == (1, [])
    assert done.names("failed") == case_names(MEMORY, *selection)


def test_the_winner_of_the_search_is_measured_afresh():
    selection = ("--sizes", "64k", "--filter", "/copy/", "-W", "0", "-I", "1")
    done = run(MEMORY, *selection, trace=True)
    trials = done.calls.count("hipLaunchKernel measuredKernel") - done.rows[0]["batch"]
    assert trials > 10
    assert run(MEMORY, *selection, fault=f"drop:measuredKernel:{trials + 1}").code == 1


@pytest.mark.parametrize("size", ["1", "4097", "1200001"])
def test_every_pair_of_three_gpus_and_all_at_once(size):
    done = run(LINK, "--sizes", size, *ROUTES, *ONE_PASS, env={"HIPPERF_HOST_DEVICES": "3"})
    assert (done.code, done.result["skipped"]) == (0, [])
    legs = {row["name"].rsplit("/", 2)[0]: row["bytes"] // int(size) for row in done.rows}
    assert legs == {
        "link/H2D": 1,
        "link/D2H": 1,
        "link/both": 2,
        "link/all-gpus/H2D": 3,
        "link/all-gpus/D2H": 3,
        "link/all-gpus/both": 6,
        "link/all-gpus/ring": 3,
        **{f"link/gpu{a}-to-gpu{b}": 1 for a in range(3) for b in range(3) if a != b},
        **{f"link/gpu{a}-and-gpu{b}": 2 for b in range(3) for a in range(b)},
    }
    assert len(done.rows) == 2 * len(legs)


def test_one_gpu_skips_only_what_needs_two():
    done = run(LINK, "--sizes", "4k", *ROUTES, *ONE_PASS, env={"HIPPERF_HOST_DEVICES": "1"})
    assert [name.split("/")[1] for name in done.names()[::2]] == ["H2D", "D2H", "both"]
    assert {row["reason"] for row in done.result["skipped"]} == {"needs two GPUs"}


def test_transfers_that_run_one_after_another_are_flagged():
    (row,) = run(LINK, "--filter", "all-gpus/both/engine", *ONE_PASS).rows
    assert "poor-overlap" in row["flags"]
    assert row["counters"]["overlap_share"] <= 1 / 4 + 0.01


@pytest.mark.parametrize(
    ("fault", "cases"),
    [("drop", "^link/"), ("corrupt", "engine"), ("drop:copyAcrossLink", "kernel")],
)
def test_link_cases_fail_when_their_work_is_spoiled(fault, cases):
    selection = ("--sizes", "4097,1200001", "--filter", cases)
    done = run(LINK, *selection, *ONE_PASS, fault=fault)
    assert (done.code, done.rows) == (1, [])
    assert done.names("failed") == case_names(LINK, *selection)
