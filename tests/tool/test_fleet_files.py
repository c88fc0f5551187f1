"""Which files `hipperf fleet` reads, and what it does with several files of one GPU."""

import gzip
import json
import os

import pytest
from fleets import CASES, Fleet, lose, result

NOW = "2026-06-01T12:00:00+00:00"
EARLIER = "2026-06-01T13:00:00+02:00"  # by an hour
LATER = "2026-06-01T15:00:00Z"
JANUARY = "2026-01-01T00:00:00Z"


@pytest.fixture
def fleet(tmp_path, capsys):
    fleet = Fleet(tmp_path, capsys)
    fleet.write(*range(8), date=NOW, world_size=8)
    return fleet


def save(fleet, name, rank=6, factor=1, date=NOW, cases=CASES, failed=(), **settings):
    settings = {"world_size": 8, "seed": name} | settings
    document = result(rank, slowdown=lambda *_: factor, date=date, **settings)
    document["benchmarks"] = [row for row in document["benchmarks"] if row["name"] in cases]
    document["failed"] = [{"name": case, "program": "p", "reason": "wrong"} for case in failed]
    fleet.save(name, document)


@pytest.mark.parametrize("date", [JANUARY, EARLIER, None])
@pytest.mark.parametrize("name", ["0-old", "old"])
@pytest.mark.parametrize(("then", "now", "expected"), [(1, 2, (1, {6: "slow"})), (2, 1, (0, {}))])
def test_the_newest_run_counts(fleet, name, date, then, now, expected):
    save(fleet, name, factor=then, date=date)
    save(fleet, 6, factor=now)
    assert fleet.verdicts() == expected
    assert f"replaced  {fleet.path(name)}: this GPU has newer results" in fleet.run()[1]


@pytest.mark.parametrize(
    ("then", "date", "verdict"),
    [(1, EARLIER, "suspect"), (2, EARLIER, "slow"), (2, JANUARY, "suspect")],
)
def test_recent_rounds_confirm_a_slow_round_but_never_clear_it(fleet, then, date, verdict):
    save(fleet, "old", factor=then, date=date)
    save(fleet, 6, factor=2, rounds=1)
    assert fleet.verdicts()[1] == {6: verdict}


def test_a_copy_of_a_file_is_no_further_round(fleet):
    save(fleet, 6, factor=2, rounds=2)
    (fleet.folder / "6.json.gz").write_bytes(gzip.compress(fleet.path(6).read_bytes()))
    assert fleet.verdicts() == (125, {6: "suspect"})


def test_an_old_file_does_not_stand_in_for_a_missing_one(fleet):
    fleet.write(*range(8), date=NOW)
    save(fleet, 6, date=JANUARY, world_size=None)
    assert fleet.verdicts() == (125, {6: "stale"})
    assert "as early as 2026-01-01: run it again" in fleet.run()[1][3]
    assert fleet.verdicts("--max-age", 200) == (0, {})
    save(fleet, "part", cases=CASES[1:], world_size=None)
    assert fleet.verdicts() == (125, {6: "stale"})
    save(fleet, "rest", cases=CASES[:1], world_size=None)
    assert fleet.verdicts() == (0, {})


def test_an_old_file_does_not_hide_a_case_that_is_skipped_now(fleet):
    save(fleet, "old", date=EARLIER)
    save(fleet, 6, cases=CASES[1:])
    skipped = [{"name": CASES[0], "program": "p", "reason": "no peer access"}]
    document = json.loads(fleet.path(6).read_text())
    fleet.path(6).write_text(json.dumps(document | {"skipped": skipped}))
    assert fleet.verdicts() == (1, {6: "failed"})


def test_programs_that_all_ran_long_ago_are_still_judged(fleet):
    for rank in range(8):
        save(fleet, rank, rank, cases=CASES[5:])
        save(fleet, f"{rank}-old", rank, 2 if rank == 6 else 1, JANUARY, CASES[:5])
    assert fleet.verdicts() == (1, {6: "slow"})


@pytest.mark.parametrize("present", [1, 4, 7])
@pytest.mark.parametrize("date", [EARLIER, "2026-06-01T11:58:00Z", JANUARY])
def test_an_earlier_job_does_not_stand_in_for_missing_ranks(fleet, date, present):
    for rank in range(8):
        save(fleet, f"old-{rank}", rank, date=date)
    assert fleet.verdicts() == (0, {})
    gone = range(present, 8)
    for rank in gone:
        fleet.path(rank).unlink()
    assert fleet.verdicts("--max-age", 200) == (125, dict.fromkeys(gone, "stale"))


def test_old_files_are_stale_even_if_they_are_most(fleet):
    fleet.write(*range(8), date=JANUARY)
    fleet.write(0, date=NOW)
    assert fleet.verdicts() == (125, dict.fromkeys(range(1, 8), "stale"))


def test_nodes_may_run_jobs_of_their_own_at_about_the_same_time(fleet):
    for rank in range(8):
        place = {"host_name": f"node{rank // 4}", "world_size": 4}
        save(fleet, rank, rank % 4, date=f"2026-06-01T12:00:{rank % 4}{rank}Z", **place)
    assert fleet.tally() == (0, "PASSED: 8 ok")


