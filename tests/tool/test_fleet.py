"""`hipperf fleet` on generated files."""

import json
import random

import pytest
from fleets import CASES, Fleet, lose, result


@pytest.fixture
def fleet(tmp_path, capsys):
    fleet = Fleet(tmp_path, capsys)
    fleet.write(*range(12))
    return fleet


def test_a_healthy_fleet_passes(fleet):
    lines = fleet.run()[1]
    assert fleet.tally() == (0, "PASSED: 12 ok")
    assert "a doubling would have been caught in every warm case." in lines[-1]
    assert (fleet.document()["exit_code"], fleet.document()["conclusion"]) == (0, lines[-1])
    assert "and 4 more healthy ones, which --all lists" in lines
    assert sum(line.startswith("ok ") for line in fleet.run("--all")[1]) == 12


def test_a_slow_gpu_is_named_with_its_place(fleet):
    link = {"link": {"lanes": 8, "max_lanes": 16}}
    fleet.write(*range(12), device={"link": {"lanes": 16, "max_lanes": 16}})
    fleet.write(6, slowdown=lambda case, _: 2 if case in CASES[:3] else 1, device=link)
    lines = fleet.run()[1]
    assert fleet.tally() == (1, "FAILED: 1 slow, 11 ok")
    *place, speed, slow_cases = lines[2].split()
    assert place == ["slow", "node1", "0000:2a:00.0", "2", "6", "x8/x16", "1"]
    assert float(speed[:-1]) == pytest.approx(100 * 0.5 ** (3 / 20), abs=0.5)
    assert slow_cases == "3/20"
    assert fleet.verdicts("--tolerance", 150) == (0, {})


@pytest.mark.parametrize(
    "dip", [lambda _, round: 9 if round == 1 else 1, lambda case, _: 1.4 if case == "case/3" else 1]
)
def test_one_round_or_one_mildly_slow_case_condemns_nobody(fleet, dip):
    fleet.write(6, slowdown=dip)
    assert fleet.verdicts() == (0, {})


@pytest.mark.parametrize(("usual", "factor"), [(1, 3), (1, 10), (1000, 1.9)])
@pytest.mark.parametrize("cases", [CASES[:1], CASES[:2]])
def test_one_grossly_slow_case_is_enough(fleet, cases, usual, factor):
    def slowdown(case, _):
        return usual * (factor if case in cases else 1)

    fleet.write(*range(12), slowdown=lambda *_: usual)
    fleet.write(6, slowdown=slowdown)
    assert fleet.verdicts() == (1, {6: "slow"})
    assert fleet.verdicts("--tolerance", 1000) == (0, {})
    fleet.write(6, slowdown=slowdown, rounds=2)
    assert fleet.verdicts() == (125, {6: "suspect"})
    fleet.write(6, slowdown=lambda case, round: slowdown(case, round) if round else usual)
    assert fleet.verdicts() == ((125, {6: "suspect"}) if factor == 10 else (0, {}))


def test_a_tenfold_case_hides_neither_in_a_wide_spread_nor_among_many(fleet):
    for rank in range(12):
        fleet.write(rank, slowdown=lambda *_, rank=rank: 1 + rank / 60)
    fleet.write(4, slowdown=lambda case, _: 10 if case == "case/3" else 1)
    assert fleet.verdicts() == (1, {4: "slow"})
    fleet.write(*range(6))
    fleet.write(*range(6, 12), slowdown=lambda case, _: 10 if case == "case/3" else 1)
    assert fleet.verdicts() == (1, dict.fromkeys(range(6, 12), "slow"))


@pytest.mark.parametrize(("lacking", "kept"), [([6], 19), ([6], 11), (range(6), 19)])
def test_a_gpu_that_lacks_rows_of_its_peers_is_not_passed(fleet, lacking, kept):
    for rank in lacking:
        document = result(rank)
        document["benchmarks"] = [r for r in document["benchmarks"] if r["name"] in CASES[:kept]]
        fleet.path(rank).write_text(json.dumps(document))
    assert fleet.verdicts() == (125, dict.fromkeys(lacking, "incomplete"))
    assert fleet.run()[1][3].startswith(
        f"    lacks {20 - kept} of its peers' cases, or rounds of them: {CASES[kept]}"
    )
    absent = fleet.document()["groups"][0]["gpus"][0]["absent_cases"]
    assert absent == [{"program": "p", "name": name} for name in CASES[kept:]]


