"""What would ruin a night, found in the evening."""

import re
import shutil
from collections.abc import AsyncIterator, Mapping

from paneward.core.adapters import processes
from paneward.core.adapters.agents import profiles, readiness
from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.repo import Git, complaint
from paneward.core.adapters.goals import GoalFiles
from paneward.core.adapters.store import FileStore
from paneward.core.adapters.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.durations import counted
from paneward.core.model.errors import RefusedError, UnavailableError, UserError
from paneward.core.model.finding import Finding, Level
from paneward.core.parsing.selection import Selection
from paneward.core.rules.scheduling.graph import waves
from paneward.core.services import batch_loader
from paneward.core.services.wiring import connect, places

OLDEST_TMUX = (3, 2)
INSTALL_TMUX = "install tmux 3.2 or newer: sudo apt install tmux, sudo dnf install tmux, or brew install tmux"
_ALLOW = {"claude": '["--permission-mode", "auto"]', "codex": '["--ask-for-approval", "never"]'}


async def check_tmux(area: Area, env: Mapping[str, str]) -> str:
    if shutil.which("tmux", path=env.get("PATH")) is None:
        raise UserError(f"tmux is not on PATH; {INSTALL_TMUX}")
    version = (await processes.run(["tmux", "-V"], cwd=area.root, env=env, timeout=10)).out.strip()
    number = re.search(r"^tmux (?:next-)?(\d+)\.(\d+)", version)
    if number and (int(number[1]), int(number[2])) < OLDEST_TMUX:
        raise UserError(f"{version} is too old; {INSTALL_TMUX}")
    return version


async def before_run(area: Area, env: Mapping[str, str], batch: Batch, *, is_resumed: bool = False) -> list[str]:
    """The quick checks. Raises UserError for a problem, and returns the warnings, which a batch gets only once."""
    if not (is_resumed and shutil.which("tmux", path=env.get("PATH"))):
        await check_tmux(area, env)
    if area.config.prs.review_agent and batch.uses_github:
        profiles.check_present(area, area.config.prs.review_agent, env)
    if all(issue.is_final for issue in batch.tasks):
        return []
    profiles.check_present(area, batch.agent, env)
    if is_resumed:
        return []
    findings = [finding async for finding in _unattended(area, env, batch.agent, batch)]
    return [f"warning: {finding.text}" for finding in findings if finding.level is Level.WARNING]


async def _unattended(area: Area, env: Mapping[str, str], agent: str, batch: Batch | None) -> AsyncIterator[Finding]:
    config = area.config
    if await repo_info.has_identity(Git(area.folder, env)):
        yield Finding("git identity", Level.OK, "set")
    else:
        text = "git has no identity, so an agent's commits will fail; set user.name and user.email with git config"
        yield Finding("git identity", Level.WARNING, text)
    if (trusts := readiness.trusts(agent, area.folder, env)) is not None:
        text = f"{agent} has not been told to trust {area.folder}, so it will ask; run it there once and accept"
        yield Finding("trust", Level.OK if trusts else Level.WARNING, f"{agent} trusts this repo" if trusts else text)
    if (asks := readiness.asks_permission(agent, config.agent.args, area.folder, env)) is not None:
        text = f"{agent} may stop to ask for permissions; allow what it needs, or set agent.args = {_ALLOW[agent]}"
        yield Finding(
            "permissions", Level.WARNING if asks else Level.OK, text if asks else f"{agent} will not stop to ask"
        )
    has_goals = batch and batch.tasks and all(GoalFiles(area).path(issue) for issue in batch.tasks)
    if config.verify.commands or config.verify.file or has_goals:
        yield Finding("checks", Level.OK, ", ".join(config.verify.commands) or "the goal file's status")
    else:
        text = 'no check is set, so "done" is taken on the agent\'s word; set verify.commands, such as ["make test"]'
        yield Finding("checks", Level.WARNING, text)