def repair(fleet, change=lambda document: document, host="node1", **settings):
    """Runs one node again on its own, into the same folder."""
    for rank in range(4):
        place = {"date": LATER, "host_name": host, "world_size": 4}
        fleet.save(f"again-{rank}", change(result(rank, seed=1, **place | settings)))


def is_first(row):
    return row["name"] == CASES[0]


def flag_first(document):
    for row in filter(is_first, document["benchmarks"]):
        row["flags"] = ["throttled"]
    return document


def changed(**context):
    return lambda document: document | {"context": document["context"] | context}


FAULTS = {
    "slow": lambda document: result(6, lambda *_: 2) | {"context": document["context"]},
    "wrong data": lambda document: lose(document, "failed", is_first),
    "crash": lambda document: document | {"failed": [{"name": "p", "program": "p"}]},
    "early end": changed(complete=False),
    "throttled": flag_first,
    "skip": lambda document: lose(document, "skipped", is_first),
    "variable": changed(environment={"HIP_LAUNCH_BLOCKING": "1"}),
    "unoptimized": changed(build={"optimized": False}),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_repair_clears_a_fault_only_if_it_measures_everything_again(fleet, fault):
    fleet.save(6, FAULTS[fault](result(6, date=NOW, world_size=8)))
    assert fleet.run()[0] != 0
    for too_little in (is_first, lambda row: row["round"] > 0):
        repair(fleet, lambda one, which=too_little: lose(one, None, which), environment={})
        assert fleet.run()[0] != 0
    repair(fleet, environment={})
    assert fleet.tally() == (0, "PASSED: 8 ok")


def test_a_later_file_clears_only_the_checks_that_it_made(fleet):
    fleet.write(6, date=NOW, world_size=8, checkup={"uncorrected_errors": 3})
    for checkup in ({}, {"uncorrected_errors": None, "lanes": 16}):
        repair(fleet, checkup=checkup)
        assert fleet.tally() == (1, "FAILED: 1 unhealthy, 7 ok")
    repair(fleet, checkup={"uncorrected_errors": 0})
    assert fleet.tally() == (0, "PASSED: 8 ok")


def test_a_repair_hides_no_missing_node(fleet):
    fleet.write(*range(8), date=NOW, world_size=12)
    for rank in range(8):
        save(fleet, f"again-{rank}", rank, date=LATER)
    assert "missing  ranks 8-11 of 12: no result" in fleet.run()[1]


@pytest.mark.parametrize("uuid", ["GPU-6", "GPU-new", None])
def test_a_repaired_gpu_may_have_another_number_or_be_another_card(fleet, uuid):
    for rank in range(8):
        save(fleet, rank, rank, 3 if rank == 6 else 1, device={"uuid": f"GPU-{rank}"})
    save(fleet, "again", date=LATER, world_size=None, device={"uuid": uuid, "id": 0})
    assert fleet.tally() == (0, "PASSED: 8 ok")


def test_a_failure_follows_its_card_to_another_slot(fleet):
    save(fleet, 6, failed=["other"], device={"uuid": "GPU-a"})
    save(fleet, 1, 1, device={"uuid": "GPU-b"})
    save(fleet, "1-again", 1, date=LATER, world_size=None, device={"uuid": "GPU-a"})
    save(fleet, "6-again", 6, date=LATER, world_size=None, device={"uuid": "GPU-b"})
    assert fleet.verdicts() == (1, {1: "failed"})


def test_files_in_nested_folders_are_read(fleet):
    (fleet.folder / "rack2/node1").mkdir(parents=True)
    save(fleet, "rack2/node1/6", failed=CASES[:1])
    fleet.path(6).unlink()
    assert fleet.verdicts() == (1, {6: "failed"})


def test_gzipped_files_are_read(fleet):
    save(fleet, 6, factor=2)
    expected = fleet.run()
    for path in map(fleet.path, range(8)):
        path.with_suffix(".JSON.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert fleet.run() == expected


def test_whatever_else_looks_like_results_is_named(fleet):
    text = fleet.path(6).read_text()
    names = [".9.json", "9.json.bak", "9.json.xz", "node9.tar.gz", "out-9"]
    for name in [*names, "._9.json", ".hipperf-vm-1.tmp"]:
        (fleet.folder / name).write_text(text)
    (fleet.folder / "slurm-17.out").write_text("a log")
    (fleet.folder / "empty").mkdir()
    os.mkfifo(fleet.folder / "pipe")

    def named(*options):
        lines = fleet.run(*options)[1]
        assert lines[-1].startswith("PASSED: 8 ok.")
        return [line.partition(": ")[0] for line in lines if line.startswith("not read")]

    assert named() == [f"not read  {fleet.folder / name}" for name in names]
    assert len(fleet.document()["not_read"]) == len(names)
    assert named(fleet.folder / "out-9") == named()[:-1]


def test_a_folder_without_results_says_what_it_has(tmp_path, capsys):
    (tmp_path / "0.json.zst").touch()
    code, [line] = Fleet(tmp_path, capsys).run()
    assert code == 2
    assert "holds no *.json file" in line
    assert "0.json.zst: unpack it" in line
