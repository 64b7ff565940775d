"""Following an area's Slurm jobs, from their records and the controller's listing, until each is known to be over."""

import asyncio
import contextlib
import time
from typing import NamedTuple

from paneward.core.adapters.runners.slurm_controller import Controller, Job
from paneward.core.adapters.runners.slurm_records import JobRecord, JobRecords, job_name
from paneward.core.model.errors import UnavailableError
from paneward.core.model.observation import HOOK_PREFIX, Placement
from paneward.core.model.record import Unknown

LIST_EVERY = 10.0
"""Seconds. A whole cluster shares its controller, so it is asked sooner only when a job has come, started or gone."""
ENDS_WITHIN = 45.0
"""By default, Slurm gives a cancelled job 30 seconds before it kills it."""


class JobStage(NamedTuple):
    """How far a job has come, by what this machine can see."""

    token: str
    record: JobRecord
    is_abandoned: bool


class JobTracker:
    def __init__(self, controller: Controller, records: JobRecords) -> None:
        self.controller = controller
        self.records = records
        self._noticed: dict[JobStage, float] = {}
        self._read_at = time.monotonic()
        self._lost: dict[str, str] = {}
        """The first reason for each, since cancelling what is left gives the job another."""
        self._earlier: dict[str, set[str]] = {}
        """The ids of jobs that an earlier try ran under the same name."""
        self._finished: set[str] = set()
        """These gave a status and are over, so nothing more is asked about them."""
        self._forgotten: set[str] = set()
        """Their records go when they are over."""

    async def begin(self, token: str) -> None:
        """Raises while the controller does not answer, since an srun that cannot reach it would look like a crash."""
        if not self.records.has(token):
            jobs = await self.controller.require(time.monotonic() - 1)
            self._earlier[token] = {job.id for job in jobs if job.name == job_name(token)}
            self.records.begin(token)

    async def is_lost(self, token: str) -> bool:
        if time.monotonic() - self._read_at > LIST_EVERY:  # An engine reads them more often by itself.
            await self.placements()
        return token in self._lost

    async def placements(self) -> dict[str, Placement]:
        """Also cancels each job whose srun is gone."""
        self._read_at = time.monotonic()
        stages = [self._stage(token) for token in self.records.tokens() if token not in self._finished]
        self._noticed = {stage: self._noticed.get(stage, time.monotonic()) for stage in stages}
        if not stages:
            return {}
        jobs = await self.controller.jobs(max(time.monotonic() - LIST_EVERY, *self._noticed.values()))
        if isinstance(jobs, Unknown):
            return {s.token: placement(s.record, None).but(unknown=jobs.reason) for s in stages}
        by_name = {job.name: job for job in sorted(jobs, key=lambda job: (not job.is_over, len(job.id), job.id))}
        found, abandoned = {}, []
        for stage in stages:
            token, record, job = stage.token, stage.record, by_name.get(job_name(stage.token))
            job = None if job and job.is_over and job.id in self._earlier.get(token, ()) else job
            if record.exit is None and (why := loss(stage, job)):
                record = self.records.read(token)  # A job that is over has by now written all that it will.
                if record.keeper != stage.record.keeper:  # It was ended or begun meanwhile.
                    continue
                if record.exit is None:
                    self._lost.setdefault(token, why)
            found[token] = Placement(lost=self._lost[token]) if token in self._lost else placement(record, job)
            if stage.is_abandoned and job and not job.is_over:
                abandoned.append(job)
            elif stage.is_abandoned and (token in self._forgotten or token.startswith(HOOK_PREFIX)):
                self._drop(token)
            elif stage.is_abandoned and record.exit is not None and self.records.read(token) == record:
                self._finished.add(token)
        with contextlib.suppress(UnavailableError):  # The next listing shows them again.
            await self.controller.cancel(abandoned)
        return found

    async def end(self, token: str) -> None:
        """Returns once the controller says that the job is over."""
        deadline, pause = time.monotonic() + ENDS_WITHIN, 0.1
        while self.records.has(token) and token not in self._finished:
            jobs = await self.controller.require(time.monotonic())
            if not (left := [job for job in jobs if job.name == job_name(token) and not job.is_over]):
                break
            if time.monotonic() > deadline:
                raise UnavailableError(f"Slurm job {left[0].id} is still {left[0].state}; see `squeue -j {left[0].id}`")
            await self.controller.cancel(left)
            await asyncio.sleep(pause := min(pause * 2, 3))
        if token:
            self._drop(token)

    def forget(self, token: str) -> None:
        """Drop the records of a job's commands, now or when the controller has said that they are over."""
        for each in self.records.tokens():
            if each.startswith(f"{token}."):
                self._forgotten.add(each)
                if each in self._finished:
                    self._drop(each)

    def _stage(self, token: str) -> JobStage:
        record = self.records.read(token)
        return JobStage(token, record, self.records.is_abandoned(token, record))

    def _drop(self, token: str) -> None:
        self.records.remove(token)
        self._lost.pop(token, None)
        self._earlier.pop(token, None)
        self._finished.discard(token)
        self._forgotten.discard(token)


def placement(record: JobRecord, job: Job | None) -> Placement:
    if record.exit is None and job and job.state in ("SUSPENDED", "STOPPED"):
        return Placement(waits_for="its node (the job is suspended)")
    if record.started is not None:
        return Placement(started_at=record.started + 1)  # `date` rounds down to the second.
    has_reason = job and job.state == "PENDING" and job.reason != "None"
    return Placement(waits_for=f"a node ({job.reason})" if job and has_reason else "a node")


def loss(stage: JobStage, job: Job | None) -> str:
    """Why a job that has given no status never will; "" if it may. The listing must be younger than the stage."""
    if job:
        return job.ending or ("its srun was killed" if stage.is_abandoned else "")
    if stage.record.started is not None:
        return "its Slurm job is gone"
    return "srun could not start it" if stage.is_abandoned else ""
