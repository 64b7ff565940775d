"""A diff in git's format, as files and numbered lines."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from paneward.core.model.record import Record
from paneward.core.model.text import first_few, joined

LONGEST_LINE = 2000
"""So many characters of a line are shown."""

_CUT_FILE = re.compile(r"… not shown: (?:this file|the rest of this file, \+(\d+) -(\d+))")
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
_LOCK_FILE = re.compile(r"(\.lock|\.lockb|\.lockfile|[-.]lock\.(json|yaml|hcl)|shrinkwrap\.json|(^|/)go\.sum)$")
_GENERATED_FILE = re.compile(r"(\.min\.(js|css)|\.(js|css)\.map|_pb2(_grpc)?\.pyi?|\.pb\.(go|cc|h)|\.generated\.\w+)$")
_GENERATED_MARK = re.compile(r"\W+(@generated\b|(code |auto-?)?generated\b.*\bdo not edit)", re.IGNORECASE)
_REMARKS = {
    "new file mode 100644": "new",
    "new file mode 100755": "new, executable",
    "new file mode 120000": "new link",
    "new file mode 160000": "new submodule",
    "deleted file": "deleted",
    "new mode 100755": "now executable",
    "new mode 100644": "no longer executable",
    "Binary files": "binary",
}


class DiffLine(Record, frozen=True, gc=False):
    sign: str
    """"+", "-" or " "; "@" for a hunk's heading, and a backslash for a remark of git's, and "…" for a cut."""
    text: str
    old: int = 0
    new: int = 0
    """Its numbers before and after the change; 0 on a side that lacks it."""


@dataclass(eq=False)
class FileDiff:
    path: str
    remarks: list[str] = field(default_factory=list)
    lines: list[DiffLine] = field(default_factory=list)
    added: int = 0
    removed: int = 0
    is_cut: bool = False
    """Whether lines of it, or the end of a line, are not shown."""

    @property
    def is_counted(self) -> bool:
        """False if git has not compared it line by line."""
        return bool(self.added or self.removed) or not (self.is_cut or "binary" in self.remarks)

    @property
    def made_by_tool(self) -> str:
        """Returns "lock file" or "generated", or "" for a file that people write."""
        if _LOCK_FILE.search(self.path):
            return "lock file"
        # A mark that this very change adds to an old file would let an agent fold away its own edit.
        start = (row for row in self.lines[:6] if 0 < row.new <= 5 and (row.old or "new" in self.remarks))
        is_marked = any(_GENERATED_MARK.match(row.text[:200]) for row in start)
        return "generated" if is_marked or _GENERATED_FILE.search(self.path) else ""


class Diff(NamedTuple):
    files: list[FileDiff]
    cut: str = ""
    """The notice of how much is left out after the last file, if any is."""

    def unseen(self, files: Iterable[FileDiff]) -> str:
        """Says what cannot be read here, of these files and after the last; "" if all can."""
        names = first_few([file.path for file in files if file.is_cut], 3)
        return joined([names and f"… not shown in full: {names}", self.cut])


def parse_diff(text: str) -> Diff:
    files: list[FileDiff] = []
    file, old, new = FileDiff(""), 0, 0
    for row in text.split("\n"):  # Not splitlines: a form feed or a carriage return ends no line for git.
        sign = row[:1]
        if row.startswith("diff --git "):
            names = row.removeprefix("diff --git ")  # The same name twice, unless a later line gives a new one.
            files.append(file := FileDiff(_unquoted(names[len(names) // 2 + 1 :]).removeprefix("b/")))
        elif sign == "…" and (cut := _CUT_FILE.match(row)):
            file.lines.append(DiffLine(sign, row))
            file.added += int(cut[1] or 0)
            file.removed += int(cut[2] or 0)
            file.is_cut = True
        elif sign == "…":
            return Diff(files, row)
        elif sign == "@" and (hunk := _HUNK.match(row)):
            old, new = map(int, hunk.groups())
            file.lines.append(DiffLine("@", row))
        elif not file.lines:
            _read_header(file, row)
        elif sign == "\\":
            file.lines.append(DiffLine(sign, row[2:]))
        else:
            has_old, has_new = sign != "+", sign != "-"
            file.lines.append(DiffLine(sign or " ", row[1:], old if has_old else 0, new if has_new else 0))
            old, new = old + has_old, new + has_new
            file.added += not has_old
            file.removed += not has_new
            file.is_cut |= len(row) > LONGEST_LINE + 1
    if text.endswith("\n") and file.lines:
        file.lines.pop()
    return Diff(files)


def _read_header(file: FileDiff, row: str) -> None:
    if row.startswith("rename to "):
        file.path = _unquoted(row.removeprefix("rename to "))
    elif row.startswith("rename from "):
        file.remarks.append(f"renamed from {_unquoted(row.removeprefix('rename from '))}")
    else:
        file.remarks += [remark for start, remark in _REMARKS.items() if row.startswith(start)]


def _unquoted(name: str) -> str:
    """Undo git's quoting of an unusual file name, which is that of a C string."""
    if not (name.startswith('"') and name.endswith('"')):
        return name
    return name[1:-1].encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
