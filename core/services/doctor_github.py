"""What `doctor` finds on GitHub: the token and its permissions, the budget, push access and reviewers."""

from collections.abc import AsyncIterator, Mapping

from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.repo import Git, complaint
from paneward.core.adapters.github.gateway import GitHub
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.durations import counted
from paneward.core.model.errors import RefusedError
from paneward.core.model.finding import Finding, Level
from paneward.core.model.forge import Repo, is_bot_name, reviewer_key
from paneward.core.services.wiring import connect, places

_NO_CI = "failing CI is not handed back, and a merge waits until GitHub calls it clean"
_WITHOUT = {
    "Checks": f"{_NO_CI}; a fine-grained token cannot have it, so use gh auth login or a classic token with repo",
    "Commit statuses": f"{_NO_CI}; give the token read access to it",
    "Actions": "agents get no log of a failing job; give the token read access to it",
}


async def github_findings(area: Area, env: Mapping[str, str]) -> AsyncIterator[Finding]:
    git = Git(area.folder, env)
    remotes = await repo_info.remotes(git)
    if not remotes and not env.get("GH_REPO"):
        yield Finding("GitHub", Level.WARNING, "this repo has no remote, so only --tasks DIR will work; or add one")
        return
    github = await connect(area, env)
    repo = await github.repo()
    yield Finding("token", Level.OK, f"{repo.viewer} on {repo.slug}")
    for name in await github.missing_permissions(repo):
        yield Finding("token", Level.WARNING, f"the token lacks the {name} permission, so {_WITHOUT[name]}")
    if budget := github.budget:
        is_low = budget.remaining < budget.limit / 5
        text = f"{budget.remaining:,} of {budget.limit:,} API points are left this hour"
        yield Finding(
            "budget",
            Level.WARNING if is_low else Level.OK,
            text + ("; wait for the reset, or raise poll" if is_low else ""),
        )
    if area.config.worktrees:
        if area.config.base:
            await repo_info.check_base(git, places(remotes, repo.slug)[0], area.config.base)
        yield await _push_access(git, "origin" if "origin" in remotes else next(iter(remotes), "origin"), repo)
    async for finding in _reviews(github, repo, area.config.prs.reviewers):
        yield finding


async def _push_access(git: Git, remote: str, repo: Repo) -> Finding:
    done = await git.attempt("push", "--dry-run", "--no-verify", remote, "HEAD:refs/heads/paneward/doctor")
    if done.code:
        text = f"{complaint(done)}; make `git push` work without a password prompt (gh auth setup-git), or fork"
        return Finding("push access", Level.PROBLEM, text)
    if not repo.can_push:
        text = f"the token cannot write to {repo.slug}, so labels and merges will be refused; use one that can"
        return Finding("push access", Level.WARNING, text)
    return Finding("push access", Level.OK, remote)


async def _reviews(github: GitHub, repo: Repo, reviewers: tuple[str, ...]) -> AsyncIterator[Finding]:
    others = []
    for name in reviewers:
        try:
            await github.check_reviewer(name)
        except RefusedError as error:
            yield Finding("reviews", Level.WARNING, f"{name} cannot be asked: {error}; check prs.reviewers")
        else:
            others += [name] if reviewer_key(name) != repo.viewer.lower() else []
    if repo.required_reviews > sum(not is_bot_name(name) for name in others):
        needs = f"{repo.default_branch} requires {counted(repo.required_reviews, 'review')}"
        who = "neither an author nor Copilot can" if any(map(is_bot_name, others)) else "an author cannot"
        yield Finding("reviews", Level.WARNING, f"{needs}, and {who} approve; add logins to prs.reviewers")
    else:
        yield Finding("reviews", Level.OK, ", ".join(others) or "none required")
