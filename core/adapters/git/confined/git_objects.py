"""The objects that a confined worktree and the real repository need of each other, whatever `git gc` removes.

The real repository cannot see a view's refs, so its gc takes what only they lead to. The view therefore keeps hard
links to the objects that it was shown, and hands over whatever its commits need, again after each gc.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from paneward.core.adapters.git.confined.git_view import GitView, open_own
from paneward.core.model.errors import RefusedError

_PARTS_OF_A_PACK = (".pack", ".promisor", ".idx")


def keep(view: GitView) -> None:
    """Link the repository's present objects into the view. They take no room until git removes them there."""
    real, kept = str(view.common / "objects"), str(view.kept / "objects")
    for _ in range(3):  # A gc that is under way moves objects to a new pack, which the next round finds.
        has_moved = False
        for name in set(_object_files(real)).difference(_object_files(kept)):
            try:
                _link(f"{real}/{name}", f"{kept}/{name}")
            except FileNotFoundError:
                has_moved = True
            except OSError:  # Another user's file, or a file system with no hard links. It is still read in its place.
                continue
        if not has_moved:
            return


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except FileNotFoundError:
        Path(target).parent.mkdir(parents=True, exist_ok=True)
        os.link(source, target)


def _object_files(store: str) -> Iterator[str]:
    """Loose objects come first, since gc writes a pack before it removes what went into it."""
    for folder in _names_in(store):
        if len(folder) == 2:
            yield from (f"{folder}/{name}" for name in _names_in(f"{store}/{folder}") if not name.startswith("tmp"))
    for name in _names_in(f"{store}/pack"):
        if name.endswith(_PARTS_OF_A_PACK) and not name.startswith("."):
            yield f"pack/{name}"


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 - several times quicker, for thousands of objects at each launch
    except FileNotFoundError:
        return []


def take_commits(view: GitView, env: Mapping[str, str], commits: Iterable[str], doubted: str = "") -> None:
    """Give the real repository all that these commits need. The `doubted` branch is not taken to be complete there."""
    known = [f"--exclude={doubted}", "--glob=refs/*"] if doubted else ["--glob=refs/*"]
    if listing := "".join(f"{commit}\n" for commit in commits):
        _take(view, env, _list(view, env, "--stdin", "--not", *known, stdin=listing.encode()))


def take_staged(view: GitView, env: Mapping[str, str], index: bytes, head: str) -> None:
    """Give the real repository what this index needs beyond the commit `head`."""
    with tempfile.NamedTemporaryFile(dir=view.private, prefix="paneward-index-") as file:
        file.write(index)
        file.flush()
        with_index = {**env, "GIT_INDEX_FILE": file.name}
        listed = _list(view, with_index, "--single-worktree", "--indexed-objects", f"^{head}^{{tree}}")
    _take(view, env, listed)


def _list(view: GitView, env: Mapping[str, str], *words: str, stdin: bytes = b"") -> bytes:
    """Nothing, if the view is damaged there. No branch moves to an incomplete commit, and the rest must go on."""
    options = ("--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any")
    try:
        return view.git(_with_own(env), "rev-list", *options, *words, stdin=stdin)
    except RefusedError:
        return b""


def _take(view: GitView, env: Mapping[str, str], objects: bytes) -> None:
    """Through a pack, so that git works out each object's name anew. A copied file could lie about its content."""
    if objects:
        pack = view.git(_with_own(env), "pack-objects", "-q", "--stdout", "--window=0", stdin=objects)
        view.git(env, "unpack-objects", "-q", stdin=pack)


def _with_own(env: Mapping[str, str]) -> dict[str, str]:
    """The paths are relative, since a colon in the repo's would split the list."""
    return {**env, "GIT_ALTERNATE_OBJECT_DIRECTORIES": "common/objects:kept/objects"}


def take_lfs_files(view: GitView) -> None:
    """Copy what Git LFS stored in the view, unless its content belies its name."""
    own = view.own_common / "lfs" / "objects"
    for path in own.glob("??/??/*"):
        target = view.lfs_store / "objects" / path.name[:2] / path.name[2:4] / path.name
        if target.exists() or not (file := open_own(view.own_common, str(path.relative_to(view.own_common)))):
            continue
        (scratch := view.lfs_store / "tmp").mkdir(parents=True, exist_ok=True)
        with file, tempfile.TemporaryDirectory(dir=scratch) as folder:
            with (copy := Path(folder, "object")).open("w+b") as written:
                shutil.copyfileobj(file, written)
                written.seek(0)
                digest = hashlib.file_digest(written, "sha256").hexdigest()
            if digest == path.name:
                target.parent.mkdir(parents=True, exist_ok=True)
                copy.replace(target)
