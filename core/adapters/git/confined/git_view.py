"""The git folder that a confined worktree sees in place of the real one.

git cannot commit without writing to folders that hold every branch and object. So a confined command gets a copy of
the refs and the config, and a store for new objects. Only what `git_sync` takes over ever reaches the real repository.
"""

import contextlib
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

    def git(self, env: Mapping[str, str], *words: str, stdin: bytes | IO[bytes] = b"") -> bytes:
        """Run plumbing on the real repository, with no hook."""
        command = ["git", f"--git-dir={self.private}", "-c", f"core.hooksPath={os.devnull}", *words]
        data, file = (stdin, None) if isinstance(stdin, bytes) else (None, stdin)
        try:
            done = subprocess.run(
                command, cwd=self.folder, env=env, input=data, stdin=file, capture_output=True, timeout=600, check=False
            )
        except subprocess.TimeoutExpired:
            raise UnavailableError(f"git {words[0]} did not answer for {self.worktree}") from None
        if done.returncode:
            said = one_line(done.stderr.decode(errors="replace"), 300)
            raise RefusedError(f"the commits in {self.worktree} cannot be taken over: git {words[0]}: {said}")
        return done.stdout

    def refresh(self, env: Mapping[str, str], branch: str) -> None:
        """Give it the repository's present config, and all refs but its own branch, which `git_sync` keeps."""
        if (self.common / "reftable").exists():
            raise UnavailableError("a confined agent needs refs in files; run git refs migrate --ref-format=files")
        write_own(self.own_common, "config", _LOGIN.sub(b"", (self.common / "config").read_bytes()))
        write_own(self.own_common, "objects/info/alternates", os.fsencode(self.common / "paneward-objects") + b"\n")
        for real, own, names in (
            (self.common, self.own_common, ("HEAD", "shallow")),
            (self.private, self.own_private, ("commondir", "gitdir", "config.worktree")),
            (self.private, self.own_private, ("info/sparse-checkout", "paneward-ignore")),
        ):
            for name in names:
                if (real / name).is_file():
                    write_own(own, name, (real / name).read_bytes())
        listed = self.git(env, "for-each-ref", "--format=%(objectname) %(refname)")
        # The user's stash would be popped as the agent's own.
        real_refs = {name: at for name, at in _refs(listed).items() if name not in (os.fsencode(branch), b"refs/stash")}
        refs = _refs(read_own(self.own_common, "packed-refs") or b"") | real_refs
        write_own(self.own_common, "packed-refs", b"".join(b"%s %s\n" % (refs[name], name) for name in sorted(refs)))
        for name in self._loose_refs():  # One that the agent has moved would outrank the packed one from now on.
            if os.fsencode(name) in real_refs:
                write_own(self.own_common, name, None)

    def _loose_refs(self) -> list[str]:
        found = (Path(top, name) for top, _, names in os.walk(self.own_common / "refs") for name in names)
        return [str(path.relative_to(self.own_common)) for path in found]

    def own_tips(self) -> list[str]:
        """The commits of its branches and its stash, which may be known in the view alone."""
        packed = map(os.fsdecode, _refs(read_own(self.own_common, "packed-refs") or b""))
        names = {name for name in (*self._loose_refs(), *packed) if name.startswith(("refs/heads/", "refs/stash"))}
        return [commit for name in names if (commit := self.own_ref(name))]

    def own_ref(self, name: str) -> str | None:
        """The commit that a ref has in the view."""
        found = read_own(self.own_common, name)
        found = found or _refs(read_own(self.own_common, "packed-refs") or b"").get(os.fsencode(name))
        return commit_id(found)

    def mounts(self) -> list[Mount]:
        """Each lies directly in another, so no folder on the way to it can be swapped for a link."""
        for made in (self.folder / "worktrees" / self.private.name, self.own_private, self.own_common):
            made.mkdir(parents=True, exist_ok=True)
        read_only = (*(self.common / name for name in ("hooks", "info", "modules")), self.private / "paneward-python")
        mounts = [
            Mount(self.worktree, self.worktree, True),
            Mount(self.worktree / ".git", self.worktree / ".git"),
            Mount(self.common, self.own_common, True),
            Mount(self.common / "paneward-objects", self.common / "objects"),
            Mount(self.private.parent, self.folder / "worktrees"),
            Mount(self.private, self.own_private, True),
            *(Mount(path, path) for path in read_only if path.is_dir()),
        ]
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


def _refs(listing: bytes) -> dict[bytes, bytes]:
    return {name: at for at, name in re.findall(rb"(?m)^([0-9a-f]{40,64}) (\S+)$", listing)}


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
