"""`paneward doctor`: checking the set-up before a batch runs."""

import contextlib
import json
from collections.abc import AsyncIterator, Callable, Mapping

from paneward.core.adapters.agents import profiles
from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.git.sizes import size_of
from paneward.core.adapters.runners.choice import open_runner
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.durations import counted
from paneward.core.model.errors import RefusedError, UnavailableError, UserError
from paneward.core.model.finding import Finding, Level
from paneward.core.model.memory import size_in_words
from paneward.core.model.selection import Selection
from paneward.core.rules.scheduling.graph import waves
from paneward.core.services import batch_loader, preflight
from paneward.core.services.doctor_forge import forge_findings
from paneward.core.services.doctor_power import power_findings
from paneward.core.services.init_config import outside
from paneward.core.services.rehearsal import Progress, Rehearsal

_RUNNERS = {
    "local": "local, so nothing is confined",
    "sandbox": "the sandbox starts",
    "container": "the container starts",
    "slurm": "Slurm takes jobs; nothing is confined",
}


async def examine(
    area: Area,
    env: Mapping[str, str],
    selection: Selection,
    report: Callable[[Finding], None],
    progress: Progress | None,
) -> None:
    """Every check runs, whatever the others found. With no `progress`, the rehearsal is left out."""

    async def attempt(topic: str, check: AsyncIterator[Finding]) -> bool:
        try:
            async for finding in check:
                report(finding)
        except (UserError, UnavailableError, RefusedError) as error:
            report(Finding(topic, Level.PROBLEM, str(error)))
            return False
        return True

    batch: Batch | None = None

    async def basics(topic: str) -> AsyncIterator[Finding]:
        nonlocal batch
        if topic == "tmux":
            text = await preflight.check_tmux(area, env)
        elif topic == "repo":
            await repo_info.check_repo(Git(area.folder, env))
            text = str(area.folder)
        elif topic == "agent":
            profiles.check_present(area, agent, env)
            text = profiles.profile(area, agent).start[0]
        elif topic == "reviewer":
            assert area.config.verify.reviewer
            profiles.check_present(area, area.config.verify.reviewer, env)
            text = profiles.profile(area, area.config.verify.reviewer).start[0]
        elif topic == "runner":
            await runner.check([profiles.profile(area, agent).start[0]] if has_agent else [])
            text = _RUNNERS[kind]
        else:
            batch = await _planned(area, env, selection)
            text = f"{counted(len(batch.tasks), 'issue')}, with no cycle" if batch else "there is no batch yet"
        yield Finding(topic, Level.OK, text)

    agent, runner, kind = area.config.default_agent, open_runner(area, env), area.config.runner.kind
    await attempt("tmux", basics("tmux"))
    has_agent = await attempt("agent", basics("agent"))
    if area.config.verify.reviewer:
        await attempt("reviewer", basics("reviewer"))
    await attempt("sleep", power_findings(env))
    if await attempt("repo", basics("repo")):
        await attempt("worktrees", _worktree_findings(area, env))
        can_run = await attempt("runner", basics("runner"))
        await attempt("plan", basics("plan"))
        await attempt("agent", preflight.unattended(area, env, agent, batch))
        if not selection.tasks_dir or (batch and batch.needs_forge):
            await attempt("forge", forge_findings(area, env, batch))
        if progress and can_run:
            async with contextlib.aclosing(Rehearsal(area, env, runner, progress).run(batch)) as steps:
                await attempt("rehearsal", steps)
        elif area.config.verify.commands:
            report(Finding("checks", Level.OK, f"{', '.join(area.config.verify.commands)} (not tried)"))


async def _worktree_findings(area: Area, env: Mapping[str, str]) -> AsyncIterator[Finding]:
    folder = area.worktree_root
    if area.config.worktrees and folder.is_relative_to(area.folder):
        advice = f"set worktree_dir = {json.dumps(outside(area.folder), ensure_ascii=False)}"
        yield Finding(
            "worktrees",
            Level.WARNING,
            f"are made inside the repo, where your test runner and linter may read them; {advice}",
        )
    if area.config.worktrees and folder.exists():
        size = size_in_words(await size_of(Git(area.folder, env), folder))
        yield Finding("worktrees", Level.OK, f"{folder} takes {size}; `paneward clean` removes what is merged")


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
