"""The git folder that a confined worktree sees in place of the real one.

git cannot commit without writing to folders that hold every branch and object. So a confined command gets a copy of
the refs and the config, and a store for new objects. Only what `git_sync` takes over ever reaches the real repository.
"""

import contextlib
import json
import os
import re
import stat
import subprocess
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path, PurePath
from typing import IO, NamedTuple, Self

from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.text import one_line

NAME = "paneward-view"
LARGEST_FILE = 1 << 30
_LOGIN = re.compile(rb"(?:(?<=https://)|(?<=http://))[^/@\s]+@|^[ \t]*extraheader\b.*", re.IGNORECASE | re.MULTILINE)
_REF_FORMAT = re.compile(rb"^[ \t]*refstorage\b.*", re.IGNORECASE | re.MULTILINE)
"""A view keeps its refs in files, whatever the repository does."""


class Mount(NamedTuple):
    target: Path
    source: Path
    is_writable: bool = False


@lru_cache(maxsize=256)
def _links_above(folder: Path) -> list[str]:
    return [str(top / ".git") for top in (*reversed(folder.parents), folder)]


class GitView:
    def __init__(self, worktree: Path) -> None:
        self.worktree = worktree.resolve()
        link = os.fsdecode((worktree / ".git").read_bytes()).removeprefix("gitdir: ").rstrip("\n")
        self.private = (worktree / link).resolve()
        self.common = self.private.parent.parent
        self.folder = self.private / NAME
        self.own_private, self.own_common = self.folder / "private", self.folder / "common"
        """The two folders that a confined command can write to. Nothing in them is trusted."""
        self.kept = self.folder / "kept"
        """Laid out like a git folder, since Git LFS looks for its files beside each folder of objects that git has."""
        self.order = self.folder / "order.json"
        """How to confine a hook. It is written last, and marks the worktree as confined."""

    @classmethod
    def around(cls, folder: Path) -> Self | None:
        """The view of the confined worktree that holds this folder. The outermost: any within is the agent's making."""
        for link in _links_above(folder):  # Every git call comes by here, so it is kept free of pathlib.
            if os.path.isfile(link):  # noqa: PTH113
                with open(link, "rb") as file:  # noqa: PTH123
                    private = os.fsdecode(file.read()).removeprefix("gitdir: ").rstrip("\n")
                top = link.removesuffix(".git")
                if os.access(os.path.join(top, private, NAME, "order.json"), os.F_OK):  # noqa: PTH118
                    return cls(Path(top))
        return None

    @property
    def has_reftables(self) -> bool:
        return (self.common / "reftable").is_dir()

    @property
    def lfs_store(self) -> Path:
        """The repository's, as of the last `refresh`."""
        return self.common / os.fsdecode(read_own(self.folder, "lfs-store") or b"lfs")

    def git(self, env: Mapping[str, str], *words: str, stdin: bytes = b"") -> bytes:
        """Run plumbing on the real repository, with no hook."""
        no_hook = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
        command = ["git", f"--git-dir={self.private}", *no_hook, *words]
        try:
            done = subprocess.run(
                command, cwd=self.folder, env=env, input=stdin, capture_output=True, timeout=600, check=False
            )
        except subprocess.TimeoutExpired:
            raise UnavailableError(f"git {words[0]} did not answer for {self.worktree}") from None
        if done.returncode:
            said = one_line(done.stderr.decode(errors="replace"), 300)
            raise RefusedError(f"the commits in {self.worktree} cannot be taken over: git {words[0]}: {said}")
        return done.stdout

    def refresh(self, env: Mapping[str, str], branch: str) -> None:
        """Give it the repository's present config, and all refs but its own branch, which `git_sync` keeps."""
        self._refresh_config(env)
        stores = (self.common / "paneward-objects", self.common / "paneward-kept" / "objects")
        write_own(self.own_common, "objects/info/alternates", b"".join(os.fsencode(path) + b"\n" for path in stores))
        for real, own, names in (
            (self.common, self.own_common, ("HEAD", "shallow")),
            (self.private, self.own_private, ("commondir", "gitdir", "config.worktree")),
            (self.private, self.own_private, ("info/sparse-checkout", "paneward-ignore")),
        ):
            for name in names:
                if (real / name).is_file():
                    write_own(own, name, (real / name).read_bytes())
        self._refresh_refs(env, branch)

    def _refresh_config(self, env: Mapping[str, str]) -> None:
        """Git LFS gets a store in the view, and its filter from whichever file sets it, which a container may lack."""
        entries = os.fsdecode(self.git(env, "config", "--list", "-z")).split("\0")
        settings = {name: value for name, _, value in (entry.partition("\n") for entry in entries)}
        write_own(self.folder, "lfs-store", os.fsencode(settings.get("lfs.storage", "")))
        added = ["", "[lfs]", "storage = lfs", '[filter "lfs"]']
        for name in ("clean", "smudge", "process", "required"):
            if value := settings.get(f"filter.lfs.{name}"):
                added.append(f"{name} = {json.dumps(value, ensure_ascii=False)}")
        config = _REF_FORMAT.sub(b"", _LOGIN.sub(b"", (self.common / "config").read_bytes()))
        write_own(self.own_common, "config", config + os.fsencode("\n".join([*added, ""])))

    def _refresh_refs(self, env: Mapping[str, str], branch: str) -> None:
        real = _parse_refs(self.git(env, "for-each-ref", "--format=%(objectname) %(refname)"))
        if self.has_reftables:  # Its HEAD file is a placeholder, which git with refs in files calls broken.
            write_own(self.own_common, "HEAD", b"ref: refs/heads/paneward-main-checkout\n")
        for name in (branch, "refs/stash"):  # The user's stash would be popped as the agent's own.
            real.pop(name, None)
        write_own(self.folder, "given-refs", _format_refs(self._given_refs() | real))
        write_own(self.own_common, "packed-refs", _format_refs(self._packed_refs() | real))
        for name in self._loose_refs():  # One that the agent has moved would outrank the packed one from now on.
            if name in real:
                write_own(self.own_common, name, None)

    def _given_refs(self) -> dict[str, str]:
        """Each ref that it ever got from the repository, where it last was."""
        return _parse_refs(read_own(self.folder, "given-refs"))

    def _packed_refs(self) -> dict[str, str]:
        return _parse_refs(read_own(self.own_common, "packed-refs"))

    def _loose_refs(self) -> list[str]:
        found = (Path(top, name) for top, _, names in os.walk(self.own_common / "refs") for name in names)
        return [str(path.relative_to(self.own_common)) for path in found]

    def own_tips(self) -> list[str]:
        """The commits of the branches that it has made or moved, and of its stash. They may be known here alone."""
        refs = self._packed_refs() | {name: commit_id(read_own(self.own_common, name)) for name in self._loose_refs()}
        given, kinds = self._given_refs(), ("refs/heads/", "refs/stash")
        return [
            commit for name, commit in refs.items() if name.startswith(kinds) and commit and commit != given.get(name)
        ]

    def own_ref(self, name: str) -> str | None:
        """The commit that a ref has in the view."""
        loose = read_own(self.own_common, name)
        return commit_id(loose) if loose else self._packed_refs().get(name)

    def mounts(self) -> list[Mount]:
        """Each lies directly in another, so no folder on the way to it can be swapped for a link."""
        for made in (self.folder / "worktrees" / self.private.name, self.own_private, self.own_common):
            made.mkdir(parents=True, exist_ok=True)
        for name in ("objects", "lfs/objects"):
            (self.kept / name).mkdir(parents=True, exist_ok=True)
        read_only = (*(self.common / name for name in ("hooks", "info", "modules")), self.private / "paneward-python")
        mounts = [
            Mount(self.worktree, self.worktree, True),
            Mount(self.worktree / ".git", self.worktree / ".git"),
            Mount(self.common, self.own_common, True),
            Mount(self.common / "paneward-objects", self.common / "objects"),
            Mount(self.common / "paneward-kept", self.kept),
            Mount(self.private.parent, self.folder / "worktrees"),
            Mount(self.private, self.own_private, True),
            *(Mount(path, path) for path in read_only if path.is_dir()),
        ]
        if (lfs_files := self.lfs_store / "objects").is_dir():
            mounts.append(Mount(self.common / "paneward-kept/lfs/objects", lfs_files.resolve()))
        if (submodules := self.private / "modules").is_dir():  # paneward's git enters these only through the runner.
            mounts.append(Mount(submodules, submodules, True))
        for real, own in ((self.common, self.own_common), (self.private, self.own_private)):
            for mount in mounts:
                if mount.target.parent == real:
                    with _own_folder(own, (mount.target.name,), create=True):
                        pass
        with _own_folder(self.own_common, ("refs",), create=True):
            return mounts


