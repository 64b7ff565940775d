"""Running agents and commands on a Slurm cluster that shares this machine's file system, each as a job of its own."""

import asyncio
import contextlib
import math
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from paneward.core.adapters.runners import slurm_hooks
from paneward.core.adapters.runners.local import LocalRunner
from paneward.core.adapters.runners.slurm_controller import Controller, outside_any_job
from paneward.core.adapters.runners.slurm_jobs import JobTracker
from paneward.core.adapters.runners.slurm_records import JobRecords
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import MEGABYTE, read_end
from paneward.core.deadlines import awake_timeout
from paneward.core.model.durations import in_words
from paneward.core.model.errors import UnavailableError, UserError
from paneward.core.model.memory import Memory
from paneward.core.model.observation import Placement
from paneward.core.model.outcomes import Program, Ran
from paneward.core.model.text import redact, tail


class SlurmRunner(LocalRunner):
    may_wait = True

    def __init__(self, area: Area, env: Mapping[str, str]) -> None:
        super().__init__(area)
        self.controller = Controller(env)
        self.records = JobRecords(area)
        self.jobs = JobTracker(self.controller, self.records)

    async def check(self, programs: Iterable[str] = ()) -> None:
        """Raise UserError unless the cluster would take a job with `runner.args`."""
        if problem := self.controller.lacks():
            raise UserError(problem)
        done = await self.controller.call("srun", *self._args, "--test-only", "true")
        if done.code:
            raise UserError(f"Slurm takes no job: {tail(done.err, 1)}; check runner.args, and `sinfo`")

    def git_options(self, folder: Path, words: Sequence[str]) -> list[str]:
        """What makes this git command run its hooks on a node, if it is for a worktree and may run any."""
        if folder == self.area.folder or not slurm_hooks.COMMANDS.intersection(words):
            return []
        slurm_hooks.install(hooks := self.area.home / "git-hooks", self.records, self._args)
        return ["-c", f"core.hooksPath={hooks}"]

    @property
    def _args(self) -> Sequence[str]:
        if (config := self.area.config.runner).kind != "slurm":
            raise UnavailableError(f'runner.kind is now "{config.kind}"; quit paneward and start it again')
        return config.args

    async def memory(self, tokens: Sequence[str]) -> Memory | None:
        return None

    async def wrap(self, token: str, program: Program) -> list[str]:
        await self.jobs.begin(token)
        argv = self.records.command(token, [*self._args, "--pty"], program.cwd, program.argv)
        return await super().wrap(token, program.but(argv=tuple(argv), env=outside_any_job(program.env)))

    async def exit_code(self, token: str) -> int | None:
        """None also for a job that ended with no status, which is then a crash and never the agent's own verdict."""
        code = await super().exit_code(token)
        if code is None or not self.records.has(token):
            return code
        with contextlib.suppress(OSError):  # Opening a folder makes a network file system show a last-moment signal.
            os.scandir(self.area.signals).close()
        return self.records.read(token).exit

    async def end(self, token: str) -> None:
        await super().end(token)  # First, so that no srun is left to submit the job after all.
        await self.jobs.end(token)

    async def run(
        self, token: str, command: str, cwd: Path, env: Mapping[str, str], timeout: float, *, is_setup: bool = False
    ) -> Ran:
        """Raises UnavailableError if the job ended with no status, since that says nothing about the command."""
        record = self.records.read(token)
        if record.exit is None and self.records.is_abandoned(token, record):  # An earlier engine cancelled it.
            await self._discard(token)
        await self.jobs.begin(token)
        options = [*self._args, "--quiet"]
        line = shlex.join(self.records.command(token, options, str(cwd), ["sh", "-c", command]))
        env = outside_any_job(await self._prepare(cwd, env, is_setup=is_setup))
        running = asyncio.create_task(self.shell.run(token, line, cwd, env, math.inf, keep_background=False))
        is_in_time = await self._wait(token, running, timeout)
        code, output = self.records.read(token).exit, redact(read_end(self.shell.folder / f"{token}.out", MEGABYTE))
        if is_in_time and code is not None:
            return Ran(command, f"exited with status {code}" if code else "", output, code)
        lost = (await self.placements()).get(token, Placement()).lost or "its Slurm job was ended"
        await self._discard(token)
        if not is_in_time:
            return Ran(command, f"timed out after {in_words(timeout)}", output)
        raise UnavailableError(": ".join(filter(None, [f"`{command}` gave no result", lost, tail(output, 1)])))

    async def placements(self) -> Mapping[str, Placement]:
        return await self.jobs.placements()

    def forget(self, token: str) -> None:
        super().forget(token)
        self.jobs.forget(token)

    async def _discard(self, token: str) -> None:
        """End a command's job, so that the next try runs it afresh."""
        await self.end(token)
        for suffix in (".status", ".pid"):
            (self.shell.folder / f"{token}{suffix}").unlink(missing_ok=True)

    async def _wait(self, token: str, running: "asyncio.Task[Ran]", timeout: float) -> bool:
        """Wait until the command ends or its job is lost. Returns False if, once on a node, it took too long."""
        try:
            while self.records.read(token).started is None and await self._goes_on(token, running):
                pass
            async with awake_timeout(timeout):
                while await self._goes_on(token, running):
                    pass
        except TimeoutError:
            return False
        finally:
            running.cancel()  # That ends srun, and so the job.
            await asyncio.wait([running])
        if not running.cancelled():
            running.result()
        return True

    async def _goes_on(self, token: str, running: "asyncio.Task[Ran]") -> bool:
        await asyncio.wait([running], timeout=0.5)
        return not (running.done() or await self.jobs.is_lost(token))
