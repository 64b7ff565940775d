"""Setting up, checking and tearing down the checkout that an agent works in."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from paneward.core.engine.effects.fresh_checks import FreshChecks
from paneward.core.engine.effects.shell import UserCommands
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import SetUp, Verify
from paneward.core.model.outcomes import Ran, Verdict
from paneward.core.model.review import ReviewAssignment
from paneward.core.ports import Adapters, Maker
from paneward.core.rules.lifecycle import verification


class Checker:
    def __init__(self, adapters: Adapters, batch: Batch, recorded: Iterable[str]) -> None:
        """`recorded` are the tokens of the jobs that an earlier engine may have begun."""
        self.adapters = adapters
        self.shell = UserCommands(adapters)
        self.fresh = FreshChecks(self.shell, batch.nonce)
        self.comparisons = asyncio.Semaphore(batch.parallel)
        """They hold no slot, so this keeps them from piling up."""
        self._begun = set(recorded)
        self._marks_in_branch = batch.opens_pulls

    async def set_up(self, work: Assignment, job: SetUp) -> Ran:
        trees = self.adapters.worktrees
        if work.checkout.occupancy and work.checkout.occupancy.setup:  # An earlier one got part of the way.
            await self.tear_down(work, job.token)
        await trees.note_files_before(work, job.token)
        ran = await self.shell.set_up(work, job.command_token, self._folder(work), "transcript")
        await trees.note_files_made(work, job.token, "setup")
        return ran

    async def tear_down(self, work: Assignment, token: str) -> tuple[Ran | None, bool]:
        """Returns the hook's result, if there is one, and whether all that `setup` did still stands."""
        runner, setup = self.adapters.runner, work.checkout.occupancy.setup if work.checkout.occupancy else None
        is_there = work.checkout.path is not None and self.adapters.worktrees.exists(work)
        ran = (
            await self.shell.tear_down(work, f"{token}.teardown", self._folder(work), "transcript")
            if is_there
            else None
        )
        had_processes = setup is not None and await runner.has_processes(setup)
        if setup and had_processes:
            await runner.end(setup)
        return ran, not (ran or had_processes)

    async def discard(self, review: ReviewAssignment, token: str) -> Ran | None:
        ran, _ = await self.tear_down(review, token)
        self.adapters.runner.release(review)
        await self.adapters.checkouts.remove(review.id)
        return ran

    def needs_setup(self, issue: Issue) -> bool:
        """Whether its worktree has been torn down, and is now to be checked once more."""
        is_down = issue.checkout.start is not None and not (issue.checkout.is_set_up or issue.checkout.occupancy)
        return is_down and bool(self.adapters.area.config.hooks.setup) and self.adapters.worktrees.exists(issue)

    async def pin(self, issue: Issue, job: Verify) -> Verdict | str:
        """The tree that is to be checked; or a verdict, if none can be or need be."""
        adapters, trees = self.adapters, self.adapters.worktrees
        if issue.checkout.start is None:
            return await self.verify(issue, job)
        if not trees.exists(issue):
            verdict = Verdict(
                problem="its worktree is missing; Retry makes it again from its branch", needs_person=True
            )
        elif obstacle := await trees.obstacle(issue):
            verdict = obstacle
        else:
            if self._marks_in_branch:  # Before the checks, since what is pushed must be what passed.
                edits, goal = adapters.source.done_edits(issue), adapters.goals.path(issue)
                await trees.mark_done(issue, {path: edit for path, edit in edits.items() if path != goal})
            if adapters.area.config.verify.commands or adapters.goals.path(issue):
                return await trees.content(issue)
            verdict = Verdict(commands=())
        return self.shell.noted(issue, verdict)

    async def verify(self, issue: Issue, job: Verify) -> Verdict:
        """Check the issue's own worktree."""
        adapters, trees = self.adapters, self.adapters.worktrees
        # Unless the agent is dead and this engine sees the whole run, a new file need not be the checks' doing.
        is_alive = issue.run is not None and await adapters.runner.exit_code(issue.run.token) is None
        is_alone = job.token not in self._begun and not is_alive
        maker: Maker = "check" if is_alone or job.round >= verification.LAST_ROUND else "check or agent"
        if job.tree:
            await trees.note_files_before(issue, job.token)
        commands = adapters.area.config.verify.commands if job.commands is None else job.commands
        verdict = await self.shell.check(issue, job.token, self._folder(issue), commands, adapters.goals.check(issue))
        made = await trees.note_files_made(issue, job.token, maker) if job.tree else []
        verdict = verdict.but(left_out=tuple(made[:20]), is_in_doubt=bool(made) and maker != "check")
        return self.shell.noted(issue, verdict)

    def forget(self, token: str) -> None:
        """Drop what a job left, once its outcome is on disk."""
        self._begun.discard(token)
        self.adapters.runner.forget(token)

    def _folder(self, work: Assignment) -> Path:
        checkout = work.checkout
        return Path(checkout.path) if checkout.path and checkout.start else self.adapters.area.folder
