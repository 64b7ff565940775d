"""A diff of bounded size, in which each file gets its share and each cut is named."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, NamedTuple

from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.durations import counted
from paneward.core.model.memory import size_in_words

PLAIN_DIFF = ("--no-color", "--no-ext-diff", "--no-textconv", "--find-renames", "--src-prefix=a/", "--dst-prefix=b/")
LARGEST_COMPARED = 16 << 20
WITHOUT_LARGE_FILES = ("-c", f"core.bigFileThreshold={LARGEST_COMPARED}")
"""git does not load a larger file, and calls it binary."""

_NEXT_FILE = b"\ndiff --git "
_LONGEST_HEADER = 1 << 15
_BINARY = re.compile(r"^index (\w+)\.\.(\w+).*\n(Binary files .*)$", re.MULTILINE)


class Room(NamedTuple):
    bytes: int
    lines: int

    @property
    def files(self) -> int:
        return self.lines // 10


GLANCE = Room(300_000, 5_000)
REVIEW = Room(3_000_000, 30_000)
"""The pane reads and searches this much between two keys."""


@dataclass
class _Section:
    """One file's part of a diff; or the summary before the first."""

    start: int
    size: int = 0
    lines: int = 0
    added: int = 0
    removed: int = 0


async def read_diff(
    git: Git, *revisions: str, paths: Sequence[str] = (), room: Room = GLANCE, stat: bool = True
) -> str:
    """Where something is left out, a line that begins with "…" says so."""
    with tempfile.NamedTemporaryFile(prefix="paneward-diff-") as file:
        summary = ("--stat", "--stat-count=200") if stat else ()
        options = (*PLAIN_DIFF, *summary, "--patch", "--full-index", f"--output={file.name}")
        await git(*WITHOUT_LARGE_FILES, "diff", *options, *revisions, "--", *paths, timeout=SLOW)
        parts = await in_thread(lambda: _shortened(file, room))
    return "".join(await _with_large_files_named(git, parts))


def _shortened(file: IO[bytes], room: Room) -> list[str]:
    sections = _sections(file)
    shown, rest = sections[: room.files + 1], sections[room.files + 1 :]
    shares = _shares([max(each.size / room.bytes, each.lines / room.lines) for each in shown])
    parts = [_start_of(file, each, share, room) for each, share in zip(shown, shares, strict=True)]
    if rest:
        parts.append(f"… not shown: {counted(len(rest), 'more file')}\n")
    return parts


def _sections(file: IO[bytes]) -> list[_Section]:
    sections = [_Section(0)]
    while chunk := file.read(1 << 20) + file.readline():
        # Each line is counted with the line break before it, which makes its sign a plain search.
        for index, part in enumerate((b"\n" + chunk.removesuffix(b"\n")).split(_NEXT_FILE)):
            if index:
                sections.append(_Section(sections[-1].start + sections[-1].size, len(_NEXT_FILE), 1))
            last = sections[-1]
            last.size += len(part)
            last.lines += part.count(b"\n")
            last.added += part.count(b"\n+")
            last.removed += part.count(b"\n-")
    return sections


def _shares(needs: list[float]) -> list[float | None]:
    """The part of the room that each gets, or None for all that it needs. The largest share what the others leave."""
    shares: list[float | None] = [None] * len(needs)
    left = 1.0
    for done, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        fair = left / (len(needs) - done)
        if needs[index] > fair:
            shares[index] = fair
        left -= min(needs[index], fair)
    return shares


def _start_of(file: IO[bytes], section: _Section, share: float | None, room: Room) -> str:
    file.seek(section.start)
    if share is None:
        return file.read(section.size).decode(errors="replace")
    most = int(room.bytes * share)
    data = file.read(min(section.size, max(most, _LONGEST_HEADER)))
    header = data.partition(b"\n@@ ")[0].removesuffix(b"\n")
    shown = max(header, b"\n".join(data[:most].split(b"\n", int(room.lines * share))[:-1]), key=len)
    text = shown.decode(errors="replace") + "\n"
    if len(shown) + 1 == section.size:
        return text
    added, removed = section.added - shown.count(b"\n+"), section.removed - shown.count(b"\n-")
    return f"{text}… not shown: the rest of this file, +{added} -{removed}\n"


async def _with_large_files_named(git: Git, parts: list[str]) -> list[str]:
    """git calls a file binary that it has not even read."""
    found = {index: match for index, part in enumerate(parts) if (match := _BINARY.search(part, 0, _LONGEST_HEADER))}
    if not found:
        return parts
    blobs = "".join(f"{match[1]}\n{match[2]}\n" for match in found.values())
    rows = await git("cat-file", "--batch-check=%(objectsize)", stdin=blobs.encode(), timeout=SLOW)
    sizes = [int(row) if row.isdecimal() else 0 for row in rows.split("\n")]
    named = list(parts)
    for (index, match), old, new in zip(found.items(), sizes[::2], sizes[1::2], strict=True):
        if (size := max(old, new)) > LARGEST_COMPARED:
            notice = f"… not shown: this file of {size_in_words(size)}, which is too large to compare"
            named[index] = f"{parts[index][: match.start(3)]}{notice}\n"
    return named
