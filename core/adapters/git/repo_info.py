"""What must be known of a repo before a batch begins."""

import contextlib
import re
from pathlib import Path

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.system.files import append, read_end
from paneward.core.model.durations import counted
from paneward.core.model.errors import UnavailableError, UserError

OLDEST = (2, 38)
"""For `git merge-tree --write-tree`, which merges without touching any checkout."""
STAND_IN = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "paneward"), ("EMAIL", "paneward@localhost"))
}


async def check_repo(git: Git) -> None:
    if not (git.folder / ".git").exists():
        raise UserError(f"{git.folder} is not a git repository; choose one with --area NAME, or set areas.NAME.path")
    version = await git("version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST:
        raise UserError(f"{version} is too old; install git {OLDEST[0]}.{OLDEST[1]} or newer")
    if not await git("for-each-ref", "--count=1") and await git.commit_of("HEAD") is None:
        raise UserError(f"{git.folder} has no commit yet, so no worktree can be made; commit something first")


async def has_identity(git: Git) -> bool:
    return (await git.attempt("var", "GIT_COMMITTER_IDENT")).code == 0


async def remotes(git: Git) -> dict[str, str]:
    """As configured, or after `insteadOf` for a mere shorthand such as gh:owner/name."""
    lines = (await git.attempt("config", "--get-regexp", r"^remote\..*\.url$")).out.splitlines()
    found = {key[len("remote.") : -len(".url")]: url for key, _, url in (line.partition(" ") for line in lines)}
    for name, url in found.items():
        if re.match(r"[\w-]+:(?!//)", url):
            found[name] = await git("remote", "get-url", name)
    return found


async def local_base(git: Git, wanted: str | None) -> str:
    if wanted:
        if await git.commit_of(f"refs/heads/{wanted}") is None:
            raise UserError(f'paneward.toml: base is "{wanted}", but there is no such branch here; check it out first')
        return wanted
    of_origin = (await git.attempt("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")).out.strip()
    current = await git.branch()
    usual = sorted(("main", "master"), key=lambda name: name != current)
    for name in (of_origin.removeprefix("origin/"), *usual, current):
        if name and await git.commit_of(f"refs/heads/{name}"):
            return name
    raise UserError('this repo has no default branch; set base = "NAME" in paneward.toml')


async def remote_of(git: Git, branch: str) -> str:
    """The remote that the branch follows."""
    named = (await git.attempt("config", f"branch.{branch}.remote")).out.strip()
    return "origin" if named in ("", ".") else named


async def check_base(git: Git, remote: str, base: str) -> None:
    """Only a clear "no such branch" counts: a remote that is silent is no reason to refuse a batch."""
    with contextlib.suppress(UnavailableError):
        if (await git.attempt("ls-remote", "--exit-code", remote, f"refs/heads/{base}", timeout=10)).code == 2:
            raise UserError(f'paneward.toml: base is "{base}", but {remote} has no such branch; correct it, or push it')


async def taken_branches(git: Git, prefix: str, remote: str | None) -> set[str]:
    """Names under `prefix` that are in use here or on the remote. A new issue must not build on them."""
    for name in (prefix[: slash.start()] for slash in re.finditer("/", prefix)):
        if await git.commit_of(f"refs/heads/{name}"):
            raise UserError(f"git cannot make branches under {prefix} while there is a branch {name}; rename that")
    refs = await git("for-each-ref", "--format=%(refname)", f"refs/heads/{prefix}")
    if remote:
        try:
            refs += "\n" + (await git.attempt("ls-remote", "--heads", remote, f"{prefix}*", timeout=10)).out
        except UnavailableError:
            refs += "\n" + await git("for-each-ref", "--format=%(refname)", f"refs/remotes/{remote}/{prefix}")
    return {re.sub(r"^(?:\w+\t)?refs/(?:heads|remotes/[^/]+)/", "", line) for line in refs.splitlines() if line}


async def hide(git: Git, root: Path, pattern: str = "/.workspace") -> None:
    """Have git ignore a pattern, through .git/info/exclude, so that no tracked file changes."""
    if (root / ".git").exists():
        path = Path(await git.at(root)("rev-parse", "--path-format=absolute", "--git-path", "info/exclude"))
        text = read_end(path, 1 << 20)
        if pattern not in text.splitlines():
            append(path, f"{pattern}\n" if text[-1:] in ("", "\n") else f"\n{pattern}\n")


async def behind_upstream(git: Git, base: str) -> str | None:
    """A warning, if the local base lacks commits that were already fetched."""
    listed = await git("for-each-ref", "--format=%(upstream:short) %(upstream:track)", f"refs/heads/{base}")
    if behind := re.search(r"behind (\d+)", listed):
        missing = f"{base} is {counted(int(behind[1]), 'commit')} behind {listed.split()[0]}"
        return f"{missing}, so tasks start from older code; run git pull first"
    return None
