"""The user's own commands in an issue's worktree: `hooks.setup`, and the checks."""

from pathlib import Path

from paneward.core.model.assignment import Assignment
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import SetUp, Verify
from paneward.core.model.outcomes import Ran, Verdict
from paneward.core.ports import Adapters
from paneward.core.rules.lifecycle import verification


async def _run(adapters: Adapters, issue: Assignment, token: str, command: str, timeout: float, log: str) -> Ran:
    folder = Path(issue.checkout.path) if issue.checkout.path and issue.checkout.start else adapters.area.folder
    ran = await adapters.runner.run(token, command, folder, adapters.agents.environment(issue), timeout)
    adapters.store.note(issue.id, log, f"`{command}` {ran.failure or 'passed'}", ran.output)
    return ran


async def set_up(adapters: Adapters, issue: Assignment, job: SetUp) -> Ran:
    hooks = adapters.area.config.hooks
    await adapters.worktrees.before_making(issue, job.token)
    ran = await _run(adapters, issue, f"{job.token}.0", hooks.setup, hooks.timeout, "transcript")
    await adapters.worktrees.after_making(issue, job.token, "setup")
    return ran


async def verify(adapters: Adapters, issue: Issue, job: Verify) -> Verdict:
    verdict = await _run_checks(adapters, issue, job)
    adapters.store.note(
        issue.id, "verification", "verdict", verdict.problem or "; ".join(verdict.evidence) or "unchecked"
    )
    return verdict


async def _run_checks(adapters: Adapters, issue: Issue, job: Verify) -> Verdict:
    trees = adapters.worktrees
    if issue.checkout.start is None:
        return await _check(adapters, issue, job)
    if not trees.exists(issue):
        return Verdict(problem="its worktree is missing; Retry makes it again from its branch", needs_person=True)
    if obstacle := await trees.obstacle(issue):
        return obstacle
    if not (adapters.area.config.verify.commands or adapters.goals.path(issue)):
        return Verdict()
    await trees.before_making(issue, job.token)
    # While the agent lives, a change during the checks may be its doing. Once it is dead, it is the checks' own.
    content = await trees.content(issue) if issue.run else None
    verdict = await _check(adapters, issue, job)
    made = await trees.after_making(issue, job.token, "check")
    return verdict.but(content=content or await trees.content(issue), left_out=tuple(made[:20]))


async def _check(adapters: Adapters, issue: Issue, job: Verify) -> Verdict:
    config, verdict = adapters.area.config.verify, adapters.goals.check(issue)
    for index, command in enumerate(config.commands):
        if verdict.problem:
            break
        ran = await _run(adapters, issue, f"{job.token}.{index}", command, config.timeout, "verification")
        step = verification.command_verdict(ran)
        verdict = step.but(evidence=verdict.evidence + step.evidence)
    return verdict
