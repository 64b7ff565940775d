"""Following the task source: new matches, changes to finished tasks, features' boxes, and issues' labels."""

import asyncio
import contextlib
import math
from collections.abc import Iterable
from functools import partial

from paneward.core.engine.effects import task_refresh
from paneward.core.engine.ledger import Ledger
from paneward.core.engine.waiting import next_beat
from paneward.core.model.batch import Plan
from paneward.core.model.commands import Add, Answer
from paneward.core.model.errors import RefusedError, UnavailableError, UserError
from paneward.core.model.issue import Issue, Status
from paneward.core.model.selection import Selection, TaskList
from paneward.core.rules import commands
from paneward.core.rules.lifecycle import rereading
from paneward.core.rules.merging import task_changes
from paneward.core.rules.scheduling import graph, watching
from paneward.core.rules.transaction import Transaction

WATCHING = "watching for tasks"
PROGRESS_EVERY = 3.0
FOLDER_EVERY = 1.0
FINISHED_FILES_EVERY = 3.0
FINISHED_EVERY = 300.0
"""For a source that costs a request. A merge does not depend on it, since that reads the task itself."""
MOST_AT_ONCE = 200
"""New matches that are taken on while as many still wait. The rest are found again later."""


class TaskMonitor:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.adapters = ledger.adapters
        self._adding = asyncio.Lock()
        self._label_trouble = False
        self._reopened: set[str] = set()
        """Those that have been named, and still match."""

    async def add(self, command: Add, *, is_named: bool = True) -> Answer:
        async with self._adding:
            try:
                plan = await self._plan(command.words) if command.words else None
            except UserError:
                if not command.text:
                    raise
                plan = None
            plan = plan or await self._plan((await self.adapters.source.create(command.text),))
            self.adapters.store.keep_texts(plan.texts)
            self.ledger.mode = self.ledger.mode.after_add()
            answer = self.ledger.apply(lambda tx: commands.add(tx, plan, is_named=is_named))
        self.ledger.advance()
        return answer

    async def _plan(self, words: tuple[str, ...]) -> Plan:
        return await self.adapters.planner(self.ledger.batch, Selection(words))

    async def read_dependencies(self, issue: Issue) -> bool:
        """Read a blocked issue's dependencies again. Returns whether they have changed."""
        with contextlib.suppress(UnavailableError, RefusedError, UserError):
            found = (await self.adapters.source.current(self.ledger.batch, issue)).task.depends_on
            if issue.id in self.ledger.batch.issues:
                return self.ledger.apply(lambda tx: rereading.take_dependencies(tx, tx.current(issue), found))
        return False

    async def watch(self) -> None:
        ledger, loop = self.ledger, asyncio.get_running_loop()
        while True:
            began = loop.time()
            if selection := ledger.batch.watch:
                with ledger.health.containing(WATCHING):
                    await self._scan(selection)
                if (trouble := ledger.health.troubles.get(WATCHING, "")) != ledger.batch.watch_trouble:
                    ledger.apply(lambda tx: tx.change(watch_trouble=trouble))
                    ledger.saver.hurry()
            for issue in () if ledger.batch.takes_issues else graph.blocked_from_outside(ledger.batch)[:20]:
                await self.read_dependencies(issue)
            # Files are read as often as that stays cheap.
            is_free = isinstance(ledger.batch.tasks_dir, str | TaskList)
            await asyncio.sleep(
                min(ledger.config.poll, max(FOLDER_EVERY, 50 * (loop.time() - began)) if is_free else math.inf)
            )

    async def _scan(self, selection: Selection) -> None:
        ledger, store = self.ledger, self.adapters.store
        scan = await self.adapters.source.scan(ledger.batch, selection)
        if (matching := scan.matching) is not None:
            ledger.apply(lambda tx: watching.drop_unmatched(tx, matching))
        retired = {name for name in scan.new if name not in ledger.batch.issues and store.was_retired(name)}
        reopened = retired.union(scan.reopened)
        ledger.apply(lambda tx: watching.note_reopened(tx, sorted(reopened - self._reopened)))
        self._reopened = (self._reopened if matching is None else self._reopened & matching) | reopened
        if over := watching.to_retire(ledger.batch):
            for issue in over:
                store.retire(issue)
            ledger.apply(lambda tx: watching.retire(tx, over))
        room = MOST_AT_ONCE - ledger.batch.counts[Status.PENDING]
        new = tuple(name for name in scan.new if name not in retired)[: max(room, 0)]
        try:
            await self._take_on(new)
        except UserError:  # One bad task must not keep the others out.
            errors = await asyncio.gather(*(self._take_on((name,)) for name in new), return_exceptions=True)
            if error := next(filter(None, errors), None):
                raise error from None
        if scan.trouble:
            raise UserError(scan.trouble)

    async def _take_on(self, names: tuple[str, ...]) -> None:
        if names:
            await self.add(Add(names), is_named=False)

    async def follow_finished(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            began = loop.time()
            await self.recheck()
            is_free = isinstance(self.ledger.batch.tasks_dir, str | TaskList)
            await asyncio.sleep(max(FINISHED_FILES_EVERY, 50 * (loop.time() - began)) if is_free else FINISHED_EVERY)

    async def recheck(self, *, fetch: bool = False) -> None:
        """Note which finished tasks were cancelled or edited."""
        batch = self.ledger.batch
        if not (issues := task_changes.to_recheck(batch)):
            return
        if fetch and batch.has_remote_base and not batch.takes_issues:
            with contextlib.suppress(UnavailableError, RefusedError):  # The merge says why.
                await self.adapters.base.tip()
        found = await task_refresh.recheck(self.adapters, batch, issues)

        def take(tx: Transaction) -> None:
            for issue in task_changes.to_recheck(tx.batch):
                if issue.id in found:
                    task_changes.take(tx, issue, found[issue.id], self.adapters.store.text(issue.id))

        self.ledger.apply(take)

    async def follow_progress(self) -> None:
        issues: Iterable[Issue] = self.ledger.batch.tasks
        while True:
            self.ledger.apply(partial(self._note_progress, issues))
            was = {issue.id for issue in issues if issue.is_busy}
            await next_beat(PROGRESS_EVERY)
            issues = [
                i
                for i in self.ledger.batch.tasks
                if self.adapters.goals.has_boxes(i) and (i.is_busy or i.id in was or not i.progress)
            ]

    def _note_progress(self, issues: Iterable[Issue], tx: Transaction) -> None:
        for issue in issues:
            tx.put(tx.current(issue).but(progress=self.adapters.goals.progress(issue)))

    def _wanted_label(self, issue: Issue) -> str | None:
        """An issue is taken from its dispatch until it has failed, or has nothing left on its way to the base."""
        pull = self.ledger.batch.pull_of(issue)
        is_taken = issue.status is Status.DISPATCHED or (
            issue.status is Status.COMPLETED and (issue.is_busy or bool(pull and pull.is_open))
        )
        return self.ledger.config.issues.label if is_taken and self.adapters.source.reports_on_issues else None

    @property
    def is_behind(self) -> bool:
        issues = self.ledger.batch.issues.values()
        return not self._label_trouble and any(issue.marked != self._wanted_label(issue) for issue in issues)

    async def keep_labels(self) -> None:
        while True:
            await self.set_labels()
            await (asyncio.sleep(60) if self._label_trouble else next_beat(1))

    async def set_labels(self) -> None:
        ledger, source = self.ledger, self.adapters.source
        if not source.reports_on_issues:
            return
        with ledger.health.containing("issues.label"):
            self._label_trouble = False
            try:
                for issue in [i for i in ledger.batch.issues.values() if i.marked != self._wanted_label(i)]:
                    wanted = self._wanted_label(issue)
                    if issue.marked:
                        await source.set_label(issue, issue.marked, is_on=False)
                    if wanted:
                        await source.set_label(issue, wanted, is_on=True)
                    ledger.apply(partial(_marked, issue, wanted))
            except (UnavailableError, RefusedError, UserError):
                self._label_trouble = True
                raise


def _marked(issue: Issue, name: str | None, tx: Transaction) -> None:
    tx.put(tx.current(issue).but(marked=name))
