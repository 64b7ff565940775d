"""Asking Slurm's controller about jobs, and cancelling them. One listing serves all who ask."""

import asyncio
import math
import os
import shutil
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from paneward.core.adapters.system import processes
from paneward.core.model.errors import UnavailableError
from paneward.core.model.record import Record, Unknown
from paneward.core.model.text import tail

TIMEOUT = 10.0
PROGRAMS = ("srun", "squeue", "scancel")
_OVER = {
    "BOOT_FAIL": "its node did not boot",
    "CANCELLED": "its Slurm job was cancelled",
    "COMPLETED": "its Slurm job was ended",
    "DEADLINE": "its Slurm job reached its deadline",
    "FAILED": "its Slurm job was ended",
    "NODE_FAIL": "its node was lost",
    "OUT_OF_MEMORY": "its Slurm job ran out of memory",
    "PREEMPTED": "its Slurm job was preempted",
    "TIMEOUT": "its Slurm job reached its time limit",
}
_OF_THE_CLUSTER = ("SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_JWT")


class Job(Record, frozen=True):
    id: str
    state: str
    name: str
    reason: str

    @property
    def is_over(self) -> bool:
        """None of its processes is left."""
        return self.state in _OVER

    @property
    def ending(self) -> str:
        """Why it is over or about to be; "" if it is not."""
        return _OVER["COMPLETED"] if self.state == "COMPLETING" else _OVER.get(self.state, "")


def outside_any_job(env: Mapping[str, str]) -> dict[str, str]:
    """The environment without that of a job which paneward itself runs in. There srun would make a step of that job."""
    if not env.keys() & {"SLURM_JOB_ID", "SLURM_JOBID"}:
        return dict(env)
    return {name: value for name, value in env.items() if name in _OF_THE_CLUSTER or not name.startswith("SLURM_")}


class Controller:
    def __init__(self, env: Mapping[str, str]) -> None:
        # These variables are filters, which would hide a job.
        self.env = {
            name: value for name, value in outside_any_job(env).items() if not name.startswith(("SQUEUE_", "SCANCEL_"))
        }
        self._jobs: list[Job] | Unknown = []
        self._asked_at = -math.inf
        self._turn = asyncio.Lock()

    async def jobs(self, since: float) -> list[Job] | Unknown:
        """The user's jobs, from a listing that was asked for after this `time.monotonic()`."""
        if self._asked_at < since:
            async with self._turn:
                if self._asked_at < since:
                    began = time.monotonic()
                    self._jobs = await self._list()
                    # No answer is news until now, or all who waited in line would ask again, each in turn.
                    self._asked_at = time.monotonic() if isinstance(self._jobs, Unknown) else began
        return self._jobs

    async def require(self, since: float) -> list[Job]:
        if isinstance(jobs := await self.jobs(since), Unknown):
            raise UnavailableError(jobs.reason)
        return jobs

    async def cancel(self, jobs: Iterable[Job]) -> None:
        """Only a later listing shows whether it worked."""
        if ids := [job.id for job in jobs if not job.ending]:
            await self.call("scancel", *ids)

    async def call(self, *command: str) -> processes.Finished:
        return await processes.run(command, cwd=Path(os.sep), env=self.env, timeout=TIMEOUT)

    def lacks(self) -> str:
        """What is wrong if one of Slurm's programs is not installed."""
        missing = [name for name in PROGRAMS if not shutil.which(name, path=self.env.get("PATH"))]
        advice = "run paneward on a login node of the cluster, or change runner.kind"
        return f'runner.kind is "slurm", but {missing[0]} is not on PATH; {advice}' if missing else ""

    async def _list(self) -> list[Job] | Unknown:
        if problem := self.lacks():
            return Unknown(problem)
        options = ("--noheader", "--all", "--states=all", f"--user={os.getuid()}", "--format=%A|%T|%j|%r")
        try:
            done = await self.call("squeue", *options)
        except UnavailableError:
            return Unknown("Slurm's controller does not answer")
        if done.code:
            return Unknown(f"Slurm's controller does not answer: {tail(done.err, 1)}")
        rows = (line.split("|", 3) for line in done.out.splitlines())
        return [Job(*row) for row in rows if len(row) == len(Job.__struct_fields__)]
