"""Finds the result files in folders, and what looks like results but will not be read."""

import argparse
import os
import re
from contextlib import suppress
from pathlib import Path

from hipperf import arguments
from hipperf.errors import UserError

SNIFFED_BYTES = 4096
# This name stands for the files of a folder that cannot be listed, so they count as unreadable.
UNLISTED = "*.json"
_RESULT = re.compile(r"[^.].*\.json(\.gz)?", re.IGNORECASE | re.DOTALL)
_PACKED = re.compile(r".*\.(7z|bz2|gz|lz4|tar|tgz|xz|zip|zst)", re.IGNORECASE | re.DOTALL)
# macOS keeps a file's attributes in ._NAME, and hipperf saves a file through .hipperf-*.tmp.
_NEVER_RESULTS = ("._", ".hipperf-")


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        nargs="+",
        type=arguments.source,
        metavar="DIR",
        help="a folder of *.json and *.json.gz files, with the folders below it, or a file",
    )


def is_read(path: Path) -> bool:
    """Returns whether a file of this name in a folder is read."""
    return bool(_RESULT.fullmatch(path.name))


def _why_not_read(path: Path) -> str | None:
    """Returns None if the file does not look like results."""
    if path.name.startswith(_NEVER_RESULTS):
        return None
    if _PACKED.fullmatch(path.name):
        return "unpack it; of packed files, only *.json.gz are read"
    is_result = ".json" in path.name.lower()
    with suppress(OSError):
        if not is_result and path.is_file():
            with path.open("rb") as file:
                is_result = b'"hipperf_format"' in file.read(SNIFFED_BYTES)
    if not is_result:
        return None
    return "it is hidden" if path.name[0] == "." else "its name does not end in .json or .json.gz"


def _entries(path: Path, above: tuple[Path, ...] = ()) -> list[Path] | None:
    """Returns the files in a folder and in those below it that are not hidden, or None for a file.

    `above` holds the folders that led here, so that a link back to one of them is not followed.
    """
    try:
        entries = sorted(path.iterdir())
    except NotADirectoryError:
        return None
    except OSError as error:
        if above:
            return [path / UNLISTED]
        raise UserError(f"{path}: {error.strerror}") from error
    above = (*above, path.resolve())
    found = []
    for entry in entries:
        if not os.path.isdir(entry):
            found.append(entry)
        elif not (
            entry.name.startswith(".") or entry.name == "lost+found" or entry.resolve() in above
        ):
            found += _entries(entry, above) or []
    return found


def not_read(paths: list[Path]) -> list[str]:
    """Returns a line for each entry of these folders that looks like results but is not read."""
    named = set(map(os.path.realpath, paths))
    entries = dict.fromkeys(one for path in paths for one in _entries(path) or ())
    return [
        f"{one}: {why}"
        for one in entries
        if not is_read(one) and os.path.realpath(one) not in named and (why := _why_not_read(one))
    ]


def is_empty(path: Path) -> bool:
    """Returns whether the path is a folder in which nothing even looks like results."""
    entries = _entries(path)
    return entries is not None and not any(is_read(one) or _why_not_read(one) for one in entries)


def result_files(paths: list[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        entries = _entries(path)
        found = [path] if entries is None else list(filter(is_read, entries))
        if not found:
            hints = [f"; not read is {line}" for line in not_read([path])]
            raise UserError(f"{path}: holds no *.json file{''.join(hints[:1])}")
        files += found
    # A file that is named twice is read once.
    return list({os.path.realpath(file): file for file in files}.values())


def check_output(path: Path | None, paths: list[Path]) -> None:
    """Refuses an output that would be read as an input the next time."""
    folders = {Path(os.path.realpath(one)) for one in paths}
    if path and is_read(path) and not folders.isdisjoint(Path(os.path.realpath(path)).parents):
        raise UserError(f"-o {path}: the next check would take it for a result; put it elsewhere")
