"""Puts the targets of a plan in the order of their dependencies."""

import posixpath
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter

from hit.diagnostics import HitError
from hit.plan import Plan, Target

MAX_DEPENDENCY_DEPTH = 250  # CMake needs seconds for this, and a minute or more for 1000


def _edges(plan: Plan) -> dict[str, list[str]]:
    active = defaultdict(list)
    for target in plan.targets.values():
        active[target.name].append(target.path)
    # A dependency may name any ending of a path, so the excluded a/b/c gives c, b/c and a/b/c.
    excluded = {
        path.split("/", folders)[-1]
        for path in plan.excluded_paths
        for folders in range(1, path.count("/") + 1)
    }

    def find(target: Target, name: str) -> list[str]:
        """Returns a list with the dependency's path, which is empty if it is excluded."""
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
    """Maps each target's path to the paths that it waits for, with dependencies first."""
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
