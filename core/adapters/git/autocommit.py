"""Committing what an agent left uncommitted, without the files that `copy`, `setup` or a check made."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import msgspec

from paneward.core.adapters.git.confined.git_view import read_own
from paneward.core.adapters.git.flags import unfit_to_commit
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.system.files import read_end, stamp, write_atomically
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.flag import Flag
from paneward.core.model.issue import Issue
from paneward.core.model.record import Record
from paneward.core.ports import Maker
from paneward.core.rules.lifecycle.verification import MESSAGE_FILE

UNTRACKED = "??"
_ASIDE = "paneward-aside"


class Made(Record, frozen=True):
    by: Maker
    stamp: str
    is_new: bool

    @property
    def is_hidden(self) -> bool:
        """Whether it is left out even once it has changed. What a check made, an agent may take over."""
        return self.is_new and self.by in ("copy", "setup")


def _save(path: Path, entries: dict[str, Made] | dict[str, str]) -> None:
    storable = {name: value for name, value in entries.items() if not re.search("[\ud800-\udfff]", name)}
    write_atomically(path, msgspec.json.encode(storable))


def _stamp(tree: Git, name: str) -> str:
    try:
        return stamp((tree.folder / name).lstat())
    except OSError:
        return "deleted"


def _made(tree: Git) -> dict[str, Made]:
    path = tree.private / "paneward-made.json"
    return msgspec.json.decode(path.read_bytes(), type=dict[str, Made]) if path.exists() else {}


async def note_files_before(tree: Git, token: str) -> None:
    path = tree.private / f"paneward-before-{token}.json"
    if not path.exists():  # After a crash, the first look is the one that counts.
        _set_aside(tree)
        _save(path, await own_changes(tree))


def _set_aside(tree: Git) -> None:
    """Move away the files that a check or the agent made. Those that the checks do not make again are the agent's."""
    made = _made(tree)
    if unsure := [name for name in made if made[name].by == "check or agent"]:
        for name in unsure:
            if made[name].stamp == _stamp(tree, name):
                os.renames(tree.folder / name, tree.private / _ASIDE / name)
        _save(tree.private / "paneward-made.json", {name: made[name] for name in made if name not in unsure})


def put_back(tree: Git) -> None:
    aside = tree.private / _ASIDE
    for path in [path for path in aside.rglob("*") if path.is_symlink() or not path.is_dir()]:
        if not os.path.lexists(target := tree.folder / path.relative_to(aside)) and tree.holds(target):
            os.renames(path, target)
    shutil.rmtree(aside, ignore_errors=True)


async def note_files_made(tree: Git, token: str, by: Maker) -> list[str]:
    """Returns the files that were made. A check's edits to tracked files, as by a formatter, belong to the work."""
    path = tree.private / f"paneward-before-{token}.json"
    before = msgspec.json.decode(path.read_bytes(), type=dict[str, str])
    found = {
        name: Made(by, _stamp(tree, name), letters == UNTRACKED)
        for name, letters in (await own_changes(tree)).items()
        if name not in before and (by in ("copy", "setup") or letters == UNTRACKED)
    }
    _save(tree.private / "paneward-made.json", _made(tree) | found)
    put_back(tree)
    path.unlink()
    return list(found)


