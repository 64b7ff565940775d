"""Which batch an engine runs: a new one, the one that is here, or a bash monitor's."""

import contextlib
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from paneward.core.adapters.forge.connection import ForgeConnection
from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage import kept_config
from paneward.core.adapters.storage.lock import claiming
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.tmux.server import socket_of
from paneward.core.config import FILE_NAME
from paneward.core.model.batch import Batch, Plan
from paneward.core.model.delivery import Destination
from paneward.core.model.errors import UnavailableError, UserError
from paneward.core.model.event import Event, EventKind
from paneward.core.model.issue import Status
from paneward.core.model.notes import PlanNote, note_lines
from paneward.core.model.record import Record
from paneward.core.model.selection import Selection, TasksFrom
from paneward.core.rules import settings
from paneward.core.rules.scheduling import schedule
from paneward.core.rules.scheduling.carry_over import batch_id, carry_over, inherit
from paneward.core.rules.scheduling.graph import waves
from paneward.core.rules.transaction import Transaction
from paneward.core.services import areas, branch_allocation, planner
from paneward.core.services.wiring import connect, own_pane, places
from paneward.core.views.overview import has_work_left


class Flags(Record, frozen=True):
    agent: str | None = None
    parallel: int | None = None
    fresh: bool = False
    watch: bool = False
    until: float | None = None


@dataclass
class LoadedBatch:
    """A batch that is read and checked, with nothing written yet."""

    batch: Batch
    forge: ForgeConnection | None = None
    notes: list[PlanNote] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    events: list[Event] = field(default_factory=list)
    replaces: Batch | None = None
    takes_over: bool = False
    is_resumed: bool = False

    async def plan(self, area: Area, env: Mapping[str, str], selection: Selection) -> Plan:
        source = planner.source_of(area, self.batch, self.forge)
        return await planner.plan(area, Git(area.folder, env), source, self.batch, selection)


class NothingToRunError(Exception):
    """All that was selected is finished. The notes say so for each."""

    def __init__(self, notes: tuple[PlanNote, ...]) -> None:
        self.notes = notes


async def open_batch(area: Area, env: Mapping[str, str], selection: Selection, flags: Flags) -> LoadedBatch | None:
    """Plan a new batch, or load the one that is here. Returns None if there is none and nothing was selected."""
    old, selection = FileStore(area).load(), planner.settled(selection)
    if not (selection.is_empty and old and old.nonce and (area.folder / ".git").exists()):
        await repo_info.check_repo(Git(area.folder, env))
    if flags.watch and (selection.words or not (selection.has_filter or selection.tasks_dir)):
        raise UserError("--watch needs --label, --milestone, --assignee or --tasks, and no issue named by itself")
    if selection.is_empty:
        return await resume(area, env, old, flags) if old and (old.tasks or old.watch) else None
    if selection.tasks_dir and selection.has_filter:
        raise UserError("--label, --milestone and --assignee choose a forge's issues; leave them out, or --tasks")
    if old and any(not issue.is_final for issue in old.tasks):
        if not flags.fresh:
            return await _same_again(area, env, old, selection, flags)
        if any(issue.status is Status.DISPATCHED for issue in old.tasks):
            raise UserError("the batch here has agents at work; run `paneward stop` before --fresh")
    try:
        return await plan_batch(area, env, old, selection, flags)
    except NothingToRunError:
        if old and old.tasks_dir == selection.tasks_dir and has_work_left(old) and not flags.fresh:
            return await resume(area, env, old, flags)
        raise


async def plan_batch(
    area: Area, env: Mapping[str, str], old: Batch | None, selection: Selection, flags: Flags
) -> LoadedBatch:
    selection = planner.settled(selection)
    loaded = await begin(area, env, old, selection.tasks_dir, flags)
    loaded.batch = loaded.batch.but(watch=selection if flags.watch else None)
    plan = await loaded.plan(area, env, selection)
    if not (plan.issues or flags.watch):
        raise NothingToRunError(plan.notes)
    return take_plan(area, loaded, plan)