def test_a_gpu_is_not_asked_for_the_doctors_copy_to_itself(fleet):
    healthy = {"bytes_per_second": 50e9, "limit": {"name": "link", "bytes_per_second": 64e9}}
    for rank in range(12):
        document = result(rank)
        peers = [gpu for gpu in range(4) if gpu != rank % 4 and (rank, gpu) != (5, 0)]
        row = document["benchmarks"][0] | healthy
        document["benchmarks"] += [row | {"name": f"doctor/peer/gpu{gpu}"} for gpu in peers]
        fleet.path(rank).write_text(json.dumps(document))
    assert fleet.verdicts() == (125, {5: "incomplete"})
    assert "    lacks 1 of its peers' cases, or rounds of them: doctor/peer/gpu0" in fleet.run()[1]


def test_further_rows_of_a_few_gpus_are_not_asked_of_the_rest(fleet):
    for rank in range(4):
        document = result(rank)
        document["benchmarks"].append(document["benchmarks"][0] | {"name": "further"})
        fleet.path(rank).write_text(json.dumps(document))
    assert fleet.verdicts() == (0, {})


def test_a_single_round_neither_condemns_nor_clears(fleet):
    fleet.write(6, slowdown=lambda *_: 5, rounds=1)
    assert fleet.verdicts() == (125, {6: "suspect"})
    assert fleet.verdicts(fleet.path(6)) == (125, {6: "suspect"})
    again = result(6, slowdown=lambda *_: 5, rounds=2, seed=1)
    fleet.path("again").write_text(json.dumps(again))
    assert fleet.verdicts() == (1, {6: "slow"})


@pytest.mark.parametrize("seed", range(8))
def test_noise_hides_no_halving_and_raises_no_alarm(fleet, seed):
    fleet.write(*range(24), noise=0.05, seed=seed)
    assert fleet.verdicts() == (0, {})
    slow = random.Random(seed).sample(range(24), 5)
    fleet.write(*slow, slowdown=lambda *_: 2, noise=0.05, seed=seed)
    assert fleet.verdicts() == (1, dict.fromkeys(slow, "slow"))


def test_cases_that_are_unsteady_on_many_gpus_need_a_larger_loss(fleet):
    fleet.write(0, slowdown=lambda *_: 1.3)
    assert fleet.verdicts() == (1, {0: "slow"})
    fleet.write(1, 2, 3, 4, slowdown=lambda _, round: 1.3 if round else 1)
    assert fleet.verdicts() == (0, {})


def test_gpus_may_differ_a_little_in_every_case(fleet):
    for rank in range(12):
        fleet.write(rank, slowdown=lambda *_, rank=rank: 1 + rank / 50)
    assert fleet.verdicts() == (0, {})
    fleet.write(7, slowdown=lambda *_: 1.7)
    assert fleet.verdicts() == (1, {7: "slow"})


@pytest.mark.parametrize(
    "other", [{"device": {"name": "Model B"}}, {"platform": "host"}, {"quick": True}]
)
def test_unlike_results_are_ranked_apart(fleet, other):
    fleet.write(8, 9, 10, 11, slowdown=lambda *_: 9, **other)
    assert fleet.verdicts() == (0, {})
    marked = any("not GPU figures" in line for line in fleet.run()[1])
    assert marked == ("platform" in other)


def test_gpus_with_too_few_peers_are_not_passed(fleet):
    fleet.write(10, 11, device={"name": "Model B"})
    assert fleet.verdicts() == (125, {10: "unranked", 11: "unranked"})


def test_failures_and_unfinished_runs_count(fleet):
    failure = {"name": "case/1", "program": "p", "reason": "wrong byte\x1b[2J\nPASSED"}
    fleet.path(1).write_text(json.dumps(result(1) | {"failed": [failure]}))
    fleet.write(2, complete=False, incomplete_reason="interrupted")
    assert fleet.verdicts() == (1, {1: "failed", 2: "failed"})
    lines = fleet.run()[1]
    assert "    case/1: wrong byte\\x1b[2J\\nPASSED" in lines
    assert "    the run is incomplete: interrupted" in lines


