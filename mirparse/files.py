"""Reading and writing files without changing a byte."""

import os
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import BinaryIO

from mirparse import limits
from mirparse.diagnostics import Source, invalid

StrPath = str | os.PathLike[str]

_PIECE = 1 << 20
_OPEN_FILES = ("/dev/std", "/dev/fd/", "/proc/")


def read_text(path: StrPath) -> str:
    with open(path, "rb") as stream:
        return read_stream(stream, os.fspath(path))


def read_stream(stream: BinaryIO, filename: str, head: bytes = b"") -> str:
    """`head` is what has been read of it already."""
    size = os.fstat(stream.fileno()).st_size  # 0 for a pipe
    if size and stream.seekable():
        stream.seek(-len(head), os.SEEK_CUR)
        data = stream.read(size) + stream.read() if size <= limits.FILE_SIZE else b""  # with no copy
    else:  # a piece at a time, as one read would reserve all that it may get
        pieces = islice(iter(partial(stream.read, _PIECE), b""), limits.FILE_SIZE // _PIECE + 1)
        data = b"".join([head, *pieces])
    if max(size, len(data)) > limits.FILE_SIZE:
        message = f"the file is larger than the limit of {limits.FILE_SIZE >> 20} MiB"
        raise invalid(message, 0, code="limit").within(Source("", filename))
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        valid = data[: error.start].decode()
        message = f"the file is not UTF-8 (byte 0x{data[error.start]:02X}); save it as UTF-8"
        raise invalid(message, len(valid), code="encoding").within(Source(valid, filename)) from None


def write_atomically(path: StrPath, data: bytes) -> None:
    """Replace the file in one step. It keeps its permissions, and a symbolic link stays one."""
    exists = os.path.exists(path)
    # Such as /dev/null, or /dev/stdout, which may lead to a file that the shell has opened to add to.
    if exists and (not os.path.isfile(path) or os.path.abspath(path).startswith(_OPEN_FILES)):
        with open(path, "ab") as stream:
            stream.write(data)
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".mirparse-{os.urandom(6).hex()}")
    old = os.stat(target) if exists else None
    mode = old.st_mode & 0o7777 if old else 0o666
    try:
        stream = open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        with stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if old:
            with suppress(AttributeError, OSError):  # only where the system lets us give a file away
                os.chown(draft, old.st_uid, old.st_gid)
            os.chmod(draft, mode)
        os.replace(draft, target)
    except BaseException:
        os.unlink(draft)
        raise


def cache_folder() -> str | None:
    """Where tables are kept between runs; None if there is no safe place."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    folder = os.path.join(home, "mirparse")
    with suppress(OSError):
        os.makedirs(folder, mode=0o700, exist_ok=True)
        status = os.stat(folder)
        # The parser's tables decide what code runs, so nobody else may be able to plant them.
        if os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o022):
            return folder
    return None
