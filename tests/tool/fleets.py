"""Made-up fleets, and what `hipperf fleet` says about them."""

import json
import random

from judging import judged

from hipperf.cli import main

CASES = [f"case/{number}" for number in range(20)]


def result(rank, slowdown=lambda case, round: 1, rounds=3, noise=0.01, seed=0, **context):
    """Four GPUs a host."""
    generator = random.Random(f"{seed}/{rank}")
    rows = []
    for round in range(rounds):
        for case in CASES:
            time = 1000 * slowdown(case, round) * (1 + generator.expovariate(1 / noise))
            rows.append(
                {"name": case, "program": "p", "round": round, "real_time": time, "time_unit": "ns"}
            )
    device = {
        "name": "Model A",
        "id": rank % 4,
        "pci_address": f"0000:{rank % 4}a:00.0",
        "numa_node": rank % 4 // 2,
    } | context.pop("device", {})
    defaults = {"hipperf_format": 1, "platform": "amd", "host_name": f"node{rank // 4}"}
    return {"context": defaults | {"rank": rank, "device": device} | context, "benchmarks": rows}


def lose(document, section, which, reason="wrong data"):
    """Moves the rows that `which` picks to `skipped` or `failed`, or drops them for None."""
    lost = list(filter(which, document["benchmarks"]))
    document["benchmarks"] = [row for row in document["benchmarks"] if row not in lost]
    if section:
        keys = ("name", "program", "round")
        rows = [{key: row[key] for key in keys} | {"reason": reason} for row in lost]
        document[section] = document.get(section, []) + rows
    return document


class Fleet:
    def __init__(self, folder, capsys):
        self.folder, self.capsys = folder, capsys

    def write(self, *ranks, **settings):
        for rank in ranks:
            self.save(rank, result(rank, **settings))

    def save(self, name, document):
        """Only a file with readings gets findings, because that takes a process."""
        context = document["context"]
        has_readings = context.keys() & {"checkup", "environment"} or "link" in context["device"]
        self.path(name).write_text(json.dumps(judged(document) if has_readings else document))

    def path(self, rank):
        return self.folder / f"{rank}.json"

    def run(self, *options):
        code = main(["fleet", str(self.folder), *map(str, options)])
        captured = self.capsys.readouterr()
        return code, (captured.out + captured.err).splitlines()

    def tally(self, *options):
        """The exit code, and the first sentence of the closing line."""
        code, lines = self.run(*options)
        return code, lines[-1].partition(".")[0]

    def document(self, *options):
        return json.loads("".join(self.run(*options, "--format", "json")[1]))

    def verdicts(self, *options):
        """The exit code, and the verdicts other than ok by rank."""
        code, lines = self.run(*options, "--format", "json")
        gpus = [gpu for group in json.loads("".join(lines))["groups"] for gpu in group["gpus"]]
        return code, {gpu["rank"]: gpu["verdict"] for gpu in gpus if gpu["verdict"] != "ok"}
