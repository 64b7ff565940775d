"""Reading what people and agents wrote, and writing so that a crash leaves no half of a file."""

import contextlib
import errno
import os
import re
import stat
import tempfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from paneward.core.model.errors import UserError

MEGABYTE = 1024 * 1024


@lru_cache(maxsize=1024)
def file_in(folder: Path, name: str) -> Path:
    """`folder / name`, for files that are looked for all the time. Making a path costs more than the look."""
    return folder / name


def read_document(path: Path) -> str:
    """Read a task, goal or config file. Raises OSError if it cannot be opened."""
    data, _ = read_start(path, MEGABYTE + 1)
    if len(data) > MEGABYTE:
        raise UserError(f"{path} is larger than 1 MB; shorten it, and link to the rest")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path} is not UTF-8 text (line {line}); save it as UTF-8") from None
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text (it has NUL bytes); save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_start(path: Path, most: int) -> tuple[bytes, os.stat_result]:
    """Read the start of a regular file. It never blocks, even if something put a pipe there."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        info = os.fstat(descriptor)
        if not stat.S_ISREG(info.st_mode):
            raise OSError(f"{path} is not a regular file")
        return os.read(descriptor, min(most, info.st_size)), info
    finally:
        os.close(descriptor)


def read_end(path: Path, most: int) -> str:
    """The end of a log, or "" if there is none."""
    try:
        with path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - most, 0))
            return file.read().decode(errors="replace")
    except FileNotFoundError:
        return ""


def write_atomically(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Replace the file in one step, with one that only its owner can read."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".writing-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(descriptor)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def append(path: Path, text: str) -> None:
    """Append all of the text or none, so that trying again after a full disk repeats nothing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    data = text.encode(errors="replace")
    with path.open("ab", buffering=0) as file:
        size = file.tell()
        try:
            while data:
                data = data[file.write(data) :]
        except OSError:
            file.truncate(size)
            raise


def lines_with(path: Path, pattern: re.Pattern[bytes]) -> Iterator[bytes]:
    """The lines of a log that match. The others cost no Python code, so a long log is searched quickly."""
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        while block := file.read(MEGABYTE) + file.readline():
            end = 0
            while found := pattern.search(block, end):
                end = block.find(b"\n", found.end()) + 1 or len(block)
                yield block[block.rfind(b"\n", 0, found.start()) + 1 : end]


def is_disk_full(folder: Path) -> bool:
    """Whether a trial write fails for lack of space. The count of free blocks knows nothing of quotas."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(MEGABYTE // 4))
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return False


def stamp(info: os.stat_result) -> str:
    return f"{info.st_ino}:{info.st_mtime_ns}:{info.st_size}"


def stamps_below(path: str, depth: int) -> object:
    """A value that changes when the path does, or anything up to `depth` levels below it."""
    try:
        info = os.stat(path)  # noqa: PTH116
        names = os.listdir(path) if depth and stat.S_ISDIR(info.st_mode) else ()  # noqa: PTH208
    except OSError:
        return None
    return stamp(info), {name: stamps_below(f"{path}/{name}", depth - 1) for name in names}
