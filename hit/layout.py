"""The files and links that the generator keeps in the build folder."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path

# These match characters to which CMake, make or ninja may give a meaning, even inside quotes.
_AWKWARD_IN_PATH = re.compile(r"[^\w ./+-]")
_AWKWARD_IN_NAME = re.compile(r"[^A-Za-z0-9_.+-]")
# The targets and files that CMake and ctest keep at the top of a build folder.
_RESERVED_TARGETS = re.compile(
    r"all|clean|depend|help|install|list_install_components|package(_source)?|preinstall|test"
    r"|(edit|rebuild)_cache"
)
_RESERVED_FILES = re.compile(r"(GNUm|[Mm])akefile|Testing|CMakeCache\.txt|.*\.(cmake|ninja|json)")


def _is_reserved(name: str) -> bool:
    return bool(_RESERVED_TARGETS.fullmatch(name) or _RESERVED_FILES.fullmatch(name))


def can_name_a_target(name: str) -> bool:
    return not _AWKWARD_IN_NAME.search(name) and not _is_reserved(name)


def plain_name(text: str) -> str:
    """Returns a name that any build tool accepts, and that is different for each text."""
    name = text.replace("/", ".")
    if "." in text or len(name) > 100 or _AWKWARD_IN_NAME.search(name):
        digest = hashlib.sha256(os.fsencode(text)).hexdigest()[:8]
        return f"{_AWKWARD_IN_NAME.sub('_', name)[-100:]}-{digest}"
    return name


def _link(link: Path, destination: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(destination)


@dataclass(frozen=True)
class Layout:
    build: Path
    label: str

    @property
    def work(self) -> Path:
        return self.build / "hit" / self.label

    def write(self, name: str, text: str) -> Path:
        """Writes a generated file.

        A file that already has this text is left alone, so that nothing is rebuilt.
        """
        path = self.work / name
        content = os.fsencode(text)
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return path

    def input_path(self, path: Path) -> Path:
        """Returns the path, or a plainly named link to it if a build tool would misread it."""
        if not _AWKWARD_IN_PATH.search(str(path)):
            return path
        link = self.work / "links" / (plain_name(str(path)) + _AWKWARD_IN_NAME.sub("", path.suffix))
        _link(link, path)
        return link

    def output_path(self, target_path: str) -> Path:
        """Returns the path to which the linker writes a target.

        That is <build>/<target_path>, unless a build tool would misread it. The program then gets a
        plain name, and <build>/<target_path> is a link to it.
        """
        public = self.build / target_path
        # For ninja, CMake makes a target of each program's file name, so `all` or `test` would
        # clash.
        if not _AWKWARD_IN_PATH.search(target_path) and not _is_reserved(public.name):
            return public
        real = self.work / "bin" / plain_name(target_path)
        _link(public, real)
        return real

    def link_at_top(self, target_paths: list[str]) -> None:
        """Links each program at the top of the build folder, and drops the links of old ones."""
        for entry in self.build.iterdir():
            if entry.is_symlink() and entry.readlink().parts[:1] == (self.label,):
                entry.unlink()
        for path in map(Path, target_paths):
            link = self.build / path.name
            if not os.path.lexists(link) and not _RESERVED_FILES.fullmatch(link.name):
                _link(link, path)
