"""Measures how often `hipperf fleet` is right about fleets that are dealt from a recording.

    python tests/trial/fleet_rates.py a.json b.json --sizes 3 8 64 --trials 200

The recording is one or more result files of one healthy GPU and one build. Each GPU of a fleet gets
three of its rounds. A round of a program is dealt whole, because a slow process slows many cases,
and is dealt again only when the others are used up. Each fleet is judged as it is, and then with
one warm case of one GPU doubled, both chosen at random. The doubling counts as caught if that GPU
is called slow or suspect.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from dataclasses import replace
from math import inf
from pathlib import Path

from hipperf.fleet import joining, ranking, runs
from hipperf.fleet.standing import VERDICTS
from hipperf.results import reader

ROUNDS = 3
TOLERANCE = 0.1


def read_recording(paths, pattern, left_out):
    """Returns each program's processes, as the time of each warm case that the process measured."""
    programs = defaultdict(lambda: defaultdict(dict))
    for path in paths:
        for name, rows in reader.read(path).cases.items():
            if re.search(pattern, name) and name not in left_out:
                for row in rows:
                    if "cold" not in row.flags and not row.disturbances:
                        programs[row.program][path, row.round][row.key] = row.p10
    # The further rounds of `hipperf ab` repeat only some cases.
    return [
        [one for one in processes.values() if len(one) == max(map(len, processes.values()))]
        for processes in programs.values()
    ]


def deal(generator, recording, size):
    """Returns the times of each GPU."""
    fleet = [{} for _ in range(size)]
    for processes in recording:
        deck = []
        for times in fleet:
            if len(deck) < ROUNDS:
                deck = generator.sample(processes, len(processes))
            hand, deck = deck[:ROUNDS], deck[ROUNDS:]
            times |= {case: [process[case] for process in hand] for case in hand[0]}
    return fleet


def verdicts(fleet):
    """Returns the verdict of each GPU, in the order of the fleet."""
    context = {"hipperf_format": 1, "platform": "amd", "device": {"name": "GPU"}}
    empty = reader.from_document({"context": context, "benchmarks": []}, "dealt")
    blank = runs.summarize(empty)
    files = [
        replace(blank, times=times, place=blank.place._replace(rank=rank))
        for rank, times in enumerate(fleet)
    ]
    [group] = ranking.rank(joining.join(files, inf), TOLERANCE, inf)
    return [one.verdict for one in sorted(group.standings, key=lambda one: one.gpu.place.rank)]


def run(recording, size, trials, seed):
    generator, healthy, caught = random.Random(f"{seed}/{size}"), Counter(), 0
    for _ in range(trials):
        fleet = deal(generator, recording, size)
        healthy[min(verdicts(fleet), key=VERDICTS.index)] += 1
        sick = generator.randrange(size)
        case = generator.choice(list(fleet[sick]))
        fleet[sick][case] = [2 * time for time in fleet[sick][case]]
        caught += verdicts(fleet)[sick] in ("slow", "suspect")
    passed = healthy.pop("ok", 0)
    others = "".join(f", {count} {verdict}" for verdict, count in healthy.most_common())
    print(f"{size} GPUs, {trials} fleets: {passed} passed{others}; {caught} doublings caught")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path, nargs="+")
    parser.add_argument("--filter", default="", help="only cases whose name holds a match")
    parser.add_argument("--without", type=Path, help="a file that lists cases to leave out")
    parser.add_argument("--sizes", type=int, nargs="+", default=[3, 4, 8, 16])
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    left_out = options.without.read_text().split() if options.without else []
    recording = read_recording(options.recording, options.filter, left_out)
    for size in options.sizes:
        run(recording, size, options.trials, options.seed)


if __name__ == "__main__":
    main()
