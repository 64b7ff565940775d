"""The quick checks of the set-up, which `run` makes too."""

import json
import re
import shutil
from collections.abc import AsyncIterator, Mapping

from paneward.core.adapters.agents import profiles
from paneward.core.adapters.agents.adapter import adapter_for
from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.runners.choice import open_runner
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system import processes
from paneward.core.adapters.tasks.goals import GoalFiles
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UserError
from paneward.core.model.finding import Finding, Level
from paneward.core.rules.scheduling.agent_choice import wished
from paneward.core.services.doctor_power import power_notes

OLDEST_TMUX = (3, 2)
INSTALL_TMUX = "install tmux 3.2 or newer: sudo apt install tmux, sudo dnf install tmux, or brew install tmux"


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
    if area.config.prs.review_agent and batch.opens_pulls:
        profiles.check_present(area, area.config.prs.review_agent, env)
    if all(issue.is_final for issue in batch.tasks):
        return []
    if area.config.verify.reviewer:
        profiles.check_present(area, area.config.verify.reviewer, env)
    wanted = {wished(batch, area.config, issue)[0] for issue in batch.tasks if not issue.is_final}
    for agent in sorted(wanted.union(*(area.config.agent_named(name, batch.agent).fallback for name in wanted))):
        profiles.check_present(area, agent, env)
    if is_resumed:
        return []
    await open_runner(area, env).check(profiles.profile(area, name).start[0] for name in wanted)
    findings = [finding async for finding in unattended(area, env, batch.agent, batch)]
    return [f"warning: {finding.text}" for finding in findings if finding.level is Level.WARNING] + power_notes(env)


async def unattended(area: Area, env: Mapping[str, str], agent: str, batch: Batch | None) -> AsyncIterator[Finding]:
    config, args = area.config, area.config.agent_named(agent, agent).args
    agent = profiles.program_name(area, agent)
    adapter = adapter_for(agent, env)
    if await repo_info.has_identity(Git(area.folder, env)):
        yield Finding("git identity", Level.OK, "set")
    else:
        text = "git has no identity, so an agent's commits will fail; set user.name and user.email with git config"
        yield Finding("git identity", Level.WARNING, text)
    if (
        batch
        and not batch.has_remote_base
        and (behind := await repo_info.behind_upstream(Git(area.folder, env), batch.base))
    ):
        yield Finding("base", Level.WARNING, behind)
    if (trusts := adapter.trusts(area.folder)) is not None:
        text = f"{agent} has not been told to trust {area.folder}, so it will ask; run it there once and accept"
        yield Finding("trust", Level.OK if trusts else Level.WARNING, f"{agent} trusts this repo" if trusts else text)
    if (asks := adapter.asks_permission(args, area.folder)) is not None:
        advised = json.dumps(profiles.built_in()[agent].unattended_args)
        text = f"{agent} may stop to ask for permissions; allow what it needs, or set agent.args = {advised}"
        yield Finding(
            "permissions", Level.WARNING if asks else Level.OK, text if asks else f"{agent} will not stop to ask"
        )
    has_goals = batch and batch.tasks and all(GoalFiles(area).path(issue) for issue in batch.tasks)
    if config.verify.commands:  # Whether they work is for the rehearsal to say.
        return
    if config.verify.file or has_goals:
        yield Finding("checks", Level.OK, "the goal file's status")
    else:
        text = 'no check is set, so "done" is taken on the agent\'s word; set verify.commands, such as ["make test"]'
        yield Finding("checks", Level.WARNING, text)
