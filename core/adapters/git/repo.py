"""Running git in one checkout, and the small questions that every other part asks of it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from paneward.core.adapters.git.confined import git_gate
from paneward.core.adapters.system.files import read_end
from paneward.core.adapters.system.processes import Finished
from paneward.core.model.errors import RefusedError
from paneward.core.model.text import one_line, redact

QUICK = 30.0
SLOW = 600.0
"""For what may check out a large tree, or run the repo's hooks."""
_OF_ANOTHER_REPO = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_LOCKED = re.compile(r"(?m)^(?!remote:).*Unable to create '(.+\.lock)': File exists")


class Git:
    def __init__(self, folder: Path, env: Mapping[str, str], runner: git_gate.Encloser | None = None) -> None:
        self.folder = folder
        self.runner = runner
        self.env = {name: value for name, value in env.items() if name not in _OF_ANOTHER_REPO} | {
            "LANGUAGE": "C",
            "GIT_TERMINAL_PROMPT": "0",
            # Reading a worktree must never take a lock that its agent needs.
            "GIT_OPTIONAL_LOCKS": "0",
            # In a worktree that lost its .git, git would otherwise act on the user's checkout above it.
            "GIT_CEILING_DIRECTORIES": str(folder.parent),
        }

    def at(self, folder: Path | str) -> "Git":
        return Git(Path(folder), self.env, self.runner)

    def at_or_here(self, worktree: str | None) -> "Git":
        """For running a hook: a task's worktree has its files and what `setup` installed, if it is still there."""
        return self.at(worktree) if worktree and Path(worktree, ".git").is_file() else self

    async def attempt(self, *words: str, timeout: float = QUICK, stdin: bytes = b"") -> Finished:
        return await git_gate.run(words, self.folder, self.env, timeout, stdin, self.runner)

    async def __call__(self, *words: str, timeout: float = QUICK, stdin: bytes = b"") -> str:
        done = await self.attempt(*words, timeout=timeout, stdin=stdin)
        if done.code:
            raise RefusedError(f"git {words[2] if words[0] == '-c' else words[0]}: {complaint(done)}")
        return done.out.removesuffix("\n")

    async def on_paths(self, *words: str, paths: list[str]) -> None:
        """Any number of paths, none of them read as a pattern."""
        if paths:
            listed = os.fsencode("\0".join(f":(literal){path}" for path in paths))
            await self(*words, "--pathspec-from-file=-", "--pathspec-file-nul", stdin=listed, timeout=SLOW)

    async def commit_of(self, ref: str) -> str | None:
        done = await self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return None if done.code else done.out.strip()

    async def branch(self) -> str:
        """Empty when HEAD is detached. This is asked several times for each task, so a plain HEAD is just read."""
        head = read_end(self.folder / ".git/HEAD", 4096) if (self.folder / ".git").is_dir() else ""
        if plain := re.fullmatch(r"ref: refs/heads/(?!\.invalid)([!-~]+)\n", head):  # With reftables it is ".invalid".
            return plain[1]
        return (await self.attempt("symbolic-ref", "--quiet", "HEAD")).out.strip().removeprefix("refs/heads/")

    async def contains(self, tip: str, ancestor: str) -> bool:
        return (await self.attempt("merge-base", "--is-ancestor", ancestor, tip)).code == 0

    async def merged_tree(self, ours: str, theirs: str) -> tuple[str, tuple[str, ...]]:
        """The tree of a merge that touches no worktree, and the files that conflict in it."""
        done = await self.attempt(
            "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs, timeout=SLOW
        )
        tree, *conflicts = done.out.rstrip("\0").split("\0")
        if done.code and not (done.code == 1 and tree):
            raise RefusedError(f"git merge-tree: {complaint(done)}")
        return tree, tuple(conflicts or (["(a folder)"] if done.code else []))

    async def signing(self) -> tuple[str, ...]:
        """The option that makes `commit-tree` obey commit.gpgsign, which it does not by itself."""
        return ("-S",) if (await self.attempt("config", "--type=bool", "commit.gpgsign")).out.strip() == "true" else ()

    async def has_hook(self, name: str) -> bool:
        return os.access(self.folder / await self("rev-parse", "--git-path", f"hooks/{name}"), os.X_OK)

    async def changes(self) -> dict[str, str]:
        return (await self.status())[1]

    async def status(self) -> tuple[str, dict[str, str]]:
        """The branch, or "" when HEAD is detached; and each uncommitted path, with its two status letters."""
        options = ("--untracked-files=all", "--no-renames", "--branch", "--no-ahead-behind")
        heading, *entries = (await self("status", "--porcelain", "-z", *options)).split("\0")
        branch = heading.removeprefix("## ").partition("...")[0].removeprefix("No commits yet on ")
        return "" if " " in branch else branch, {entry[3:]: entry[:2] for entry in entries if entry}

    async def checkouts(self) -> dict[Path, str | None]:
        """Each worktree of the repo, with its branch."""
        found: dict[Path, str | None] = {}
        for block in (await self("worktree", "list", "--porcelain", "-z")).split("\0\0"):
            fields = dict(line.partition(" ")[::2] for line in block.split("\0") if line)
            if "worktree" in fields:
                found[Path(fields["worktree"])] = fields.get("branch", "").removeprefix("refs/heads/") or None
        return found

    def holds(self, path: Path) -> bool:
        """Whether no link leads from that path out of the checkout."""
        return path.resolve().is_relative_to(self.folder.resolve())

    @property
    def private(self) -> Path:
        """A linked worktree's own folder inside .git."""
        return self.folder / os.fsdecode((self.folder / ".git").read_bytes()).removeprefix("gitdir: ").rstrip("\n")

    @property
    def common(self) -> Path:
        """The git folder that all worktrees share."""
        own = self.private if (self.folder / ".git").is_file() else self.folder / ".git"
        return (own / read_end(own / "commondir", 4096).strip()).resolve()


def lock_advice(said: str) -> str | None:
    """What to do, if git failed for a lock file on this machine. Only a person can tell that one is stale."""
    found = _LOCKED.search(said)
    return found and f"git's lock {Path(found[1])} is in the way; if no git command is running there, remove that file"


def complaint(done: Finished) -> str:
    if advice := lock_advice(done.err):
        return advice
    lines = [line for line in f"{done.out}\n{done.err}".splitlines() if not line.startswith("hint:")]
    return one_line(redact(" ".join(lines[-8:])), 400)
