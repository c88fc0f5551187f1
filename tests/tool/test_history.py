"""What `hipperf history` finds in a folder of nights."""

import re
import shlex

import numpy as np
import pytest
from histories import CASES, Nights, Recording, certain, day, step

from hipperf.cli import _parse
from hipperf.history import robust
from hipperf.history.model import Shape
from hipperf.results.model import CaseKey
from hipperf.stats import medians


@pytest.fixture
def nights(tmp_path, capsys):
    return Nights(tmp_path, capsys)


def everything(case):
    return True


def test_a_step_is_one_finding_with_its_file_cases_context_and_command(nights):
    nights.write(
        30,
        step(18),
        quick=True,
        driver_version=lambda night: 1 + (night >= 18),
        labels=lambda night: {"commit": f"c{night}"},
        environment=lambda night: {"HSA_X": "1" if night >= 18 else "0"},
        programs={"a": "/opt/my build/performance_tests/memcpy/a"},
        program_arguments=["--quick", "--filter", "x", "--max-time", "1"],
    )
    document = nights.document()
    [change] = document["changes"]
    assert (document["exit_code"], change["file"]) == (1, str(nights.path(18)))
    assert sorted(change["cases"]) == [case.name for case in CASES[:8]]
    assert change["change"] == pytest.approx(0.2, abs=0.02)
    assert change["common"] == {"program": "a", "axes": []}
    assert change["context"] == [
        {"key": "driver_version", "old": "1", "new": "2"},
        {"key": "environment.HSA_X", "old": "0", "new": "1"},
        {"key": "labels.commit", "old": "c17", "new": "c18"},
    ]
    ab = _parse(shlex.split(change["command"])[1:])
    # The commit changed too, so the folder alone would be compared with itself.
    assert (str(ab.old), str(ab.new)) == ("OLD_BUILD", "/opt/my build")
    assert (ab.quick, ab.programs) == (True, ["a"])
    assert (ab.old_env, ab.new_env) == ([("HSA_X", "0")], [("HSA_X", "1")])
    assert ab.filter == "x"
    assert ab.passed_on == ["--max-time", "1"]


def test_the_command_sets_no_hidden_value(nights):
    nights.write(20, step(12), environment=lambda night: {"HSA_TOKEN": f"secret{night >= 12}"})
    [change] = nights.document()["changes"]
    assert not re.search("hidden|secret", change["command"])


def test_half_of_all_cases_are_named_by_their_axis_and_the_rest_are_no_improvement(nights):
    nights.write(30, step(18, of=lambda case: case.name[-1] in "0246"))
    [change] = nights.document()["changes"]
    assert (change["common"], len(change["cases"])) == (
        {"program": None, "axes": ["direction=H2D"]},
        12,
    )
    assert change["change"] == pytest.approx(0.2, abs=0.02)


def product_of(*slowdowns):
    return lambda case, night: np.prod([one(case, night) for one in slowdowns])


def drift(case, night):
    return 1 + 0.005 * night * (case.program == "a")


def of_b(case):
    return case.program == "b"


def stands(night, cases=8, kind="step"):
    return "regression", kind, day(night), cases


def undone(first, end):
    return [("repaired", "step", day(first), 8), ("improvement", "step", day(end), 8)]


