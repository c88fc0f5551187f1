"""Verdicts that rest on pairs of processes, and rows that were disturbed, on made-up results."""

import csv
import math
import random
from pathlib import Path
from statistics import fmean

import pytest
import scipy

from hipperf import stats
from hipperf.ab.priorities import Spent, needs, next_step
from hipperf.compare import evidence, judging
from hipperf.compare.subjects import verdict_of
from hipperf.compare.times import LADDER
from hipperf.results import accepted
from hipperf.results.model import REACH_KEY, Measurement, Metric, Results


@pytest.fixture(autouse=True)
def _seed():
    random.seed(1)


def row(name, number, slices, turn=0, **more):
    time = slices[0]
    more = {"pair": str(number), "slices": tuple(slices), "turn": turn} | more
    return Measurement(name, "prog", number, time, time, **more)


def pairs(name, factors, noise=0.002, **more):
    """The machine's speed differs widely from pair to pair, but alike for both of its sides."""
    made = []
    for number, factor in enumerate(factors):
        speed = 1000 * random.uniform(1, 2)
        old, new = ([speed * f * random.gauss(1, noise) for _ in range(5)] for f in (1, factor))
        made.append(
            (row(name, number, old, number % 2), row(name, number, new, 1 - number % 2, **more))
        )
    return made


def compare(*cases, reach=64, must_catch=None, accepted=None):
    context = {"platform": "amd", "device": {"name": "GPU"}, REACH_KEY: reach}
    old, new = (
        Results("file", context, {own[0][0].name: [p[side] for p in own] for own in cases}, [], [])
        for side in (0, 1)
    )
    return judging.compare(old, new, must_catch_percent=must_catch, accepted=accepted)


def verdicts(outcome):
    return {case.name: case.verdict.value for case in outcome.cases if case.is_case}


@pytest.mark.parametrize("turn", [0, 1])
@pytest.mark.parametrize("seed", range(5))
def test_a_ratio_ignores_drift_and_a_pause(seed, turn):
    generator = random.Random(seed)
    factor, drift = generator.uniform(0.5, 2), generator.uniform(0.99, 1.01)
    times = [1000 * drift**place for place in range(20)]
    old, new = times[turn::2], [time * factor for time in times[1 - turn :: 2]]
    new[generator.randrange(10)] *= 50
    found = evidence.ratio_of(row("a", 0, old, turn), row("a", 0, new, 1 - turn))
    assert found.log == pytest.approx(math.log(factor), abs=abs(math.log(drift)) + 1e-9)


def test_slices_of_no_duration_give_no_ratio():
    assert evidence.ratio_of(row("a", 0, [0, 0]), row("a", 0, [5, 5], 1)) is None


def test_many_noisy_pairs_give_nearly_the_t_test():
    logs = [random.gauss(0.1, 0.2) for _ in range(15)]
    shift = stats.paired_mean([stats.Ratio(log, 0.2) for log in logs])
    assert (shift.value, shift.error) == pytest.approx(
        (scipy.stats.tmean(logs), scipy.stats.sem(logs)), 0.05
    )


def test_four_real_pairs_give_honest_intervals_and_clear_no_loss():
    lines = (Path(__file__).parent / "h200_pairs.csv").read_text().splitlines()
    intervals = []
    for _, *cells in csv.reader(line for line in lines if not line.startswith("#")):
        values = [float(cell) / 100 for cell in cells]
        intervals.append(
            stats.paired_mean(list(map(stats.Ratio, values[::2], values[1::2]))).interval()
        )
    margin, loss = math.log(1.03), math.log(1.05)
    assert fmean(low < 0 < high for low, high in intervals) >= 0.9
    assert fmean(-margin < low and high < margin for low, high in intervals) >= 0.55
    assert fmean(high + loss < margin for _, high in intervals) <= 0.01


