"""`paneward prs`."""

import asyncio
import os

from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.commands import LookAfterPulls
from paneward.core.model.forge import ForgeProfile
from paneward.core.model.notes import note_lines
from paneward.core.model.pull_request import PullRequest
from paneward.core.services import client, hosting, preflight, pull_selection
from paneward.core.services.batch_loader import LoadedBatch
from paneward.core.services.pull_selection import PullSelection
from paneward.core.snapshot import Snapshot
from paneward.tui.cli import documents
from paneward.tui.cli.common import has_terminal, say, say_json
from paneward.tui.cli.headless import print_events, until_finished
from paneward.tui.cli.signals import until_signalled
from paneward.tui.cli.tables import print_pulls

Outcome = tuple[ForgeProfile, list[PullRequest], str | None]
"""The forge, its pull requests, and what went wrong."""


def run(area: Area, selection: PullSelection, once: bool, dry_run: bool, headless: bool, as_json: bool) -> int:
    has_pane = not (once or headless) and has_terminal()
    if dry_run:
        forge, pulls, trouble = asyncio.run(_preview(area, selection))
    elif hosting.running_engine(area):
        forge, pulls, trouble = _hand_over(area, selection)
    else:
        forge, pulls, trouble = asyncio.run(_host(area, selection, once, has_pane, as_json))
    if as_json:
        listed = [documents.pull_request(pull, forge) for pull in pulls]
        say_json({"schemaVersion": documents.SCHEMA_VERSION, "prs": listed})
    elif pulls or not trouble:
        print_pulls(pulls)
    if trouble:
        say(f"paneward: {trouble}", err=True)
    return int(trouble is not None)


async def _open(area: Area, selection: PullSelection) -> tuple[LoadedBatch, dict[int, bool], dict[int, bool]]:
    """The batch, the pull requests that were named, and those that the filters match now."""
    found = await pull_selection.open_for_pulls(area, os.environ)
    assert found.forge
    named = dict.fromkeys(await pull_selection.named(found.forge, selection), True)
    return found, named, await pull_selection.matching(found.forge, found.batch, selection)


async def _preview(area: Area, selection: PullSelection) -> Outcome:
    found, named, matching = await _open(area, selection)
    assert found.forge
    pulls, trouble = await pull_selection.preview(area, found.forge, found.batch, matching | named)
    say("\n".join([*note_lines(found.notes), "Dry run: nothing was written."]), err=True)
    return found.batch.forge, pulls, trouble


def _hand_over(area: Area, selection: PullSelection) -> Outcome:
    found, named, matching = asyncio.run(_open(area, selection))
    numbers = tuple(sorted(matching | named))
    answer = client.send(area, os.environ, LookAfterPulls(numbers, selection.is_choice))
    if answer.ok:
        say(answer.text, err=True)
    pulls = client.load(area).pulls
    known = [pulls[number] for number in numbers if number in pulls]
    return found.batch.forge, known, None if answer.ok else answer.text


async def _host(area: Area, selection: PullSelection, once: bool, has_pane: bool, as_json: bool) -> Outcome:
    """Run an engine for the selection. Bad input is refused before the lock is taken, so that it leaves no file."""
    stamp = hosting.state_stamp(area)
    found, named, matching = await _open(area, selection)
    for note in note_lines(found.notes):
        say(note, err=True)
    if area.config.prs.review_agent:
        await preflight.before_run(area, os.environ, found.batch.but(issues={}))
    with hosting.locked(area, headless=not has_pane) as lock:
        if hosting.state_stamp(area) != stamp:
            found, named, matching = await _open(area, selection)
        assert found.forge
        mode = pull_selection.mode_for(found.forge, selection, named, matching, once=once)
        engine = await hosting.open_engine(area, lock, found, mode)
        if not has_pane:
            print_events(engine, err=as_json or once)
        async with until_signalled(engine, has_pane=has_pane):
            if has_pane:
                from paneward.tui.session import run_pane

                await run_pane(engine, title=found.forge.slug, pulls_first=True)
            else:
                await until_finished(engine)
        return _outcome(engine.snapshot)


def _outcome(snapshot: Snapshot) -> Outcome:
    pulls = [pull for number in sorted(snapshot.pulls) if (pull := snapshot.batch.pulls.get(number))]
    fault = next((f"PR #{pull.number}: {pull.fault}" for pull in pulls if pull.fault), None)
    troubles = snapshot.health.troubles
    if others := troubles.get("pull requests"):
        say(f"paneward: {others}", err=True)
    forge = snapshot.batch.forge
    return forge, pulls, troubles.get(forge.name) or troubles.get("poller") or fault