HISTORIES = {
    "unchanged": (step(0), 0, []),
    "too small": (step(15, 1.02), 0, []),
    "one bad night": (step(15, 3, end=16, of=everything), 0, []),
    "two bad nights": (step(15, 3, end=17), 0, []),
    "a bad first night": (step(0, 3, end=1), 0, []),
    "a bad night before the newest": (step(28, 3, end=29), 0, []),
    "the newest night": (step(29, 1.3), 125, [("suspect", "step", day(29), 8)]),
    "the two newest nights": (step(28, of=everything), 125, [("suspect", "step", day(28), 24)]),
    "the three newest nights": (step(27), 1, [stands(27)]),
    "every case": (step(15, 1.1, of=everything), 1, [stands(15, 24)]),
    "one case": (step(15, of=lambda case: case.name == "b/3"), 1, [stands(15, 1)]),
    "a step and a bad night": (product_of(step(15, 1.1), step(8, 5, end=9)), 1, [stands(15)]),
    "two steps": (product_of(step(10), step(20)), 1, [stands(20), stands(10)]),
    "two programs": (product_of(step(14), step(17, of=of_b)), 1, [stands(17), stands(14)]),
    "two nights in a row": (
        product_of(*(step(14 + n, of=set(CASES[8 * n :][:2]).__contains__) for n in (0, 1))),
        1,
        [stands(15, 2), stands(14, 2)],
    ),
    "an improvement": (step(15, 0.8), 0, [("improvement", "step", day(15), 8)]),
    "most cases improve last night": (step(29, 0.7, of=lambda case: case.name > "a/1"), 0, []),
    "repaired": (step(10, end=20), 0, undone(10, 20)),
    "repaired three nights ago": (step(10, end=27), 0, undone(10, 27)),
    "well for one night": (step(10, end=29), 1, [stands(10)]),
    "half repaired": (
        product_of(step(10, 1.4), step(20, 0.85)),
        1,
        [stands(10), ("improvement", "step", day(20), 8)],
    ),
    "repaired in some cases": (
        product_of(step(10), step(20, 1 / 1.2, of=lambda case: case.name < "a/6")),
        1,
        [stands(10), ("improvement", "step", day(20), 6)],
    ),
    "broken again": (product_of(step(8, end=15), step(22)), 1, [stands(22), *undone(8, 15)]),
    "a drift": (drift, 1, [stands(1, kind="drift")]),
    "a drift and a step": (
        product_of(drift, step(15, 1.5)),
        1,
        [stands(15), stands(1, kind="drift")],
    ),
}


@pytest.mark.parametrize("name", HISTORIES)
def test_histories(nights, name):
    slowdown, code, findings = HISTORIES[name]
    nights.write(30, slowdown)
    assert nights.outline() == (code, findings)


def test_since_accepts_earlier_changes_but_not_the_rest_of_a_drift(nights):
    nights.write(30, product_of(drift, step(10, of=of_b)))
    accepted = "accepted", "step", day(10), 8
    assert nights.outline("--since", day(10)) == (1, [stands(10), stands(1, kind="drift")])
    assert nights.outline("--since", day(11)) == (1, [stands(1, kind="drift"), accepted])
    assert nights.outline("--since", day(29))[0] == 0
    with pytest.raises(SystemExit):
        nights.run("--since", "yesterday")
    assert "takes a date such as" in nights.capsys.readouterr().err


def test_min_effect(nights):
    nights.write(30, step(15, 1.08))
    assert nights.outline("--min-effect", "12") == (0, [])


@pytest.mark.parametrize(("count", "code"), [(1, 125), (7, 125), (8, 0)])
def test_eight_nights_are_enough(nights, count, code):
    nights.write(count)
    assert nights.outline() == (code, [])


def test_a_large_step_is_found_in_a_short_history_of_one_case(nights):
    nights.write(10, step(6, 1.5), cases=CASES[:1])
    assert nights.outline() == (1, [stands(6, 1)])


def test_figures_without_any_noise(nights):
    nights.write(30, edit=lambda row, night: row.update(real_time=100 + 10 * (night >= 20)))
    assert nights.outline() == (1, [stands(20, 24)])


@pytest.mark.parametrize(
    ("better", "before", "after", "expected"),
    [
        ("lower", 100, 150, [("regression", 0.5)]),
        ("higher", 150, 100, [("regression", 0.5)]),
        ("higher", 100, 200, [("improvement", -0.5)]),
        ("lower", 0, 3, [("regression", None)]),
        ("lower", 100, 106, []),
        ("none", 100, 200, []),
    ],
)
def test_a_metric_is_judged_by_its_direction(nights, better, before, after, expected):
    def edit(row, night):
        value = after if night >= 15 and row["name"] == "a/1" else before
        row["metrics"] = [{"name": "m", "value": value, "better": better}]

    nights.write(30, edit=edit)
    changes = nights.document()["changes"]
    assert [
        (one["status"], one["change"] and round(one["change"], 1)) for one in changes
    ] == expected
    for [figure] in (one["figures"] for one in changes):
        assert (figure["name"], figure["metric"]) == ("a/1", "m")
        assert (figure["before"], figure["after"]) == pytest.approx((before, after))


@pytest.mark.parametrize(("flag", "factor"), [("shared", 2), ("throttled", 2), ("cold", 1.06)])
def test_flagged_rows_give_no_finding(nights, flag, factor):
    def edit(row, night):
        row["flags"] = [flag] if night >= 15 and row["program"] == "a" else []

    nights.write(30, step(15, factor), edit=edit)
    assert nights.outline() == (0 if flag == "cold" else 125, [])


