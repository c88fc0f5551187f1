"""Estimates the error rates of `hipperf compare` from the recorded rounds of one unchanged build.

    python tests/trial/split_rounds.py --trials 200 --losses 5 30 100

Each trial splits the 16 rounds at random into OLD and NEW. It compares them as they are, and then
once for each loss, by which it multiplies NEW's times of one random warm case.
"""

import argparse
import csv
import random
from collections import Counter
from pathlib import Path

from hipperf.compare import judging
from hipperf.compare.model import REGRESSIONS
from hipperf.compare.subjects import verdict_of
from hipperf.results.model import Measurement, Results

CONTEXT = {"platform": "nvidia", "device": {"name": "H200"}}


def table(name):
    lines = (Path(__file__).parents[1] / "tool" / name).read_text().splitlines()
    return {key: cells for key, *cells in csv.reader(line for line in lines if line[0] != "#")}


TIMES = {name: list(map(float, cells)) for name, cells in table("h200_rounds.csv").items()}
STARTS = table("h200_programs.csv")
KINDS = {name: STARTS[max(start for start in STARTS if start <= name)] for name in TIMES}


def side(rounds, factors):
    cases = {}
    for name, (program, kind) in KINDS.items():
        times = [TIMES[name][number] * factors.get(name, 1) for number in rounds]
        flags = ("cold",) if kind == "cold" else ()
        cases[name] = [Measurement(name, program, i, t, t, flags) for i, t in enumerate(times)]
    return Results("trial", CONTEXT, cases, [], [])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--losses", type=float, nargs="*", default=[5, 30, 100], help="in percent")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    generator = random.Random(options.seed)
    warm = [name for name, (_, kind) in KINDS.items() if kind == "warm"]
    unchanged, caught, passed = Counter(), Counter(), Counter()
    for _ in range(options.trials):
        rounds = generator.sample(range(16), k=16)
        old = side(rounds[:8], {})
        unchanged[verdict_of(judging.compare(old, side(rounds[8:], {}))).exit_code] += 1
        for loss in options.losses:
            name = generator.choice(warm)
            outcome = judging.compare(old, side(rounds[8:], {name: 1 + loss / 100}))
            caught[loss] += any(c.name == name and c.verdict in REGRESSIONS for c in outcome.cases)
            passed[loss] += verdict_of(outcome).exit_code == 0
    print(f"With no change, {unchanged[0]} of {options.trials} passed, {unchanged[1]} failed.")
    for loss in options.losses:
        print(f"A loss of {loss:g}% was caught in {caught[loss]}, and passed in {passed[loss]}.")


if __name__ == "__main__":
    main()