def test_a_case_that_most_measured_must_not_be_skipped(fleet):
    def skip(rank, rounds):
        def is_lost(row):
            return row["name"] == "case/1" and row["round"] in rounds

        fleet.save(rank, lose(result(rank), "skipped", is_lost, "no peer access"))

    skip(2, rounds=[0])
    skip(3, rounds=range(3))
    assert fleet.verdicts() == (1, {3: "failed"})
    line = "    case/1: skipped, though most of this model measured it: no peer access"
    assert line in fleet.run()[1]
    for rank in range(11):
        skip(rank, rounds=range(3))
    assert fleet.verdicts() == (125, dict.fromkeys(range(11), "incomplete"))
    skip(11, rounds=range(3))
    assert fleet.verdicts() == (0, {})


def test_one_slow_case_is_shown_even_on_the_fastest_gpu(fleet):
    fleet.write(6, slowdown=lambda case, _: 1.45 if case == "case/3" else 0.9)
    code, lines = fleet.run()
    assert code == 0
    assert any(line.startswith("    case/3: ") for line in lines)


@pytest.mark.parametrize("masks", [["0"] * 4, ["MIG-a", "MIG-b", "MIG-c", "MIG-d"]])
def test_ranks_must_not_share_a_gpu_but_may_each_have_a_part(fleet, masks):
    for rank in range(12):
        fleet.write(
            rank,
            local_rank=rank % 4,
            device={"id": 0, "pci_address": "0000:0a:00.0"},
            environment={"CUDA_VISIBLE_DEVICES": masks[rank % 4]},
        )
    code, lines = fleet.run()
    line = "missing  node1: 4 ranks all measured 0000:0a:00.0, and not GPUs of their own"
    assert (code, line in lines) == ((1, True) if masks[0] == "0" else (0, False))


def test_ranks_without_a_local_rank_must_not_share_a_gpu_either(fleet):
    fleet.write(*range(12), device={"id": 0, "pci_address": "0000:0a:00.0"})
    code, lines = fleet.run()
    line = "missing  node1: 4 ranks all measured 0000:0a:00.0, and not GPUs of their own"
    assert (code, line in lines) == (1, True)


def test_whole_numbers_saved_as_fractions_read_the_same(fleet):
    fleet.write(*range(12), world_size=13)
    expected = fleet.run()
    assert "missing  rank 12 of 13: no result" in expected[1]
    for path in map(fleet.path, range(12)):
        path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float)))
    assert fleet.run() == expected


def test_missing_ranks_and_gpus_are_named(fleet):
    fleet.write(*range(12), world_size=16)
    fleet.path(5).unlink()
    code, lines = fleet.run()
    assert code == 1
    assert [line for line in lines if line.startswith("missing")] == [
        "missing  node1: results from 3 of 4 GPUs; its peers also have 0000:1a:00.0",
        "missing  rank 5 of 16: no result",
        "missing  ranks 12-15 of 16: no result",
    ]


def test_expected_hosts_and_gpus(fleet):
    hosts = fleet.folder / "hosts"
    hosts.write_bytes(
        b"\xef\xbb\xbfnode0 slots=4\r\n# r\xe4ck\r\n\r\nNODE1.example\r\nme@node2:4\r\n"
    )
    assert fleet.run("--hosts", hosts, "--gpus-per-host", 4)[0] == 0
    hosts.write_text("node2\nnode3\n")
    code, lines = fleet.run("--hosts", hosts, "--gpus-per-host", 8)
    assert code == 1
    assert {"missing  node3: no result", "missing  node0: results from 4 of 8 GPUs"} <= set(lines)


@pytest.mark.parametrize("content", ["", '{"context": {"hip', "[1]"])
def test_an_unreadable_file_counts_and_stops_nothing(fleet, content):
    fleet.path("bad").write_text(content)
    lines = fleet.run()[1]
    assert fleet.tally() == (1, "FAILED: 1 unreadable, 12 ok")
    assert lines[-3].startswith(f"unreadable  {fleet.path('bad')}: ")


@pytest.mark.parametrize("junk", [None, "x", [], {}, -1, 1.5, True, 10**400])
def test_optional_keys_may_hold_anything(fleet, junk):
    document = result(3, world_size=junk, quick=junk, complete=junk, incomplete_reason=junk)
    document["context"] |= {"rank": junk, "host_name": junk, "date": junk}
    document["context"]["device"] |= dict.fromkeys(["id", "link", "numa_node", "pci_address"], junk)
    fleet.path(3).write_text(json.dumps(document))
    code, lines = fleet.run()
    assert code == 1
    assert any(line.startswith("missing  node0: results from 3 of 4") for line in lines)


