"""How the batch's `parallel` slots are counted."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import islice

from paneward.core.config import Config
from paneward.core.model.assignment import Assignment, Lack, Wait
from paneward.core.model.batch import Batch
from paneward.core.rules.scheduling.agent_choice import agent_of
from paneward.core.rules.transaction import Transaction


def held(batch: Batch) -> int:
    """The slots of issues and reviews that are at work."""
    return sum(work.has_slot for work in batch.assignments)


def in_use(batch: Batch) -> int:
    """Those, and the slots of agents that are still being ended. One that had finished does not count."""
    return sum(work.has_slot or not is_clear(work) for work in batch.assignments)


def is_clear(work: Assignment) -> bool:
    """No earlier agent of it can still be at work."""
    terminations = work.session.terminations
    return not terminations or all(termination.graceful for termination in terminations)


def within_shares(batch: Batch, config: Config, waiting: Iterable[Assignment], most: int) -> list[Assignment]:
    """The first `most` of them that keep each agent within its own `parallel`."""
    if not any(table.parallel for table in (config.agent, *config.agents.values())):
        return list(islice(waiting, most))
    used = Counter(agent_of(batch, config, work) for work in batch.assignments if work.has_slot or not is_clear(work))
    taken: list[Assignment] = []
    for work in waiting:
        agent = agent_of(batch, config, work)
        if len(taken) < most and used[agent] < (config.agent_named(agent, batch.agent).parallel or most + used[agent]):
            used[agent] += 1
            taken.append(work)
    return taken


def hold_back(tx: Transaction, waiting: Sequence[Assignment], refused: Collection[str], wait: Wait) -> list[Assignment]:
    """Mark exactly the refused ones with this lack, and return the others."""
    marked = [work for work in tx.batch.assignments if work.waits_for and work.waits_for.lack is wait.lack]
    if refused and not marked:
        tx.log(None, f"no further agent starts until there is {wait}")
    for work in marked:
        if work.id not in refused:
            tx.put(work.but(waits_for=None))
    for subject in refused:
        tx.put(tx.batch.assignment(subject).but(waits_for=wait))
    return [tx.current(work) for work in waiting if work.id not in refused]


def is_held_back(work: Assignment) -> bool:
    """Whether this machine, or the day's budget, has no room for it."""
    return work.waits_for is not None and work.waits_for.lack is not Lack.PLACE
