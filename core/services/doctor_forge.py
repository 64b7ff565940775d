"""What `doctor` finds on the forge: the token, push access and reviewers."""

from collections.abc import AsyncIterator, Mapping

from paneward.core.adapters.forge.connection import ForgeConnection
from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.repo import Git, complaint
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.durations import counted
from paneward.core.model.errors import NoForgeError, RefusedError, UnavailableError, UserError
from paneward.core.model.finding import Finding, Level
from paneward.core.model.forge import Repo
from paneward.core.services.wiring import connect, places


async def forge_findings(area: Area, env: Mapping[str, str], batch: Batch | None) -> AsyncIterator[Finding]:
    """Task files that are merged here work with no forge, so for them nothing about it is a problem."""
    is_unused = batch is not None and not batch.needs_forge
    worst, topic = Level.WARNING if is_unused else Level.PROBLEM, "forge"
    try:
        forge = await connect(area, env, batch)
        topic = forge.profile.name
        async for finding in _findings(area, Git(area.folder, env), forge):
            yield finding.but(level=worst) if finding.level is Level.PROBLEM else finding
    except NoForgeError as error:
        if not is_unused:
            yield Finding(topic, Level.PROBLEM if batch else Level.WARNING, str(error))
    except (UserError, UnavailableError, RefusedError) as error:
        yield Finding(topic, worst, str(error))


async def _findings(area: Area, git: Git, forge: ForgeConnection) -> AsyncIterator[Finding]:
    for warning in forge.warnings:
        yield Finding("token", Level.WARNING, warning)
    repo, remotes = await forge.repo(), await repo_info.remotes(git)
    yield Finding("token", Level.OK, f"{repo.viewer} on {repo.slug}")
    async for finding in forge.findings(repo):
        yield finding
    if area.config.worktrees:
        remote, fork = places(remotes, forge)
        if area.config.base:
            await repo_info.check_base(git, remote, area.config.base)
        yield await _push_access(git, "origin" if fork else remote, repo)
    async for finding in _reviews(forge, repo, area.config.prs.reviewers):
        yield finding


async def _push_access(git: Git, remote: str, repo: Repo) -> Finding:
    done = await git.attempt("push", "--dry-run", "--no-verify", remote, "HEAD:refs/heads/paneward/doctor")
    if done.code:
        text = f"{complaint(done)}; make `git push` work with no prompt (an SSH key or a credential helper), or fork"
        return Finding("push access", Level.PROBLEM, text)
    if not repo.can_push:
        text = f"the token cannot write to {repo.slug}, so labels and merges will be refused; use one that can"
        return Finding("push access", Level.WARNING, text)
    return Finding("push access", Level.OK, remote)


async def _reviews(forge: ForgeConnection, repo: Repo, reviewers: tuple[str, ...]) -> AsyncIterator[Finding]:
    others, profile = [], forge.profile
    for name in reviewers:
        try:
            await forge.check_reviewer(name)
        except RefusedError as error:
            yield Finding("reviews", Level.WARNING, f"{name} cannot be asked: {error}; check prs.reviewers")
        else:
            others += [name] if profile.reviewer_key(name) != repo.viewer.lower() else []
    if repo.required_reviews > sum(not profile.names_a_bot(name) for name in others):
        needs = f"{repo.default_branch} requires {counted(repo.required_reviews, 'review')}"
        has_bot = any(map(profile.names_a_bot, others))
        who = f"neither an author nor {profile.bot_name} can" if has_bot else "an author cannot"
        yield Finding("reviews", Level.WARNING, f"{needs}, and {who} approve; add logins to prs.reviewers")
    else:
        yield Finding("reviews", Level.OK, ", ".join(others) or "none required")
