"""Checks a plan's files: its sources exist, and its outputs can be made and run."""

import os
import posixpath
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

from hit.diagnostics import HitError
from hit.plan import Plan, Target
from hit.words import Word, expand, split_words

# For each platform, the suffixes that %hc does not take for HIP sources, and its name for those.
UNKNOWN_TO_COMPILER = {"host": ((".cu", ".hip"), "c++"), "amd": ((".c++",), "hip")}


def _is_provided(path: Path, provided: Collection[Path]) -> bool:
    """Whether the library that every target links already holds the source at this real path."""
    # Unlike pathlib's tests, those of os.path do not raise on an overlong name.
    if os.path.isfile(path):
        return path in provided
    # In a tree outside this repository, ../../src/test_common.cpp names a file that is not there.
    return any(path.parts[-2:] == known.parts[-2:] for known in provided)


def _ends_call(word: Word) -> bool:
    return word.typed in ("&&", "||", "|") or word.typed.endswith(";")


def command_with_languages(command: str, file: Path, platform: str) -> str:
    """Tells each %hc the language of those sources whose suffix it does not know."""
    suffixes, language = UNKNOWN_TO_COMPILER.get(platform, ((), ""))
    words: list[str] = []
    in_call = False
    for word in split_words(command):
        in_call = word.text == "%hc" or (in_call and not _ends_call(word))
        is_unknown = expand(word.text, {"%s": file.name}).endswith(suffixes)
        is_input = in_call and not word.text.startswith("-") and words[-1:] != ["-o"]
        if is_unknown and is_input:
            words += ["-x", language, word.typed, "-x", "none"]
        else:
            words.append(word.typed)
    return " ".join(words)


def command_without_provided_sources(target: Target, provided: Collection[Path]) -> str:
    """A BUILD_CMD's command, with "$@" in place of the provided sources that follow each %hc.

    Hit.cmake passes PROVIDED_OPTIONS as the arguments of the script that holds the command.
    """
    words = []
    replacement: list[str] | None = None  # None outside a call of %hc
    for word in split_words(target.command or ""):
        if replacement is not None and word.text.startswith("%S/"):
            path = expand(word.text, {"%S": str(target.where.file.parent)})
            if _is_provided(Path(os.path.realpath(path)), provided):
                words += replacement
                replacement = []
                continue
        if word.text == "%hc":
            replacement = ['"$@"']
        elif _ends_call(word):
            replacement = None
        words.append(word.typed)
    return " ".join(words)


def source_files(plan: Plan, provided: Collection[Path]) -> dict[str, list[Path]]:
    """Returns each target's sources, without those that the linked library already holds."""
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
        if _is_provided(path, provided):
            continue
        if not os.path.isfile(path):
            raise HitError(target.where, f"missing source '{source}'")
        files[path] = None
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
