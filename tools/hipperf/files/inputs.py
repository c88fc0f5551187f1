"""Reads the bytes of a command's input, which is a file or a pipe, and plain or gzipped."""

import gzip
import re
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from pathlib import Path

from hipperf.errors import UserError

STANDARD_INPUT = Path("/dev/stdin")
GZIP_MAGIC = b"\x1f\x8b"
CHUNK_BYTES = 1 << 20
MOST_PACKING = 200
ALWAYS_UNPACKED_BYTES = 32 << 20
MAX_FILE_BYTES = 1 << 30  # also for what a gzipped file unpacks to


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Turns an error in reading or unpacking into a UserError that names the path."""
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{path}: a damaged gzip file, or cut short: {error}") from error
    except FileNotFoundError as error:
        raise UserError(f"{path}: no such file") from error
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from error


def _too_much(path: Path, what: str, max_bytes: int) -> UserError:
    limit = f"{max_bytes >> 30} GiB" if max_bytes >> 30 else f"{max_bytes >> 20} MiB"
    return UserError(f"{path}: {what} {limit}")


def _read_at_most(stream: BufferedIOBase, max_bytes: int, excess: UserError) -> bytes:
    content = BytesIO()
    while chunk := stream.read(CHUNK_BYTES):
        if content.tell() + len(chunk) > max_bytes:
            raise excess
        content.write(chunk)
    return content.getvalue()


def _is_pipe(path: Path) -> bool:
    """The standard input counts as a pipe also if it is a socket or a terminal."""
    mode = path.stat().st_mode
    return stat.S_ISFIFO(mode) or (path == STANDARD_INPUT and not stat.S_ISREG(mode))


def _read_pipe(path: Path, max_bytes: int) -> bytes:
    # Opening /dev/stdin anew fails for a socket, and for another user's pipe, as under sudo.
    is_stdin = path == STANDARD_INPUT
    with open(0 if is_stdin else path, "rb", closefd=not is_stdin) as pipe:
        content = _read_at_most(pipe, max_bytes, _too_much(path, "larger than", max_bytes))
    if not content:
        raise UserError(f"{path}: the pipe is empty, or has been read already")
    return content


def _stored_bytes(path: Path, max_bytes: int) -> bytes:
    if _is_pipe(path):
        return _read_pipe(path, max_bytes)
    if not path.is_file():
        raise UserError(f"{path}: not a file")
    if path.stat().st_size > max_bytes:
        raise _too_much(path, "larger than", max_bytes)
    return path.read_bytes()


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """Returns the content, unpacked. The limit holds both before and after unpacking."""
    with _naming(path):
        content = _stored_bytes(path, max_bytes)
        if not content.startswith(GZIP_MAGIC):
            return content
        # Results pack to about a tenth. What packs far better could only fill the memory.
        max_bytes = min(max_bytes, max(MOST_PACKING * len(content), ALWAYS_UNPACKED_BYTES))
        with gzip.open(BytesIO(content)) as file:
            return _read_at_most(
                file, max_bytes, _too_much(path, "unpacks to more than", max_bytes)
            )


def _holds(path: Path, key: bytes) -> bool:
    """Says whether a JSON file has this key. It need not be whole, as a part is worth keeping."""
    try:
        content = read_bytes(path, MAX_FILE_BYTES).replace(b"\0", b"")  # as in UTF-16
    except UserError:
        return True  # Nothing shows that it is safe to replace.
    return bool(re.match(rb"[^<#\w]*\{", content) and re.search(rb'"%b"\s*:' % key, content))


def is_result_file(path: Path) -> bool:
    return _holds(path, b"hipperf_format")


def is_chrome_trace(path: Path) -> bool:
    return _holds(path, b"traceEvents")


def has_figures(path: Path) -> bool:
    return _holds(path, b"real_time")