def test_pairs_decide_what_the_same_rows_cannot_decide_unpaired():
    cases = [pairs(name, [f] * 8) for name, f in {"same": 1, "slow": 1.05, "fast": 0.95}.items()]
    assert verdicts(compare(*cases)) == {"same": "same", "slow": "slower", "fast": "faster"}
    for _, new in (pair for case in cases for pair in case):
        new.pair += " of another run"
    assert set(verdicts(compare(*cases)).values()) == {"too noisy"}


def test_a_real_change_below_the_minimum_effect_is_no_regression():
    assert verdicts(compare(pairs("a", [1.02] * 32))) == {"a": "same"}


@pytest.mark.parametrize(
    ("factor", "rounds", "verdict"),
    [(1.1, 8, "too noisy"), (1.1, 12, "slower"), (1.5, 6, "too noisy"), (1.5, 8, "slower")],
)
def test_among_many_cases_a_few_agreeing_pairs_may_be_chance(factor, rounds, verdict):
    others = [pairs(f"same{i}", [1] * 4) for i in range(210)]
    outcome = compare(pairs("a", [factor] * rounds), *others)
    assert (verdicts(outcome)["a"], outcome.counts["same"]) == (verdict, 210)
    assert verdict_of(outcome).exit_code == (1 if verdict == "slower" else 125)


def test_an_undecided_case_claims_no_rounds_that_it_did_not_get():
    [case] = compare(pairs("a", [1.05, 0.95, 1.04, 0.96])).cases
    assert (case.verdict.value, case.detectable > 0.1) == ("too noisy", True)


def test_a_run_that_could_not_have_convicted_clears_nothing():
    cases = [pairs(f"same{i}", [1] * 4) for i in range(20)]
    assert [verdict_of(compare(*cases, reach=reach)).exit_code for reach in (4, 5)] == [
        125,
        0,
    ]


def test_a_metric_is_compared_pair_by_pair():
    case = pairs("a", [1] * 8)
    for old, new in case:
        old.metrics = (Metric("enqueue_us", "us", old.median, "lower"),)
        new.metrics = (Metric("enqueue_us", "us", new.median * 1.2, "lower"),)
    [found] = [case for case in compare(case).cases if case.metric]
    assert (found.verdict.value, found.change) == ("slower", pytest.approx(0.2, abs=0.01))


def test_a_case_with_two_speeds_far_apart_is_no_regression_and_no_pass():
    def exit_code(slow):
        case = pairs("a", [1, slow, 1, slow, 1, 1, slow, 1])
        for old, new in case:
            new.p10, old.p10 = 1000 * new.p10 / old.p10, 1000
        return verdict_of(compare(case)).exit_code

    assert [exit_code(3.2), exit_code(5)] == [125, 1]


@pytest.mark.parametrize(("rounds", "is_found"), [(8, False), (12, True)])
def test_among_many_cases_a_metric_needs_as_many_pairs_as_a_time(rounds, is_found):
    case = pairs("a", [1] * rounds)
    for old, new in case:
        old.metrics, new.metrics = ((Metric("m", "us", value, "lower"),) for value in (1, 1.3))
    outcome = compare(case, *(pairs(f"same{i}", [1] * 4) for i in range(210)))
    assert any(one.metric for one in outcome.cases) == is_found
    assert verdict_of(outcome).exit_code == (1 if is_found else 125)


@pytest.mark.parametrize(("allowed", "code"), [(15, 125), (80, 0)])
def test_an_accepted_time_does_not_excuse_a_metric_that_lacks_rounds(tmp_path, allowed, code):
    case = pairs("a", [1.1] * 8)
    for old, new in case:
        old.metrics, new.metrics = ((Metric("m", "us", value, "lower"),) for value in (1, 1.3))
    (tmp_path / "known").write_text(f"^a {allowed}% It does more.")
    same = (pairs(f"same{i}", [1] * 4) for i in range(210))
    outcome = compare(case, *same, accepted=accepted.read(tmp_path / "known"))
    assert (verdicts(outcome)["a"], verdict_of(outcome).exit_code) == ("accepted", code)


