"""Matching a cluster's jobs to issues, and marking those that wait for a node."""

from collections.abc import Iterable, Mapping

from paneward.core.model.assignment import Assignment, Lack, Wait
from paneward.core.model.batch import Batch
from paneward.core.model.issue import Issue
from paneward.core.model.observation import HOOK_PREFIX, Placement
from paneward.core.rules.scheduling import slots
from paneward.core.rules.transaction import Transaction


def note_waits(tx: Transaction, placements: Mapping[str, Placement]) -> None:
    """Mark each issue whose agent, `setup` or check waits, and unmark the others."""
    waits = {_job_of(token): Wait(Lack.PLACE, each.waits_for) for token, each in placements.items() if each.waits_for}
    for work in tx.batch.assignments:
        if work.waits_for or (waits and work.is_busy):
            waits_for = next((waits[token] for token in _tokens(tx.batch, work) if token in waits), None)
            if waits_for != work.waits_for and not slots.is_held_back(work):
                tx.put(work.but(waits_for=waits_for))


def unmark_ended(tx: Transaction) -> None:
    """What no longer has a job waits for no node, even if no engine follows the cluster now."""
    for work in tx.batch.assignments:
        if work.waits_for and not (slots.is_held_back(work) or _tokens(tx.batch, work)):
            tx.put(work.but(waits_for=None))


def strays(batch: Batch, tokens: Iterable[str]) -> list[str]:
    """Those that are this batch's, but belong to nothing that it still does."""
    wanted = {token for work in batch.assignments for token in _tokens(batch, work)}
    wanted |= {batch.queue.job.token} if batch.queue.job else set()
    return [
        token for token in tokens if token.startswith((f"{batch.nonce}-", HOOK_PREFIX)) and _job_of(token) not in wanted
    ]


def _tokens(batch: Batch, work: Assignment) -> list[str]:
    job = batch.queue.job if isinstance(work, Issue) and work.is_merging else work.job
    return [each.token for each in (job, work.run) if each]


def _job_of(token: str) -> str:
    """A command's token is its job's, a dot and a number."""
    return token.partition(".")[0]
