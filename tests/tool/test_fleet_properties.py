"""Seeded properties of `hipperf fleet`: damage never helps, and recorded noise raises no alarm."""

import csv
import random
from dataclasses import replace
from pathlib import Path

import pytest
from fleets import CASES, Fleet, lose, result

from hipperf.fleet import joining, ranking, runs
from hipperf.results import reader
from hipperf.results.model import CaseKey

NOW, EARLIER = "2026-06-01T12:00:00Z", "2026-06-01T11:00:00Z"
SIZE = 8


def failing_fleet(generator):
    """Returns the files by name, and the names of those that show the fault."""
    sick = generator.sample(range(SIZE), generator.choice([1, 4, 7]))
    cases = generator.choice([CASES[:3], CASES[:10], CASES])
    fault = generator.choice(["slow", "wrong data", "ecc"])
    files = {}
    for rank in range(SIZE):
        is_sick = rank in sick
        slow = cases if is_sick and fault == "slow" else []
        file = result(
            rank,
            lambda case, _, slow=slow: 6 if case in slow else 1,
            date=NOW,
            world_size=SIZE,
            checkup={"uncorrected_errors": 3 * (is_sick and fault == "ecc")},
        )
        if is_sick and fault == "wrong data":
            lose(file, "failed", lambda row: row["name"] in cases)
        files[str(rank)] = file
    return files, list(map(str, sick)), cases


def damage(generator, file, cases):
    """Returns what is left of the file, or None."""
    rounds = generator.choice([{0}, {1, 2}, {0, 1, 2}])

    def is_hit(row):
        return row["name"] in cases and row["round"] in rounds

    kind = generator.choice(["drop", "skip", "flag", "cut", "forget", "move", "delete"])
    if kind in ("drop", "skip", "cut"):
        lose(file, "skipped" if kind == "skip" else None, is_hit)
        file["context"]["complete"] = kind != "cut"
    elif kind == "flag":
        flag = generator.choice(["shared", "throttled", "cold"])
        for row in filter(is_hit, file["benchmarks"]):
            row["flags"] = [flag]
    elif kind == "forget":
        file["context"].pop("checkup", None)
        file["failed"] = []
    elif kind == "move":
        file["context"] |= generator.choice([{"host_name": "other"}, {"date": EARLIER}])
    return None if kind == "delete" else file


@pytest.mark.parametrize("seed", range(40))
def test_damage_never_helps(tmp_path, capsys, seed):
    generator, fleet = random.Random(seed), Fleet(tmp_path, capsys)
    files, sick, cases = failing_fleet(generator)
    if generator.random() < 0.3:  # good files of an earlier job must not cover for the damage
        for rank in range(SIZE):
            clean = {"uncorrected_errors": 0}
            fleet.save(
                f"old-{rank}", result(rank, date="2026-06-01", world_size=SIZE, checkup=clean)
            )
    for _ in range(2):
        same_for_all = generator.random()
        for name in sick:
            files[name] = files[name] and damage(random.Random(same_for_all), files[name], cases)
        for name, file in files.items():
            fleet.path(name).unlink(missing_ok=True)
            if file:
                fleet.save(name, file)
        code, lines = fleet.run()
        assert code in (1, 125), "\n".join(lines)


def recorded_cases():
    """Returns the 16 recorded times of each warm case."""

    def rows(name):
        lines = Path(__file__).with_name(name).read_text().splitlines()
        return list(csv.reader(line for line in lines if not line.startswith("#")))

    facts, cases = rows("h200_programs.csv"), {}
    for name, *times in rows("h200_rounds.csv"):
        _, program, warmth = max(row for row in facts if row[0] <= name)
        if warmth == "warm":
            cases[CaseKey(program, name)] = list(map(float, times))
    return cases


def test_recorded_noise_passes_and_a_doubling_in_it_does_not(tmp_path, capsys):
    """A round of a program is dealt whole, because a slow process slows many cases."""
    generator, recorded = random.Random(1), recorded_cases()
    files = Fleet(tmp_path, capsys)
    files.write(0)
    example = runs.summarize(reader.read(files.path(0)))

    def deal(host):
        rounds = {case.program: generator.sample(range(16), 3) for case in recorded}
        times = {
            case: [all_16[at] for at in rounds[case.program]] for case, all_16 in recorded.items()
        }
        return replace(example, times=times, place=example.place._replace(host=host))

    def passes(fleet):
        [group] = ranking.rank(joining.join(fleet, max_age=1), 0.1, max_age=1)
        return [one.verdict for one in group.standings] == ["ok"] * len(fleet)

    pool = [deal(f"node{number}") for number in range(60)]
    passed = caught = 0
    for _ in range(40):
        first, *others = generator.sample(pool, generator.choice([4, 8]))
        passed += passes([first, *others])
        case = generator.choice(list(recorded))
        doubled = first.times | {case: [2 * time for time in first.times[case]]}
        caught += not passes([replace(first, times=doubled), *others])
    assert passed >= 38
    assert caught >= 34