def commit_id(content: bytes | None) -> str | None:
    found = re.fullmatch(rb"([0-9a-f]{40}|[0-9a-f]{64})\s*", content or b"")
    return found[1].decode() if found else None


def _parse_refs(listing: bytes | None) -> dict[str, str]:
    found = re.findall(rb"(?m)^([0-9a-f]{40}|[0-9a-f]{64}) (\S+)$", listing or b"")
    return {os.fsdecode(name): commit.decode() for commit, name in found}


def _format_refs(refs: Mapping[str, str]) -> bytes:
    return os.fsencode("".join(f"{refs[name]} {name}\n" for name in sorted(refs, key=os.fsencode)))


@contextlib.contextmanager
def _own_folder(top: Path, parts: tuple[str, ...], *, create: bool = False) -> Iterator[int]:
    """Open a folder below `top`, through no link."""
    descriptor = os.open(top, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for part in parts:
            if part == "..":
                raise FileNotFoundError(part)
            if create:
                with contextlib.suppress(FileExistsError):
                    os.mkdir(part, dir_fd=descriptor)
            outer = descriptor
            descriptor = os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=outer)
            os.close(outer)
        yield descriptor
    finally:
        os.close(descriptor)


def open_own(top: Path, name: str) -> IO[bytes] | None:
    """Open a file that an agent may have put there. None unless it is a regular one, reached through no link."""
    path = PurePath(name)
    try:
        with _own_folder(top, path.parent.parts) as folder:
            descriptor = os.open(path.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    except OSError:
        return None
    if stat.S_ISREG(os.fstat(descriptor).st_mode):
        return os.fdopen(descriptor, "rb")
    os.close(descriptor)
    return None


def read_own(top: Path, name: str) -> bytes | None:
    if (file := open_own(top, name)) is None:
        return None
    with file:
        return file.read(min(os.fstat(file.fileno()).st_size, LARGEST_FILE))


def write_own(top: Path, name: str, data: bytes | None, modified_ns: int | None = None) -> None:
    """Replace a file in one step, or with None remove it, through no link."""
    path, temporary = PurePath(name), f".writing-{os.urandom(6).hex()}"
    top.mkdir(parents=True, exist_ok=True)
    with _own_folder(top, path.parent.parts, create=True) as folder:
        if data is None:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path.name, dir_fd=folder)
            return
        with os.fdopen(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644, dir_fd=folder), "wb") as file:
            file.write(data)
            file.flush()
            if modified_ns is not None:
                os.utime(file.fileno(), ns=(modified_ns, modified_ns))
        os.rename(temporary, path.name, src_dir_fd=folder, dst_dir_fd=folder)
