"""Committing what an agent left uncommitted, without the files that `copy`, `setup` or a check made."""

import re
from pathlib import Path

import msgspec

from paneward.core.adapters.files import read_end, stamp, write_atomically
from paneward.core.adapters.git.repo import SLOW, Git

UNTRACKED = "??"
ALWAYS = ""


def _load(path: Path) -> dict[str, str]:
    return msgspec.json.decode(path.read_bytes(), type=dict[str, str]) if path.exists() else {}


def _save(path: Path, entries: dict[str, str]) -> None:
    storable = {name: value for name, value in entries.items() if not re.search("[\ud800-\udfff]", name)}
    write_atomically(path, msgspec.json.encode(storable))


def _stamp(tree: Git, name: str) -> str:
    try:
        return stamp((tree.folder / name).lstat())
    except OSError:
        return "deleted"


def made(tree: Git) -> dict[str, str]:
    """New files, which are ALWAYS left out; and tracked ones, left out while they keep this stamp."""
    return _load(tree.private / "paneward-made.json")


async def before_making(tree: Git, token: str) -> None:
    path = tree.private / f"paneward-before-{token}.json"
    if not path.exists():  # After a crash, the first look is the one that counts.
        _save(path, await tree.changes())


async def after_making(tree: Git, token: str, *, edits_too: bool) -> None:
    path = tree.private / f"paneward-before-{token}.json"
    before, entries = _load(path), made(tree)
    for name, letters in (await tree.changes()).items():
        if name not in before and (edits_too or letters == UNTRACKED):
            entries[name] = ALWAYS if letters == UNTRACKED else _stamp(tree, name)
    _save(tree.private / "paneward-made.json", entries)
    path.unlink(missing_ok=True)


async def hiding_env(tree: Git) -> dict[str, str]:
    """Variables that keep those files out of the agent's own `git add -A`, with no change to the user's settings."""
    names = [name for name, kept in made(tree).items() if kept == ALWAYS and "\n" not in name]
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
    entries = made(tree)
    return {
        name: letters
        for name, letters in (await tree.changes()).items()
        if name not in entries or entries[name] not in (ALWAYS, _stamp(tree, name))
    }


async def commit(tree: Git, message: str) -> None:
    """Also concludes a merge that is under way."""
    changes = await own_changes(tree)
    await tree.on_paths("add", "--all", paths=[name for name, letters in changes.items() if letters[1] != " "])
    if never := {name for name, kept in made(tree).items() if kept == ALWAYS}:
        slipped_in = never.intersection((await tree("ls-files", "-z")).split("\0"))
        await tree.on_paths("rm", "--cached", "--force", "--quiet", paths=sorted(slipped_in))
    is_merging = (tree.private / "MERGE_HEAD").exists()
    if is_merging or ((changes or never) and (await tree.attempt("diff", "--cached", "--quiet")).code):
        await tree("commit", "--quiet", "--cleanup=whitespace", "--file=-", stdin=message.encode(), timeout=SLOW)
