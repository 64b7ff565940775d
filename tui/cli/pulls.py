"""`paneward prs`."""

import asyncio
import os
from functools import partial

from paneward.core.adapters.lock import AreaLock
from paneward.core.adapters.workspace import Area
from paneward.core.engine import doctor, errands, pull_selection
from paneward.core.engine.engine import Engine
from paneward.core.engine.pull_selection import PullSelection
from paneward.core.model.commands import Shepherd
from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue
from paneward.core.model.pull_request import PullRequest
from paneward.tui.cli import documents, hosting
from paneward.tui.cli.common import has_terminal, say, say_json
from paneward.tui.cli.headless import print_events, wait_until
from paneward.tui.cli.tables import print_pulls


def run(area: Area, selection: PullSelection, once: bool, dry_run: bool, headless: bool, as_json: bool) -> int:
    has_pane = not (once or headless) and has_terminal()
    trouble = None
    if dry_run or hosting.running_engine(area):
        pulls = asyncio.run(_preview(area, selection))
        if dry_run:
            say("Dry run: nothing was written.", err=True)
        else:
            handed = Shepherd(tuple(pull.number for pull in pulls), selection.is_choice)
            say(errands.send(area, os.environ, handed).text, err=True)
    else:
        with hosting.locked(area, headless=not has_pane) as lock:
            pulls, trouble = asyncio.run(_look_after(area, lock, selection, once, has_pane, as_json))
    if as_json:
        say_json({"schemaVersion": documents.SCHEMA_VERSION, "prs": [documents.pull_request(pull) for pull in pulls]})
    else:
        print_pulls(pulls)
    if trouble:
        say(f"paneward: {trouble}", err=True)
    return int(trouble is not None)


async def _preview(area: Area, selection: PullSelection) -> list[PullRequest]:
    found = await pull_selection.open_for_pulls(area, os.environ)
    assert found.github
    chosen = await pull_selection.select(found.github, found.batch, selection)
    return await pull_selection.preview(area, found.github, found.batch, chosen)


async def _look_after(
    area: Area, lock: AreaLock, selection: PullSelection, once: bool, has_pane: bool, as_json: bool
) -> tuple[list[PullRequest], str | None]:
    found = await pull_selection.open_for_pulls(area, os.environ)
    assert found.github
    if area.config.prs.review_agent:
        await doctor.before_run(area, os.environ, found.batch.but(issues={}))
    select = partial(pull_selection.select, found.github, found.batch, selection)
    chosen = await select()
    engine = await hosting.engine_for(area, lock, found, dispatch=False)
    polling = engine.polling
    polling.extra, polling.with_batch, polling.repeats, polling.select = chosen, False, not once, select
    if not has_pane:
        print_events(engine, err=as_json or once)
    async with hosting.until_signalled(engine, has_pane=has_pane):
        await wait_until(engine, lambda: has_pane or not polling.is_behind)
        if selection.words and (missing := [n for n in polling.unread if chosen.get(n)]) and not polling.failing_since:
            raise UserError(f"PR #{missing[0]}: {polling.unread[missing[0]]}; check the number")
        if has_pane:
            from paneward.tui.session import run_pane

            await run_pane(engine, title=found.github.address.slug, pulls_first=True)
        else:
            await wait_until(engine, partial(_is_through, engine) if once else partial(_is_all_done, engine, selection))
    pulls = [pull for number in sorted(polling.extra) if (pull := engine.ledger.batch.pulls.get(number))]
    fault = next((f"PR #{pull.number}: {pull.fault}" for pull in pulls if pull.fault), None)
    troubles = engine.ledger.troubles
    if others := troubles.get("pull requests"):
        say(f"paneward: {others}", err=True)
    return pulls, troubles.get("GitHub") or fault


def _is_through(engine: Engine) -> bool:
    """All that follows from one poll is done. An agent that it started runs on in tmux."""
    batch = engine.ledger.batch
    subjects: list[Issue | PullRequest] = [*batch.issues.values(), *batch.pulls.values()]
    has_work = any(each.job and not (each.fault and each.fault.count > 2) for each in subjects)
    is_busy = any(kind in ("hook", "ending", "check", "reading the signal") for kind, _ in engine.crew.tasks)
    return engine.checks.ticks > 0 and not (engine.polling.is_behind or has_work or is_busy)


def _is_all_done(engine: Engine, selection: PullSelection) -> bool:
    """Only named pull requests come to an end: a filter may match a new one at any time."""
    pulls = (engine.ledger.batch.pulls.get(number) for number in engine.polling.extra)
    is_named = selection.words and not (selection.author or selection.labels)
    return bool(is_named) and all(pull and not pull.is_open for pull in pulls) and _is_through(engine)
