"""The batch for a command that only reads, brought up to date with what a person has done in git."""

import contextlib
import time
from collections.abc import Mapping

from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError, UserError
from paneward.core.model.forecast import Clash
from paneward.core.model.selection import TaskList
from paneward.core.rules.merging import readiness


def with_git(area: Area, env: Mapping[str, str], batch: Batch) -> Batch:
    """Nothing is saved. If git does not answer, the batch is as it was recorded."""
    if not (issues := readiness.to_survey(batch)):
        return batch
    import asyncio

    from paneward.core.adapters.git.repo import Git
    from paneward.core.adapters.git.survey import Surveyor
    from paneward.core.rules.merging import history
    from paneward.core.rules.transaction import Transaction

    tx = Transaction(batch, area.config, time.time())
    surveyor = Surveyor(area, Git(area.folder, env), batch.base, batch.remote if batch.has_remote_base else None)
    with contextlib.suppress(UnavailableError, RefusedError, OSError):
        history.take_survey(tx, asyncio.run(surveyor.survey(issues)))
    return tx.batch


def with_tasks(area: Area, batch: Batch) -> Batch:
    """With what has become of finished tasks' files. Nothing is saved, fetched or asked of a tracker."""
    from paneward.core.rules.merging import task_changes

    if not (isinstance(batch.tasks_dir, str | TaskList) and (issues := task_changes.to_recheck(batch))):
        return batch
    import asyncio

    from paneward.core.adapters.storage.store import FileStore
    from paneward.core.rules.transaction import Transaction
    from paneward.core.services.planner import source_of

    tx, store = Transaction(batch, area.config, time.time()), FileStore(area)
    with contextlib.suppress(UnavailableError, RefusedError, UserError, OSError):
        for name, found in asyncio.run(source_of(area, batch, None).recheck(batch, issues)).items():
            task_changes.take(tx, batch.issues[name], found, store.text(name))
    return tx.batch


async def forecast_now(area: Area, env: Mapping[str, str], batch: Batch) -> tuple[Clash, ...]:
    from paneward.core.adapters.git.forecast import GitForecast
    from paneward.core.adapters.git.repo import Git
    from paneward.core.rules.merging import forecast

    port, issues = GitForecast(Git(area.folder, env), batch.base_ref), forecast.covered(batch)
    for issue in issues:
        await port.read(issue, with_edits=True)
    return await port.clashes(forecast.with_landed_heads(batch, issues))
