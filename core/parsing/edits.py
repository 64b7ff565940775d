"""Changing a few characters of a file, and no other byte."""

import re

from paneward.core.model.record import Record

_BOM = "\ufeff"


class TextSpan(Record, frozen=True):
    line: int
    start: int
    end: int


def text_of(data: bytes) -> str:
    """The text as the readers see it, with the same lines and columns as `replace` counts."""
    return re.sub(r"\r\n?", "\n", data.decode(errors="surrogateescape").removeprefix(_BOM))


def replace(data: bytes, span: TextSpan, new: str) -> bytes:
    lines = data.splitlines(keepends=True)
    line = lines[span.line].decode(errors="surrogateescape")
    shift = int(span.line == 0 and line.startswith(_BOM))
    lines[span.line] = (line[: span.start + shift] + new + line[span.end + shift :]).encode(errors="surrogateescape")
    return b"".join(lines)


def insert(data: bytes, before: int, new: str) -> bytes:
    """Add lines, with the file's own line ending."""
    lines = data.splitlines(keepends=True)
    ending = found[0] if (found := re.search(rb"\r\n?|\n", data)) else b"\n"
    start = b"".join(lines[:before])
    start += ending if start and not start.endswith((b"\n", b"\r")) else b""
    return start + new.encode().replace(b"\n", ending) + b"".join(lines[before:])
