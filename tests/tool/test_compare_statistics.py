"""The statistics of a comparison, against SciPy and on a GPU's rounds."""

import csv
import random
import re
from pathlib import Path

import numpy as np
import pytest
import scipy

from hipperf import stats
from hipperf.ab.priorities import suspects
from hipperf.compare import judging
from hipperf.compare.subjects import verdict_of
from hipperf.results.model import Measurement, Results

# The recorded cases whose rows have the flag `cold`
COLD = re.compile("(launch|heap)/first|/cold/|/initial/|^module/")


def results_of(cases):
    measured = {
        name: [
            Measurement(name, "p", i, time, time, ("cold",) * bool(COLD.search(name)), {})
            for i, time in enumerate(times)
        ]
        for name, times in cases.items()
    }
    return Results("file", {"platform": "amd", "device": {"name": "GPU"}}, measured, [], [])


def compare(old, new):
    return judging.compare(results_of(old), results_of(new))


@pytest.mark.parametrize("seed", range(5))
def test_untrimmed_rounds_give_welchs_test(seed):
    generator = np.random.default_rng(seed)
    old, new = generator.normal(5, 0.1, 4), generator.normal(5.2, 0.3, 5)
    shift = stats.trimmed_mean(new) - stats.trimmed_mean(old)
    expected = scipy.stats.ttest_ind(new - 0.03, old, equal_var=False, alternative="greater")
    assert shift.p_above(0.03) == pytest.approx(expected.pvalue)
    low, high = shift.interval()
    assert [shift.p_above(low), shift.p_above(high)] == pytest.approx([0.05, 0.95])


def test_holm_steps_down_and_stops_at_the_first_miss():
    assert stats.holm({"a": 0.012, "b": 0.016, "c": 0.03, "d": 0.04}) == {"a", "b"}
    assert stats.holm({"a": 0.013, "b": 0.016, "c": 0.02, "d": 0.04}) == set()


def test_suspects_are_the_cases_that_more_rounds_could_change():
    steady, noisy = [100] * 5, [100, 140, 80, 120, 90]
    old = {"slow": steady, "maybe": noisy, "noisy": noisy, "same": steady, "few": [1], "gone": [1]}
    new = old | {"slow": [120] * 5, "maybe": [time * 1.1 for time in noisy]}
    del new["gone"]
    assert [key.name for key in suspects(compare(old, new))] == ["slow", "maybe", "few"]


@pytest.mark.parametrize(
    ("cases", "needed"), [(12, 4), (13, 5), (51, 5), (52, 6), (205, 7), (820, 8)]
)
def test_more_cases_need_more_rounds(cases, needed):
    for rounds, code in (needed - 1, 125), (needed, 0):
        side = {f"case{i}": [100] * rounds for i in range(cases)}
        assert verdict_of(compare(side, side)).exit_code == code


def test_no_number_of_cases_needs_more_than_eight_rounds():
    assert stats.rounds_needed(10**6) == 8


def test_real_rounds_raise_few_false_alarms_and_show_detectable_losses():
    lines = (Path(__file__).parent / "h200_rounds.csv").read_text().splitlines()
    rows = csv.reader(line for line in lines if not line.startswith("#"))
    measured = {name: list(map(float, times)) for name, *times in rows}
    generator = random.Random(1)

    def side(rounds, losses):
        return {
            name: [times[i] * (1 + losses.get(name, 0)) for i in rounds]
            for name, times in measured.items()
        }

    false_alarms, caught = 0, 0
    for _ in range(12):
        # Whole rounds are dealt, so that cases that were disturbed together stay together.
        rounds = generator.sample(range(16), k=16)
        old = side(rounds[:8], {})
        unchanged = compare(old, side(rounds[8:], {}))
        false_alarms += verdict_of(unchanged).exit_code != 0
        chosen = generator.sample(unchanged.needed, k=25)
        planted = {case.name: case.detectable for case in chosen}
        cases = compare(old, side(rounds[8:], planted)).cases
        caught += sum(case.verdict.value == "slower" and case.name in planted for case in cases)
    assert false_alarms <= 1
    assert 0.8 < caught / (12 * 25) < 0.97
