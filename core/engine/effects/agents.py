"""Starting an agent once, and ending it with all its children."""

import asyncio
from collections.abc import Callable

from paneward.core.adapters import goals
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UnavailableError
from paneward.core.model.issue import Issue, Role
from paneward.core.model.jobs import Launch, Termination
from paneward.core.model.outcomes import Launched
from paneward.core.rules.lifecycle import prompts
from paneward.core.rules.lifecycle.limits import agent_of
from paneward.core.services.wiring import Adapters


async def launch(adapters: Adapters, batch: Batch, issue: Issue, job: Launch) -> Launched:
    agent = agent_of(batch, adapters.area.config, issue)
    session, resumed = adapters.launches.session_for(agent, issue, job)
    look = await adapters.worktrees.look(issue) if issue.start else None
    if await adapters.launches.is_claimed(job.token):  # It began before a crash, or in a call that was given up on.
        pane = (await adapters.tmux.observe()).tagged(job.token)
        return Launched(pane.id if pane else None, session, agent, look)
    prompt = prompts.compose(
        batch,
        adapters.area.config,
        issue,
        job,
        text="" if resumed else await _text_of(adapters, issue),
        signal_file=str(adapters.area.signal_file(issue.id)),
        goal=goals.goal_of(adapters.area, issue),
        resumed=resumed,
    )
    env = await adapters.worktrees.agent_env(issue) if issue.start else {}
    command = await adapters.launches.command(agent, issue, job, prompt, env)
    if not await adapters.launches.is_claimed(job.token):
        await adapters.signals.clear(issue.id)
    return Launched(await adapters.tmux.open(job.token, f"{issue.id} {issue.title}", command), session, agent, look)


async def _text_of(adapters: Adapters, issue: Issue) -> str:
    """A batch from a bash monitor comes without texts."""
    text, template = adapters.store.text(issue.id), adapters.area.config.agent.prompt
    is_needed = issue.role is not Role.REVIEW and (template is None or "{body}" in template)
    if text is None and is_needed and adapters.github:
        found = (await adapters.github.read_issues([int(issue.id)]))[int(issue.id)]
        text = found.body if found else ""
        adapters.store.keep_texts({issue.id: text})
    return text or ""


async def end_agent(adapters: Adapters, issue: Issue, ending: Termination, last_screen: str) -> None:
    """Returns once the agent and its children are dead, and its pane is gone."""
    if ending.tagged:
        await adapters.launches.call_off(ending.token)
    try:
        listing = await adapters.tmux.observe()
    except UnavailableError:
        await adapters.launches.end(ending.token, None)
        raise
    panes = [p for p in listing.panes if p.tag == ending.token and (ending.tagged or p.id == ending.pane)]
    screen = await adapters.tmux.scrollback(panes[0].id) if panes else last_screen
    await adapters.launches.end(ending.token, next((pane.pid for pane in panes if not pane.dead), None))
    if screen:
        adapters.store.note(issue.id, "transcript", f"pane {ending.pane or ''}".strip(), screen)
    for pane in panes:
        await adapters.tmux.kill(pane)


async def wait_out_grace(adapters: Adapters, ending: Termination, due: Callable[[], float]) -> None:
    """No longer than the agent takes to exit by itself."""
    loop = asyncio.get_running_loop()
    latest = loop.time() + max(due() - adapters.clock(), 0)
    while adapters.clock() < due() and loop.time() < latest and await adapters.launches.exit_code(ending.token) is None:
        await asyncio.sleep(0.1)