async def hiding_env(tree: Git) -> dict[str, str]:
    """Variables that keep those files out of the agent's own `git add -A`, with no change to the user's settings."""
    names = [name for name, made in _made(tree).items() if made.is_hidden and "\n" not in name]
    if not names:
        return {}
    config_home = Path(tree.env.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    users = (await tree.attempt("config", "--path", "core.excludesFile")).out.strip() or config_home / "git" / "ignore"
    patterns = ("/" + re.sub(r"([\\*?\[ ])", r"\\\1", name) for name in names)
    path = tree.private / "paneward-ignore"
    write_atomically(path, "\n".join([read_end(Path(users), 1 << 20), *patterns, ""]).encode())
    setting = f"core.excludesFile={path}".replace("'", "'\\''")
    return {"GIT_CONFIG_PARAMETERS": f"{tree.env.get('GIT_CONFIG_PARAMETERS', '')} '{setting}'".strip()}


async def own_changes(tree: Git) -> dict[str, str]:
    return (await own_status(tree))[1]


async def own_status(tree: Git) -> tuple[str, dict[str, str]]:
    """The worktree's branch, and the changes that are the agent's."""
    entries = _made(tree)

    def is_own(name: str, letters: str) -> bool:
        made = entries.get(name)
        if name == MESSAGE_FILE:
            return False
        return made is None or not ((made.is_hidden and letters == UNTRACKED) or made.stamp == _stamp(tree, name))

    branch, changes = await tree.status()
    return branch, {name: letters for name, letters in changes.items() if is_own(name, letters)}


async def unfit(tree: Git, changes: dict[str, str]) -> dict[str, Flag]:
    """The new files that paneward's own commit leaves out, such as secrets."""
    new = [name for name, letters in changes.items() if letters == UNTRACKED or letters[0] == "A"]
    return await in_thread(lambda: unfit_to_commit(tree.folder, new)) if new else {}


async def _stage(tree: Git, changes: dict[str, str]) -> None:
    left_out = await unfit(tree, changes)
    # A file of `setup` that the agent has changed and added, such as a lock file, is the agent's.
    unwanted = [name for name in left_out if changes[name] != UNTRACKED] + [
        name
        for name, made in _made(tree).items()
        if made.is_hidden and (made.by == "copy" or made.stamp == _stamp(tree, name))
    ]
    wanted = [name.rstrip("/") for name, letters in changes.items() if letters[1] != " " and name not in left_out]
    # `git add` matches each path against each pattern, which takes minutes for many files. It also minds a sparse cone.
    for names, how in ((wanted, ("--add", "--remove", "--replace")), (unwanted, ("--force-remove",))):
        if names:
            await tree("update-index", *how, "-z", "--stdin", stdin=os.fsencode("\0".join([*names, ""])), timeout=SLOW)


async def content(tree: Git) -> str:
    """The id of the tree that a commit would have now. The worktree and its index stay as they are."""
    changes = await own_changes(tree)
    with tempfile.TemporaryDirectory(dir=tree.private, prefix="paneward-index-") as folder:
        aside = tree.at(tree.folder)
        aside.env["GIT_INDEX_FILE"] = shutil.copy2(tree.private / "index", f"{folder}/index")
        return await stage(aside, changes)


async def stage(tree: Git, changes: dict[str, str]) -> str:
    """Put the agent's changes in the index, and return the id of its tree."""
    await _stage(tree, changes)
    return await tree("write-tree", timeout=SLOW)


async def commit(tree: Git, issue: Issue) -> str | None:
    """Commit the index, or conclude a merge. Returns what git said if it refused, as a hook makes it."""
    if not (tree.private / "MERGE_HEAD").exists() and (await tree.attempt("diff", "--cached", "--quiet")).code == 0:
        return None
    own, title = tree.folder / MESSAGE_FILE, issue.title or issue.label
    body = f"\n\nWork on {issue.label} that its agent left uncommitted."
    written = (read_own(tree.folder, MESSAGE_FILE) or b"")[-10_000:]  # A link could name a file of the user's.
    said = await _try_commit(tree, written.decode(errors="replace").strip() or title + body)
    # The usual reason to refuse a message is that it is no conventional commit.
    conventional = f"chore: {title[:1].lower()}{title[1:60].rstrip('. ')}{body}"
    if said and await tree.has_hook("commit-msg") and not await _try_commit(tree, conventional):
        said = None
    if not said:
        own.unlink(missing_ok=True)
    return said


async def _try_commit(tree: Git, message: str) -> str | None:
    words = ("-c", "maintenance.auto=false", "commit", "--quiet", "--cleanup=whitespace", "--file=-")
    done = await tree.attempt(*words, stdin=message.encode(), timeout=SLOW)
    return (done.out + done.err).strip() or "A git hook failed, and said nothing." if done.code else None
