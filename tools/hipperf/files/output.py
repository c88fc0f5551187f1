"""Writes files so that each is always whole, stays as private as it was, and loses no results.

The text goes into a temporary file in the same folder, which is then renamed. The programs write
their result files in the same way.
"""

import gzip
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from itertools import count
from pathlib import Path

from hipperf.errors import EXIT_CANNOT_JUDGE, UserError
from hipperf.text import configure_stdout, printable

STANDARD_OUTPUT = Path("/dev/stdout")


class IfTaken(Enum):
    """What happens if a file is already at the path."""

    REPLACE = auto()  # for a name that the user gave
    NUMBER_NEW = auto()  # for a name that hipperf made up: the new file becomes NAME-2
    NUMBER_OLD = auto()  # for a default name, where scripts look for the newest file


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def with_mark(path: Path, mark: str) -> Path:
    """Turns r.json.gz into r-MARK.json.gz."""
    inner, packing = (Path(path.stem), path.suffix) if is_gzipped(path) else (path, "")
    return path.with_name(f"{inner.stem}-{mark}{inner.suffix}{packing}")


def _version(path: Path) -> tuple[int, int] | None:
    """Returns what changes whenever the file is written, or None if there is no file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


def _move_to_free_name(file: Path, wanted: Path) -> Path:
    """Renames the file to `wanted`, or to the first of wanted-2, wanted-3 ... that is free."""
    for number in count(1):
        path = wanted if number == 1 else with_mark(wanted, str(number))
        with suppress(FileExistsError):
            path.touch(0o600, exist_ok=False)  # Only one of several runs can get the name.
            return file.replace(path)
    raise AssertionError


def _copy_permissions(old: Path, new: Path) -> None:
    """Copies the owner, the group, the mode and the access control list, as far as we may."""
    status = old.stat()
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError):
            os.chown(new, owner, group)
    with suppress(OSError):
        os.removexattr(new, "system.posix_acl_access")  # which it may have from its folder
    with suppress(OSError):  # The file is private until then, so a failure does no harm.
        if new.stat().st_gid == status.st_gid:
            shutil.copystat(old, new)
        else:
            new.chmod(status.st_mode & 0o707)


class OutputFile:
    """A file that a command writes once or several times. Making one checks the path."""

    def __init__(self, path: Path, if_taken: IfTaken = IfTaken.REPLACE) -> None:
        self.path = path  # It changes if the file has to take another name.
        self._if_taken = if_taken
        self._seen: tuple[int, int] | None = None  # the file that the next write may replace
        if self.is_stdout:
            return
        try:
            if if_taken is IfTaken.REPLACE and (seen := _version(path)):
                if not stat.S_ISREG(path.stat().st_mode):
                    raise UserError(f"{path}: cannot write: not a regular file")
                if not os.access(path, os.W_OK):
                    raise UserError(f"{path}: cannot write: the file is read-only")
                self._seen = seen
            with self._draft():
                pass
        except OSError as error:
            raise UserError(f"{path}: cannot write: {error.strerror}") from error

    @property
    def is_stdout(self) -> bool:
        return self.path == STANDARD_OUTPUT

    @property
    def would_replace(self) -> bool:
        return self._seen is not None

    def spare_existing_file(self) -> None:
        """Makes the next write take a numbered name, and leave the file at the path alone."""
        self._seen, self._if_taken = None, IfTaken.NUMBER_NEW

    @contextmanager
    def _draft(self) -> Iterator[Path]:
        draft = self.path.resolve().with_name(f".hipperf-{secrets.token_hex(8)}.tmp")
        draft.touch(0o600 if self._seen else 0o666, exist_ok=False)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)

    def write(self, text: str) -> None:
        """Writes UTF-8, and packs it if the name ends in .gz.

        If another run has written the path meanwhile, this one saves under a numbered name, and
        then raises an error.
        """
        if self.is_stdout:
            configure_stdout("utf-8")
            sys.stdout.write(text)
            return
        content = text.encode(errors="replace")
        if is_gzipped(self.path):
            content = gzip.compress(content, compresslevel=6)  # the gzip command's default level
        wanted, may_be_numbered = self.path, self._if_taken is not IfTaken.REPLACE
        try:
            self._publish(content)
        except OSError as error:
            # The path has been checked, so this is the system's fault, such as a full disk.
            message = f"{wanted}: cannot write: {error.strerror}"
            raise UserError(message, EXIT_CANNOT_JUDGE) from error
        if self.path != wanted and not may_be_numbered:
            message = f"{wanted}: another run has written it meanwhile, so this is {self.path}"
            raise UserError(message, EXIT_CANNOT_JUDGE)

    def _publish(self, content: bytes) -> None:
        with self._draft() as draft:
            draft.write_bytes(content)
            if self._if_taken is IfTaken.NUMBER_OLD and self.path.is_file():
                _copy_permissions(self.path, draft)
                earlier = _move_to_free_name(self.path, self.path)
                print(printable(f"note: the earlier {self.path} is now {earlier}"), file=sys.stderr)
            elif self._seen and self.path.exists():
                _copy_permissions(self.path, draft)
            os.utime(draft)
            version = _version(draft)
            target = self.path.resolve() if self._if_taken is IfTaken.REPLACE else self.path
            if self._seen and self._seen == _version(target):
                draft.replace(target)
            elif (used := _move_to_free_name(draft, target)) != target:
                self.path = used
        self._seen, self._if_taken = version, IfTaken.REPLACE
