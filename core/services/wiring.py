"""Choosing and connecting the real adapters."""

import hashlib
import re
import time
from collections.abc import Mapping
from functools import partial

from paneward.core.adapters.agents.programs import AgentPrograms
from paneward.core.adapters.forge.connection import Connect, ForgeConnection
from paneward.core.adapters.forge.remotes import by_preference
from paneward.core.adapters.git import repo_info, trial_merge
from paneward.core.adapters.git.base import GitBase
from paneward.core.adapters.git.checkouts import FreshCheckouts
from paneward.core.adapters.git.forecast import GitForecast
from paneward.core.adapters.git.remote import Remote
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.git.settings_file import SettingsFile
from paneward.core.adapters.git.shared import GitSharing
from paneward.core.adapters.git.worktrees import GitWorktrees
from paneward.core.adapters.gitea import gateway as gitea
from paneward.core.adapters.github import gateway as github
from paneward.core.adapters.github.hosts import TOKEN_VARIABLES
from paneward.core.adapters.ntfy.phone import NtfyPhone
from paneward.core.adapters.runners.choice import open_runner
from paneward.core.adapters.storage.inbox import FileInbox
from paneward.core.adapters.storage.lock import AreaLock
from paneward.core.adapters.storage.signals import SignalFiles
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.summaries import SummaryFiles
from paneward.core.adapters.storage.watcher import FolderWatcher
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.machine import booted_at
from paneward.core.adapters.system.power import MachinePower
from paneward.core.adapters.tasks.goals import GoalFiles
from paneward.core.adapters.tasks.seeds import bring_task
from paneward.core.adapters.tmux.server import Tmux, socket_of
from paneward.core.adapters.tmux.terminal import TmuxTerminal
from paneward.core.model.batch import Batch
from paneward.core.model.errors import NoForgeError
from paneward.core.model.text import keep_secret
from paneward.core.ports import Adapters
from paneward.core.services import planner

FORGES: dict[str, Connect] = {gitea.Gitea.profile.name: gitea.connect, github.GitHub.profile.name: github.connect}
"""By name, in the order in which they are tried."""
UNNAMED_UPSTREAM = "paneward-upstream"
"""Where the base is kept when no remote names the repository that has the issues."""


async def open_adapters(
    area: Area, lock: AreaLock, batch: Batch, env: Mapping[str, str], forge: ForgeConnection | None
) -> Adapters:
    for name in (*TOKEN_VARIABLES, gitea.TOKEN_VARIABLE):
        keep_secret(env.get(name, "").strip())
    runner = open_runner(area, env, batch.socket)
    shared = GitSharing(area, Git(area.folder, env))
    git = Git(area.folder, {**env, **shared.env}, runner)
    if not await repo_info.has_identity(git):
        git = Git(area.folder, {**repo_info.STAND_IN, **git.env}, runner)
    remote = _remote(git, batch, await repo_info.remotes(git)) if batch.has_remote_base else None
    source = planner.source_of(area, batch, forge)
    return Adapters(
        area=area,
        source=source,
        planner=partial(planner.plan, area, git, source),
        forge=forge,
        agents=AgentPrograms(area, env),
        runner=runner,
        terminal=TmuxTerminal(Tmux(batch.socket or socket_of(env), session_name(area), own_pane(batch, env))),
        worktrees=GitWorktrees(area, git, batch.base, remote, partial(bring_task, area, git)),
        base=GitBase(area, git, batch.base, remote),
        checkouts=FreshCheckouts(area, git),
        forecast=GitForecast(git, batch.base_ref),
        goals=GoalFiles(area),
        settings=SettingsFile(area, git),
        shared_git=shared,
        signals=SignalFiles(area),
        summaries=SummaryFiles(area),
        store=FileStore(area),
        watcher=FolderWatcher(area),
        inbox=FileInbox(area),
        claims=lock,
        phone=NtfyPhone(area, env),
        power=MachinePower(env),
        clock=time.time,
        booted_at=booted_at,
    )


def own_pane(batch: Batch, env: Mapping[str, str]) -> str | None:
    """This process's pane, if that is on the batch's tmux server."""
    return env.get("TMUX_PANE") if env.get("TMUX") and socket_of(env) == batch.socket else None


def session_name(area: Area) -> str:
    unique = hashlib.sha1(bytes(area.home), usedforsecurity=False).hexdigest()[:4]
    return re.sub(r"[^A-Za-z0-9_-]+", "-", f"paneward-{area.root.name[:20]}-{area.name}-{unique}")


async def connect(area: Area, env: Mapping[str, str], batch: Batch | None = None) -> ForgeConnection:
    """Find the forge, the repository and the token. A batch stays on its forge. It makes no request."""
    git = Git(area.folder, env)
    remotes, slug = await repo_info.remotes(git), batch.repo.slug if batch and batch.repo else ""
    settled = FORGES.get(batch.forge.name) if batch else None
    reasons = []
    for attempt in [settled] if settled else FORGES.values():
        try:
            return attempt(remotes, env, slug, partial(trial_merge.conflicts, git))
        except NoForgeError as error:
            reasons.append(str(error))
    raise NoForgeError("; ".join(reversed(reasons)))


def places(remotes: Mapping[str, str], forge: ForgeConnection) -> tuple[str, str | None]:
    """The remote that has the base, and owner/name of the fork that is pushed to, if there is one."""
    slug, slugs = forge.slug, {name: found for name, url in remotes.items() if (found := forge.slug_of(url))}
    named = [name for name in by_preference(remotes) if slugs.get(name, "").lower() == slug.lower()]
    if "origin" in named:
        return "origin", None
    if fork := slugs.get("origin"):
        return next(iter(named), UNNAMED_UPSTREAM), fork
    # An origin that is elsewhere is a mirror, unless it is all that there is.
    return next(iter(named), "origin" if "origin" in remotes else next(iter(remotes), "origin")), None


def _remote(git: Git, batch: Batch, remotes: Mapping[str, str]) -> Remote:
    source = batch.remote
    if source == UNNAMED_UPSTREAM and batch.repo and batch.fork:  # Like origin, so that SSH stays SSH.
        source = remotes.get("origin", batch.repo.url).replace(batch.fork, batch.repo.slug)
    return Remote(git, batch.remote, source, "origin" if batch.fork else source)
