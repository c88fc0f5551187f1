"""Finds the programs of a build folder, an installation or the wheel."""

import argparse
import os
from fnmatch import fnmatchcase
from pathlib import Path
from stat import S_ISDIR

import hipperf
from hipperf import arguments
from hipperf.errors import UserError

LAYOUT = "performance_tests/**/*"
IN_INSTALLATION = "lib/hipperf"
IN_WHEEL = "libexec/hipperf"
# These files are no programs, although linkers mark them as executable.
CODE_OBJECT_SUFFIXES = {".co", ".code", ".cubin", ".fatbin", ".hsaco", ".ptx", ".so"}


def add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=arguments.path,
        help="a build folder or an installation (., ./build, what pip installed, or on PATH)",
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


def _programs_under(root: Path) -> list[Path]:
    return [
        path
        for path in sorted(root.resolve().glob(LAYOUT))
        if path.is_file() and os.access(path, os.X_OK) and path.suffix not in CODE_OBJECT_SUFFIXES
    ]


def _first_programs(roots: list[Path]) -> list[Path]:
    # Path.is_dir() would raise an error for a folder that we may not read. os.path.isdir does not.
    return next(filter(None, map(_programs_under, filter(os.path.isdir, roots))), [])


def _programs_in(folder: Path) -> list[Path]:
    return _programs_under(folder) + _first_programs([folder / IN_INSTALLATION, folder / IN_WHEEL])


def _is_hipperf_build(folder: Path) -> bool:
    cache = folder / "CMakeCache.txt"
    return os.path.isfile(cache) and b"\nHIPPERF_" in cache.read_bytes()


def _installed_programs() -> list[Path]:
    """Returns the programs that pip installed with this command, or else the first on PATH."""
    # This package is in PREFIX/lib/python3.X/site-packages, or less deep with other layouts.
    own = [prefix / IN_WHEEL for prefix in Path(hipperf.__file__).parents[1:5]]
    prefixes = [Path(os.path.realpath(entry)).parent for entry in os.get_exec_path()]
    others = [prefix / place for prefix in prefixes for place in (IN_INSTALLATION, IN_WHEEL)]
    return _first_programs(own + others)


def _default_programs() -> list[Path]:
    builds = [Path(), Path("build")]
    built = next(filter(None, map(_programs_in, builds)), [])
    # An installation must not be measured in place of a build that has failed.
    return built if built or any(map(_is_hipperf_build, builds)) else _installed_programs()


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
            "name a build folder in which `make perf` has run, or an installation's prefix. "
            "`pip install .` at the top of hipperf's checkout installs the programs too"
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
