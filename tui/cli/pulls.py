"""`paneward prs`."""

import asyncio
import os
from functools import partial

from paneward.core.adapters.workspace import Area
from paneward.core.engine.engine import Engine
from paneward.core.model.commands import LookAfterPulls
from paneward.core.model.issue import Issue
from paneward.core.model.pull_request import PullRequest
from paneward.core.services import client, doctor, pull_selection
from paneward.core.services.batch_loader import LoadedBatch
from paneward.core.services.pull_selection import PullSelection
from paneward.tui.cli import documents, hosting
from paneward.tui.cli.common import has_terminal, say, say_json
from paneward.tui.cli.headless import print_events, wait_until
from paneward.tui.cli.tables import print_pulls

Outcome = tuple[list[PullRequest], str | None]
"""The pull requests, and what went wrong."""


def run(area: Area, selection: PullSelection, once: bool, dry_run: bool, headless: bool, as_json: bool) -> int:
    has_pane = not (once or headless) and has_terminal()
    if dry_run:
        pulls, trouble = asyncio.run(_preview(area, selection))
    elif hosting.running_engine(area):
        pulls, trouble = _hand_over(area, selection)
    else:
        pulls, trouble = asyncio.run(_host(area, selection, once, has_pane, as_json))
    if as_json:
        say_json({"schemaVersion": documents.SCHEMA_VERSION, "prs": [documents.pull_request(pull) for pull in pulls]})
    elif pulls or not trouble:
        print_pulls(pulls)
    if trouble:
        say(f"paneward: {trouble}", err=True)
    return int(trouble is not None)


async def _open(area: Area, selection: PullSelection) -> tuple[LoadedBatch, dict[int, bool], dict[int, bool]]:
    """With the pull requests that were named, and those that the filters match now."""
    found = await pull_selection.open_for_pulls(area, os.environ)
    assert found.github
    named = dict.fromkeys(await pull_selection.named(found.github, selection), True)
    return found, named, await pull_selection.matching(found.github, found.batch, selection)


async def _preview(area: Area, selection: PullSelection) -> Outcome:
    found, named, matching = await _open(area, selection)
    assert found.github
    pulls = await pull_selection.preview(area, found.github, found.batch, matching | named)
    say("Dry run: nothing was written.", err=True)
    return pulls, None


def _hand_over(area: Area, selection: PullSelection) -> Outcome:
    _, named, matching = asyncio.run(_open(area, selection))
    numbers = tuple(sorted(matching | named))
    answer = client.send(area, os.environ, LookAfterPulls(numbers, selection.is_choice))
    if answer.ok:
        say(answer.text, err=True)
    pulls = client.load(area).pulls
    return [pulls[number] for number in numbers if number in pulls], None if answer.ok else answer.text


async def _host(area: Area, selection: PullSelection, once: bool, has_pane: bool, as_json: bool) -> Outcome:
    """Bad input is refused before the lock is taken, so that it leaves no file behind."""
    stamp = hosting.state_stamp(area)
    found, named, matching = await _open(area, selection)
    if area.config.prs.review_agent:
        await doctor.before_run(area, os.environ, found.batch.but(issues={}))
    with hosting.locked(area, headless=not has_pane) as lock:
        if hosting.state_stamp(area) != stamp:
            found, named, matching = await _open(area, selection)
        engine = await hosting.engine_for(area, lock, found, dispatch=False)
        engine.poller.take_on(named)
        engine.poller.selected = matching
        return await _look_after(engine, selection, once, has_pane, as_json)


async def _look_after(engine: Engine, selection: PullSelection, once: bool, has_pane: bool, as_json: bool) -> Outcome:
    poller, github = engine.poller, engine.adapters.hub

    async def select() -> dict[int, bool]:
        return await pull_selection.matching(github, engine.ledger.batch, selection)

    poller.select, poller.with_batch, poller.repeats = select, False, not once
    if not has_pane:
        print_events(engine, err=as_json or once)
    async with hosting.until_signalled(engine, has_pane=has_pane):
        if has_pane:
            from paneward.tui.session import run_pane

            await run_pane(engine, title=github.address.slug, pulls_first=True)
        else:
            await wait_until(engine, partial(_is_through, engine) if once else partial(_is_all_done, engine, selection))
    pulls = [pull for number in sorted(poller.pulls) if (pull := engine.ledger.batch.pulls.get(number))]
    fault = next((f"PR #{pull.number}: {pull.fault}" for pull in pulls if pull.fault), None)
    troubles = engine.ledger.troubles
    if others := troubles.get("pull requests"):
        say(f"paneward: {others}", err=True)
    return pulls, troubles.get("GitHub") or troubles.get("poller") or fault


def _is_through(engine: Engine) -> bool:
    """All that follows from one poll is done. An agent that it started runs on in tmux."""
    batch = engine.ledger.batch
    subjects: list[Issue | PullRequest] = [*batch.issues.values(), *batch.pulls.values()]
    has_work = any(each.job and not (each.fault and each.fault.count > 2) for each in subjects)
    is_busy = any(kind in ("hook", "ending", "check", "reading the signal") for kind, _ in engine.workers.tasks)
    return engine.checks.ticks > 0 and not (engine.poller.is_behind or has_work or is_busy)


def _is_all_done(engine: Engine, selection: PullSelection) -> bool:
    """Only named pull requests come to an end: a filter may match a new one at any time."""
    pulls = (engine.ledger.batch.pulls.get(number) for number in engine.poller.pulls)
    is_for_names = selection.is_only_names and not engine.poller.with_batch
    return is_for_names and all(pull and not pull.is_open for pull in pulls) and _is_through(engine)
