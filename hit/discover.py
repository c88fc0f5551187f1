"""Finds and reads the sources of a tree."""

import os
from dataclasses import dataclass
from pathlib import Path

from hit.diagnostics import HitError, Location

SOURCE_SUFFIXES = (".cpp", ".cc", ".c", ".hip")
MAX_SOURCE_BYTES = 64 << 20
MAX_SOURCES = 100_000
MAX_FOLDERS = 100_000
MAX_FOLDER_DEPTH = 100


@dataclass(frozen=True)
class Tree:
    root: Path
    folders: list[Path]
    sources: list[Path]


def _refuse_folder(error: OSError) -> None:
    raise HitError(Path(error.filename), f"cannot read the folder: {error.strerror}")


def discover(root: Path) -> Tree:
    """Lists the tree in a fixed order, without hidden entries and CMake build folders."""
    tree = Tree(root, [], [])
    for folder, subfolders, names in os.walk(root, onerror=_refuse_folder):
        if "CMakeFiles" in subfolders and tree.folders:
            subfolders.clear()
            continue
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        tree.folders.append(Path(folder))
        if len(tree.folders[-1].parts) - len(root.parts) > MAX_FOLDER_DEPTH:
            raise HitError(Path(folder), f"more than {MAX_FOLDER_DEPTH} folders deep")
        if len(tree.folders) > MAX_FOLDERS:
            raise HitError(root, f"more than {MAX_FOLDERS} folders")
        tree.sources.extend(
            Path(folder, name)
            for name in sorted(names)
            if name.endswith(SOURCE_SUFFIXES) and not name.startswith(".")
        )
        if len(tree.sources) > MAX_SOURCES:
            raise HitError(root, f"more than {MAX_SOURCES} sources")
    return tree


def read_source(path: Path) -> str:
    if not path.is_file():
        raise HitError(Location(path, 1), "not a regular file")
    if path.stat().st_size > MAX_SOURCE_BYTES:
        raise HitError(Location(path, 1), f"larger than {MAX_SOURCE_BYTES >> 20} MiB")
    return path.read_text(encoding="utf-8-sig", errors="surrogateescape")
