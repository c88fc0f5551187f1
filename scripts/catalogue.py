#!/usr/bin/env python3
"""Prints docs/catalogue.md from the programs of a host build.

python3 scripts/catalogue.py build-test/host > docs/catalogue.md
"""

import itertools
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SOURCES = Path(__file__).resolve().parents[1] / "perftests"
MOST_LISTED_AMOUNTS = 6
INTRODUCTION = """# Catalogue of programs

This page says what each program measures, and lists the axes that select its cases, as in
`build/hipPerfMemcpy1D --axis direction=H2D --axis bytes=4MiB`. Each heading links to the program's
source, which has the details. `scripts/catalogue.py` generates the page from the programs.

The values are those of the [host platform](host-platform.md), which has two devices and one NUMA
node. Several programs use larger sizes on a GPU, and `--list` shows the cases of your own machine.
"""


def _cases(program: Path) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "cases.json")
        subprocess.run([program, "--list", "--json", file], check=True, stdout=subprocess.DEVNULL)
        cases: list[dict[str, Any]] = json.loads(file.read_bytes())["cases"]
    # Other machines have more NUMA nodes, and the page must be the same on all.
    return [case for case in cases if case["axes"].get("node", "0") == "0"]


def _amount(value: int, unit: str) -> str:
    for larger in ("KiB", "MiB", "GiB") if unit == "B" else ():
        if value % 1024 != 0:
            break
        value, unit = value // 1024, larger
    return f"{value}{unit}"


def _values(values: list[Any], unit: str) -> str:
    if isinstance(values[0], str):
        return ", ".join(values)
    amounts = [_amount(value, unit) for value in sorted(values)]
    if len(amounts) > MOST_LISTED_AMOUNTS:
        return f"{len(amounts)} values from {amounts[0]} to {amounts[-1]}"
    return ", ".join(amounts)


def _section(source: Path, build: Path) -> Iterator[str]:
    """The comment at the top of a program's source says what it measures."""
    comment = itertools.takewhile(
        lambda line: line.startswith("//"), source.read_text("utf-8").split("\n")
    )
    cases = _cases(build / source.stem)
    yield f"### [{source.stem}](../{source.relative_to(SOURCES.parent)})\n"
    yield from (line.removeprefix("//").strip() for line in comment)
    yield f"\nIts first case is `{cases[0]['name']}`.\n"
    units = {name: unit for case in cases for name, unit in case["axis_units"].items()}
    for axis in dict.fromkeys(name for case in cases for name in case["axes"]):
        values = dict.fromkeys(case["axes"][axis] for case in cases if axis in case["axes"])
        yield f"- `{axis}`: {_values(list(values), units.get(axis, ''))}"
    yield ""


def page(build: Path) -> str:
    lines = [INTRODUCTION]
    sources = sorted(SOURCES.glob("*/hipPerf*.cpp"))
    for group, members in itertools.groupby(sources, lambda source: source.parent.name):
        lines.append(f"## Group `{group}`\n")
        for source in members:
            lines += _section(source, build)
    return "\n".join(lines)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.stdout.buffer.write(page(Path(sys.argv[1]).absolute()).encode())
