"""A history passes only if its newest nights were judged, on every GPU, and are fine."""

import json
import random

import numpy as np
import pytest
from histories import CASES, Nights, Recording, day, result

WRONG_DATA = "verification failed: offset 64"
COUNT = 24
FEW = CASES[:12]


@pytest.fixture
def nights(tmp_path, capsys):
    return Nights(tmp_path, capsys)


def night(number, slow=1, gpu=0, device=None, one=1, **context):
    """`slow` multiplies all times, and `one` that of the case a/1."""
    device = {"name": "Model A", "id": gpu, "uuid": f"GPU-{gpu}a"} | (device or {})

    def slowdown(case, _):
        return slow * (one if case.name == "a/1" else 1)

    return result(number, slowdown, FEW, seed=gpu, device=device, **context)


def lose(file, section, name=None, reason="hipErrorNotSupported"):
    """Moves the rows of one case, or else of all but one, to "failed", "skipped" or "nowhere"."""
    for row in list(file["benchmarks"]):
        if row["name"] == name if name else row["name"] != "a/0":
            file["benchmarks"].remove(row)
            file[section].append(row | {"reason": reason})
    return file


def flag(file, name=None):
    for row in file["benchmarks"]:
        row["flags"] = ["throttled"] * (name in (None, row["name"]))
    return file


def one_round(file):
    return file | {"benchmarks": [row for row in file["benchmarks"] if row["round"] == 0]}


def write(nights, make, count=COUNT):
    """`make` returns a night's file, a list of them, or text."""
    for number in range(count):
        files = make(number)
        for place, file in enumerate(files if isinstance(files, list) else [files]):
            text = file if isinstance(file, str) else json.dumps(file)
            (nights.folder / f"{number}-{place}.json").write_text(text)


def after(first, change, otherwise=night):
    return lambda n: change(n) if n >= first else otherwise(n)


def gpus(count, slow=lambda n, gpu: 1):
    return lambda n: [night(n, slow(n, gpu), gpu) for gpu in range(count)]


def wrong_data(on):
    return lambda n: lose(night(n), "failed", "a/1", WRONG_DATA) if on(n) else night(n)


def old_commits(slow):
    return lambda n: night(n, slow(n), labels={"commit": str(n if n < 20 else n - 18)})


def pool_with_wrong_data(on):
    """Eight GPUs take turns."""

    def make(n):
        file = night(n, gpu=n % 8)
        return lose(file, "failed", "a/1", WRONG_DATA) if n in on else file

    return make


