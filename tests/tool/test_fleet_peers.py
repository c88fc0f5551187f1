"""How `hipperf fleet` tells GPUs and models apart, and what it expects of a model's GPUs."""

import json

import pytest
from fleets import CASES, Fleet, result

CARD = {"architecture": "gfx942", "compute_units": 304, "memory_bytes": 192 << 30}
EIGHTH = CARD | {"compute_units": 38, "memory_bytes": 24 << 30}
STATE = {"power_cap_watts": 700, "max_core_mhz": 2100, "core_mhz": 2100, "memory_mhz": 1300}


@pytest.fixture
def fleet(tmp_path, capsys):
    return Fleet(tmp_path, capsys)


def write(fleet, ranks, device=None, gpu_state=None, **settings):
    facts = {"device": CARD | (device or {}), "gpu_state": STATE | (gpu_state or {})}
    fleet.write(*ranks, **{"driver_release": "6.12.12"} | facts | settings)


@pytest.mark.parametrize(("size", "sick"), [(3, 2), (4, 2), (8, 4), (8, 7), (24, 23)])
@pytest.mark.parametrize(("factor", "cases"), [(1.3, CASES), (2, CASES), (3, CASES[:2])])
def test_a_sick_majority_does_not_set_the_standard(fleet, size, sick, factor, cases):
    fleet.write(*range(size))
    fleet.write(*range(sick), slowdown=lambda case, _: factor if case in cases else 1)
    assert fleet.verdicts() == (1, dict.fromkeys(range(sick), "slow"))


@pytest.mark.parametrize(
    "freak", [lambda _, round: 1 if round else 0.3, lambda case, _: 0.3 if case == CASES[3] else 1]
)
def test_a_freak_fast_reading_condemns_nobody(fleet, freak):
    fleet.write(*range(8))
    fleet.write(5, slowdown=freak)
    assert fleet.verdicts() == (0, {})


@pytest.mark.parametrize(("cases", "code"), [(CASES[:2], 0), (CASES[:3], 125), (CASES, 125)])
def test_cases_with_two_speeds_condemn_nobody_and_only_a_few_may_pass(fleet, cases, code):
    def slowdown(rank):  # GPU 0 is never slow, and GPU 7 always
        return lambda case, round: 2 if case in cases and rank >> round & 1 else 1

    for rank in range(8):
        fleet.write(rank, slowdown=slowdown(rank))
    assert fleet.run()[0] == code


def test_two_steady_cases_are_enough(fleet):
    fleet.write(*range(8), noise=0.005)
    fleet.write(5, slowdown=lambda case, _: 1.6 if case in CASES[:2] else 1, noise=0.005)
    assert fleet.verdicts() == (1, {5: "slow"})


@pytest.mark.parametrize(("rounds", "slow_rounds"), [(2, 1), (3, 2), (8, 2)])
@pytest.mark.parametrize(("factor", "cases"), [(10, CASES[:1]), (2, CASES)])
def test_a_gpu_that_is_often_slow_does_not_pass(fleet, rounds, slow_rounds, factor, cases):
    def slowdown(case, round):
        return factor if case in cases and round < slow_rounds else 1

    fleet.write(*range(8), rounds=rounds)
    fleet.write(5, rounds=rounds, slowdown=slowdown)
    assert fleet.verdicts() == (125, {5: "suspect"})


@pytest.mark.parametrize("odd", [[5], range(7)])
@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({"device": {"compute_units": 300}}, "unhealthy"),
        ({"device": {"compute_units": 152}}, "unhealthy"),
        ({"device": {"memory_bytes": 96 << 30}}, "unhealthy"),
        ({"gpu_state": {"power_cap_watts": 600}}, "unhealthy"),
        ({"gpu_state": {"max_core_mhz": 1900}}, "unhealthy"),
        ({"gpu_state": {"power_cap_watts": None}}, "incomplete"),
        ({"build": {"optimized": False}, "slowdown": lambda *_: 3}, "disturbed"),
    ],
)
def test_a_gpu_with_less_than_its_peers_does_not_pass(fleet, odd, change, verdict):
    write(fleet, range(8))
    write(fleet, odd, **change)
    code, verdicts = fleet.verdicts()
    assert code == (1 if verdict == "unhealthy" else 125)
    assert [rank for rank in sorted(verdicts) if verdicts[rank] == verdict] == list(odd)


