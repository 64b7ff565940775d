"""Starting an agent once, and ending it with all its children."""

import asyncio
import contextlib
from collections.abc import Callable

import msgspec

from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UnavailableError
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Launch, Termination
from paneward.core.model.outcomes import Launched
from paneward.core.model.review import ReviewAssignment
from paneward.core.ports import Adapters
from paneward.core.rules.lifecycle import prompts
from paneward.core.rules.scheduling.agent_choice import agent_of, model_of


async def launch(adapters: Adapters, batch: Batch, work: Assignment, job: Launch) -> Launched:
    agents, runner, trees, config = adapters.agents, adapters.runner, adapters.worktrees, adapters.area.config
    agent = agent_of(batch, config, work)
    settings = msgspec.structs.replace(config.agent_named(agent, batch.agent), model=model_of(batch, config, work))
    session, resumed = agents.session_for(agent, work, job)
    state = await trees.state(work) if work.checkout.start else None
    launched = Launched(None, session, agent, state, agents.exit_is_signal(agent) or settings.exit_is_signal)
    if await runner.is_claimed(job.token):  # It began before a crash, or in a call that was given up on.
        return launched.but(pane=await adapters.terminal.find(job.token))
    if work.session.new_text is not None:
        adapters.store.keep_texts({work.id: work.session.new_text})
    issue = batch.issues.get(work.issue or "") if isinstance(work, ReviewAssignment) else work
    template = settings.prompt if issue is work else None
    prompt = prompts.compose(
        batch,
        config,
        work,
        job,
        text=await _text_of(adapters, issue, template) if isinstance(issue, Issue) and not resumed else "",
        signal_file=str(adapters.area.signal_file(work.id)),
        summary_file="" if agents.exit_is_signal(agent) else str(adapters.summaries.path(work.id)),
        goal=adapters.goals.path(work),
        resumed=resumed,
    )
    env = await trees.agent_env(work) if work.checkout.start else {}
    command = await runner.wrap(job.token, await agents.program(agent, work, job, prompt, env, settings))
    if not await runner.is_claimed(job.token):
        await adapters.signals.clear(work.id)
        if not job.resumes:
            adapters.summaries.clear(work.id)
    return launched.but(pane=await adapters.terminal.open(job.token, f"{work.id} {work.title}", command))


async def _text_of(adapters: Adapters, issue: Issue, template: str | None) -> str:
    """The text that was kept with the plan. A batch from a bash monitor has none, so there it is read now."""
    text = adapters.store.text(issue.id)
    if text is None and (template is None or "{body}" in template):
        text = await adapters.source.text(issue)
        adapters.store.keep_texts({issue.id: text})
    return text or ""


async def end_agent(adapters: Adapters, subject: str, termination: Termination, last_screen: str) -> None:
    """Returns once the agent and its children are dead, and its pane is gone."""
    if termination.tagged:
        await adapters.runner.call_off(termination.token)
    await adapters.agents.note_session(termination.token)
    try:
        transcript = await adapters.terminal.transcript(termination)
    except UnavailableError:
        await adapters.runner.end(termination.token)
        raise
    await adapters.runner.end(termination.token)
    saved = adapters.store.scrollback(subject, termination.token)
    remains = saved if last_screen in saved else f"{saved}\n{last_screen}"
    if screen := remains if transcript is None else transcript:
        adapters.store.note(subject, "transcript", termination.place, screen)
    adapters.store.keep_scrollback(subject, termination.token, "")
    if transcript is not None:
        await adapters.terminal.close(termination)


async def wait_out_grace(adapters: Adapters, termination: Termination, due: Callable[[], float]) -> None:
    """Wait until the termination is due, or the agent has exited by itself."""
    loop = asyncio.get_running_loop()
    latest = loop.time() + max(due() - adapters.clock(), 0)
    while (
        adapters.clock() < due() and loop.time() < latest and await adapters.runner.exit_code(termination.token) is None
    ):
        await asyncio.sleep(0.1)


async def keep_summary(adapters: Adapters, work: Assignment) -> None:
    """What the agent wrote in its summary file, or else its last message."""
    text, agent = adapters.summaries.written(work.id), work.session.agent
    if agent and not text:
        with contextlib.suppress(OSError, UnavailableError):  # The work does not wait for its account.
            text = await adapters.agents.last_message(agent, work)
    if text:
        adapters.summaries.keep(work.id, text)