NEW_MODEL = {"name": "Model B", "uuid": "GPU-b"}
UNOPTIMIZED = {"build": {"optimized": False}}
SCENARIOS = {
    "three healthy GPUs": (gpus(3), 0),
    "one slow GPU of three": (gpus(3, lambda n, gpu: 1 + (n > 15 and gpu == 1)), 1),
    "a GPU stops reporting": (after(20, gpus(2), gpus(3)), 125),
    "a model stops reporting": (
        after(20, night, lambda n: [night(n), night(n, device=NEW_MODEL)]),
        125,
    ),
    "a GPU is added": (after(22, gpus(3), gpus(2)), 0),
    "a slow GPU is added": (after(22, gpus(3, lambda n, gpu: 1 + (gpu == 2)), gpus(2)), 125),
    "a slow GPU was swapped": (
        after(18, lambda n: night(n, gpu=1), lambda n: night(n, 1 + (n > 10))),
        0,
    ),
    "a slow model was retired": (
        after(14, lambda n: night(n, device=NEW_MODEL), lambda n: night(n, 1 + (n > 8))),
        0,
    ),
    "a new model always fails": (
        after(20, lambda n: lose(night(n, device=NEW_MODEL), "failed")),
        1,
    ),
    "a new model skips most cases": (
        after(20, lambda n: lose(night(n, device=NEW_MODEL), "skipped"), lambda n: night(n, gpu=1)),
        125,
    ),
    "a driver renames the GPU": (after(18, lambda n: night(n, 3, device={"name": "GPU"})), 1),
    "the GPU loses units": (after(18, lambda n: night(n, 3, device={"compute_units": 8})), 1),
    "a pool at random": (lambda n: night(n, gpu=random.Random(n).randrange(4)), 0),
    "a pool of two speeds": (lambda n: night(n, 1 + n % 2 / 3, gpu=n % 2), 0),
    "a pool was repaired": (lambda n: night(n, 1 + (9 < n < 21), gpu=n % 2), 0),
    "a pool's GPU is slow": (lambda n: night(n, 1 + (n > 9 and n % 5 == 1), gpu=n % 5), 125),
    "a new GPU each night": (lambda n: night(n, gpu=n, host_name=str(n)), 0),
    "damaged newest files": (after(22, lambda n: "{"), 125),
    "a later format": (after(22, lambda n: night(n, hipperf_format=99)), 125),
    "undated newest files": (after(22, lambda n: night(n, date=None)), 125),
    "damaged old files": (lambda n: "{" if n in (0, 5) else night(n), 0),
    "old files dated ahead": (
        lambda n: night(n, date=f"2999-01-0{n}") if 2 < n < 6 else night(n, 1 + (n > 15)),
        1,
    ),
    "an incomplete night": (after(23, lambda n: night(n, complete=False)), 125),
    "unoptimized nights": (after(22, lambda n: night(n, **UNOPTIMIZED)), 125),
    "most cases skipped": (after(5, lambda n: lose(night(n), "skipped")), 125),
    "most cases gone": (after(5, lambda n: lose(night(n), "nowhere")), 125),
    "one case gone": (after(20, lambda n: lose(night(n), "nowhere", "a/1")), 0),
    "a throttled night": (after(23, lambda n: flag(night(n))), 125),
    "one throttled case is far slower": (after(20, lambda n: flag(night(n, one=5), "a/1")), 125),
    "wrong data last night": (wrong_data(lambda n: n == 23), 1),
    "wrong data three nights ago": (wrong_data(lambda n: n == 20), 125),
    "wrong data now and then": (wrong_data(lambda n: n in (3, 10, 17)), 1),
    "wrong data long ago": (wrong_data(lambda n: 5 < n < 12), 0),
    "wrong data on a GPU's last turn": (pool_with_wrong_data([8, 16]), 1),
    "wrong data on a GPU's earlier turn": (pool_with_wrong_data([8]), 0),
    "one case doubled last night": (after(23, lambda n: night(n, one=2)), 125),
    "slow on every other night": (lambda n: night(n, 3 if n > 10 and n % 2 == 0 else 1), 125),
    "fast on the first night alone": (after(1, lambda n: night(n, 3)), 125),
    "one case fast on two nights alone": (after(2, lambda n: night(n, one=3)), 125),
    "a noisy case doubled three nights ago": (
        lambda n: one_round(
            night(n, one=2 if n > 20 else np.exp(random.Random(n).gauss(0, 0.15)).item())
        ),
        125,
    ),
    "small steps add up": (lambda n: night(n, one=1.025 ** (n // 3)), 1),
    "a step after a bad night": (lambda n: night(n, 3 if n == 17 else 1.13 if n > 19 else 1), 1),
    "old commits hide no step": (old_commits(lambda n: 1.2 if 12 <= n < 20 else 1), 1),
    "old commits make no step": (old_commits(lambda n: 1.2 if n < 8 or n >= 20 else 1), 0),
    "too much noise": (lambda n: night(n, 2 ** random.Random(n).uniform(-1, 1)), 125),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenarios(nights, name):
    make, code = SCENARIOS[name]
    write(nights, make)
    document = nights.document()
    assert (document["exit_code"], document["too_short"]) == (code, False), document["conclusion"]


def test_a_pass_states_the_loss_that_it_rules_out_and_such_a_loss_is_no_pass(nights):
    write(nights, night)
    closing = nights.run()[1].splitlines()[-1]
    assert closing.startswith("No regression stands: 12 fine. A lasting loss of ")
    loss = float(closing.partition("loss of ")[2].partition("%")[0]) / 100
    write(nights, after(21, lambda n: night(n, 1 + loss)))
    assert (loss < 0.2, nights.run()[0] != 0) == (True, True)


def test_since_accepts_a_gap_but_not_wrong_data(nights):
    write(nights, after(20, lambda n: lose(night(n), "skipped"), gpus(2)))
    assert (nights.run()[0], nights.run("--since", day(21))[0]) == (125, 0)
    write(nights, wrong_data(lambda n: n > 10))
    code, text = nights.run("--since", day(21))
    assert (code, WRONG_DATA in text) == (1, True)


def test_nested_folders_are_one_history(nights):
    write(nights, after(18, lambda n: night(n, 2)))
    (deep := nights.folder / "2026" / "01").mkdir(parents=True)
    for number in range(18, COUNT):
        (nights.folder / f"{number}-0.json").rename(deep / f"{number}.json")
    assert nights.run()[0] == 1


@pytest.mark.parametrize("name", ["0/1-0.json", "0-new-host.json"])
def test_a_damaged_file_is_not_old_just_because_its_name_comes_first(nights, name):
    write(nights, lambda n: night(n) if n else [])
    (nights.folder / "0").mkdir()
    (nights.folder / name).write_text("{")
    assert nights.run()[0] == 125


@pytest.mark.parametrize(
    ("make", "count", "options", "is_too_short"),
    [
        (night, 0, [], True),
        (gpus(2), 5, [], True),
        (after(20, lambda n: night(n, device=NEW_MODEL)), COUNT, [], True),
        (after(4, lambda n: "{"), 5, [], False),
        (lambda n: flag(night(n)), 5, [], False),
        (lambda n: night(n) if n == 23 else flag(night(n)), COUNT, [], False),
        (lambda n: night(n, host_name=str(n)), COUNT, ["--by-host"], False),
    ],
)
def test_only_a_want_of_nights_is_too_short(nights, make, count, options, is_too_short):
    write(nights, make, count)
    document = nights.document(*options)
    assert (document["exit_code"], document["too_short"]) == (125, is_too_short)


DAMAGES = [
    lambda file: [],
    lambda file: json.dumps(file)[:300],
    lambda file: lose(file, "nowhere"),
    lambda file: lose(file, "skipped"),
    lambda file: lose(file, "failed"),
    lambda file: file | {"context": file["context"] | {"complete": False}, "benchmarks": []},
    lambda file: file | {"context": file["context"] | UNOPTIMIZED},
    flag,
    one_round,
]


@pytest.mark.parametrize("seed", range(30))
def test_damage_never_helps(nights, seed):
    """Any night may be damaged or moved. The newest, and one before the loss, are never dropped."""
    generator = random.Random(seed)
    first, share = generator.randint(4, COUNT - 3), generator.choice([0.2, 0.5, 0.9])
    failing = generator.choice(
        [lambda n: night(n, 3), lambda n: night(n, one=3), wrong_data(lambda n: True)]
    )
    kinds, kept = generator.sample(DAMAGES, 2), generator.sample(range(first), 2)

    def damaged(number):
        file = after(first, failing)(number)
        if number in kept or generator.random() > share:
            return file
        return generator.choice(kinds)(file) or ([] if number < COUNT - 1 else file)

    write(nights, damaged)
    (nights.folder / "moved").mkdir()
    for path in sorted(nights.folder.glob("*.json"))[:: generator.randint(2, 9)]:
        path.rename(nights.folder / "moved" / path.name)
    assert nights.run()[0] in (1, 125)


def test_healthy_histories_with_the_noise_of_an_h200_pass():
    """tests/trial/history_rates.py measures the rate. This only shows that it is not lost."""
    recording, generator = Recording(), np.random.default_rng(2)
    shapes = [(10, 8), (12, 3), (20, 1), (20, 4), (30, 2), (40, 8)] * 2
    codes = [recording.exit_code(recording.nights(generator, *shape)) for shape in shapes]
    assert codes.count(0) >= len(codes) - 1


def test_an_old_bad_night_does_not_make_single_rounds_too_noisy():
    recording, generator = Recording(), np.random.default_rng(3)
    logs = recording.nights(generator, 30, 1)
    logs[15] += generator.uniform(0, 1, (len(recording.cases), 1))
    assert recording.exit_code(logs) == 0


def test_a_program_that_doubled_in_last_nights_only_round_is_no_pass():
    recording = Recording()
    logs = recording.nights(np.random.default_rng(3), 30, 1)
    assert recording.exit_code(logs) == 0
    logs[-1, recording.of("hipPerfMemsetApi")] += np.log(2)
    assert recording.exit_code(logs) == 125
