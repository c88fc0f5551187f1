"""Scores the gains that `hipperf explain` predicts against those measured without the profiler.

    python tests/trial/explain_gains.py FOLDER [--machine FILE] [--suffix=-stack]

record_traces.py makes the folder. A remedy that is not listed counts as a prediction of 0. The
exit code is 1 if the median error is over 8 points, if any is over 20, or if a workload that has
nothing to gain gets a remedy.
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import median

from hipperf.explain import analysis, kineto
from hipperf.results import reader

MEDIAN_POINTS, WORST_POINTS = 8, 20
NOTHING_TO_GAIN = 0.02


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--machine", type=Path)
    parser.add_argument("--suffix", default="", help="-stack for the traces with Python's stacks")
    options = parser.parse_args()
    machine = reader.read(options.machine) if options.machine else None
    errors, needless = [], []
    print(f"{'Workload':24} {'Remedy':10} True  Predicted  Error  Replay  Others")
    for name, truth in json.loads((options.folder / "truth.json").read_text()).items():
        trace = kineto.read(options.folder / f"{name}{options.suffix}.json.gz")
        found = analysis.explain(trace, machine)
        savings = {gain.remedy.kind: gain.saving for gain in found.gains}
        true = 1 - truth["step_us_after"] / truth["step_us"]
        remedy = truth["remedy"] if true > NOTHING_TO_GAIN else None
        predicted = savings.pop(remedy, 0)
        if remedy:
            errors.append(100 * abs(predicted - true))
        elif savings:
            needless.append(name)
        others = [f"{kind} {saving:.0%}" for kind, saving in savings.items()]
        others += [f"{kind} not estimated" for kind in found.not_estimated]
        others += ["GPU-bound"] * found.is_busy + [found.refusal] * bool(found.refusal)
        print(
            f"{name:24} {remedy or 'none':10} {true:4.0%} {predicted:10.0%} "
            f"{100 * (predicted - true):+6.1f} {found.replay_error:7.1%}  {', '.join(others)}"
        )
    print(
        f"Of {len(errors)} workloads with a remedy, the median error is {median(errors):.1f} "
        f"points and the worst {max(errors):.1f}. Needless remedies: {len(needless)}."
    )
    return int(median(errors) > MEDIAN_POINTS or max(errors) > WORST_POINTS or bool(needless))


if __name__ == "__main__":
    sys.exit(main())
