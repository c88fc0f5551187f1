"""Checks that a plan can be built: its sources exist and its dependencies have an order."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from hit.diagnostics import HitError
from hit.plan import Plan, Target

MAX_DEPENDENCY_DEPTH = 250  # CMake needs seconds for this, and a minute or more for 1000


def source_files(plan: Plan, provided: Collection[Path]) -> dict[str, list[Path]]:
    """Each target's sources, less those that the library linked into every target holds."""
    real_folder = cache(os.path.realpath)

    @cache
    def locate(folder: Path, source: str) -> Path:
        parent, name = os.path.split(folder / source)
        path = Path(real_folder(parent), name)
        return Path(os.path.realpath(path)) if os.path.islink(path) else path  # noqa: PTH114

    return {path: _own_sources(t, locate, provided) for path, t in plan.targets.items()}


def _own_sources(
    target: Target, locate: Callable[[Path, str], Path], provided: Collection[Path]
) -> list[Path]:
    files: dict[Path, None] = {}
    folder = target.where.file.parent
    for source in target.sources:
        path = locate(folder, source)
        # Unlike pathlib's tests, those of os.path do not raise on an overlong name.
        if os.path.isfile(path):  # noqa: PTH113
            if path not in provided:
                files[path] = None
        # A tree outside this repository names the provided sources by a path that leads nowhere.
        elif not any(path.parts[-2:] == known.parts[-2:] for known in provided):
            raise HitError(target.where, f"missing source '{source}'")
    if not files and target.command is None:
        raise HitError(target.where, f"the target '{target.name}' has no source of its own")
    return list(files)


def check_outputs(plan: Plan) -> None:
    for test in plan.tests.values():
        if "\\" in test.executable:
            cause = f"ctest cannot start '{test.executable}', which has a backslash in its path"
            raise HitError(test.where, cause)
    for folder in sorted({posixpath.dirname(path) for path in plan.targets}):
        for taken in (folder, *map(str, Path(folder).parents)):
            target = plan.targets.get(taken)
            if target and target.command is None:
                cause = f"the target '{target.name}' has the name of a folder of targets"
                raise HitError(target.where, cause)


def _edges(plan: Plan) -> dict[str, list[str]]:
    active = defaultdict(list)
    for target in plan.targets.values():
        active[target.name].append(target.path)
    # Every ending of an excluded path: c, b/c, a/b/c.
    excluded = {
        path.split("/", folders)[-1]
        for path in plan.excluded_paths
        for folders in range(1, path.count("/") + 1)
    }

    def find(target: Target, name: str) -> list[str]:
        """The path, or nothing if the target of that name is excluded."""
        sibling = posixpath.normpath(target.path.removesuffix(target.name) + name)
        if sibling in plan.targets:
            return [sibling]
        if sibling in plan.excluded_paths:
            return []
        if len(active[name]) > 1:
            raise HitError(target.where, f"ambiguous dependency '{name}'")
        if not active[name] and name not in excluded:
            raise HitError(target.where, f"unknown dependency '{name}'")
        return active[name]

    return {
        path: [needed for name in target.depends for needed in find(target, name)]
        for path, target in plan.targets.items()
    }


def dependencies(plan: Plan) -> dict[str, list[str]]:
    """Each target's path with the paths that it waits for, dependencies first."""
    edges = _edges(plan)
    depths: dict[str, int] = {}
    try:
        for path in TopologicalSorter(edges).static_order():
            depths[path] = max((depths[needed] + 1 for needed in edges[path]), default=0)
            if depths[path] > MAX_DEPENDENCY_DEPTH:
                cause = f"dependencies more than {MAX_DEPENDENCY_DEPTH} deep"
                raise HitError(plan.targets[path].where, cause)
    except CycleError as error:
        cycle = [plan.targets[path] for path in error.args[1]]
        names = " -> ".join(target.name for target in cycle)
        raise HitError(cycle[0].where, f"dependency cycle: {names}") from error
    return {path: edges[path] for path in depths}
