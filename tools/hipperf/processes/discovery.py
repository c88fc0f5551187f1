"""Finds the programs of a build folder or an installation."""

import argparse
import os
from fnmatch import fnmatchcase
from pathlib import Path
from stat import S_ISDIR

from hipperf import arguments
from hipperf.errors import UserError

LAYOUT = "performance_tests/**/*"
IN_INSTALLATION = "lib/hipperf"
# These files are no programs, although linkers mark them as executable.
CODE_OBJECT_SUFFIXES = {".co", ".code", ".cubin", ".fatbin", ".hsaco", ".ptx", ".so"}


def add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=arguments.path,
        help="a build folder or an installation (., ./build, or on PATH)",
    )


def add_program_choice(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--programs",
        type=arguments.names,
        action="extend",
        default=[],
        metavar="LIST",
        help="names of programs or groups, with commas between them; * is a wildcard",
    )


def _programs_in(folder: Path) -> list[Path]:
    return [
        path
        for root in (folder, folder / IN_INSTALLATION)
        for path in sorted(root.resolve().glob(LAYOUT))
        if path.is_file() and os.access(path, os.X_OK) and path.suffix not in CODE_OBJECT_SUFFIXES
    ]


def _default_programs() -> list[Path]:
    builds = [Path(), Path("build")]
    # An installation must not be measured in place of a build that has failed.
    configured = any((build / "CMakeCache.txt").exists() for build in builds)
    prefixes = [] if configured else _prefixes_on_path()
    return next(filter(None, map(_programs_in, builds + prefixes)), [])


def _prefixes_on_path() -> list[Path]:
    prefixes = [Path(os.path.realpath(entry)).parent for entry in os.get_exec_path()]
    # Path.is_dir() would raise an error for a folder that we may not read. os.path.isdir does not.
    return [prefix for prefix in prefixes if os.path.isdir(prefix / IN_INSTALLATION)]


def find_programs(folder: Path | None) -> dict[str, Path]:
    """Returns the absolute path of each program, by its name."""
    try:
        if folder is not None and not S_ISDIR(folder.stat().st_mode):
            raise UserError(f"{folder}: not a folder")
        paths = _programs_in(folder) if folder else _default_programs()
    except FileNotFoundError as error:
        raise UserError(f"{error.filename}: no such folder") from error
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}") from error
    if not paths:
        raise UserError(
            f"no programs at performance_tests/<group>/<name> in {folder or '. or ./build'}: "
            "name a build folder in which `make perf` has run, or an installation's prefix"
        )
    programs: dict[str, Path] = {}
    for path in paths:
        if programs.setdefault(path.name, path) != path:
            raise UserError(f"two programs have one name: {programs[path.name]} and {path}")
    return programs


def choose_programs(builds: list[dict[str, Path]], patterns: list[str]) -> list[dict[str, Path]]:
    """Keeps the programs whose name or group matches. Each pattern must match in some build."""

    def matches(path: Path, pattern: str) -> bool:
        return fnmatchcase(path.name, pattern) or fnmatchcase(path.parent.name, pattern)

    for pattern in patterns:
        if not any(matches(path, pattern) for build in builds for path in build.values()):
            raise UserError(f"--programs: no program or group matches {pattern!r}")
    return [
        {
            name: path
            for name, path in build.items()
            if any(matches(path, pattern) for pattern in patterns or ["*"])
        }
        for build in builds
    ]
