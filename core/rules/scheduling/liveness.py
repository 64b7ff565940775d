"""Whether a batch would lose time if its engine slept or died."""

from collections.abc import Iterable

from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.rules.pulls.progress import any_awaited
from paneward.core.rules.scheduling.schedule import can_move


def is_live(batch: Batch, config: Config, pulls: Iterable[int]) -> bool:
    """Whether anything goes on with no person, be it only a wait for a limit, for CI or for new tasks."""
    return batch.watch is not None or can_move(batch, config) or any_awaited(batch, config, pulls)
