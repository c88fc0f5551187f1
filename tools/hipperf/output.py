"""Writes a file so that a reader sees the old text or the new, never a part."""

import os
import socket
from contextlib import suppress
from pathlib import Path

from hipperf.errors import EXIT_CANNOT_JUDGE, UserError


def _temporary(path: Path) -> Path:
    return path.resolve().with_name(f".hipperf-{socket.gethostname()}-{os.getpid()}.tmp")


def check_writable(path: Path) -> None:
    """Raises an error now if the file could not be written later. It changes no file."""
    try:
        with suppress(FileNotFoundError):
            path.stat()  # reports a loop of symbolic links, which exists() would hide
        if path.exists() and not path.is_file():
            raise UserError(f"{path}: cannot write: not a regular file")
        if path.exists() and not os.access(path, os.W_OK):
            raise UserError(f"{path}: cannot write: the file is read-only")
        _temporary(path).touch()
        _temporary(path).unlink()
    except OSError as error:
        raise UserError(f"{path}: cannot write: {error.strerror}") from error


def write_text(path: Path, text: str) -> None:
    check_writable(path)
    temporary = _temporary(path)
    try:
        temporary.write_text(text, encoding="utf-8", errors="replace")
        temporary.replace(path.resolve())
    except OSError as error:
        # The path has been checked, so this is the system's fault, such as a full disk.
        raise UserError(f"{path}: cannot write: {error.strerror}", EXIT_CANNOT_JUDGE) from error
    finally:
        temporary.unlink(missing_ok=True)
