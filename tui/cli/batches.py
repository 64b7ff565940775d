"""`paneward run`: from a selection to a pane, a line printer or a plan."""

import asyncio
import contextlib
import os
import subprocess

from paneward.core.adapters.agents import profiles
from paneward.core.adapters.storage.lock import AreaLock, Holder
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.batch import Plan
from paneward.core.model.delivery import Unpushed
from paneward.core.model.errors import UnavailableError, UserError
from paneward.core.model.issue import Status
from paneward.core.model.notes import note_lines
from paneward.core.model.selection import Selection
from paneward.core.rules.scheduling.admission import why_left_out
from paneward.core.services import background, batch_loader, hosting, preflight
from paneward.core.services.batch_loader import Flags, LoadedBatch, NothingToRunError
from paneward.tui.cli import attaching, documents, queries
from paneward.tui.cli.common import counted_up, has_terminal, say, say_json, say_later
from paneward.tui.cli.headless import print_events, until_finished
from paneward.tui.cli.signals import until_signalled

NO_BATCH = "there is no batch here to go on with; name issues (`paneward run 12 13`), or use --label or --tasks PATH"
IN_BACKGROUND = "The batch goes on in the background. `paneward` opens its pane, and `paneward stop` ends it."
MOST_OFFERED = 1000


def show_plan(area: Area, selection: Selection, flags: Flags, *, as_json: bool, verbose: bool = False) -> int:
    try:
        found = asyncio.run(batch_loader.open_batch(area, os.environ, selection, flags))
    except NothingToRunError as nothing:
        return _nothing_to_run(area, nothing, as_json, verbose=verbose)
    if found is None:
        raise UserError(NO_BATCH)
    profiles.profile(area, found.batch.agent)
    for note in note_lines(found.notes, verbose=True) if verbose else counted_up(note_lines(found.notes)):
        say(note, err=as_json)
    if as_json:
        notes = note_lines(found.notes, verbose=True)
        say_json(documents.status(area.name, found.batch, area.config, running=False) | {"notes": notes})
    else:
        from paneward.tui.cli.tables import print_plan

        print_plan(found.batch, area.config)
    return 0


def _nothing_to_run(area: Area, nothing: NothingToRunError, as_json: bool, *, verbose: bool = False) -> int:
    say(
        "\n".join(
            [
                *(note_lines(nothing.notes, verbose=True) if verbose else counted_up(note_lines(nothing.notes))),
                "There is nothing to run.",
            ]
        ),
        err=as_json,
    )
    if as_json:
        say_json(documents.status(area.name, None, area.config, running=False))
    return 0


def run(area: Area, selection: Selection, flags: Flags, *, headless: bool, as_json: bool) -> int:
    has_own_session = os.environ.pop(attaching.OWN_SESSION, None) is not None
    if predecessor := os.environ.pop(background.MARK, None):
        background.wait_for_release(area, int(predecessor))
    holder = hosting.running_engine(area)
    if holder and (predecessor or not holder.background):
        wants_pane = selection.is_empty and not (headless or flags.until) and has_terminal()
        if wants_pane and holder.pane and not holder.headless and attaching.go_to(holder):
            return 0
        raise hosting.already_running(area, holder)
    runner = asyncio.Runner()  # One loop, since the GitHub client outlives a step.
    try:
        before, found = _take_and_open(runner, area, holder, selection, flags, headless=headless)
    except NothingToRunError as nothing:
        return _nothing_to_run(area, nothing, as_json)
    if found is None:
        return 0
    needs_session = not headless and not os.environ.get("TMUX")
    with hosting.locked(area, headless=headless, brief=needs_session, background=bool(predecessor)) as lock:
        _check_unchanged(area, before)
        if needs_session:
            runner.run(batch_loader.record(area, os.environ, found))
        elif headless:
            runner.run(_with_lines(area, lock, found, as_json, stays=bool(predecessor)))
        else:
            runner.run(_with_pane(area, lock, found, has_own_session))
    if needs_session:
        attaching.start_in_tmux(area, found.batch.socket)
    with contextlib.suppress(BrokenPipeError):
        _sum_up(area, headless=headless, as_json=as_json)
    batch = FileStore(area).load() if headless else None
    return int(
        batch is not None
        and any(issue.status is not Status.COMPLETED or isinstance(issue.delivery, Unpushed) for issue in batch.tasks)
    )


def detach(area: Area, selection: Selection, flags: Flags) -> int:
    holder, runner = hosting.running_engine(area), asyncio.Runner()
    if holder and not holder.background:
        raise hosting.already_running(area, holder)
    try:
        before, found = _take_and_open(runner, area, holder, selection, flags, headless=True)
    except NothingToRunError as nothing:
        return _nothing_to_run(area, nothing, as_json=False)
    assert found
    with hosting.locked(area, headless=True, brief=True):
        _check_unchanged(area, before)
        runner.run(batch_loader.record(area, os.environ, found))
    background.wait_for_start(area, background.start(area, os.environ))
    say("\n".join([*counted_up(note_lines(found.notes)), IN_BACKGROUND]))
    return 0


