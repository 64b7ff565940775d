"""Reading what the pane shows only when a person asks."""

import contextlib
from collections.abc import Collection

from paneward.core.engine.ledger import Ledger
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.event import Event, EventKind
from paneward.core.snapshot import Detail


async def read_history(ledger: Ledger, subjects: Collection[str] | None = None) -> list[Event]:
    with contextlib.suppress(OSError):  # The saver shows a full disk.
        ledger.events.write()
    return await ledger.adapters.store.history(subjects)


async def read_detail(ledger: Ledger, subject: str) -> Detail:
    adapters, work = ledger.adapters, ledger.batch.assignment(subject)
    store, commits, diff = adapters.store, "", ""
    transcript = store.notes(subject, "transcript")
    try:
        if work.checkout.start:
            commits, diff = await adapters.worktrees.work(work)
        if work.run:
            transcript += await adapters.terminal.scrollback(work.run, 2000)
    except (UnavailableError, RefusedError) as error:
        commits, diff = commits or str(error), diff or str(error)
    history = [e for e in await read_history(ledger, work.subjects) if e.kind is not EventKind.STAGE]
    verification = store.notes(subject, "verification")
    return Detail(store.text(subject) or "", commits, diff, verification, transcript, tuple(history))