async def examine(area: Area, env: Mapping[str, str], selection: Selection) -> list[Finding]:
    """Every check runs, whatever the others found."""
    findings: list[Finding] = []

    async def attempt(topic: str, check: AsyncIterator[Finding]) -> bool:
        try:
            async for finding in check:
                findings.append(finding)
        except (UserError, UnavailableError, RefusedError) as error:
            findings.append(Finding(topic, Level.PROBLEM, str(error)))
            return False
        return True

    batch: Batch | None = None

    async def basics(topic: str) -> AsyncIterator[Finding]:
        nonlocal batch
        if topic == "tmux":
            text = await check_tmux(area, env)
        elif topic == "repo":
            await repo_info.check_repo(Git(area.folder, env))
            text = str(area.folder)
        elif topic == "agent":
            profiles.check_present(area, agent, env)
            text = profiles.profile(area, agent).start[0]
        else:
            batch = await _planned(area, env, selection)
            text = f"{counted(len(batch.tasks), 'issue')}, with no cycle" if batch else "there is no batch yet"
        yield Finding(topic, Level.OK, text)

    agent = profiles.configured_name(area)
    await attempt("tmux", basics("tmux"))
    await attempt("agent", basics("agent"))
    if await attempt("repo", basics("repo")):
        await attempt("plan", basics("plan"))
        await attempt("agent", _unattended(area, env, agent, batch))
        # In a repo that is used only for task files, having no remote is no finding.
        is_local = batch and not batch.uses_github and not await repo_info.remotes(Git(area.folder, env))
        if not (selection.tasks_dir or is_local):
            await attempt("GitHub", _github(area, env))
    return findings


async def _planned(area: Area, env: Mapping[str, str], selection: Selection) -> Batch | None:
    usual = area.folder / "tasks"
    batch = FileStore(area).load()
    if (
        selection.is_empty
        and batch is None
        and any(path.stem.lower() != "readme" for path in (*usual.glob("*.md"), *usual.glob("*/GOAL.md")))
    ):
        selection = Selection(tasks_dir=str(usual))
    if not selection.is_empty:
        try:
            return (await batch_loader.plan_batch(area, env, None, selection, batch_loader.Flags())).batch
        except batch_loader.NothingToRunError:
            return None
    waves(batch.issues.values() if batch else ())
    return batch


async def _github(area: Area, env: Mapping[str, str]) -> AsyncIterator[Finding]:
    git = Git(area.folder, env)
    remotes = await repo_info.remotes(git)
    if not remotes and not env.get("GH_REPO"):
        yield Finding("GitHub", Level.WARNING, "this repo has no remote, so only --tasks DIR will work; or add one")
        return
    github = await connect(area, env)
    repo = await github.repo()
    yield Finding("token", Level.OK, f"{repo.viewer} on {repo.slug}")
    if budget := github.budget:
        is_low = budget.remaining < budget.limit / 5
        text = f"{budget.remaining:,} of {budget.limit:,} API points are left this hour"
        yield Finding(
            "budget", Level.WARNING if is_low else Level.OK, text + "; wait for the reset, or raise poll" * is_low
        )
    if area.config.worktrees:
        remote = "origin" if "origin" in remotes else next(iter(remotes), "origin")
        if area.config.base:
            await repo_info.check_base(git, places(remotes, repo.slug)[0], area.config.base)
        done = await git.attempt("push", "--dry-run", "--no-verify", remote, "HEAD:refs/heads/paneward/doctor")
        if done.code:
            text = f"{complaint(done)}; make `git push` work without a password prompt (gh auth setup-git), or fork"
            yield Finding("push access", Level.PROBLEM, text)
        elif not repo.can_push:
            text = f"the token cannot write to {repo.slug}, so labels and merges will be refused; use one that can"
            yield Finding("push access", Level.WARNING, text)
        else:
            yield Finding("push access", Level.OK, remote)
    others = [login for login in area.config.prs.reviewers if login.lstrip("@").lower() != repo.viewer.lower()]
    if repo.required_reviews > len(others):
        needs = f"{repo.default_branch} requires {counted(repo.required_reviews, 'review')}"
        yield Finding("reviews", Level.WARNING, f"{needs}, and an author cannot approve; add logins to prs.reviewers")
    else:
        yield Finding("reviews", Level.OK, ", ".join(others) or "none required")
