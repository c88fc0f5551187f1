"""A comparison passes only if it has shown NEW to be fine."""

import json
import random
from pathlib import Path

import pytest
from scripted_builds import add_program, calls

from hipperf.cli import main
from hipperf.compare import judging
from hipperf.compare.subjects import verdict_of
from hipperf.results import reader

WRONG = "verification failed: first bad byte at offset 64"
REFUSED = "hipMalloc returned hipErrorOutOfMemory"
ROUNDS = range(8)
CASES = [f"case{number}" for number in range(20)]


def side(seed, factor=lambda name, round: 1, noise=0.005, **context):
    chance = random.Random(seed)
    rows = [
        {"name": name, "program": "p", "index": 0, "round": number, "time_unit": "ns", "flags": []}
        | {"real_time": 1000 * factor(name, number) * chance.lognormvariate(0, noise)}
        for name in CASES
        for number in range(8)
    ]
    context = {"hipperf_format": 1, "platform": "amd", "device": {"name": "GPU"}} | context
    return {"context": context, "benchmarks": rows, "skipped": [], "failed": []}


def lose(file, section, names, rounds=ROUNDS, reason=WRONG):
    """Moves rows to "failed" or "skipped", or drops them if `section` is None."""
    for row in [r for r in file["benchmarks"] if r["name"] in names and r["round"] in rounds]:
        file["benchmarks"].remove(row)
        if section:
            file[section].append(row | {"reason": reason})
    return file


def flag(file, word, names, rounds=ROUNDS):
    for row in file["benchmarks"]:
        if row["name"] in names and row["round"] in rounds:
            row["flags"] = [word]
    return file


def slower(factor, rounds=ROUNDS, names=CASES[:1]):
    return lambda name, number: factor if name in names and number in rounds else 1


def judge(old, new):
    sides = (reader.from_document(file, "file") for file in (old, new))
    return verdict_of(judging.compare(*sides))


def library(path, build_id="1"):
    return {"environment": {"LD_LIBRARY_PATH": path}, "libraries": {"libhsa.so": build_id}}


