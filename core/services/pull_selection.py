"""Which pull requests `paneward prs` looks after, and what it would do about them."""

import time
from collections.abc import Iterable, Mapping
from functools import partial

from paneward.core.adapters.forge.connection import ForgeConnection
from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.engine.modes import Mode, PullsMode
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UnavailableError, UserError
from paneward.core.model.forge import ForgeProfile, PullFacts, Unreadable, has_labels
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.record import Record
from paneward.core.parsing.selection import numbers
from paneward.core.rules.pulls import evaluation, refresh
from paneward.core.rules.transaction import Transaction
from paneward.core.services import batch_loader


class PullSelection(Record, frozen=True):
    words: tuple[str, ...] = ()
    author: str | None = None
    labels: tuple[str, ...] = ()

    @property
    def is_choice(self) -> bool:
        return bool(self.words or self.author or self.labels)

    @property
    def is_only_names(self) -> bool:
        return bool(self.words) and not (self.author or self.labels)


def area_for_pulls(area: Area) -> Area:
    """The area that `prs` runs in: one beside this, if this holds task files or a bash monitor's batch."""
    batch = FileStore(area).load()
    if batch is None or (batch.needs_forge and batch.nonce):
        return area
    beside = Area(area.root, f"{area.name}-prs", area.config)
    beside.folder = area.folder
    return beside


async def open_for_pulls(area: Area, env: Mapping[str, str]) -> batch_loader.LoadedBatch:
    await repo_info.check_repo(Git(area.folder, env))
    old = FileStore(area).load()
    if old is None:
        return await batch_loader.begin(area, env, None, None, batch_loader.Flags())
    return await batch_loader.resume(area, env, old, batch_loader.Flags())


async def named(forge: ForgeConnection, selection: PullSelection) -> list[int]:
    """The pull requests that were named. A range leaves out the numbers that are no pull request's."""
    wanted = numbers(selection.words, forge.slug)
    found = await forge.existing_pulls(list(wanted))
    if missing := [number for number, by_itself in wanted.items() if by_itself and number not in found]:
        raise UserError(f"{forge.slug} has no pull request #{missing[0]}; check the number")
    return found


async def matching(forge: ForgeConnection, batch: Batch, selection: PullSelection) -> dict[int, bool]:
    """Each number that the filters select, and whether it is acted on even if no agent owns it."""
    if selection.is_only_names:
        return {}
    viewer = batch.repo.viewer if batch.repo else ""
    listed = await forge.open_pulls(selection.author, selection.labels)
    found = [
        number for number, author in listed.items() if selection.is_choice or _is_usual(author, viewer, batch.forge)
    ]
    # One that has ended since the last look has its hook to run, and its labels to clear.
    missed = [
        number
        for number, pull in batch.pulls.items()
        if pull.is_open and number not in listed and pull.facts and _matches(pull.facts, selection, viewer, batch.forge)
    ]
    still_open = await forge.open_pulls() if missed and selection.is_choice else listed
    return dict.fromkeys([*found, *(number for number in missed if number not in still_open)], selection.is_choice)


def _is_usual(author: str, viewer: str, forge: ForgeProfile) -> bool:
    return author == viewer or forge.is_coding_bot(author)


def _matches(facts: PullFacts, selection: PullSelection, viewer: str, forge: ForgeProfile) -> bool:
    if not selection.is_choice:
        return _is_usual(facts.author, viewer, forge)
    author = viewer if selection.author == "@me" else selection.author
    return has_labels(facts.labels, selection.labels) and (author is None or forge.is_by(facts.author, author))


async def preview(
    area: Area, forge: ForgeConnection, batch: Batch, chosen: dict[int, bool]
) -> tuple[list[PullRequest], str | None]:
    """The pull requests as one poll would leave them, with nothing done or saved; and why one is missing."""
    poll = await forge.poll({}, sorted({*chosen, *refresh.pulls_below(batch, chosen)}))
    if poll.trouble:
        raise UnavailableError(poll.trouble)
    tx = Transaction(batch, area.config, time.time())
    for facts in evaluation.ends_first(poll.pulls.values()):
        pull = tx.batch.pulls.get(facts.number, PullRequest(facts.number))
        if facts.number in chosen:
            evaluation.on_facts(tx, pull, facts, chosen=chosen[facts.number])
        else:
            evaluation.take_note(tx, pull, facts)
    unread = {n: f"PR #{n}: {facts.reason}" for n, facts in poll.pulls.items() if isinstance(facts, Unreadable)}
    return [tx.batch.pulls[number] for number in sorted(chosen.keys() - unread)], next(iter(unread.values()), None)


def mode_for(
    forge: ForgeConnection, selection: PullSelection, named: Iterable[int], found: dict[int, bool], *, once: bool
) -> Mode:
    """The mode of an engine that looks after the selection."""
    return PullsMode(tuple(named), found, partial(matching, forge, selection=selection), selection.is_only_names, once)
