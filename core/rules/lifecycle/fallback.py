"""Keeping work going while an agent has a usage limit."""

from paneward.core.model.activity import Phase
from paneward.core.model.jobs import Launch, Prepare, Purpose, SetUp, Verify
from paneward.core.rules.lifecycle import prompts, transitions
from paneward.core.rules.scheduling.agent_choice import stand_in
from paneward.core.rules.transaction import Transaction


def hand_over(tx: Transaction) -> None:
    """Give work that a long limit interrupted to the next agent, in the same worktree."""
    for work in tx.batch.assignments:
        job, agent = work.queued, work.session.agent
        is_waiting = work.phase is Phase.LIMITED or (job is not None and not isinstance(job, Verify))
        if is_waiting and agent and (other := stand_in(tx.batch, tx.config, agent)):
            tx.log(work.id, f"{other} takes over from {agent}, which has a usage limit")
            launch = job.then if isinstance(job, Prepare | SetUp) else job
            unsent = launch.message if isinstance(launch, Launch) else work.run.message if work.run else ""
            message = f"{prompts.TAKE_OVER}\n\n{unsent.replace(prompts.AFTER_LIMIT, '')}".strip()
            work = work.with_session(id=None, agent=other).with_tries(limit_hits=0)
            work = transitions.rest(tx, work, graceful=False)  # It queues, within the other's share and the budget.
            transitions.restart(tx, work, transitions.first_job(tx, work, Purpose.LIMIT, message))


def give_way(tx: Transaction, slots: int) -> None:
    """Free slots that are only waiting out a limit. Those sessions are resumed when it is over."""
    for work in [work for work in tx.batch.assignments if work.phase is Phase.LIMITED][: max(slots, 0)]:
        tx.log(work.id, "gives up its slot until its limit is over")
        transitions.resume(tx, transitions.rest(tx, work, graceful=False), Purpose.LIMIT, prompts.AFTER_LIMIT)