@pytest.mark.parametrize("options", [["--hosts", "absent"], ["absent"]])
def test_bad_usage_gets_one_line(fleet, options):
    code, lines = fleet.run(*options)
    assert (code, len(lines)) == (2, 1)
    assert "absent" in lines[0]


def test_backups_are_left_out_and_a_loop_of_links_is_named(fleet):
    for name in ("1.json~", "#1.json#", "1.json.bak", "._1.json"):
        (fleet.folder / name).write_text("junk")
    fleet.path("loop").symlink_to("loop.json")
    line = f"unreadable  {fleet.path('loop')}: Too many levels of symbolic links"
    assert (fleet.run()[1][-3], fleet.tally()) == (line, (1, "FAILED: 1 unreadable, 12 ok"))


def write_flagged(fleet, rank, flag, where=lambda row: True, skipped=(), **settings):
    """Makes the rows that `where` picks three times as slow, and flags them."""
    document = result(rank, **settings)
    for row in filter(where, document["benchmarks"]):
        row |= {"real_time": 3 * row["real_time"], "flags": [flag]}
    document["benchmarks"] = [row for row in document["benchmarks"] if row["name"] not in skipped]
    document["skipped"] = [{"name": name, "program": "p", "reason": "memory"} for name in skipped]
    fleet.path(rank).write_text(json.dumps(document))


@pytest.mark.parametrize(
    ("flag", "meaning", "remedy"),
    [("shared", "another process", "stop the other"), ("throttled", "clocks", "cooling")],
)
def test_a_disturbed_gpu_is_neither_blamed_nor_cleared(fleet, flag, meaning, remedy):
    write_flagged(fleet, 6, flag)
    lines = fleet.run()[1]
    assert fleet.tally() == (125, "UNDECIDED: 1 disturbed, 11 ok")
    assert lines[3].startswith(f"    not judged: 60 rows are flagged {flag}")
    assert meaning in lines[3]
    assert remedy in lines[4]
    gpu = json.loads("".join(fleet.run("--format", "json")[1]))["groups"][0]["gpus"][0]
    assert (gpu["disturbances"], gpu["speed"], gpu["slow_cases"]) == ({flag: 60}, None, [])
    write_flagged(fleet, 6, flag, lambda row: (row["name"], row["round"]) == (CASES[4], 1))
    assert fleet.verdicts() == (125, {6: "disturbed"})


def test_disturbed_peers_hide_no_slow_gpu(fleet):
    for rank in range(7):
        write_flagged(fleet, rank, "shared")
    fleet.write(11, slowdown=lambda *_: 2)
    assert fleet.verdicts() == (1, dict.fromkeys(range(7), "disturbed") | {11: "slow"})


def test_a_gpu_whose_peers_were_mostly_disturbed_is_unranked(fleet):
    for rank in range(11):
        write_flagged(fleet, rank, "shared", lambda row: row["name"] != CASES[0])
    assert fleet.verdicts()[1][11] == "unranked"


@pytest.mark.parametrize(("quiet_cases", "expected"), [(2, "disturbed"), (3, "slow")])
def test_only_enough_quiet_cases_condemn_a_disturbed_gpu(fleet, quiet_cases, expected):
    flagged = CASES[quiet_cases:]
    write_flagged(fleet, 6, "shared", lambda row: row["name"] in flagged, slowdown=lambda *_: 2)
    assert fleet.verdicts()[1] == {6: expected}


@pytest.mark.parametrize(("flag", "expected"), [("shared", "disturbed"), ("throttled", "failed")])
def test_only_another_process_excuses_a_skip(fleet, flag, expected):
    write_flagged(fleet, 6, flag, skipped=CASES[:1])
    assert fleet.verdicts()[1] == {6: expected}


def test_equal_names_in_two_programs_are_two_cases(fleet):
    for rank in range(12):
        document = result(rank, slowdown=lambda *_, rank=rank: 20 if rank == 6 else 10)
        for row in document["benchmarks"]:
            row["program"] = "q"
        fleet.path(f"{rank}q").write_text(json.dumps(document))
    lines = fleet.run()[1]
    assert (*fleet.tally(), lines[2].split()[-1]) == (1, "FAILED: 1 slow, 11 ok", "20/40")
    assert " in q: 20." in lines[3]
