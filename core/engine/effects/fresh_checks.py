"""Running the checks on one tree, in a fresh checkout outside the repo. The result is kept by tree and commands."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from weakref import WeakValueDictionary

from paneward.core.engine.effects.shell import UserCommands
from paneward.core.model.assignment import Assignment, Checkout
from paneward.core.model.errors import RefusedError
from paneward.core.model.issue import Issue
from paneward.core.model.outcomes import Verdict
from paneward.core.rules.lifecycle import verification


class FreshChecks:
    def __init__(self, shell: UserCommands, nonce: str) -> None:
        """`nonce` is the batch's: another batch may have another environment."""
        self.shell = shell
        self.adapters = shell.adapters
        self._nonce = nonce
        self._running: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def _key(self, issue: Issue, tree: str, commands: tuple[str, ...], attempt: int) -> str:
        config = self.adapters.area.config
        is_its_own = any("ISSUE" in command for command in commands)  # Then they are other commands for each issue.
        grounds = self._nonce, tree, commands, config.hooks.setup, config.copy, config.runner, is_its_own and issue.id
        return hashlib.sha256(repr((grounds, attempt)).encode()).hexdigest()[:32]

    def remember(self, issue: Issue, tree: str, verdict: Verdict, attempt: int = 1) -> None:
        if verdict.commands and verdict.has_run:
            self.adapters.store.keep_result(self._key(issue, tree, verdict.commands, attempt), verdict)

    async def once(
        self, issue: Issue, tree: str, what: str, run: Callable[[], Awaitable[Verdict]], attempt: int = 1
    ) -> Verdict:
        """The tree's result, for which `run` is awaited only if none is known or on its way.

        A run that is to confirm the first has `attempt` 2, and is kept apart from it.
        """
        key = self._key(issue, tree, self.adapters.area.config.verify.commands, attempt)
        async with self._running.setdefault(key, asyncio.Lock()):
            if known := self.adapters.store.result(key):
                self.adapters.store.note(issue.id, "verification", what, f"known already: {known.problem or 'passed'}")
                return known
            self.remember(issue, tree, verdict := await run(), attempt)
            return verdict

    async def run(self, issue: Issue, token: str, commit: str, name: str, what: str) -> Verdict:
        """Check a commit in the checkout called `name`. The output goes to the issue's log, under `what`."""
        adapters, commands = self.adapters, self.adapters.area.config.verify.commands
        # A run that an earlier try began is ended and not believed, since its checkout is made again under it.
        await adapters.runner.abandon(token)
        await self.clear_away(issue, f"{token}.before", name)
        adapters.store.note(issue.id, "verification", what, f"in a fresh checkout of {commit}")
        try:
            verdict = await self._check(issue, token, commit, name, commands)
            if verdict.problem:
                verdict = verification.failed_afresh(verdict, await adapters.checkouts.lacking(name))
            return self.shell.noted(issue, verdict.but(commands=commands))
        finally:
            await self.clear_away(issue, f"{token}.teardown", name, f"{token}.setup")

    async def _check(self, issue: Issue, token: str, commit: str, name: str, commands: tuple[str, ...]) -> Verdict:
        folder = self.adapters.checkouts.folder(name)
        try:
            await self.adapters.checkouts.make(commit, name)
        except RefusedError as error:
            return verification.checkout_verdict(str(error))
        if self.adapters.area.config.hooks.setup:
            ran = await self.shell.set_up(issue, f"{token}.setup", folder, "verification")
            if ran.failure:
                return verification.command_verdict(ran).but(has_run=False)
        return await self.shell.check(issue, token, folder, commands, Verdict())

    async def clear_away(self, work: Assignment, token: str, name: str, setup: str | None = None) -> None:
        """Tear the checkout down and remove it, if it is there. `setup` is the token of its `setup`."""
        adapters, folder = self.adapters, self.adapters.checkouts.folder(name)
        if not adapters.checkouts.exists(name):
            return
        await self.shell.tear_down(work, token, folder, "verification")
        if setup and adapters.area.config.hooks.setup:  # A server that it started would answer the next checks.
            await adapters.runner.end(setup)
        adapters.runner.release(Assignment(work.id, checkout=Checkout(str(folder))))
        await adapters.checkouts.remove(name)
