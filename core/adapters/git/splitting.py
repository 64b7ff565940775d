"""Taking a task's own work apart into its tests and its code, out of git's objects alone."""

import os
import re
import tempfile
from collections.abc import Sequence
from typing import NamedTuple

from paneward.core.adapters.git.diffs import read_diff
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.model.examination import MixedTree, SplitWork
from paneward.core.model.text import one_line, plain, redact
from paneward.core.rules.examining.file_kinds import DOCTEST, EDITED_DOCTEST, INLINE_TEST, is_code, is_test

MOST_LINES = 40
MOST_SEARCHED = 500
_ABSENT = "000000"


class _ChangedPath(NamedTuple):
    path: str
    old_mode: str
    new_mode: str
    old: str
    new: str


async def split(git: Git, own_base: str, head: str) -> SplitWork:
    fields = (await git("diff-tree", "-r", "-z", "--raw", "--no-renames", own_base, head, timeout=SLOW)).split("\0")
    changed = [_ChangedPath(path, *row[1:].split()[:4]) for row, path in zip(fields[::2], fields[1::2], strict=False)]
    tests, code = (
        [each for each in changed if is_test(each.path)],
        [each.path for each in changed if is_code(each.path)],
    )
    work = SplitWork()
    if edited := [each.path for each in tests if each.old_mode != _ABSENT]:
        # New test files go too: they may need the new version of a helper that is put back.
        old_tests = await _mixed(git, head, [(each.old_mode, each.old, each.path) for each in tests])
        names = tuple(os.fsencode(name).decode(errors="replace") for name in edited[:MOST_SEARCHED])
        work = SplitWork(old_tests, edited_tests=names, edited_lines=await _edited_lines(git, own_base, head, edited))
    if code:
        new_tests = await _mixed(git, own_base, [(each.new_mode, each.new, each.path) for each in tests])
        work = work.but(new_tests=new_tests, has_inline_tests=await _has_inline_tests(git, own_base, head, code))
    return work


async def _has_inline_tests(git: Git, own_base: str, head: str, code: Sequence[str]) -> bool:
    options = ("-h", "-I", "-E", "-e", INLINE_TEST, "-e", DOCTEST)
    found = (await git.attempt("grep", *options, head, "--", *_literal(code), timeout=SLOW)).out.splitlines()
    if not found or not all(re.match(DOCTEST, line) for line in found):
        return bool(found)
    diff = await read_diff(git, "--unified=1", own_base, head, paths=_literal(code), stat=False)
    return bool(EDITED_DOCTEST.search(diff))


def _literal(paths: Sequence[str]) -> list[str]:
    return [f":(literal){path}" for path in paths[:MOST_SEARCHED]]


async def _mixed(git: Git, commit: str, entries: Sequence[tuple[str, str, str]]) -> MixedTree:
    """The commit's tree with these entries, each a mode, an id and a path. A mode of 0 removes the path."""
    if not entries:
        return MixedTree(await git("rev-parse", f"{commit}^{{tree}}"), commit)
    with tempfile.TemporaryDirectory() as folder:
        aside = git.at(git.folder)
        aside.env["GIT_INDEX_FILE"] = f"{folder}/index"
        await aside("read-tree", commit, timeout=SLOW)
        index = "".join(f"{mode} {blob}\t{path}\0" for mode, blob, path in sorted(entries))
        await aside("update-index", "-z", "--index-info", stdin=os.fsencode(index), timeout=SLOW)
        return MixedTree(await aside("write-tree", timeout=SLOW), commit)


async def _edited_lines(git: Git, own_base: str, head: str, paths: Sequence[str]) -> str:
    """The hunks that remove or change a line come first, since an added test cannot be why an old one fails."""
    diff = await read_diff(git, "--unified=0", own_base, head, paths=_literal(paths), stat=False)
    hunks: list[list[str]] = []
    name = ""
    for row in redact(plain(diff)).split("\n"):
        if row.startswith("diff --git "):
            name = one_line(row.partition(" b/")[2])
            hunks.append([])
        elif row.startswith("@@ "):
            hunks.append([f"{name}:{row.split()[1][1:].partition(',')[0]}"])
        elif hunks and hunks[-1] and row[:1] in "+-" and row[1:].strip():
            hunks[-1].append(row[:200])
    edits = [hunk for hunk in hunks if any(row.startswith("-") for row in hunk[1:])] or hunks
    rows = [row for hunk in edits for row in hunk]
    rest = [f"… and {len(rows) - MOST_LINES:,} more lines"] if len(rows) > MOST_LINES else []
    return "\n".join(rows[:MOST_LINES] + rest)