ONE, MOST = CASES[:1], CASES[1:]
CUT_SHORT = {"complete": False, "incomplete_reason": "stopped by SIGTERM"}
SCENARIOS = {
    "unchanged": (0, side(1), side(2)),
    "one new case": (0, lose(side(1), None, ONE), side(2)),
    "one case is mended": (0, lose(side(1), "failed", ONE), side(2)),
    "one case lost rounds": (0, side(1), lose(side(2), None, ONE, range(3))),
    "one case is disturbed": (0, side(1), flag(side(2), "shared", ONE)),
    "one call is refused on both sides": (
        0,
        *(lose(side(seed), "failed", ONE, reason=REFUSED) for seed in (1, 2)),
    ),
    "another library": (0, side(1, **library("/a")), side(2, **library("/b", "2"))),
    "wrong data after another failure": (
        1,
        lose(side(1), "failed", ONE, [0], REFUSED),
        lose(side(2), "failed", ONE, [0]),
    ),
    "more wrong data": (1, lose(side(1), "failed", ONE, [0]), lose(side(2), "failed", ONE, [0, 1])),
    "wrong data in an unoptimized side": (
        1,
        side(1),
        lose(side(2, build={"optimized": False}), "failed", ONE),
    ),
    "wrong data on both sides": (125, *(lose(side(seed), "failed", ONE) for seed in (1, 2))),
    "wrong data once on both sides": (125, *(lose(side(n), "failed", ONE, [0]) for n in (1, 2))),
    "a hang on both sides": (125, *(lose(side(n), "failed", ONE, [0], "hung") for n in (1, 2))),
    "most cases are skipped": (125, *(lose(side(n), "skipped", MOST) for n in (1, 2))),
    "most cases are new": (125, lose(side(1), None, MOST), side(2)),
    "most cases are too noisy": (125, side(1), side(2, noise=0.9)),
    "OLD was cut short": (125, lose(side(1, **CUT_SHORT), None, ONE), side(2)),
    "tenfold in its only rounds": (125, side(1), lose(side(2, slower(10)), None, ONE, range(6))),
    "fiftyfold in two rounds": (125, side(1), side(2, slower(50, range(2)))),
    "slower but throttled": (125, side(1), flag(side(2, slower(1.2)), "throttled", ONE)),
    "one run": (125, side(1), side(1)),
    "a part of one run": (125, side(1), lose(side(1), None, CASES, [0])),
    "the same libraries": (125, side(1, **library("/a")), side(2, **library("/b"))),
    "OLD is unoptimized": (
        125,
        side(1, slower(3, names=CASES), build={"optimized": False}),
        side(2),
    ),
    "NEW is unoptimized": (
        125,
        side(1),
        side(2, slower(3, names=CASES), build={"optimized": False}),
    ),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_exit_code(name):
    code, old, new = SCENARIOS[name]
    verdict = judge(old, new)
    assert verdict.exit_code == code
    assert bool(verdict.remedies) == (code == 125)


@pytest.mark.parametrize("form", ["terminal", "markdown", "json", "csv", "junit", "html"])
def test_wrong_data_is_shown_in_every_format(tmp_path, capsys, form):
    _, *sides = SCENARIOS["wrong data once on both sides"]
    paths = [tmp_path / "old.json", tmp_path / "new.json"]
    for path, file in zip(paths, sides, strict=True):
        path.write_text(json.dumps(file))
    assert main(["compare", *map(str, paths), "--format", form]) == 125
    assert WRONG in capsys.readouterr().out


def damage(chance, old, new):
    """Harms one side, but leaves the first two rounds of the first case, which show the fault."""
    file = chance.choice([old, new])
    names = chance.sample(CASES, chance.choice([1, 2, 10, 20])) + ONE * chance.randint(0, 1)
    rounds = chance.sample(range(8), chance.randint(1, 8))
    kind = chance.choice(["drop", "skip", "fail", "flag", "cut", "move"])
    if kind == "flag":
        flag(file, chance.choice(["shared", "throttled"]), names, rounds)
    elif kind == "move":
        for row in file["benchmarks"] + file["failed"]:
            row["program"] = "q" if row["name"] in names else row["program"]
    elif kind == "cut":
        file["context"] |= CUT_SHORT
        del file["benchmarks"][chance.randrange(len(file["benchmarks"]) + 1) :]
    else:
        section = {"skip": "skipped", "fail": "failed"}.get(kind)
        lose(file, section, set(names) - set(ONE), rounds, REFUSED)
        lose(file, section, set(names) & set(ONE), set(rounds) - {0, 1}, REFUSED)


@pytest.mark.parametrize("fault", ["a small loss", "a large loss", "wrong data"])
def test_damage_never_helps(fault):
    chance = random.Random(fault)
    for seed in range(100):
        old, new = side(seed), side(-seed - 1, slower(1.2 if "small" in fault else 10))
        if fault == "wrong data":
            new = lose(side(seed + 1000), "failed", ONE, [0])
        assert judge(old, new).exit_code == 1
        for _ in range(3):
            damage(chance, old, new)
            assert judge(old, new).exit_code != 0, seed


@pytest.fixture
def builds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("old", "new"):
        add_program(tmp_path / name, "a", {"x": 1000})
    return tmp_path / "old", tmp_path / "new"


def test_a_library_path_that_does_not_exist_is_refused_at_once(builds, capsys):
    assert main(["ab", "old", "--new-env", "LD_LIBRARY_PATH=/tmp:/no/such/lib"]) == 125
    assert "/no/such/lib, which does not exist" in capsys.readouterr().err
    assert not calls(builds[0])


@pytest.mark.parametrize(
    ("script", "limit"),
    [
        ("sleep 100", "--budget=2"),
        ("[ $CALL -lt 2 ] || sleep 100", "--budget=2.5"),
        ("sleep 100", "--time-limit=0.2"),
    ],
)
def test_a_side_that_hangs_is_failed(builds, capsys, script, limit):
    add_program(builds[1], "a", {"x": 1000}, before=script)
    assert main(["ab", "old", "new", "--rounds=4", limit]) == 1
    assert "hung: not finished" in capsys.readouterr().out


def test_a_sweep_never_recommends_a_value_under_which_a_case_failed(builds, capsys):
    add_program(builds[0], "a", {"x": "$COST"})
    add_program(builds[0], "b", {"y": 1000}, then="[ $COST != 100 ] || exit 1")
    assert main(["ab", "old", "--sweep=COST=1000,100,500", "--rounds=4", "-o", "v.json"]) == 1
    assert [one["value"] for one in json.loads(Path("v.json").read_text())["helped"]] == ["500"]
