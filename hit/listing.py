"""A plan as `python3 -m hit list` prints it."""

import json

from hit.diagnostics import Location
from hit.plan import Plan


def _entry(name: str, where: Location, **more: object) -> dict[str, object]:
    return {"name": name, "file": str(where.file), "line": where.line, **more}


def _listing(plan: Plan) -> dict[str, list[dict[str, object]]]:
    return {
        "targets": [
            _entry(t.name, t.where, path=t.path, options=t.options, link_options=t.link_options)
            for t in plan.targets.values()
        ],
        "tests": [
            _entry(t.name, t.where, executable=t.executable, args=t.args)
            for t in plan.tests.values()
        ],
    }


def as_json(plan: Plan) -> str:
    return json.dumps(_listing(plan), indent=2) + "\n"


def as_lines(plan: Plan) -> str:
    return "".join(
        f"{entry['file']}:{entry['line']}: {kind[:-1]} {entry['name']}\n"
        for kind, entries in _listing(plan).items()
        for entry in entries
    )