def test_a_gpu_that_has_been_shared_for_nights_cannot_be_judged(nights):
    nights.write(30, edit=lambda row, night: row.update(flags=["shared"] * (night >= 27)))
    code, text = nights.run()
    assert (code, "Not judged (the GPU was shared" in text) == (125, True)


def test_cases_that_come_and_go_are_named_but_are_no_change(nights):
    def edit(row, night):
        if row["program"] == "c" and night < 20:
            return "nowhere"
        return "skipped" if row["name"] == "b/0" and night >= 25 else None

    nights.write(30, step(0, 50, of=lambda case: case.program == "c"), edit=edit)
    assert nights.outline() == (0, [])
    assert "Not judged (skipped): b/0." in nights.run()[1]


@pytest.mark.parametrize(
    ("failing", "code", "statuses"),
    [
        (range(20, 30), 1, ["regression"]),
        (range(20, 25), 0, ["repaired"]),
        ([29], 125, ["suspect"]),
        ([20], 0, []),
        (range(30), 1, ["regression"]),
    ],
)
@pytest.mark.parametrize("crash", [False, True])
def test_a_case_that_begins_to_fail(nights, failing, code, statuses, crash):
    def edit(row, night):
        if night in failing and row["name"].startswith("a/" if crash else "a/1"):
            row |= {"reason": "hipErrorOutOfMemory"} | ({"name": "a"} if crash else {})
            return "failed"
        return None

    nights.write(30, edit=edit)
    assert nights.outline() == (code, [(one, "failure", day(failing[0]), 1) for one in statuses])


def test_two_programs_may_share_a_name_and_a_case_may_move(nights):
    def edit(row, night):
        if row["name"] == "a/0" and night >= 15:
            row["program"] = "new"

    moved_or_twin = {CASES[0], CaseKey("c", "b/0")}
    nights.write(30, step(15, of=moved_or_twin.__contains__), [*CASES, CaseKey("c", "b/0")], edit)
    [change] = nights.document()["changes"]
    figures = {(one["program"], one["name"]) for one in change["figures"]}
    assert figures == {("new", "a/0"), ("c", "b/0")}


@pytest.mark.parametrize("seed", range(5))
def test_statistics_of_many_series_match_numpy_on_each(seed):
    generator = np.random.default_rng(seed)
    matrix = generator.normal(size=(40, 6))
    matrix[generator.random(matrix.shape) < 0.3] = np.nan
    shape = Shape(*sorted(generator.integers(10, 30, 2).tolist()))
    sizes, errors = robust.sizes(matrix, [shape], (0, 40))
    clean = robust.cleaned(matrix, np.full(6, 0.1))
    for column, values in enumerate(matrix.T):
        known = np.flatnonzero(np.isfinite(values))
        (slope, _), covariance = np.polyfit(shape.profile(known), values[known], 1, cov=True)
        assert (sizes[column], errors[column] ** 2) == pytest.approx((slope, covariance[0, 0]))
        alone = robust.cleaned(values[known, None], np.array([0.1]))
        assert clean[known, column] == pytest.approx(alone[:, 0])
    assert medians(matrix) == pytest.approx(np.nanmedian(matrix, axis=0))


def test_histories_with_the_noise_of_an_h200():
    """tests/trial/history_rates.py measures the rates. This only shows that they are not lost."""
    recording, generator = Recording(), np.random.default_rng(1)
    assert sum(bool(certain(recording.changes(recording.nights(generator)))) for _ in range(8)) <= 1
    logs = recording.nights(generator)
    planted = {"hipPerfMemset": Shape(45, 45), "hipPerfMemcpy3D": Shape(1, 59)}
    for (program, shape), size in zip(planted.items(), (0.10, 0.15), strict=True):
        logs[:, recording.of(program)] += size * shape.profile(np.arange(60))[:, None, None]
    found = certain(recording.changes(logs))
    assert {recording.cases[next(iter(one.sizes))].program: one.shape for one in found} == planted
    assert len(found) == 2


@pytest.mark.parametrize("count", range(8, 15))
def test_a_glaring_step_in_nights_of_one_round_is_suspect_until_it_is_certain(nights, count):
    nights.write(count, step(5, 1.5), edit=lambda row, night: row["round"] and "nowhere")
    document = nights.document()
    [change] = document["changes"] + document["suspects"]
    assert (change["file"], len(change["cases"])) == (str(nights.path(5)), 8)