def _take_and_open(
    runner: asyncio.Runner, area: Area, holder: Holder | None, selection: Selection, flags: Flags, *, headless: bool
) -> tuple[tuple[int, int] | None, LoadedBatch | None]:
    """The state file's stamp, and the batch. An engine in the background is ended, unless the command is wrong."""
    if holder:
        runner.run(_open(area, selection, flags, headless=headless))
        background.take_over(area, holder)
    return hosting.state_stamp(area), runner.run(_open(area, selection, flags, headless=headless))


def _check_unchanged(area: Area, stamp: tuple[int, int] | None) -> None:
    if hosting.state_stamp(area) != stamp:
        raise UserError("another paneward changed this batch just now; run the command again")


async def _open(area: Area, selection: Selection, flags: Flags, *, headless: bool) -> LoadedBatch | None:
    """The batch to run. Returns None if the person left the picker."""
    found = await batch_loader.open_batch(area, os.environ, selection, flags)
    if found is None and (headless or not has_terminal()):
        raise UserError(NO_BATCH)
    if found is None or (not headless and has_terminal() and selection.is_empty and _is_spent(found)):
        found = await _pick(area, flags) if found is None else await _pick_or_keep(area, flags, found)
    if found:
        found.notes += await preflight.before_run(area, os.environ, found.batch, is_resumed=found.is_resumed)
    if not headless and not has_terminal():
        raise UserError("the pane needs a terminal; add --headless to run without one")
    return found


def _is_spent(found: LoadedBatch) -> bool:
    """Whether nothing is left of the batch to go on with."""
    batch = found.batch
    is_over = all(issue.is_final and not (issue.is_busy or issue.alert) for issue in batch.assignments)
    return (
        batch.takes_issues
        and is_over
        and batch.watch is None
        and not any(pull.is_open for pull in batch.pulls.values())
    )


async def _pick_or_keep(area: Area, flags: Flags, finished: LoadedBatch) -> LoadedBatch | None:
    try:
        return await _pick(area, flags)
    except UnavailableError:
        return finished


async def _pick(area: Area, flags: Flags) -> LoadedBatch | None:
    from paneward.tui.screens.picker import pick

    found = await batch_loader.begin(area, os.environ, FileStore(area).load(), None, flags)
    await preflight.check_tmux(area, os.environ)
    profiles.check_present(area, found.batch.agent, os.environ)
    assert found.forge
    texts = await found.forge.list_issues(limit=MOST_OFFERED)
    offered = [text for text in texts if why_left_out(found.batch, text, is_named=False) is None]

    async def plan(ids: list[str]) -> Plan:
        return await found.plan(area, os.environ, Selection(tuple(ids)))

    chosen = await pick(offered, plan, found.forge.slug)
    return batch_loader.take_plan(area, found, chosen) if chosen else None


async def _with_lines(area: Area, lock: AreaLock, found: LoadedBatch, as_json: bool, *, stays: bool) -> None:
    """With `stays`, it also waits while only a person can move the batch on, as a pane would."""
    engine = await hosting.open_engine(area, lock, found)
    for note in counted_up(note_lines(found.notes)):
        say_later(note, err=as_json)
    print_events(engine, err=as_json)
    if not stays:
        engine.subscribe(engine.stop_waiting)
    async with until_signalled(engine, has_pane=False):
        await until_finished(engine, lambda: not (stays and background.is_needed(engine.snapshot.batch)))


async def _with_pane(area: Area, lock: AreaLock, found: LoadedBatch, has_own_session: bool) -> None:
    from paneward.tui.session import run_pane

    engine = await hosting.open_engine(area, lock, found)

    def go_on() -> "subprocess.Popen[bytes] | None":
        is_needed = not engine.snapshot.stopped and background.is_needed(engine.snapshot.batch)
        return background.start(area, os.environ) if is_needed else None

    async with until_signalled(engine, has_pane=True, on_hang_up=go_on), attaching.named_window():
        await run_pane(engine, title=found.batch.repo.slug if found.batch.repo else area.folder.name)
    lock.release()
    try:
        if successor := go_on():
            background.wait_for_start(area, successor)
    finally:
        if has_own_session:
            with contextlib.suppress(UnavailableError):
                await attaching.detach(area, found.batch.socket)


def _sum_up(area: Area, *, headless: bool, as_json: bool) -> None:
    batch = FileStore(area).load()
    goes_on = not headless and batch is not None and background.is_needed(batch) and background.has_begun(area)
    if not as_json:
        say("")
    if batch and headless and not as_json:
        queries.show_report(area)
    else:
        queries.show_status(area, as_json=as_json)
    if goes_on:
        say(f"\n{IN_BACKGROUND}")
    elif batch and batch.finished_at and not headless:
        say("\n`paneward report` has the outcomes, and what needs you.")
