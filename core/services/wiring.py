"""The adapters that an engine works through."""

import hashlib
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from paneward.core.adapters.agents.launches import Launches
from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.remote import Remote
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.git.worktrees import Worktrees
from paneward.core.adapters.github.gateway import GitHub
from paneward.core.adapters.github.locate import find_token, locate, parse_remote
from paneward.core.adapters.inbox import Inbox
from paneward.core.adapters.lock import AreaLock
from paneward.core.adapters.shell import Shell
from paneward.core.adapters.signals import Signals
from paneward.core.adapters.store import Store
from paneward.core.adapters.tmux import Tmux, socket_of
from paneward.core.adapters.watcher import Watcher
from paneward.core.adapters.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UserError
from paneward.core.model.text import keep_secret

UNNAMED_UPSTREAM = "paneward-upstream"
"""Where the base is kept when no remote names the repository that has the issues."""


@dataclass
class Adapters:
    area: Area
    lock: AreaLock
    store: Store
    signals: Signals
    watcher: Watcher
    inbox: Inbox
    tmux: Tmux
    launches: Launches
    shell: Shell
    worktrees: Worktrees
    github: GitHub | None
    clock: Callable[[], float] = time.time

    @property
    def hub(self) -> GitHub:
        if self.github is None:
            raise UserError("that needs GitHub; run gh auth login or set GH_TOKEN")
        return self.github


async def open_adapters(
    area: Area, lock: AreaLock, batch: Batch, env: Mapping[str, str], github: GitHub | None
) -> Adapters:
    for name in ("GH_TOKEN", "GITHUB_TOKEN"):
        keep_secret(env.get(name, "").strip())
    git = Git(area.folder, env)
    if not await repo_info.has_identity(git):
        git = Git(area.folder, {**repo_info.STAND_IN, **env})
    remote = _remote(git, batch, await repo_info.remotes(git)) if batch.uses_github else None
    return Adapters(
        area,
        lock,
        Store(area),
        Signals(area),
        Watcher(area),
        Inbox(area),
        Tmux(batch.socket or socket_of(env), session_name(area), own_pane(batch, env)),
        Launches(area, env),
        Shell(area),
        Worktrees(area, git, batch.base, remote),
        github,
    )


def own_pane(batch: Batch, env: Mapping[str, str]) -> str | None:
    """This process's pane, if that is on the batch's tmux server."""
    return env.get("TMUX_PANE") if env.get("TMUX") and socket_of(env) == batch.socket else None


def session_name(area: Area) -> str:
    unique = hashlib.sha1(bytes(area.home), usedforsecurity=False).hexdigest()[:4]
    return re.sub(r"[^A-Za-z0-9_-]+", "-", f"paneward-{area.root.name[:20]}-{area.name}-{unique}")


async def connect(area: Area, env: Mapping[str, str], batch: Batch | None = None) -> GitHub:
    """Makes no request."""
    remotes = await repo_info.remotes(Git(area.folder, env))
    address = locate(remotes, {**env, "GH_REPO": batch.repo.slug} if batch and batch.repo else env)
    return GitHub(address, find_token(address.host, env))


def places(remotes: Mapping[str, str], slug: str) -> tuple[str, str | None]:
    """The remote that has the base, and owner/name of the fork that is pushed to, if there is one."""
    slugs = {name: found[1] for name, url in remotes.items() if (found := parse_remote(url))}
    pushed_to = slugs.get("origin")
    if pushed_to is None or pushed_to.lower() == slug.lower():
        named = [name for name in slugs if slugs[name].lower() == slug.lower()]
        return ("origin" if "origin" in remotes else next(iter([*named, *remotes]), "origin")), None
    return next((name for name in slugs if slugs[name].lower() == slug.lower()), UNNAMED_UPSTREAM), pushed_to


def _remote(git: Git, batch: Batch, remotes: Mapping[str, str]) -> Remote:
    source = batch.remote
    if source == UNNAMED_UPSTREAM and batch.repo and batch.fork:  # Like origin, so that SSH stays SSH.
        source = remotes.get("origin", batch.repo.url).replace(batch.fork, batch.repo.slug)
    return Remote(git, batch.remote, source, "origin" if "origin" in remotes else source)
