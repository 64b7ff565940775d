"""The user's own commands: `hooks.setup`, the checks and `hooks.teardown`, in one folder."""

import asyncio
import sys
from pathlib import Path

from paneward.core.model.assignment import Assignment
from paneward.core.model.outcomes import Ran, Verdict
from paneward.core.ports import Adapters
from paneward.core.rules.lifecycle import verification


class UserCommands:
    """Each command's output goes to a log of the assignment that it runs for."""

    def __init__(self, adapters: Adapters) -> None:
        self.adapters = adapters
        self._permits: dict[int | None, asyncio.Semaphore] = {}
        """For each value that `verify.parallel` has had."""

    async def set_up(self, work: Assignment, token: str, folder: Path, log: str) -> Ran:
        hooks = self.adapters.area.config.hooks
        return await self._run(work, token, hooks.setup, folder, hooks.timeout, log, is_setup=True)

    async def tear_down(self, work: Assignment, token: str, folder: Path, log: str) -> Ran | None:
        hooks = self.adapters.area.config.hooks
        return await self._run(work, token, hooks.teardown, folder, hooks.timeout, log) if hooks.teardown else None

    async def check(
        self, work: Assignment, token: str, folder: Path, commands: tuple[str, ...], so_far: Verdict
    ) -> Verdict:
        """Run the commands until one fails. None is run if the verdict so far is a failure."""
        config, verdict = self.adapters.area.config.verify, so_far
        async with self._permits.setdefault(config.parallel, asyncio.Semaphore(config.parallel or sys.maxsize)):
            for index, command in enumerate(commands):
                if verdict.problem:
                    break
                ran = await self._run(work, f"{token}.{index}", command, folder, config.timeout, "verification")
                step = verification.command_verdict(ran)
                verdict = step.but(evidence=verdict.evidence + step.evidence)
        return verdict.but(commands=commands)

    def noted(self, work: Assignment, verdict: Verdict) -> Verdict:
        text = verdict.problem or "; ".join(verdict.evidence) or "unchecked"
        self.adapters.store.note(work.id, "verification", "verdict", text)
        return verdict

    async def _run(
        self, work: Assignment, token: str, command: str, folder: Path, timeout: float, log: str, is_setup: bool = False
    ) -> Ran:
        adapters, env = self.adapters, self.adapters.agents.environment(work)
        ran = await adapters.runner.run(token, command, folder, env, timeout, is_setup=is_setup)
        adapters.store.note(work.id, log, f"`{command}` {ran.failure or 'passed'}", ran.output)
        return ran