def take_plan(area: Area, loaded: LoadedBatch, plan: Plan) -> LoadedBatch:
    tx = Transaction(loaded.batch, area.config, time.time())
    earlier = loaded.replaces.issues if loaded.replaces and not _has_moved(area.worktrees, loaded.replaces) else {}
    by_source = {issue.task.source: issue for issue in earlier.values() if area.config.worktrees}
    for issue in plan.issues:
        tx.put(inherit(issue, known) if (known := by_source.get(issue.task.source)) else issue)
    tx.change(outside=plan.outside)
    schedule.release(tx)
    tx.log_stages()
    loaded.batch, loaded.texts, loaded.events = tx.batch, plan.texts, tx.events
    loaded.notes += plan.notes
    return loaded


async def begin(
    area: Area, env: Mapping[str, str], old: Batch | None, tasks_dir: TasksFrom, flags: Flags
) -> LoadedBatch:
    """A new batch with no issue of its own yet."""
    git, now = Git(area.folder, env), time.time()
    batch = _configured(
        area, Batch(area.name, batch_id(now), secrets.token_hex(4), now, "", "", 1, tasks_dir=tasks_dir), flags
    )
    batch = batch.but(deliver=area.config.deliver and Destination(area.config.deliver))
    batch = batch.but(day=old.day) if old else batch
    if batch.needs_forge:
        forge = await connect(area, env)
        batch = await _on_forge(area, git, batch.but(repo=await forge.repo()), forge)
        loaded = LoadedBatch(batch, forge, _warnings(forge), replaces=old)
        if area.config.worktrees and area.config.base:
            await repo_info.check_base(git, batch.remote, area.config.base)
    else:
        loaded = LoadedBatch(batch.but(base=await repo_info.local_base(git, area.config.base)), replaces=old)
    if batch.destination is Destination.LOCAL and batch.needs_forge:
        await repo_info.local_base(git, batch.base)
    if batch.destination is Destination.PUSH:
        loaded.batch = await _pushing(git, loaded.batch, old)
    if old and not _has_moved(area.worktrees, old):
        present: set[str] = set()
        if old.tasks_dir == tasks_dir:
            old, present = await planner.follow_renames(planner.source_of(area, old, loaded.forge), old)
        loaded.batch, loaded.replaces = carry_over(loaded.batch, old, lambda issue: issue.id in present), old
    loaded.batch = _on_tmux(loaded.batch, env)
    return loaded


def _has_moved(worktrees: Path | str, batch: Batch) -> bool:
    """Whether the root was moved. git knows a worktree by its absolute path, and so does the state."""
    return batch.worktrees not in ("", str(worktrees))


async def _on_forge(area: Area, git: Git, batch: Batch, forge: ForgeConnection) -> Batch:
    remote, fork = places(await repo_info.remotes(git), forge)
    base = area.config.base or (batch.repo.default_branch if batch.repo else await repo_info.local_base(git, None))
    return batch.but(forge=forge.profile, base=base, remote=remote, fork=fork)


async def _pushing(git: Git, batch: Batch, old: Batch | None) -> Batch:
    """The batch with the remote that it pushes its base to."""
    remote, base = batch.remote if batch.needs_forge else await repo_info.remote_of(git, batch.base), batch.base
    if remote not in await repo_info.remotes(git):
        raise UserError(
            f'{FILE_NAME}: deliver is "push", but this repo has no remote {remote}; add it with git remote add'
        )
    await repo_info.check_base(git, remote, base)
    for issue in old.issues.values() if old and not old.has_remote_base else ():
        if issue.merged and not await git.contains(
            f"refs/remotes/{remote}/{base}", issue.merged.commit or issue.merged.head
        ):
            raise UserError(
                f"{issue.label} is merged here but not pushed, so new tasks would lack it; run git push {remote} {base}"
            )
    return batch.but(remote=remote)


def _warnings(forge: ForgeConnection | None) -> list[PlanNote]:
    return [f"warning: {text}" for text in forge.warnings] if forge else []


def _configured(area: Area, batch: Batch, flags: Flags) -> Batch:
    batch = settings.configured(batch, area.config, flags.agent, flags.parallel)
    return batch.but(worktrees=str(area.worktrees), until=flags.until or batch.until)


