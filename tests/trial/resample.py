"""Estimates the error rates of `hipperf ab` from the saved files of a build against itself.

    python tests/trial/resample.py old.json new.json --round-seconds 30 --trials 200

Each trial deals the recorded pairs of processes anew, multiplies NEW's times of one random warm
case by the loss, and follows ab's own rules for further rounds on a simulated clock.
"""

import argparse
import dataclasses
import random
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from hipperf.ab import priorities, rounds
from hipperf.compare import judging, wording
from hipperf.compare.model import REGRESSIONS, UNDECIDED
from hipperf.compare.subjects import verdict_of
from hipperf.compare.times import LADDER
from hipperf.grouping import grouped
from hipperf.results import reader
from hipperf.results.model import REACH_KEY, Results

JUDGING_SECONDS = 0.5


class Recording:
    """The pairs of each case, by the run and round that they come from."""

    def __init__(self, paths):
        self.pairs = defaultdict(dict)
        self.seconds = {}
        self.sharing = set()
        for run, files in enumerate(zip(paths[::2], paths[1::2], strict=True)):
            old, new = map(reader.read, files)
            self.context = new.context
            for name in old.cases.keys() & new.cases.keys():
                olds = {row.round: row for row in old.cases[name]}
                for row in new.cases[name]:
                    if row.round in olds:
                        key = row.key
                        self.pairs[key][run, row.round] = olds[row.round], row
                        both = (rounds.pair_seconds(one.row) for one in (olds[row.round], row))
                        self.seconds.setdefault(key, max(both))
                        self.sharing |= {key.program} if row.row.get("shared_process") else set()
        self.pairs = dict(sorted(self.pairs.items()))
        self.first_rounds = sorted(set.intersection(*map(set, self.pairs.values())))
        self.warm = [
            key
            for key, pairs in self.pairs.items()
            if "cold" not in pairs[self.first_rounds[0]][0].flags
        ]


class Trial:
    def __init__(self, recording, losses, generator):
        self.recording, self.losses, self.generator = recording, losses, generator
        self.rows = defaultdict(list), defaultdict(list)
        self.rounds = Counter()

    def run_pair(self, keys, source=None):
        """The cases of a process take one recorded round if they can, as they move together."""
        program = keys[0][0]
        number = self.rounds[program]
        self.rounds[program] += 1
        source = source or self.generator.choice(list(self.recording.pairs[keys[0]]))
        for key in keys:
            pairs = self.recording.pairs[key]
            chosen = source if source in pairs else self.generator.choice(list(pairs))
            # The sides are the same build, so they may swap names, and thus take turns to start.
            old, new = pairs[chosen][:: 1 if (chosen[1] + number) % 2 == 0 else -1]
            if factor := self.losses.get(key):
                times = {name: getattr(new, name) * factor for name in ("p10", "median", "p99")}
                new = replace(new, slices=tuple(time * factor for time in new.slices), **times)
            for rows, row in zip(self.rows, (old, new), strict=True):
                rows[key].append(replace(row, round=number, pair=f"{program} {number}"))

    def judge(self, reach, min_effect):
        context = self.recording.context | {REACH_KEY: reach}
        sides = [
            Results("trial", context, {name: own for (_, name), own in rows.items()}, [], [])
            for rows in self.rows
        ]
        return judging.compare(*sides, min_effect)

    def run(self, options):
        recording, round_seconds = self.recording, options.round_seconds
        programs = defaultdict(list)
        for key in recording.pairs:
            programs[key.program].append(key)
        first = rounds.first_round_count(round_seconds, options.budget)
        sources = self.generator.sample(recording.first_rounds, len(recording.first_rounds))
        for source in [*sources, None][:first]:
            for keys in programs.values():
                self.run_pair(keys, source)
        left = options.budget - first * round_seconds
        # What the cases and the processes leave of a round is spread over the programs.
        starts = {
            name: options.start_seconds * (name not in recording.sharing) for name in programs
        }
        rest = round_seconds - sum(recording.seconds.values()) - sum(starts.values())
        starts = {name: own + rest / len(programs) for name, own in starts.items()}
        reach = first + int(rounds.SUSPECTS_SHARE * left * len(programs) / round_seconds)
        while True:
            outcome = self.judge(reach, options.min_effect)
            spent = {
                key: priorities.Spent(len(rows), recording.seconds[key])
                for key, rows in self.rows[1].items()
            }
            needs = priorities.needs(outcome, spent, LADDER[-1])
            if left <= 0 or not needs:
                return outcome
            left -= JUDGING_SECONDS
            for due in priorities.next_step(needs, starts, left):
                by_program = grouped(due, lambda key: key.program)
                left -= options.start_seconds * (not recording.sharing.isdisjoint(by_program))
                for program, own in by_program.items():
                    keys = self.with_earlier_cases(
                        {key: due[key] for key in own}, programs[program]
                    )
                    left -= starts[program] + sum(recording.seconds[key] for key in keys)
                    if left > 0:
                        self.run_pair(keys)

    def with_earlier_cases(self, due, keys):
        index = {key: self.rows[1][key][0].index for key in keys}
        last = max((index[key] for key, with_earlier in due.items() if with_earlier), default=-1)
        return [*due, *(key for key in keys if index[key] <= last and key not in due)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="OLD and NEW of each run")
    parser.add_argument("--round-seconds", type=float, required=True, help="of a first round")
    parser.add_argument("--start-seconds", type=float, default=0.5, help="of a pair of processes")
    parser.add_argument("--min-effect", type=float, default=3, help="in percent")
    parser.add_argument("--budget", type=float, default=rounds.DEFAULT_BUDGET_SECONDS)
    parser.add_argument("--loss", type=float, default=5, help="in percent")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    recording = Recording(options.files)
    generator = random.Random(options.seed)
    caught, missed, alarms, passes, decided = 0, 0, 0, 0, []
    for _ in range(options.trials):
        planted = generator.choice(recording.warm)
        trial = Trial(recording, {planted: 1 + options.loss / 100}, generator)
        outcome = trial.run(options)
        cases = outcome.cases
        blamed = {case.key for case in cases if case.verdict in REGRESSIONS}
        warm = [case for case in cases if case.is_case and not case.is_cold]
        [own] = [case for case in warm if case.key == planted]
        caught += own.verdict in REGRESSIONS
        alarms += bool(blamed - {planted})
        missed += verdict_of(outcome).exit_code == 0
        unchanged = [case for case in cases if case.key != planted]
        passes += verdict_of(dataclasses.replace(outcome, cases=unchanged)).exit_code == 0
        decided.append(fmean(case.verdict not in UNDECIDED for case in warm))
        if own.verdict not in REGRESSIONS:
            print(f"missed: {own.name}: {own.verdict.value} after {own.new_rounds} rounds")
        for case in (case for case in cases if case.key in blamed - {planted}):
            if case.verdict in REGRESSIONS:
                print(
                    f"false alarm: {wording.label(case)} after {case.new_rounds} rounds:", end=" "
                )
                print(wording.summary(outcome, case))
    print(f"Of {options.trials} trials, {caught} caught the loss and {alarms} had a false alarm.")
    print(f"{missed} passed despite the loss. The unchanged cases alone passed in {passes}.")
    print(f"On average {fmean(decided):.1%} of the warm cases were decided.")


if __name__ == "__main__":
    main()
