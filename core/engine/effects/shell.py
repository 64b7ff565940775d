"""The user's own commands in an issue's worktree: `hooks.setup`, and the checks."""

from pathlib import Path

from paneward.core.adapters import goals
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import SetUp, Verify
from paneward.core.model.outcomes import Ran, Verdict
from paneward.core.rules.lifecycle import verification
from paneward.core.services.wiring import World


async def _run(world: World, issue: Issue, token: str, command: str, timeout: float, log: str) -> Ran:
    folder = Path(issue.worktree) if issue.worktree and issue.start else world.area.folder
    ran = await world.shell.run(token, command, folder, world.launches.issue_env(issue), timeout)
    world.store.note(issue.id, log, f"`{command}` {ran.failure or 'passed'}", ran.output)
    return ran


async def set_up(world: World, issue: Issue, job: SetUp) -> Ran:
    hooks = world.area.config.hooks
    await world.worktrees.before_making(issue, job.token)
    ran = await _run(world, issue, f"{job.token}.0", hooks.setup, hooks.timeout, "transcript")
    await world.worktrees.after_making(issue, job.token, "setup")
    return ran


async def verify(world: World, issue: Issue, job: Verify) -> Verdict:
    verdict = await _run_checks(world, issue, job)
    world.store.note(issue.id, "verification", "verdict", verdict.problem or "; ".join(verdict.evidence) or "unchecked")
    return verdict


async def _run_checks(world: World, issue: Issue, job: Verify) -> Verdict:
    trees = world.worktrees
    if issue.start is None:
        return await _check(world, issue, job)
    if not trees.exists(issue):
        return Verdict(problem="its worktree is missing; Retry makes it again from its branch", needs_person=True)
    if obstacle := await trees.obstacle(issue):
        return obstacle
    if not (world.area.config.verify.commands or goals.goal_of(world.area, issue)):
        return Verdict()
    await trees.before_making(issue, job.token)
    # While the agent lives, a change during the checks may be its doing. Once it is dead, it is the checks' own.
    content = await trees.content(issue) if issue.run else None
    verdict = await _check(world, issue, job)
    made = await trees.after_making(issue, job.token, "check")
    return verdict.but(content=content or await trees.content(issue), left_out=tuple(made[:20]))


async def _check(world: World, issue: Issue, job: Verify) -> Verdict:
    config, verdict = world.area.config.verify, goals.check_goal(world.area, issue)
    for index, command in enumerate(config.commands):
        if verdict.problem:
            break
        ran = await _run(world, issue, f"{job.token}.{index}", command, config.timeout, "verification")
        step = verification.command_verdict(ran)
        verdict = step.but(evidence=verdict.evidence + step.evidence)
    return verdict
