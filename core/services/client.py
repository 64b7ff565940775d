"""One command from a shell: handed to the running engine, or carried out here if there is none."""

import asyncio
import contextlib
import time
from collections.abc import Mapping

from paneward.core.adapters.storage.inbox import FileInbox
from paneward.core.adapters.storage.lock import AreaLock, Holder
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.engine.waiting import until
from paneward.core.model import commands as ask
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.commands import Answer, Command
from paneward.core.model.durations import counted
from paneward.core.model.errors import UserError
from paneward.core.model.event import Event, EventKind
from paneward.core.rules.preconditions import find

TIMEOUT = 90.0


def load(area: Area) -> Batch:
    batch = FileStore(area).load()
    if batch is None:
        raise UserError(f"there is no batch in the area {area.name}; start one with `paneward run`")
    return batch


def send(area: Area, env: Mapping[str, str], command: Command) -> Answer:
    lock, deadline = AreaLock(area), time.monotonic() + TIMEOUT
    while time.monotonic() < deadline:
        holder = lock.holder()
        if holder is None:
            if not area.state_file.exists():
                load(area)
            if lock.acquire(Holder(brief=True)):
                try:
                    return asyncio.run(_carry_out(area, env, lock, command))
                finally:
                    lock.release()
        elif not holder.brief and (answer := _ask(area, env, lock, holder, command)):
            while isinstance(command, ask.Stop) and _runs(lock) and time.monotonic() < deadline and answer.ok:
                time.sleep(0.02)
            return answer
        time.sleep(0.02)
    return Answer(False, "another paneward command holds this area; try again when it has ended")


def _ask(area: Area, env: Mapping[str, str], lock: AreaLock, holder: Holder, command: Command) -> Answer | None:
    """`stop` must work on a full disk too, since an agent may be what fills it."""
    try:
        return FileInbox(area).ask(command, lambda: _runs(lock))
    except OSError as error:
        if not (isinstance(command, ask.Stop) and holder.pid):
            raise
        from paneward.core.services import background, rescue

        background.take_over(area, holder)
        ended = asyncio.run(rescue.end_agents(area, env))
        return Answer(
            True, f"ended the engine and {counted(ended, 'agent')}, but could not record that: {error.strerror}"
        )


def _runs(lock: AreaLock) -> bool:
    holder = lock.holder()
    return holder is not None and not (holder.brief and holder.pid)


async def _carry_out(area: Area, env: Mapping[str, str], lock: AreaLock, command: Command) -> Answer:
    """Carry out a command here. `stop` ends the agents even if no engine can be made of the state and the config."""
    store = FileStore(area)
    try:
        if restored := store.restore():
            store.log([Event(time.time(), EventKind.INFO, restored)])
        answer = await _without_engine(area, env, lock, command)
    except (UserError, OSError) as error:
        from paneward.core.services import rescue

        # With no claims to go by, as with a bash monitor's agents, "none was found" would be a guess.
        if not (isinstance(command, ask.Stop) and rescue.has_launches(area)):
            raise
        ended = await rescue.end_agents(area, env)
        return Answer(True, f"ended {counted(ended, 'agent')}, but could not record that: {error}")
    return answer.but(text=f"{answer.text}. Also, {restored}") if restored else answer


async def _without_engine(area: Area, env: Mapping[str, str], lock: AreaLock, command: Command) -> Answer:
    from paneward.core.engine.engine import Engine
    from paneward.core.engine.modes import CommandMode
    from paneward.core.services import batch_loader, wiring  # Handing over needs none of this, and should be quick.

    batch, forge = load(area), None
    if not batch.nonce:
        taken = await batch_loader.resume(area, env, batch, batch_loader.Flags())
        await batch_loader.record(area, env, taken)
        batch = taken.batch
    if batch.needs_forge and isinstance(command, ask.Merge | ask.MergeMany | ask.Reject | ask.Add):
        forge = await wiring.connect(area, env, batch)
    elif batch.needs_forge and isinstance(command, ask.Retry | ask.Reply | ask.Stop):
        with contextlib.suppress(UserError):  # These can do without it.
            forge = await wiring.connect(area, env, batch)
    target = find(batch, command.subject) if isinstance(command, ask.Targeted) else None
    subjects = (
        target.subjects if isinstance(target, Assignment) else (target.subject, target.issue or "") if target else ()
    )
    if isinstance(command, ask.MergeMany):
        subjects = (*batch.issues, *(pull.subject for pull in batch.pulls.values()))
    is_merge = isinstance(command, ask.Merge | ask.MergeMany)
    starts_agents = isinstance(command, ask.Reply) or (is_merge and batch.opens_pulls)
    adapters = await wiring.open_adapters(area, lock, batch, env, forge)
    engine = Engine(adapters, batch, CommandMode(subjects, starts_agents, is_merge))
    async with engine.running():
        answer = await engine.send(command)
        await until(lambda: not engine.reconciler.is_busy, 15 if answer.ok or is_merge else 1)
    is_sent_back = is_merge and any(work.phase for work in engine.ledger.batch.assignments if work.id in subjects)
    is_sent_back = is_sent_back and (not answer.ok or not isinstance(command, ask.MergeMany))
    goes_on = is_sent_back or (answer.ok and isinstance(command, ask.Retry | ask.Add | ask.Resume | ask.Reply))
    return answer.but(text=f"{answer.text}\nNo engine is running; `paneward` starts it") if goes_on else answer
