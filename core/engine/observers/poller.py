"""The shared read of the task source and of pull requests."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from paneward.core.engine.modes import PullsMode
from paneward.core.engine.observers.poll_schedule import PollSchedule
from paneward.core.engine.workers import Workers
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.forge import IssueUpdate, Poll, PullFacts, PullStatus, Unreadable
from paneward.core.model.issue import Issue, Status
from paneward.core.model.pull_request import PullRequest, pull_subject
from paneward.core.model.record import Unknown
from paneward.core.rules.lifecycle import completion
from paneward.core.rules.pulls import evaluation, refresh
from paneward.core.rules.scheduling import outside
from paneward.core.rules.transaction import Transaction

SHORTEST_GAP = 1.0
NOT_YET = Unknown("the forge has not been asked yet")
READING = "reading the forge's answer"


class Poller:
    def __init__(self, workers: Workers) -> None:
        self.workers = workers
        self.ledger = ledger = workers.ledger
        self.adapters = ledger.adapters
        self.updates: dict[str, tuple[IssueUpdate | Unknown, float]] = {}
        """For each running issue, with the time when its poll began."""
        self.on_update: list[Callable[[str], None]] = []
        self.answered_at: float | None = None
        self.failing_since: float | None = None
        self.claimed: set[int] = set()
        self.unread: dict[int, str] = {}
        """Why a pull request could not be read at its last poll."""
        mode = ledger.mode
        self._selected = dict(mode.matching) if isinstance(mode, PullsMode) else {}
        self._taken_on = dict.fromkeys(mode.named, True) if isinstance(mode, PullsMode) else {}
        """These two say for each pull request whether a person chose it."""
        self._wanted_issues: set[str] = set()
        self._wanted_pulls: set[int] = set()
        self._outdated: set[int] = set()
        """Written to since the poll in flight began."""
        self._missed: set[int] = set()
        """Read while they were being written to."""
        self._refused: set[int] = set()
        self._schedule = PollSchedule()
        self._one_at_a_time = asyncio.Lock()
        self._poked = asyncio.Event()
        self._is_catching_up = False
        self._polls = 0
        ledger.on_commit.append(self._follow)

    @property
    def pulls(self) -> frozenset[int]:
        own = (pull.number for pull in self.ledger.batch.pulls.values() if pull.issue and self.ledger.mode.covers_batch)
        return frozenset((*own, *self._selected, *self._taken_on))

    def take_on(self, numbers: Mapping[int, bool]) -> None:
        """Also look after these pull requests. Each value says whether a person chose it."""
        self._taken_on |= {number: chosen or self._taken_on.get(number, False) for number, chosen in numbers.items()}

    @property
    def is_behind(self) -> bool:
        return not self._polls or self._is_catching_up or bool(self._wanted_issues or self._wanted_pulls)

    def poke(self, issues: Iterable[str] = (), pulls: Iterable[int] = ()) -> None:
        """Ask about these soon, without waiting for the next poll."""
        self._wanted_issues.update(issues)
        self._wanted_pulls.update(pulls)
        if self._wanted_issues or self._wanted_pulls:
            self._poked.set()

    def _follow(self, tx: Transaction) -> None:
        if not tx.batch.needs_forge:
            return
        for old, new in tx.changes() if self.adapters.source.reports_on_issues else ():
            if isinstance(old, Issue) and isinstance(new, Issue):
                self._follow_issue(old, new)
        outdated = refresh.outdated(tx)
        self._outdated |= outdated
        self._refused |= refresh.refused(tx)
        due = refresh.due(tx, after_any_write=self.ledger.mode.repeats) | (self._missed & outdated)
        self.poke(pulls=due - self._refused)

    def _follow_issue(self, old: Issue, new: Issue) -> None:
        has_new_doubt = new.run and new.run.doubt and (old.run is None or old.run.doubt_at != new.run.doubt_at)
        pipeline_finished = (
            new.status is Status.COMPLETED and not old.is_final and not (new.checkout.start or new.branch.pull)
        )
        if has_new_doubt or (pipeline_finished and new.tries.attempt):
            self.poke(issues=[new.id])
        if not new.is_watched:
            self.updates.pop(new.id, None)

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            interval = self.ledger.config.poll
            due = loop.time() + interval
            await self._ask(everything=True)
            with contextlib.suppress(TimeoutError):
                while not self.ledger.mode.repeats or loop.time() < due:
                    async with asyncio.timeout_at(due if self.ledger.mode.repeats else None):
                        await self._poked.wait()
                    await self._ask(everything=False)
                    await asyncio.sleep(min(SHORTEST_GAP, interval))

    async def _ask(self, *, everything: bool) -> None:
        issues, pulls = self._wanted_issues, self._wanted_pulls
        self._wanted_issues, self._wanted_pulls = set(), set()
        # Not for a routine poll: a slow forge is always in one, and the run would never end.
        self._is_catching_up = bool(issues or pulls)
        self._poked.clear()
        try:
            if everything:
                await self._find_repo_and_pulls()
                self._refused.clear()
                await self.poll(*self._due())
            else:
                await self.poll(issues, pulls)
        finally:
            self._is_catching_up, self._polls = False, self._polls + 1

    async def _find_repo_and_pulls(self) -> None:
        forge, mode = self.adapters.forge, self.ledger.mode
        with contextlib.suppress(UnavailableError, RefusedError):  # The poll that follows says why.
            if forge and self.ledger.batch.repo is None:
                repo = await forge.repo()
                self.ledger.apply(lambda tx: tx.change(repo=repo))
            if isinstance(mode, PullsMode) and self._polls:
                self._selected = await mode.select(self.ledger.batch)

    def _due(self) -> tuple[list[str], list[int]]:
        batch = self.ledger.batch
        tasks = batch.tasks if self.adapters.source.reports_on_issues else []
        pulls = (number for number in self.pulls if not _is_merged(batch, number))
        return self._schedule.issues(batch, tasks, self.ledger.now()), self._schedule.pulls(batch, pulls)

    async def poll(self, refs: Iterable[str], numbers: Iterable[int], *, act: bool = True) -> None:
        async with self._one_at_a_time:
            batch, began = self.ledger.batch, self.ledger.now()
            branches = {
                ref: i.branch.name if (i := batch.issues.get(ref)) and i.tries.attempt else None for ref in refs
            }
            # One that was closed unmerged may be reopened.
            asked = {number for number in self._claim().intersection(numbers) if not _is_merged(batch, number)}
            if not (branches or asked):
                return
            self._outdated = set()
            self._missed -= asked
            poll = await self._read(branches, sorted(asked | refresh.pulls_below(batch, asked)))
            self.ledger.health.trouble(batch.forge.name, poll.trouble)
            if poll.trouble:
                self.failing_since = self.failing_since or began
            else:
                self.answered_at, self.failing_since = began, None
            for ref, update in poll.issues.items():
                self._apply(ref, partial(self._take_update, ref, update, began))
            self._take_pulls(poll.pulls, asked if act else set())
            self.ledger.on_change()

    async def _read(self, branches: Mapping[str, str | None], pulls: Sequence[int]) -> Poll:
        """A forge's own issues are read in the same request as its pull requests."""
        if self.adapters.source.reports_on_issues or not branches:
            return await self.adapters.require_forge().poll(branches, pulls)
        tasks = await self.adapters.source.poll(branches)
        return (await self._read({}, pulls)).but(issues=tasks.issues) if pulls else tasks

    def _take_pulls(self, pulls: Mapping[int, PullFacts | Unknown], to_act_on: set[int]) -> None:
        self.unread = {number: why for number, why in self.unread.items() if number not in pulls}
        self.unread |= {number: facts.reason for number, facts in pulls.items() if isinstance(facts, Unknown)}
        for number in to_act_on:
            if isinstance(unreadable := pulls.get(number), Unreadable):  # It is no outage, so it is this one's fault.
                self.ledger.apply(partial(_keep_record, number))
                self.workers.record_fault(pull_subject(number), READING, UnavailableError(unreadable.reason))
        outdated = set(self._outdated)
        for facts in evaluation.ends_first(pulls.values()):
            number = facts.number
            if number in outdated:
                self.poke(pulls={number} & to_act_on - self._refused)
                continue
            if number in to_act_on and (pull := self.ledger.batch.pulls.get(number)) and pull.job:
                self._missed.add(number)
            self._apply(pull_subject(number), partial(self._take_facts, facts, number in to_act_on))

    def _claim(self) -> set[int]:
        """The pull requests that no other area's engine looks after."""
        repo = self.ledger.batch.repo
        names = {f"{repo.slug.lower()}#{number}": number for number in self.pulls} if repo else {}
        self.claimed = {names[name] for name in self.adapters.claims.claim_pulls(set(names))}
        others = sorted(set(names.values()) - self.claimed)
        self.unread |= dict.fromkeys(others, "the engine of another area looks after it")
        listed = ", ".join(f"#{number}" for number in others)
        self.ledger.health.trouble("pull requests", f"{listed} left to the engine of another area" if others else None)
        return self.claimed

    def _apply(self, subject: str, rule: Callable[[Transaction], None]) -> None:
        """Apply a rule for one item of a poll, so that an error in it spoils no other."""
        try:
            self.ledger.apply(rule)
        except Exception as error:  # noqa: BLE001
            self.workers.record_fault(subject, READING, error)
        else:
            self.workers.clear_fault(subject, READING)

    def _take_update(self, ref: str, update: IssueUpdate | Unknown, began: float, tx: Transaction) -> None:
        issue = tx.batch.issues.get(ref)
        if issue and issue.is_watched:  # The agent monitor decides, since its signal file comes first.
            self.updates[ref] = update, began
            for listener in self.on_update:
                listener(ref)
        elif isinstance(update, IssueUpdate) and issue:
            completion.take_update(tx, issue, update)
        elif isinstance(update, IssueUpdate):
            outside.looked_up(tx, ref, update)

    def _take_facts(self, facts: PullFacts, act: bool, tx: Transaction) -> None:
        number = facts.number
        pull = tx.batch.pulls.get(number) or PullRequest(number)
        if act:
            evaluation.on_facts(tx, pull, facts, chosen=any(d.get(number) for d in (self._selected, self._taken_on)))
        else:
            evaluation.take_note(tx, pull, facts)


def _keep_record(number: int, tx: Transaction) -> None:
    tx.put_pull(tx.batch.pulls.get(number) or PullRequest(number))


def _is_merged(batch: Batch, number: int) -> bool:
    pull = batch.pulls.get(number)
    return bool(pull and pull.closed_out and pull.facts and pull.facts.status is PullStatus.MERGED)
