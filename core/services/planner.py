"""From what a person selected to a checked plan. Nothing here writes or starts anything."""

from pathlib import Path
from typing import assert_never

from paneward.core.adapters.forge.connection import ForgeConnection
from paneward.core.adapters.forge.issues import ForgeIssues
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.tasks.layouts import recognise
from paneward.core.adapters.tasks.lists import ListCommand, ListFile
from paneward.core.adapters.tasks.source import LocalTasks
from paneward.core.adapters.tasks.trackers import find_list
from paneward.core.model.batch import Batch, Outside, Plan
from paneward.core.model.forge import IssueState
from paneward.core.model.selection import Selection, TaskCommand, TaskList
from paneward.core.parsing.selection import check_size
from paneward.core.ports import TaskSource
from paneward.core.rules.scheduling import agent_choice
from paneward.core.rules.scheduling.graph import waves
from paneward.core.services.branch_allocation import check_unclaimed, place


def settled(selection: Selection) -> Selection:
    """The selection with the JSON list that its path means, if it means one."""
    found = find_list(Path(selection.tasks_dir)) if isinstance(selection.tasks_dir, str) else None
    return selection.but(tasks_dir=found) if found else selection


def source_of(area: Area, batch: Batch, forge: ForgeConnection | None) -> TaskSource:
    match origin := batch.tasks_dir:
        case None:
            return ForgeIssues(forge)
        case str():
            return recognise(area, Path(origin))
        case TaskList():
            return ListFile(area, origin)
        case TaskCommand():
            return ListCommand(area, origin.command)
        case _:
            assert_never(origin)


async def follow_renames(source: TaskSource, batch: Batch) -> tuple[Batch, set[str]]:
    """The batch with each task's source as it is now, and the ids of those that are still there."""
    sources = await source.sources(batch) if isinstance(source, LocalTasks) else {}
    moved = {i.id: i.but(task=i.task.but(source=sources[i.id])) for i in batch.issues.values() if i.id in sources}
    return batch.but(issues=batch.issues | moved), set(sources)


async def plan(area: Area, git: Git, source: TaskSource, batch: Batch, selection: Selection) -> Plan:
    """Plan the selected issues for `batch`, which may already hold others."""
    found = await source.read(batch, selection)
    check_size(len(batch.tasks) + len(found.issues))
    waves({**batch.issues, **{issue.id: issue for issue in found.issues}}.values())
    check_unclaimed(area, found.issues)
    if any(issue.id in batch.issues for issue in found.issues):  # One that runs again goes on from its work.
        batch, _ = await follow_renames(source, batch)
    retired = {ref: Outside(IssueState.CLOSED) for ref in found.outside if FileStore(area).was_retired(ref)}
    return found.but(
        issues=tuple(await place(area, git, batch, found.issues)),
        outside=found.outside | retired,
        notes=(*found.notes, *agent_choice.warnings(batch, area.config, found.issues)),
    )
