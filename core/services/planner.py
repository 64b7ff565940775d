"""From what a person selected to a checked plan. Nothing here writes or starts anything."""

from pathlib import Path

from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.github.gateway import GitHub
from paneward.core.adapters.github.source import GitHubIssues
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.tasks.layouts import recognise
from paneward.core.model.batch import Batch, Outside, Plan
from paneward.core.model.forge import IssueState
from paneward.core.model.selection import Selection
from paneward.core.parsing.selection import check_size
from paneward.core.ports import TaskSource
from paneward.core.rules.scheduling import agent_choice
from paneward.core.rules.scheduling.graph import waves
from paneward.core.services.branch_allocation import check_unclaimed, place


def source_of(area: Area, batch: Batch, github: GitHub | None) -> TaskSource:
    return GitHubIssues(github) if batch.tasks_dir is None else recognise(area, Path(batch.tasks_dir))


async def plan(area: Area, git: Git, github: GitHub | None, batch: Batch, selection: Selection) -> Plan:
    """Plan the selected issues for `batch`, which may already hold others."""
    found = await source_of(area, batch, github).read(batch, selection)
    check_size(len(batch.tasks) + len(found.issues))
    waves({**batch.issues, **{issue.id: issue for issue in found.issues}}.values())
    check_unclaimed(area, found.issues)
    retired = {ref: Outside(IssueState.CLOSED) for ref in found.outside if FileStore(area).was_retired(ref)}
    return found.but(
        issues=tuple(await place(area, git, batch, found.issues)),
        outside=found.outside | retired,
        notes=(*found.notes, *agent_choice.warnings(batch, area.config, found.issues)),
    )
