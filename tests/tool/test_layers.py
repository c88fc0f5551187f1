"""The folders of the tool depend on each other in one direction, and no class name repeats."""

import ast
from collections import Counter
from pathlib import Path

import hipperf
from hipperf.cli import COMMANDS

ROOT = Path(hipperf.__file__).parent
NODES = [
    (path.relative_to(ROOT), node)
    for path in sorted(ROOT.rglob("*.py"))
    for node in ast.walk(ast.parse(path.read_bytes()))
]
# The folders that each folder may import. Any of them may import the modules beside cli.py.
SHARED = ["files", "processes", "results", "render"]
MAY_USE = {name: SHARED[:place] for place, name in enumerate(SHARED)}
MAY_USE |= dict.fromkeys(COMMANDS, SHARED) | {"ab": [*SHARED, "run", "compare"]}
MAY_USE |= {"list": [*SHARED, "run"], "__init__.py": ["results", "compare"]}


def test_a_command_uses_only_the_shared_folders():
    wrong = []
    for path, node in NODES:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("hipperf"):
            own = path.parts[0]
            for name in node.names:
                used = f"{node.module}.{name.name}".split(".")[1]
                if used in MAY_USE and used not in [own, *MAY_USE.get(own, ["files"])]:
                    wrong.append(f"{path} uses {used}")
    assert wrong == []


def test_no_two_classes_have_one_name():
    names = Counter(node.name for _, node in NODES if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []
