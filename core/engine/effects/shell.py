"""The user's own commands: `hooks.setup` and the checks, in an issue's worktree or in one of paneward's own."""

import asyncio
import sys
from collections.abc import Iterable
from pathlib import Path

from paneward.core.model.assignment import Assignment, Checkout
from paneward.core.model.errors import RefusedError
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import SetUp, Verify
from paneward.core.model.outcomes import Ran, Verdict
from paneward.core.ports import Adapters, Maker
from paneward.core.rules.lifecycle import verification


class Checker:
    def __init__(self, adapters: Adapters, recorded: Iterable[str]) -> None:
        """`recorded` are the tokens of the jobs that an earlier engine may have begun."""
        self.adapters = adapters
        self._begun = set(recorded)
        self._permits: dict[int | None, asyncio.Semaphore] = {}
        """For each value that `verify.parallel` has had."""

    async def set_up(self, work: Assignment, job: SetUp) -> Ran:
        trees = self.adapters.worktrees
        await trees.note_files_before(work, job.token)
        ran = await self._set_up(work, f"{job.token}.0", self._folder(work), "transcript")
        await trees.note_files_made(work, job.token, "setup")
        return ran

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
        elif adapters.area.config.verify.commands or adapters.goals.path(issue):
            return await trees.content(issue)
        else:
            verdict = Verdict(commands=())
        return self._noted(issue, verdict)

    async def verify(self, issue: Issue, job: Verify) -> Verdict:
        """Check the issue's own worktree."""
        trees = self.adapters.worktrees
        # Unless the agent is dead and this engine sees the whole run, a new file need not be the checks' doing.
        is_alone = job.token not in self._begun and not (
            issue.run and await self.adapters.runner.exit_code(issue.run.token) is None
        )
        maker: Maker = "check" if is_alone or job.round >= verification.LAST_ROUND else "check or agent"
        if job.tree:
            await trees.note_files_before(issue, job.token)
        commands = self.adapters.area.config.verify.commands if job.commands is None else job.commands
        verdict = await self._commands(
            issue, job.token, self._folder(issue), commands, self.adapters.goals.check(issue)
        )
        made = await trees.note_files_made(issue, job.token, maker) if job.tree else []
        return self._noted(issue, verdict.but(left_out=tuple(made[:20]), is_in_doubt=bool(made) and maker != "check"))

    async def check_commit(self, issue: Issue, token: str, commit: str, place: str, what: str) -> Verdict:
        """Check a commit in a fresh checkout called `place`. The output goes to the issue's log, under `what`."""
        adapters, commands = self.adapters, self.adapters.area.config.verify.commands
        # A run that an earlier try began is ended and not believed, since its checkout is made again under it.
        await adapters.runner.abandon(token)
        self._begun.add(token)
        adapters.store.note(issue.id, "verification", what, f"in a fresh checkout of {commit}")
        try:
            verdict = await self._check_afresh(issue, token, commit, place, commands)
            if verdict.problem:
                verdict = verdict.but(hint=verification.lacking_hint(await adapters.checkouts.lacking(place)))
            return self._noted(issue, verdict.but(commands=commands))
        finally:
            if adapters.area.config.hooks.setup:  # A server that it started would answer the next commit's checks.
                await adapters.runner.end(f"{token}.setup")
            adapters.runner.release(Assignment(issue.id, checkout=Checkout(str(adapters.checkouts.folder(place)))))
            await adapters.checkouts.remove(place)

    async def _check_afresh(
        self, issue: Issue, token: str, commit: str, place: str, commands: tuple[str, ...]
    ) -> Verdict:
        folder = self.adapters.checkouts.folder(place)
        try:
            await self.adapters.checkouts.make(commit, place)
        except RefusedError as error:
            return verification.checkout_verdict(str(error))
        if self.adapters.area.config.hooks.setup:
            ran = await self._set_up(issue, f"{token}.setup", folder, "verification")
            if ran.failure:
                return verification.command_verdict(ran)
        return await self._commands(issue, token, folder, commands, Verdict())

    def forget(self, token: str) -> None:
        """Drop what a job left, once its outcome is on disk."""
        self._begun.discard(token)
        self.adapters.runner.forget(token)

    async def _commands(
        self, issue: Issue, token: str, folder: Path, commands: tuple[str, ...], verdict: Verdict
    ) -> Verdict:
        config = self.adapters.area.config.verify
        async with self._permits.setdefault(config.parallel, asyncio.Semaphore(config.parallel or sys.maxsize)):
            for index, command in enumerate(commands):
                if verdict.problem:
                    break
                ran = await self._run(issue, f"{token}.{index}", command, folder, config.timeout, "verification")
                step = verification.command_verdict(ran)
                verdict = step.but(evidence=verdict.evidence + step.evidence)
        return verdict.but(commands=commands)

    def _folder(self, work: Assignment) -> Path:
        checkout = work.checkout
        return Path(checkout.path) if checkout.path and checkout.start else self.adapters.area.folder

    async def _set_up(self, work: Assignment, token: str, folder: Path, log: str) -> Ran:
        hooks = self.adapters.area.config.hooks
        return await self._run(work, token, hooks.setup, folder, hooks.timeout, log, is_setup=True)

    async def _run(
        self, work: Assignment, token: str, command: str, folder: Path, timeout: float, log: str, is_setup: bool = False
    ) -> Ran:
        adapters, env = self.adapters, self.adapters.agents.environment(work)
        ran = await adapters.runner.run(token, command, folder, env, timeout, is_setup=is_setup)
        adapters.store.note(work.id, log, f"`{command}` {ran.failure or 'passed'}", ran.output)
        return ran

    def _noted(self, issue: Issue, verdict: Verdict) -> Verdict:
        text = verdict.problem or "; ".join(verdict.evidence) or "unchecked"
        self.adapters.store.note(issue.id, "verification", "verdict", text)
        return verdict
