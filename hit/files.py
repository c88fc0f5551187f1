"""Checks a plan's files: its sources exist, and its outputs can be made and run."""

import os
import posixpath
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

from hit.diagnostics import HitError
from hit.plan import Plan, Target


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
