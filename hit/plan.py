"""Decides which targets and tests are active on a platform, and names them."""

import os
import posixpath
from dataclasses import dataclass
from typing import TypeVar

from hit.blocks import directive_lines
from hit.diagnostics import HitError, Location
from hit.discover import Tree
from hit.parse import Directive, parse
from hit.platforms import Platform

MAX_TARGET_BYTES = 255


@dataclass(frozen=True)
class Target:
    name: str
    path: str  # <label>/<dir>/<name>, which identifies the target
    where: Location
    sources: list[str]
    options: list[str]
    link_options: list[str]
    has_kernels: bool
    depends: list[str]
    command: str | None  # for BUILD_CMD


@dataclass(frozen=True)
class Test:
    name: str
    where: Location
    folder: str  # <dir>
    executable: str  # <label>/<dir>/<executable>
    args: list[str]


@dataclass(frozen=True)
class Plan:
    targets: dict[str, Target]  # by path
    tests: dict[str, Test]  # by name
    excluded_paths: set[str]


_Entry = TypeVar("_Entry", Target, Test)


def _add(entries: dict[str, _Entry], key: str, entry: _Entry) -> None:
    if key in entries:
        kind = type(entry).__name__.lower()
        raise HitError(
            entry.where, f"duplicate {kind} '{entry.name}', first defined at {entries[key].where}"
        )
    entries[key] = entry


def _target(directive: Directive, prefix: str, platform: Platform) -> Target:
    name, *sources = directive.words
    if not {"", ".", ".."}.isdisjoint(name.split("/")):
        raise HitError(directive.where, f"the target '{name}' is not a name inside its folder")
    if len(os.fsencode(name)) > MAX_TARGET_BYTES:
        raise HitError(directive.where, f"the target is longer than {MAX_TARGET_BYTES} bytes")
    is_command = directive.kind == "BUILD_CMD"
    return Target(
        name=name,
        path=f"{prefix}/{name}",
        where=directive.where,
        sources=[] if is_command else sources,
        options=platform.compile_options(directive.groups),
        link_options=directive.groups.get("LINK_OPTIONS", []),
        has_kernels="NO_KERNELS" not in directive.groups,
        depends=directive.groups.get("DEPENDS", []),
        command=directive.command if is_command else None,
    )


def _test(directive: Directive, prefix: str, folder: str) -> Test:
    executable, *args = directive.words
    name = args.pop(0) if directive.kind == "TEST_NAMED" else executable + "".join(args)
    return Test(
        name=f"{prefix}/{name}.tst",
        where=directive.where,
        folder=folder,
        executable=posixpath.normpath(posixpath.join(prefix, executable)),
        args=args,
    )


def make_plan(tree: Tree, label: str, platform: Platform) -> Plan:
    plan = Plan({}, {}, set())
    tests = []
    for where, line in directive_lines(tree):
        directive = parse(where, line)
        if directive is None:
            continue
        folder = "/".join(where.file.parts[len(tree.root.parts) : -1])
        prefix = f"{label}/{folder}".rstrip("/")
        active = not platform.excludes(directive.groups)
        if directive.kind.startswith("BUILD"):
            target = _target(directive, prefix, platform)
            if active:
                _add(plan.targets, target.path, target)
            else:
                plan.excluded_paths.add(target.path)
        elif active:
            tests.append(_test(directive, prefix, folder))
    plan.excluded_paths.difference_update(plan.targets)
    for test in tests:
        if test.executable not in plan.excluded_paths:
            _add(plan.tests, test.name, test)
    return plan
