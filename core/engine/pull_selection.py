"""Which pull requests `paneward prs` looks after, and what it would do about them."""

import time
from collections.abc import Mapping

from paneward.core.adapters.git import survey
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.github.hub import GitHub
from paneward.core.adapters.store import Store
from paneward.core.adapters.workspace import Area
from paneward.core.engine import opening
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UnavailableError, UserError
from paneward.core.model.github import PullFacts
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.record import Record
from paneward.core.rules.pulls import shepherd
from paneward.core.rules.pulls.classifier import is_copilot
from paneward.core.rules.selection import numbers
from paneward.core.rules.turn import Turn


class PullSelection(Record, frozen=True):
    words: tuple[str, ...] = ()
    author: str | None = None
    labels: tuple[str, ...] = ()

    @property
    def is_choice(self) -> bool:
        return bool(self.words or self.author or self.labels)


def area_for_pulls(area: Area) -> Area:
    """A batch of task files, or a bash monitor's, keeps its area to itself."""
    batch = Store(area).load()
    if batch is None or (batch.uses_github and batch.nonce):
        return area
    beside = Area(area.root, f"{area.name}-prs", area.config)
    beside.folder = area.folder
    return beside


async def open_for_pulls(area: Area, env: Mapping[str, str]) -> opening.Opening:
    await survey.check_repo(Git(area.folder, env))
    old = Store(area).load()
    if old is None:
        return await opening.begin(area, env, None, None, opening.Flags())
    return await opening.resume(area, env, old, opening.Flags())


async def select(github: GitHub, batch: Batch, selection: PullSelection) -> dict[int, bool]:
    """Each number, and whether it is acted on even if no agent owns it."""
    found = dict.fromkeys(numbers(selection.words, github.address.slug), True)
    if selection.author or selection.labels:
        found |= dict.fromkeys(await github.open_pulls(selection.author, selection.labels), True)
    elif not selection.words:
        viewer = batch.repo.viewer if batch.repo else None
        found = {
            n: False for n, author in (await github.open_pulls()).items() if author == viewer or is_copilot(author)
        }
    if not selection.words:  # One that was open at the last look has a hook to run, if it has been merged since.
        for number, pull in batch.pulls.items():
            was_selected = not selection.is_choice or (pull.facts and _matches(pull.facts, selection, batch))
            if pull.is_open and was_selected and number not in found and not selection.labels:
                found[number] = selection.is_choice
    return found


def _matches(facts: PullFacts, selection: PullSelection, batch: Batch) -> bool:
    author = batch.repo.viewer if selection.author == "@me" and batch.repo else selection.author or ""
    return facts.author.lower() == author.lower() or (is_copilot(author) and is_copilot(facts.author))


async def preview(area: Area, github: GitHub, batch: Batch, chosen: dict[int, bool]) -> list[PullRequest]:
    """As after one poll, with nothing done or saved."""
    poll = await github.poll({}, list(chosen)) if chosen else None
    turn = Turn(batch, area.config, time.time())
    for number, facts in poll.pulls.items() if poll else ():
        if not isinstance(facts, PullFacts):
            raise (
                UnavailableError(facts.reason) if poll and poll.trouble else UserError(f"PR #{number}: {facts.reason}")
            )
        pull = turn.batch.pulls.get(number, PullRequest(number)).but(job=None, pushed_at=None)
        shepherd.on_facts(turn, pull, facts, chosen=chosen[number])
    return [turn.batch.pulls[number] for number in chosen]
