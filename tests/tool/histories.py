"""Generated nightly histories: large ones with the noise of an H200, and small ones as files."""

import csv
import json
import random
from dataclasses import replace
from datetime import date, timedelta
from itertools import product
from pathlib import Path

import numpy as np

from hipperf.cli import main
from hipperf.history import findings, judging, machines, reading, robust
from hipperf.history.detection import detect
from hipperf.history.model import Figure, NightlyTable, Status, Traits
from hipperf.results.accepted import Accepted
from hipperf.results.dates import DAY
from hipperf.results.model import CaseKey
from hipperf.results.reader import from_document

HERE = Path(__file__).parent


def _rows(name):
    lines = (HERE / name).read_text().splitlines()
    return list(csv.reader(line for line in lines if not line.startswith("#")))


class Recording:
    """The 599 cases of h200_rounds.csv. The parts of a case's name stand in for its axes."""

    def __init__(self):
        rows = _rows("h200_rounds.csv")
        self.logs = np.log([list(map(float, times)) for _, *times in rows])
        facts = _rows("h200_programs.csv")
        self.cases, self.traits = [], {}
        for name, *_ in rows:
            _, program, is_cold = max(row for row in facts if row[0] <= name)
            self.cases.append(CaseKey(program, name))
            axes = tuple(f"part={part}" for part in dict.fromkeys(name.split("/")))
            self.traits[self.cases[-1]] = Traits(axes, is_cold == "cold")
        self.programs = sorted({case.program for case in self.cases})

    def of(self, program):
        return np.array([case.program == program for case in self.cases])

    def nights(self, generator, count=60, rounds=8, shift=0.02, deal="rounds"):
        """Returns log times by night, case and round.

        With `deal="rounds"`, each round is a recorded one, so cases move together as they did.
        With "programs" or "cases", each of those draws its own recorded round.
        """
        units = {
            "rounds": [0] * len(self.cases),
            "programs": [self.programs.index(case.program) for case in self.cases],
            "cases": range(len(self.cases)),
        }[deal]
        drawn = generator.integers(self.logs.shape[1], size=(count, max(units) + 1, rounds))
        logs = self.logs[np.arange(len(self.cases))[:, None], drawn[:, list(units)]]
        return logs + generator.normal(0, shift, (count, 1, 1))

    def changes(self, logs):
        """Returns what `hipperf history` finds in these nights, without writing them to files."""
        figures = [Figure(case) for case in self.cases]
        table = NightlyTable(figures, self.traits, np.exp(robust.of_rounds(logs)), logs.shape[2])
        return detect(table, 0.03)

    def exit_code(self, logs):
        """Returns the verdict on these nights, without writing them to files."""
        blank = replace(
            reading.summarize(from_document(result(0, cases=[]), "night")),
            figures=[Figure(case) for case in self.cases],
            is_disturbed=np.zeros(len(self.cases), bool),
            traits=self.traits,
            rounds=logs.shape[2],
        )
        files = [
            replace(blank, date=night * DAY, values=values)
            for night, values in enumerate(np.exp(robust.of_rounds(logs)))
        ]
        every = machines.of_files(files, by_host=False, since=-np.inf)
        found = findings.search(every, 0.03, Accepted())
        return judging.judge(every, found, [], 0.03, -np.inf, Accepted()).verdict.exit_code


def certain(found):
    return [change for change in found if change.status is not Status.SUSPECT]


# Three programs of eight cases, of which every second one is H2D.
CASES = [CaseKey(program, f"{program}/{number}") for program in "abc" for number in range(8)]


def day(night):
    return (date(2026, 1, 1) + timedelta(days=night)).isoformat()


def result(night, slowdown=lambda case, night: 1, cases=CASES, edit=None, seed=0, **context):
    """One night of three rounds, with a noise of 1% and a common shift of 1%.

    `edit(row, night)` may change a row, or return the section that it goes to instead.
    """
    generator = random.Random(f"{seed}/{night}")
    shift = generator.gauss(1, 0.01)
    sections = {"benchmarks": [], "failed": [], "skipped": [], "nowhere": []}
    for case, round in product(cases, range(3)):
        time = 1000 * shift * slowdown(case, night) * generator.gauss(1, 0.01)
        row = case._asdict() | {"round": round, "real_time": time, "time_unit": "ns"}
        row["axes"] = {"direction": "H2D" if case.name[-1] in "0246" else "D2H"}
        sections[(edit and edit(row, night)) or "benchmarks"].append(row)
    defaults = {"hipperf_format": 1, "platform": "amd", "device": {"name": "Model A"}}
    defaults |= {"date": f"{day(night)}T02:00:00+00:00", "host_name": "node"}
    own = {key: value(night) if callable(value) else value for key, value in context.items()}
    return {"context": defaults | own, **sections}


class Nights:
    """A folder of made-up nights, and what `hipperf history` says about it."""

    def __init__(self, folder, capsys):
        self.folder, self.capsys = folder / "nights", capsys
        self.folder.mkdir()

    def write(self, count=30, *arguments, prefix="", **settings):
        for night in range(count):
            document = result(night, *arguments, **settings)
            self.path(night, prefix).write_text(json.dumps(document))

    def path(self, night, prefix=""):
        """The names are in another order than the dates."""
        return self.folder / f"{prefix}{night * 37 % 101}.json"

    def run(self, *options):
        code = main(["history", str(self.folder), *map(str, options)])
        captured = self.capsys.readouterr()
        return code, captured.out + captured.err

    def document(self, *options):
        code, text = self.run(*options, "--format", "json")
        document = json.loads(text)
        assert document["exit_code"] == code
        return document

    def outline(self, *options):
        """Returns the exit code, and the status, kind, day and number of cases of each finding."""
        document = self.document(*options)
        return document["exit_code"], [
            (one["status"], one["kind"], one["date"][:10], len(one["cases"]))
            for one in document["changes"] + document["suspects"]
        ]


def step(first, factor=1.2, end=1000, of=lambda case: case.program == "a"):
    return lambda case, night: factor if first <= night < end and of(case) else 1
