"""The stash is one list for all worktrees, so `git stash pop` in one can take what another put there."""

import contextlib
import os
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from paneward.core.adapters.git.blobs import LARGEST_READ, Blobs
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.system.files import read_end
from paneward.core.model.flag import Flag, FlagKind, flag_naming
from paneward.core.model.record import Record
from paneward.core.model.text import one_line

LIST = "refs/stash"
KEPT = "refs/paneward/stash"
"""Its reflog holds every stash that a batch has seen, so `git gc` spares one that was dropped for 30 days."""
MOST_STASHES = 50
MOST_FILES = 200
_SUBJECT = re.compile(r"(?:WIP on|On) (.+?): ")

Text = Callable[[str], str | None]
"""Gives a file's text, by its path."""


class Stash(Record, frozen=True):
    commit: str
    branch: str
    subject: str

    def __str__(self) -> str:
        return f"the stash “{one_line(self.subject, 80)}”"


async def _read(git: Git, *words: str, stdin: str = "") -> list[Stash]:
    options = ("--no-show-signature", "--min-parents=2", "--ignore-missing", "--format=%H %s")
    rows = (
        row.partition(" ") for row in (await git.attempt("log", *options, *words, stdin=stdin.encode())).out.split("\n")
    )
    return [Stash(commit, found[1], subject) for commit, _, subject in rows if (found := _SUBJECT.match(subject))]


async def entries(git: Git, ref: str) -> list[Stash]:
    """Newest first."""
    may_exist = (git.common / "logs" / ref).exists() or (git.common / "reftable").exists()
    return await _read(git, "--walk-reflogs", f"--max-count={MOST_STASHES}", ref, "--") if may_exist else []


async def made_since(git: Git, since: float) -> list[Stash]:
    """One that was popped a moment after it was made is in no list any more, but its commit is still there."""
    names = []
    for path in (git.common / "objects").glob("??/*"):
        with contextlib.suppress(FileNotFoundError):
            if path.name.isalnum() and path.stat().st_mtime >= since:
                names.append(f"{path.parent.name}{path.name}\n")
    return await _read(git, "--no-walk", "--stdin", stdin="".join(names)) if names else []


async def keep(git: Git, stashes: list[Stash]) -> list[Stash]:
    """Returns those that were not kept before."""
    kept = await entries(git, KEPT) if stashes else []
    new = [stash for stash in dict.fromkeys(stashes) if stash not in kept]
    for stash in reversed(new):
        await git("update-ref", "--create-reflog", "-m", stash.subject, KEPT, stash.commit)
    return new


def _lines(text: str | None) -> set[str]:
    return {line for line in map(str.strip, (text or "").splitlines()) if line}


class Edit(Record, frozen=True):
    """What a stash does to one file."""

    added: set[str]
    removed: set[str]

    def made_between(self, before: str | None, after: str | None) -> int:
        old, new = _lines(before), _lines(after)
        return len(self.added & (new - old)) + len(self.removed & (old - new))

    def is_in(self, text: str | None) -> bool:
        lines = _lines(text)
        return 2 * (len(self.added & lines) + len(self.removed - lines)) > len(self)

    def __len__(self) -> int:
        return len(self.added) + len(self.removed)


async def _texts(git: Git, names: list[str]) -> Text:
    blobs = Blobs(git)
    await blobs.measure(names)
    await blobs.read(names)
    return blobs.text


_edits: dict[str, dict[str, Edit]] = {}
"""By commit. Each task's work is compared with every stash, and some people keep dozens."""


async def edits(git: Git, stash: Stash) -> dict[str, Edit]:
    if len(_edits) > 4 * MOST_STASHES:
        _edits.clear()
    if (found := _edits.get(stash.commit)) is None:
        found = _edits[stash.commit] = await _read_edits(git, stash)
    return found


async def _read_edits(git: Git, stash: Stash) -> dict[str, Edit]:
    top, untracked = stash.commit, f"{stash.commit}^3"
    changed = await git.attempt("diff-tree", "-r", "-z", "--name-only", "--no-renames", f"{top}^1", top)
    new = await git.attempt("ls-tree", "-r", "-z", "--name-only", untracked)
    sources = dict.fromkeys(changed.out.split("\0"), top) | dict.fromkeys(new.out.split("\0"), untracked)
    paths = [path for path in sources if path and "\n" not in path][:MOST_FILES]
    text = await _texts(git, [f"{commit}:{path}" for path in paths for commit in (f"{top}^1", sources[path])])
    sides = {path: (_lines(text(f"{top}^1:{path}")), _lines(text(f"{sources[path]}:{path}"))) for path in paths}
    return {path: Edit(after - before, before - after) for path, (before, after) in sides.items() if before != after}


def is_applied(stashed: Mapping[str, Edit], folder: Path) -> bool:
    """Whether most of a stash is in the files of that checkout."""
    found = (edit for path, edit in stashed.items() if edit.is_in(read_end(folder / path, LARGEST_READ)))
    return 2 * sum(map(len, found)) >= sum(map(len, stashed.values()))


def _taken(stashed: Mapping[str, Edit], before: Text, after: Text) -> list[str]:
    """The files in which a piece of work has the stash's edits. One or two equal lines can be chance."""
    made = {path: edit.made_between(before(path), after(path)) for path, edit in stashed.items()}
    is_most = 2 * sum(made.values()) >= sum(map(len, stashed.values()))
    return [path for path, count in made.items() if count and (is_most or count == len(stashed[path]) > 2)]


async def flags(
    git: Git, branches: Collection[str | None], below: str, head: str, files: Collection[str]
) -> list[Flag]:
    """For work that holds another checkout's stash, or that lacks what its own agent left in the list."""
    found, listed = [], await entries(git, LIST)
    for stash in dict.fromkeys([*listed, *await entries(git, KEPT)]):
        is_own = stash.branch in branches
        if is_own and stash not in listed:
            continue
        stashed = await edits(git, stash)
        text = await _texts(git, [f"{commit}:{path}" for path in stashed if path in files for commit in (below, head)])
        taken = _taken(stashed, _in(text, below), _in(text, head))
        if taken and not is_own:
            found.append(
                flag_naming(FlagKind.STASH, f"it holds changes from {stash}, which is not its own", _shown(taken))
            )
        elif is_own and stashed and not taken:
            found.append(flag_naming(FlagKind.STASH, f"it left changes behind in {stash}", _shown(stashed)))
    return found


def _in(text: Text, commit: str) -> Text:
    return lambda path: text(f"{commit}:{path}")


def _shown(paths: Collection[str]) -> list[str]:
    return [os.fsencode(path).decode(errors="replace") for path in paths]
