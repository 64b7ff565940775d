"""Commands that only read. They work whether or not an engine runs."""

import os
import time
from typing import TYPE_CHECKING

import click

from paneward.core.model.errors import UnavailableError, UserError
from paneward.tui.cli.common import area_option, here, id_argument, json_option, say, say_json

if TYPE_CHECKING:
    from paneward.core.adapters.storage.workspace import Area
    from paneward.core.model.batch import Batch


@click.command(epilog="For tmux: set -g status-right '#(cd ~/shop && paneward status --short)'")
@json_option
@click.option("--short", is_flag=True, help="One line, for a tmux status line.")
@area_option
def status(as_json: bool, short: bool, area_name: str | None) -> None:
    """Show each issue of the batch."""
    show_status(here(area_name, any_config=True), as_json=as_json, short=short)


def show_status(area: "Area", *, as_json: bool = False, short: bool = False) -> None:
    from paneward.core.adapters.storage.lock import AreaLock
    from paneward.core.adapters.storage.store import FileStore
    from paneward.core.services.current_batch import with_git

    holder, store = AreaLock(area).holder(), FileStore(area)
    running = holder is not None and not holder.brief
    try:
        batch = store.load()
    except UserError:
        if not as_json:
            say(_without_state(area, running))
        raise
    if store.warning:
        say(f"paneward: {store.warning}", err=True)
    batch = batch and (batch if short else with_git(area, os.environ, batch))
    if as_json:
        from paneward.core.adapters.storage.summaries import SummaryFiles
        from paneward.tui.cli import documents

        say_json(documents.status(area.name, batch, area.config, running=running, summary_of=SummaryFiles(area).read))
    elif short:
        say(_short(batch, running) if batch else "")
    elif batch:
        from paneward.tui.cli.tables import print_status

        print_status(batch, area.config, running=running)
    else:
        say(f"There is no batch in the area {area.name}. Start one with `paneward run`.")


def _without_state(area: "Area", running: bool) -> str:
    """What can be seen with no state file. It fits a tmux status line, which shows no error."""
    from paneward.core.services.rescue import live_launches

    parts = ("state unreadable!", f"{len(live_launches(area))} running", "" if running else "unwatched")
    return " · ".join(part for part in parts if part)


def _short(batch: "Batch", running: bool) -> str:
    """No outside text is in it, since tmux would run a #(command) there."""
    from paneward.core.model.durations import counted
    from paneward.core.model.issue import Status
    from paneward.core.views.overview import alert_queue, has_work_left

    tally, alerts, total = batch.counts, len(alert_queue(batch)), len(batch.tasks)
    parts = (
        f"{tally[Status.COMPLETED] + batch.retired}/{total + batch.retired} done",
        tally[Status.DISPATCHED] and f"{tally[Status.DISPATCHED]} running",
        tally[Status.FAILED] and f"{tally[Status.FAILED]} failed",
        alerts and f"{counted(alerts, 'alert')}!",
        "paused" if batch.paused else "limited" if batch.limits else "",
        not running and (has_work_left(batch) or batch.watch) and "unwatched",
    )
    return " · ".join(str(part) for part in parts if part)


@click.command(epilog="Example: paneward report --markdown > night.md")
@json_option
@click.option("--markdown", is_flag=True, help="Print Markdown.")
@area_option
def report(as_json: bool, markdown: bool, area_name: str | None) -> None:
    """What happened, the evidence, and what needs you now."""
    if as_json and markdown:
        raise UserError("choose --json or --markdown, not both")
    show_report(here(area_name), as_json=as_json, markdown=markdown)


def show_report(area: "Area", *, as_json: bool = False, markdown: bool = False) -> None:
    from rich.console import Console

    from paneward.core.adapters.storage.lock import AreaLock
    from paneward.core.adapters.storage.store import FileStore
    from paneward.core.adapters.storage.summaries import SummaryFiles
    from paneward.core.services.client import load
    from paneward.core.services.current_batch import with_git, with_tasks
    from paneward.core.views.needs import without_engine
    from paneward.core.views.report import build_report
    from paneward.tui.report import forms

    batch = with_tasks(area, with_git(area, os.environ, load(area)))
    found = build_report(batch, area.config, FileStore(area).events(), time.time(), SummaryFiles(area).read)
    if AreaLock(area).holder() is None:
        found = found.but(needs=(*without_engine(batch), *found.needs))
    if as_json:
        say_json(forms.as_json(found))
    elif markdown:
        say(forms.as_markdown(found))
    else:
        console = Console() if Console().is_terminal else Console(width=120)
        console.print(forms.as_terminal(found, console.width))


@click.command(epilog="Example: paneward logs 12 | less")
@id_argument
@click.option("--full", is_flag=True, help="Print all the output of the commands that passed too.")
@area_option
def logs(subject: str, full: bool, area_name: str | None) -> None:
    """An issue's history, its checks' output and its agent's transcript."""
    import asyncio

    from paneward.core.adapters.storage.store import FileStore
    from paneward.core.adapters.tmux.server import Tmux
    from paneward.core.model.assignment import Assignment
    from paneward.core.model.event import EventKind
    from paneward.core.rules.preconditions import find
    from paneward.core.services.client import load
    from paneward.core.views.check_log import shortened
    from paneward.tui.cli.headless import line_of

    area = here(area_name)
    store, batch = FileStore(area), load(area)
    target = find(batch, subject)
    if target is None:
        raise UserError(f"{subject} is not in this batch; `paneward status` lists what is")
    subjects = target.subjects if isinstance(target, Assignment) else (target.subject,)
    for event in store.events_of(subjects):
        if event.kind is not EventKind.STAGE:
            say(line_of(event))
    if target.alert and target.alert.detail:
        say(f"\n── its {target.alert.kind} alert ──\n{target.alert.detail}")
    if target.fault:
        say(f"\n{target.fault.traceback or target.fault}")
    if not isinstance(target, Assignment):
        return
    for log in ("verification", "transcript"):
        if text := store.notes(target.id, log, 1 << 26):
            say(f"\n{text.rstrip() if full else shortened(text)}")

    async def live(token: str, pane_id: str) -> str:
        tmux = Tmux(batch.socket, "")
        is_its = any(pane.id == pane_id and pane.tag == token for pane in (await tmux.observe()).panes)
        if is_its:
            return await tmux.scrollback(pane_id)
        saved = store.scrollback(target.id, token)
        return f"(the pane is gone; this was saved of it)\n{saved}" if saved else "(the pane is gone)"

    if target.run and target.run.pane and batch.socket:
        try:
            say(f"\n── now, in pane {target.pane} ──\n{asyncio.run(live(target.run.token, target.run.pane))}")
        except UnavailableError as error:
            say(f"\nits pane cannot be read: {error}")