def test_a_group_is_compared_pair_by_pair():
    cases = [pairs(f"c{i}", [random.gauss(1.1, 0.08) for _ in range(8)]) for i in range(30)]
    [found] = [case for case in compare(*cases).cases if case.group]
    assert (found.name, found.change) == ("prog", pytest.approx(0.1, abs=0.02))


def follow_the_rule(true_factors, deviation):
    """Gives each undecided case its further pairs, as `hipperf ab` does with time to spare."""
    factors = {name: [] for name in true_factors}
    more = dict.fromkeys(factors, LADDER[0])
    while more:
        for name, count in more.items():
            factors[name] += [true_factors[name] * random.gauss(1, deviation) for _ in range(count)]
        outcome = compare(*(pairs(name, own) for name, own in factors.items()))
        spent = {("prog", name): Spent(len(own), 1) for name, own in factors.items()}
        more = {need.key.name: need.rounds for need in needs(outcome, spent, 64)}
    return outcome


def test_the_sequential_rule_keeps_its_error_rates():
    unchanged = dict.fromkeys("abc", 1)
    found = [verdicts(follow_the_rule(unchanged | {"x": 1.05}, 0.03)) for _ in range(40)]
    assert sum(one["x"] == "slower" for one in found) >= 36
    assert sum(one[name] == "slower" for one in found for name in unchanged) <= 1
    assert sum(one[name] == "same" for one in found for name in unchanged) >= 0.95 * 120


def test_a_detectable_loss_is_caught_about_nine_times_in_ten():
    losses = [follow_the_rule({"a": 1}, 0.04).cases[0].detectable for _ in range(60)]
    caught = [verdict_of(follow_the_rule({"a": 1 + loss}, 0.04)).exit_code == 1 for loss in losses]
    assert 0.75 <= sum(caught) / 60 < 1


def test_scarce_time_goes_to_the_suspect_first():
    scatter = [1.04, 0.96, 1.03, 0.97]
    cases = {"same": [1] * 4, "noisy": scatter, "suspect": [1.2 * f for f in scatter]}
    outcome = compare(*(pairs(name, factors) for name, factors in cases.items()))
    found = needs(outcome, {("prog", name): Spent(4, 1) for name in cases}, 64)
    assert {(need.key.name, need.rounds) for need in found} == {("noisy", 2), ("suspect", 2)}
    starts = {"prog": 0.1}
    assert [[key.name for key in due] for due in next_step(found, starts, 1)] == [["suspect"]] * 2
    assert [len(due) for due in next_step(found, starts, 100)] == [2, 2]


@pytest.mark.parametrize("flag", ["shared", "throttled"])
def test_disturbed_rows_are_left_out(flag):
    steady = [pairs(f"same{i}", [1] * 4) for i in range(9)]
    slower, disturbed = (pairs("a", [factor] * 8, flags=(flag,)) for factor in (4, 1))
    assert verdicts(compare(slower)) == {"a": "disturbed"}
    assert verdict_of(compare(slower, *steady)).exit_code == 125
    assert [verdict_of(compare(disturbed, *steady[:count])).exit_code for count in (8, 9)] == [
        125,
        0,
    ]
    outcome = compare(pairs("a", [1] * 8)[:4] + disturbed[4:])
    assert (verdicts(outcome), outcome.cases[0].pairs) == ({"a": "same"}, 4)
    assert f"4 of NEW's rows are `{flag}` and were left out" in outcome.notes[0]


def test_the_build_is_a_difference_and_the_temperature_is_none():
    def side(kind, celsius):
        build = {"type": kind, "optimized": kind == "Release"}
        context = {"build": build, "gpu_state": {"celsius": celsius, "power_cap_watts": 700}}
        return Results("file", context | {"platform": "amd", "device": {"name": "GPU"}}, {}, [], [])

    outcome = judging.compare(side("Release", 40), side("Debug", 60))
    assert [found.key for found in outcome.differences] == ["build.optimized", "build.type"]
    assert outcome.notes == ["NEW was built without optimization, so its figures are too slow."]
