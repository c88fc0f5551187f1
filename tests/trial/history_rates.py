"""Measures how often `hipperf history` is right about generated histories of 60 nights.

    python tests/trial/history_rates.py --trials 200 --rounds 8 --shift 2

Each round of a night is one of the recorded H200 rounds, and each night has a normally distributed
shift that is common to all its cases. A change is planted in a program chosen at random, or in all
cases. It counts as found if it is the only finding, still stands, and names at least half of the
changed warm cases, which make up at least half of its cases. A step must also be dated to within
one night. On a bad night, each case takes from 1 to 2.7 times as long, which must give no finding.
Two scenarios count the histories that give the exit code 0. In "pass" nothing has changed, and in
"last-night" a program chosen at random takes twice as long on the last night.
"""

import argparse
import sys
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tool"))
from histories import Recording, certain

from hipperf.history.model import Status

NIGHTS = 60
STEP, DRIFT = 0.10, 0.15
FIRST_STEP, LEAST_AGE = 5, 10
VERDICTS = ("pass", "last-night")
SCENARIOS = ("unchanged", "step", "drift", "step-all", "drift-all", "bad-night", *VERDICTS)
QUIET = ("unchanged", "bad-night")


def why_missed(found, changed, warm, night):
    if len(found) != 1:
        return "several findings" if found else "no finding"
    [change] = found
    right = changed[list(change.sizes)].sum()
    if change.status is not Status.STANDS:
        return change.status.value
    if 2 * right < max((changed & warm).sum(), len(change.sizes)):
        return "wrong cases"
    if night and not (change.shape.is_step and abs(change.shape.start - night) <= 1):
        return "wrong night"
    return None


def run(recording, scenario, rounds, shift, options):
    generator = np.random.default_rng([options.seed, SCENARIOS.index(scenario), rounds, shift])
    warm = np.array([not recording.traits[case].is_cold for case in recording.cases])
    missed, remarks = Counter(), Counter()
    for _ in range(options.trials):
        logs = recording.nights(generator, NIGHTS, rounds, shift / 100, options.deal)
        program = "all" if scenario.endswith("all") else generator.choice(recording.programs)
        changed = recording.of(program) | (program == "all")
        night = None
        if scenario.startswith("step"):
            night = generator.integers(FIRST_STEP, NIGHTS - LEAST_AGE + 1)
            logs[night:, changed] += np.log1p(STEP)
        elif scenario.startswith("drift"):
            logs[:, changed] += np.log1p(np.linspace(0, DRIFT, NIGHTS))[:, None, None]
        elif scenario == "bad-night":
            logs[generator.integers(NIGHTS - 1)] += generator.uniform(0, 1, (len(changed), 1))
        elif scenario in VERDICTS:
            logs[-1, changed] += np.log(2 if scenario == "last-night" else 1)
            if code := recording.exit_code(logs):
                missed[f"exit code {code}"] += 1
            continue
        everything = recording.changes(logs)
        found = certain(everything)
        if scenario in QUIET:
            remarks["had a suspect"] += len(everything) > len(found)
            missed.update(
                f"false: {recording.cases[next(iter(one.sizes))].name}" for one in found[:1]
            )
        elif why := why_missed(found, changed, warm, night):
            missed[f"{program}: {why}"] += 1
        elif not night:
            remarks["were called a step"] += found[0].shape.is_step
    count, what = options.trials - missed.total(), "passed" if scenario in VERDICTS else "found"
    if scenario in QUIET:
        count, what = missed.total(), "gave a finding"
    notes = "".join(f", {number} {remark}" for remark, number in remarks.items())
    print(f"{rounds} rounds, shift {shift}%, {scenario}: {count} of {options.trials} {what}{notes}")
    if options.misses:
        print("".join(f"    {number} {why}\n" for why, number in missed.most_common()), end="")
    sys.stdout.flush()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--rounds", type=int, nargs="+", default=[8], help="of a night")
    parser.add_argument("--shift", type=int, nargs="+", default=[2], help="its deviation, in %%")
    parser.add_argument("--scenarios", choices=SCENARIOS, nargs="+", default=SCENARIOS)
    parser.add_argument("--deal", choices=("rounds", "programs", "cases"), default="rounds")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--misses", action="store_true", help="list what went wrong")
    options = parser.parse_args()
    recording = Recording()
    for rounds, shift, scenario in product(options.rounds, options.shift, options.scenarios):
        run(recording, scenario, rounds, shift, options)


if __name__ == "__main__":
    main()