def _on_tmux(batch: Batch, env: Mapping[str, str]) -> Batch:
    """Choose the batch's tmux server. It stays the same while the batch has an agent there."""
    has_agents = any(issue.run or issue.session.terminations or issue.job for issue in batch.assignments)
    batch = batch.but(socket=batch.socket if has_agents and batch.socket else socket_of(env))
    return batch.but(own_pane=own_pane(batch, env))


async def resume(area: Area, env: Mapping[str, str], old: Batch, flags: Flags) -> LoadedBatch:
    if _has_moved(area.worktrees, old):
        was = Path(old.worktrees).parents[2]
        raise UserError(f"this batch's worktrees were made when the root was {was}; move it back, or use run --fresh")
    forge = await connect(area, env, old) if old.needs_forge else None
    if old.nonce or forge is None:
        return LoadedBatch(_on_tmux(_configured(area, old, flags), env), forge, _warnings(forge), is_resumed=True)
    waves(old.issues.values())
    git, is_default = Git(area.folder, env), not (area.config.agent.command or area.config.agent.name)
    batch = _configured(area, old, flags.but(agent=flags.agent or (old.agent if is_default else None)))
    with contextlib.suppress(UnavailableError):  # The engine asks again.
        batch = batch.but(repo=await forge.repo())
    batch = await _on_forge(area, git, batch.but(nonce=secrets.token_hex(4)), forge)
    url = batch.repo.url if batch.repo else forge.url
    issues = {i.id: i.but(task=i.task.but(source=f"{url}/issues/{i.id}")) for i in batch.issues.values()}
    # What the bash monitor started works where it was started.
    issues |= {
        i.id: i
        for i in await branch_allocation.place(area, git, batch, [i for i in issues.values() if not i.tries.attempt])
    }
    return LoadedBatch(_on_tmux(batch.but(issues=issues), env), forge, _warnings(forge), takes_over=True)


async def _same_again(
    area: Area, env: Mapping[str, str], old: Batch, selection: Selection, flags: Flags
) -> LoadedBatch:
    """Resume an unfinished batch if this is the command that began it. Any other must not replace it by accident."""
    if selection.tasks_dir == old.tasks_dir:
        loaded = await resume(area, env, old, flags)
        # Its task files may have gone with a `git clean`. Their texts were kept.
        is_gone = isinstance(old.tasks_dir, str) and not Path(old.tasks_dir).exists()
        is_gone = is_gone and set(selection.words) <= set(old.issues)
        if flags.watch:  # Whatever it lacks is taken on at once. What was there before stays, matching or not.
            named = {i.id: i.but(is_named=i.is_named or old.watch is None) for i in loaded.batch.issues.values()}
            loaded.batch = loaded.batch.but(watch=selection, issues=named)
        if flags.watch or is_gone or not (await loaded.plan(area, env, selection)).issues:
            loaded.notes.append("going on with the unfinished batch here")
            return loaded
    raise UserError(
        f"the area {area.name} has an unfinished batch; run `paneward` to go on with it and `paneward add` to add "
        "to it, or use --fresh to archive it, or --area NAME to run beside it"
    )


async def record(area: Area, env: Mapping[str, str], loaded: LoadedBatch) -> None:
    """Write the loaded batch to disk. The caller holds the area's lock."""
    store, batch = FileStore(area), loaded.batch
    if not loaded.is_resumed:
        await repo_info.hide(Git(area.folder, env), area.root)
    with claiming(area):
        branch_allocation.check_unclaimed(area, batch.tasks)
        if restored := store.restore():
            loaded.notes.insert(0, restored)
        kept_config.keep(area)
        if kept_config.path(area).exists() and not (area.root / FILE_NAME).exists():
            # For the pane. The shell was told when the area was opened.
            loaded.events.append(Event(time.time(), EventKind.ERROR, areas.config_is_gone(area)))
        if loaded.takes_over:
            loaded.notes.append(
                f"took over the bash monitor's batch; its state file is kept as {store.keep_original()}"
            )
        if old := loaded.replaces:
            store.archive(old, batch)
        store.keep_texts(loaded.texts)
        store.log(
            [*loaded.events, *(Event(time.time(), EventKind.INFO, note) for note in note_lines(loaded.notes)[:50])]
        )
        store.write(batch)