def test_idle_clocks_and_a_little_reserved_memory_are_no_fault(fleet):
    write(fleet, range(8))
    write(fleet, [5], {"memory_bytes": 191 << 30}, {"core_mhz": 132, "memory_mhz": 900})
    assert fleet.verdicts() == (0, {})


def test_another_driver_is_named_and_does_not_pass(fleet):
    write(fleet, range(8))
    write(fleet, range(4), driver_release="6.8.5")
    assert fleet.verdicts() == (125, dict.fromkeys(range(4), "mismatched"))
    assert "warn  driver: 4 of 8 GPUs, on node0" in fleet.run()[1]


def test_a_gpu_that_lacks_a_check_of_its_peers_does_not_pass(fleet):
    fleet.write(*range(4))
    fleet.write(*range(4, 8), checkup={"uncorrected_errors": 0})
    assert fleet.verdicts() == (125, dict.fromkeys(range(4), "incomplete"))
    assert "    lacks 1 of its peers' checks: ECC errors" in fleet.run()[1]


@pytest.mark.parametrize("other", [{"architecture": "gfx90a", "compute_units": 110}, EIGHTH])
def test_one_name_may_be_two_models_but_a_lone_one_does_not_pass(fleet, other):
    write(fleet, range(12))
    write(fleet, [11], other, slowdown=lambda *_: 4)
    assert fleet.verdicts() == (125, {11: "unranked"})
    write(fleet, range(8, 12), other, slowdown=lambda *_: 4)
    assert fleet.verdicts() == (0, {})


@pytest.mark.parametrize(
    "place",
    [
        lambda part: {"pci_address": f"0000:0a:00.{part}"},
        lambda part: {"pci_address": "0000:0a:00.0"},
    ],
)
def test_partitions_may_share_a_uuid(fleet, place):
    for rank in range(8):
        write(fleet, [rank], EIGHTH | place(rank % 4) | {"uuid": f"GPU-a{rank // 4}"})
    assert fleet.tally() == (0, "PASSED: 8 ok")


@pytest.mark.parametrize("has_own_uuid", [True, False])
def test_instances_at_one_address_each_count_once(fleet, has_own_uuid):
    """The others have the card's UUID, and only the variable that chose them tells them apart."""
    for rank in range(8):
        uuid = f"MIG-a{rank}" if has_own_uuid else f"GPU-a{rank // 4}"
        device = EIGHTH | {"id": 0, "pci_address": "0000:0a:00.0", "uuid": uuid}
        variables = {} if has_own_uuid else {"CUDA_VISIBLE_DEVICES": f"MIG-a{rank}"}
        for quick in (False, True):
            document = result(rank, device=device, environment=variables, quick=quick)
            fleet.path(f"{rank}{quick}").write_text(json.dumps(document))
    assert fleet.tally("--gpus-per-host", 4) == (0, "PASSED: 16 ok")
    fleet.path("5False").unlink()
    fleet.path("5True").unlink()
    [line] = fleet.document()["missing"]
    assert line.startswith("node1: results from 3 of 4 GPUs")


@pytest.mark.parametrize("uuid", [None, "", "GPU-00000000-0000-0000-0000-000000000000", "GPU-XX"])
def test_a_placeholder_is_no_uuid(fleet, uuid):
    write(fleet, range(8), {"uuid": uuid})
    assert fleet.tally() == (0, "PASSED: 8 ok")


@pytest.mark.parametrize("gpus", [1, 3])
def test_one_uuid_is_one_gpu(fleet, gpus):
    for pod in range(4):
        device = {"uuid": f"GPU-a{pod % gpus}"}
        fleet.save(pod, result(0, seed=pod, host_name=f"pod{pod}", device=device))
    [group] = fleet.document()["groups"]
    assert (fleet.run()[0], len(group["gpus"])) == (1, gpus)


def test_a_case_that_is_named_after_its_own_gpu_is_compared_with_the_others(fleet):
    for rank in range(4):
        document = result(
            rank, lambda case, _, rank=rank: 3 if (rank, case) == (2, CASES[0]) else 1
        )
        for row in document["benchmarks"]:
            row["name"] += f"/gpu{rank}"
        fleet.save(rank, document)
    assert fleet.verdicts() == (1, {2: "slow"})
