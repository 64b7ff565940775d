"""Carrying out an issue's jobs. Each is safe to run again, and gives the rule that records its outcome."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import assert_never

from paneward.core.config import Config
from paneward.core.engine import goals
from paneward.core.engine.world import World
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.github import PullStatus
from paneward.core.model.issue import Issue, Role
from paneward.core.model.jobs import Commit, Ending, Job, Land, Launch, Prepare, Publish, Restack, SetUp, Verify
from paneward.core.model.outcomes import Launched, Published, Ran, Verdict
from paneward.core.model.record import Unknown
from paneward.core.rules import delivery, launching, prompts, stack, verification
from paneward.core.rules.completion import own_pull
from paneward.core.rules.limits import agent_of
from paneward.core.rules.pulls.comments import pull_body
from paneward.core.rules.turn import Turn

Record = Callable[[Turn, Issue], None]
GIT_DEADLINE = 900.0


def describe(job: Job, config: Config) -> tuple[str, float]:
    """Its name for a person, and its deadline."""
    return {
        Prepare: ("making the worktree", GIT_DEADLINE),
        SetUp: ("hooks.setup", config.hooks.timeout + 60),
        Launch: ("starting the agent", 60.0),
        Verify: ("verifying", sum(config.verify.timeout for _ in config.verify.commands) + GIT_DEADLINE),
        Commit: ("committing", GIT_DEADLINE),
        Publish: ("pushing and opening the pull request", GIT_DEADLINE),
        Restack: ("updating from its dependencies", GIT_DEADLINE),
        Land: ("merging", GIT_DEADLINE),
    }[type(job)]


async def perform(world: World, batch: Batch, issue: Issue, job: Job) -> Record:
    trees = world.worktrees
    match job:
        case Prepare():
            news = (stack.news_from_parents if trees.exists(issue) else stack.parents_work)(batch, issue)
            prepared = await trees.prepare(issue, news, goals.own_goal(world.area, issue))
            return lambda turn, issue: launching.prepared(turn, issue, job, prepared)
        case SetUp():
            ran = await _set_up(world, issue, job)
            return lambda turn, issue: launching.set_up(turn, issue, job, ran)
        case Launch():
            launched = await _launch(world, batch, issue, job)
            return lambda turn, issue: launching.launched(turn, issue, job, launched)
        case Verify():
            verdict = await _verify(world, issue, job)
            return lambda turn, issue: verification.verified(turn, issue, verdict)
        case Commit():
            committed, look = await trees.commit(issue), await trees.look(issue)
            return lambda turn, issue: delivery.committed(turn, issue.but(look=look), job, committed)
        case Publish():
            published = await _publish(world, batch, issue)
            return lambda turn, issue: delivery.published(turn, issue, published)
        case Restack():
            restacked = await trees.restack(issue, stack.news_from_parents(batch, issue))
            return lambda turn, issue: stack.restacked(turn, issue, restacked)
        case Land():
            landed = await trees.land(issue)
            return lambda turn, issue: delivery.landed(turn, issue, landed)
        case _:
            assert_never(job)


async def run_command(world: World, issue: Issue, token: str, command: str, timeout: float, log: str) -> Ran:
    folder = Path(issue.worktree) if issue.worktree and issue.start else world.area.folder
    ran = await world.shell.run(token, command, folder, world.launches.issue_env(issue), timeout)
    world.store.note(issue.id, log, f"`{command}` {ran.failure or 'passed'}", ran.output)
    return ran


async def _set_up(world: World, issue: Issue, job: SetUp) -> Ran:
    hooks = world.area.config.hooks
    await world.worktrees.before_making(issue, job.token)
    ran = await run_command(world, issue, f"{job.token}.0", hooks.setup, hooks.timeout, "transcript")
    await world.worktrees.after_making(issue, job.token, edits_too=True)
    return ran


async def _launch(world: World, batch: Batch, issue: Issue, job: Launch) -> Launched:
    agent = agent_of(batch, world.area.config, issue)
    session, resumed = world.launches.session_for(agent, issue, job)
    look = await world.worktrees.look(issue) if issue.start else None
    if await world.launches.is_claimed(job.token):  # It began before a crash, or in a call that was given up on.
        pane = (await world.tmux.observe()).tagged(job.token)
        return Launched(pane.id if pane else None, session, agent, look)
    prompt = prompts.compose(
        batch,
        world.area.config,
        issue,
        job,
        text="" if resumed else await _text_of(world, issue),
        signal_file=str(world.area.signal_file(issue.id)),
        goal=goals.goal_of(world.area, issue),
        resumed=resumed,
    )
    env = await world.worktrees.agent_env(issue) if issue.start else {}
    command = await world.launches.command(agent, issue, job, prompt, env)
    if not await world.launches.is_claimed(job.token):
        await world.signals.clear(issue.id)
    return Launched(await world.tmux.open(job.token, f"{issue.id} {issue.title}", command), session, agent, look)


async def _text_of(world: World, issue: Issue) -> str:
    """A batch from a bash monitor comes without texts."""
    text, template = world.store.text(issue.id), world.area.config.agent.prompt
    is_needed = issue.role is not Role.REVIEW and (template is None or "{body}" in template)
    if text is None and is_needed and world.github:
        found = (await world.github.read_issues([int(issue.id)]))[int(issue.id)]
        text = found.body if found else ""
        world.store.keep_texts({issue.id: text})
    return text or ""


async def end_agent(world: World, issue: Issue, ending: Ending, last_screen: str) -> None:
    """Returns once the agent and its children are dead, and its pane is gone."""
    if ending.tagged:
        await world.launches.call_off(ending.token)
    try:
        listing = await world.tmux.observe()
    except UnavailableError:
        await world.launches.end(ending.token, None)
        raise
    panes = [p for p in listing.panes if p.tag == ending.token and (ending.tagged or p.id == ending.pane)]
    screen = await world.tmux.scrollback(panes[0].id) if panes else last_screen
    await world.launches.end(ending.token, next((pane.pid for pane in panes if not pane.dead), None))
    if screen:
        world.store.note(issue.id, "transcript", f"pane {ending.pane or ''}".strip(), screen)
    for pane in panes:
        await world.tmux.kill(pane)


async def wait_out_grace(world: World, ending: Ending, due: Callable[[], float]) -> None:
    """No longer than the agent takes to exit by itself."""
    loop = asyncio.get_running_loop()
    latest = loop.time() + max(due() - world.clock(), 0)
    while world.clock() < due() and loop.time() < latest and await world.launches.exit_code(ending.token) is None:
        await asyncio.sleep(0.1)


async def _verify(world: World, issue: Issue, job: Verify) -> Verdict:
    verdict = await _run_checks(world, issue, job)
    world.store.note(issue.id, "verification", "verdict", verdict.problem or "; ".join(verdict.evidence) or "unchecked")
    return verdict


async def _run_checks(world: World, issue: Issue, job: Verify) -> Verdict:
    config, trees = world.area.config.verify, world.worktrees
    if issue.start and not trees.exists(issue):
        return Verdict(problem="its worktree is missing; Retry makes it again from its branch", needs_person=True)
    if issue.start and (conflicts := await trees.conflicts(issue)):
        return verification.conflict_verdict(conflicts)
    verdict = goals.check_goal(world.area, issue)
    if verdict.problem or not config.commands:
        return verdict
    if issue.start:
        await trees.before_making(issue, job.token)
    for index, command in enumerate(config.commands):
        ran = await run_command(world, issue, f"{job.token}.{index}", command, config.timeout, "verification")
        step = verification.command_verdict(ran)
        verdict = step.but(evidence=verdict.evidence + step.evidence)
        if verdict.problem:
            break
    if issue.start:
        await trees.after_making(issue, job.token, edits_too=False)
    return verdict


async def _publish(world: World, batch: Batch, issue: Issue) -> Published:
    assert issue.branch
    poll = await world.hub.poll({issue.id: issue.branch}, ())
    news = poll.issues[issue.id]
    if isinstance(news, Unknown) or batch.repo is None:
        raise UnavailableError(poll.trouble or "GitHub has not answered yet", poll.retry_at)
    pull = own_pull(batch, issue, news.links)
    if pull and pull.status is PullStatus.MERGED:
        return Published(issue.head, merged=pull)
    # A pull request that a person closed stays closed: it is not replaced by a twin.
    number = pull.number if pull and (pull.status is PullStatus.OPEN or issue.is_final) else None
    if issue.unchanged and not (pull and pull.head_branch == issue.branch):
        return Published(issue.head, number)
    head = await world.worktrees.push(issue)
    if number is None:
        words = (
            batch.repo,
            issue.branch,
            batch.fork or batch.repo.slug,
            batch.base,
            issue.title,
            pull_body(batch, issue),
        )
        try:
            number = await world.hub.open_pull(*words, draft=bool(issue.without))
        except RefusedError:
            if not issue.without:
                raise
            number = await world.hub.open_pull(*words, draft=False)  # Some plans have no drafts.
    return Published(head, number)
