"""Faulty stand-ins for the adapters, on top of the simulated truth. test_design.py checks them against the ports."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from paneward.core.adapters.storage import state_format
from paneward.core.config import AgentConfig, Config
from paneward.core.model.activity import Run
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch, Current, Notice, Plan, Recheck
from paneward.core.model.commands import Answer, Command
from paneward.core.model.errors import UnavailableError
from paneward.core.model.event import Event
from paneward.core.model.forge import IssueState, IssueUpdate, Poll, PullFacts, PullLink, PullStatus, Repo
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import HookCall, Launch, Termination
from paneward.core.model.memory import Memory
from paneward.core.model.observation import AgentStatus, Listing, Pane, Pipeline, Placement, Signal
from paneward.core.model.outcomes import (
    Program,
    Ran,
    Verdict,
)
from paneward.core.model.phone import Notification, Pairing, Sent
from paneward.core.model.record import Unknown
from paneward.core.model.selection import Selection
from paneward.core.model.usage import Usage, UsageReport
from paneward.core.ports import Adapters, Edit, Workspace
from tests.simulation.git import Base, Checkouts, NoForecast, Worktrees
from tests.simulation.repository import breakages, tree_id

SLUG = "acme/shop"


class Part:
    def __init__(self, truth: Any) -> None:
        self.truth = truth


class Terminal(Part):
    async def observe(self, runs: Mapping[str, Run], capture: Sequence[str], in_colour: str | None) -> Listing:
        await self.truth.call("tmux")
        agents = {subject: self.truth.by_token(run.token) for subject, run in runs.items()}
        panes = {subject: Pane(a.pane, a.token, not a.alive) for subject, a in agents.items() if a and a.has_pane}
        return Listing(panes, {subject: "screen" for subject in capture if subject in panes})

    async def find(self, token: str) -> str | None:
        await self.truth.call("tmux")
        agent = self.truth.by_token(token)
        return agent.pane if agent and agent.has_pane else None

    async def scrollback(self, run: Run, lines: int) -> str:
        await self.truth.call("tmux")
        return ""

    async def transcript(self, termination: Termination) -> str | None:
        return await self.find(termination.token)

    async def open(self, token: str, title: str, command: Sequence[str]) -> str:
        await self.truth.call("tmux")
        if self.truth.rng.random() < 3 * self.truth.fault_rate:  # A stopped server runs the call when it wakes.
            self.truth.loop.call_later(self.truth.rng.uniform(0, 12), self.truth.start, *command)
            raise UnavailableError("tmux did not answer")
        agent = self.truth.start(*command)
        await asyncio.sleep(0.02)
        return str(agent.pane) if agent else "%0"

    async def close(self, termination: Termination) -> None:
        await self.truth.call("tmux")
        self.truth.by_token(termination.token).has_pane = False

    async def show(self, run: Run, name: str) -> str:
        return name

    async def mark(self, needs_attention: bool) -> None:
        pass


class Agents(Part):
    def environment(self, work: Assignment | None) -> dict[str, str]:
        return {"ISSUE": work.id} if work else {}

    def session_for(self, agent: str, work: Assignment, job: Launch) -> tuple[str, bool]:
        return "session", job.resumes

    def exit_is_signal(self, agent: str) -> bool:
        return False

    async def program(
        self, agent: str, work: Assignment, job: Launch, prompt: str, env: Mapping[str, str], settings: AgentConfig
    ) -> Program:
        await self.truth.call("files")
        return Program((work.id,), "", {})

    async def read(self, agent: str, token: str, screen: str, title: str, now: float, calm_at: float) -> AgentStatus:
        await self.truth.call("files")
        return cast("AgentStatus", self.truth.by_token(token).reading)

    async def note_session(self, token: str) -> str | None:
        return None

    async def usage(self, agent: str, work: Assignment) -> UsageReport | None:
        self.truth.told[work.id] = cost = self.truth.cost[work.id]
        return UsageReport("session", Usage(cost_usd=cost))

    async def last_message(self, agent: str, work: Assignment) -> str:
        return ""


class Runner(Part):
    may_wait = False

    async def wrap(self, token: str, program: Program) -> list[str]:
        return [*program.argv, token]

    async def is_claimed(self, token: str) -> bool:
        return token in self.truth.claims

    async def call_off(self, token: str) -> None:
        self.truth.claims.add(token)

    async def is_running(self, token: str) -> bool:
        return any(agent.token == token for agent in self.truth.living())

    async def exit_code(self, token: str) -> int | None:
        agent = self.truth.by_token(token)
        return agent.exit_code if agent else None

    async def end(self, token: str) -> None:
        await self.truth.call("processes")
        await asyncio.sleep(self.truth.rng.choice([0, 0, 3]))
        if agent := self.truth.by_token(token):
            agent.alive = False

    async def run_hook(self, call: HookCall, env: Mapping[str, str], log: Callable[[Event], Awaitable[None]]) -> None:
        raise AssertionError("no night sets a hook")

    async def placements(self) -> Mapping[str, Placement]:
        return {}

    async def memory(self, tokens: Sequence[str]) -> Memory | None:
        return None

    def release(self, work: Assignment) -> None:
        assert not work.run

    async def run(
        self, token: str, command: str, cwd: Path, env: Mapping[str, str], timeout: float, *, is_setup: bool = False
    ) -> Ran:
        """A command outlives its engine, and leaves its result for whoever asks with the same token."""
        truth = self.truth
        await truth.call("shell")
        if token in truth.results:
            truth.tally["replayed results"] += 1
        elif command == "setup":
            truth.results[token] = "failed" if cwd.parent.name != "fresh" and truth.rng.random() < 0.05 else ""
        else:
            tree = truth.repo.files[cwd.name]
            truth.results[token] = (
                "failed" if breakages(tree, is_fresh=cwd.parent.name == "fresh", command=command) else ""
            )
            truth.repo.passed.update([] if truth.results[token] else [(tree_id(tree), command)])
        failure = truth.results[token]
        await asyncio.sleep(truth.rng.choice([0, 1, 4]))
        return Ran(command, failure, status=1 if failure else 0)

    async def has_processes(self, token: str) -> bool:
        return False

    async def abandon(self, token: str) -> None:
        self.forget(token)

    def forget(self, token: str) -> None:
        self.truth.results = {key: text for key, text in self.truth.results.items() if not key.startswith(f"{token}.")}


class Signals(Part):
    def signalled(self) -> list[str]:
        return sorted(self.truth.signals)

    def pipelines(self) -> set[str]:
        return set()

    async def read(self, issue_id: str) -> Signal | None:
        await self.truth.call("files")
        return cast("Signal | None", self.truth.signals.get(issue_id))

    async def clear(self, issue_id: str, only: str | None = None) -> None:
        if (signal := self.truth.signals.get(issue_id)) and only in (None, signal.stamp):
            del self.truth.signals[issue_id]

    async def pipeline(self, issue_id: str) -> Pipeline | None:
        return None


class Goals:
    def path(self, work: Assignment) -> str | None:
        return None

    def check(self, issue: Issue) -> Verdict:
        return Verdict()

    def has_boxes(self, issue: Issue) -> bool:
        return False

    def progress(self, issue: Issue) -> str:
        return ""


class Settings(Part):
    def __init__(self, truth: Any, area: Workspace) -> None:
        super().__init__(truth)
        self.area = area

    def read(self) -> Config | None:
        return cast("Config", self.truth.config)

    async def is_from_git(self) -> bool:
        return False

    def take(self, config: Config) -> None:
        self.area.config = config


class TaskFiles:
    reports_on_issues = False

    async def read(self, batch: Batch, selection: Selection) -> Plan:
        raise NotImplementedError

    async def text(self, issue: Issue) -> str:
        return ""

    async def current(self, batch: Batch, issue: Issue) -> Current:
        return Current(issue.task, "")

    async def recheck(self, batch: Batch, issues: Sequence[Issue]) -> Mapping[str, Recheck]:
        return {}

    async def _unused(self, *arguments: Any, **keywords: Any) -> Any:
        raise NotImplementedError

    create = scan = set_label = _unused

    def done_edits(self, issue: Issue) -> Mapping[str, Edit]:
        return {}

    def closing_line(self, issue: Issue) -> str:
        return ""

    async def mark_done(self, batch: Batch, issue: Issue) -> None:
        pass

    async def poll(self, refs: Mapping[str, str | None], /) -> Poll:
        return Poll({}, {})


class GitHub(Part, TaskFiles):
    """Pull requests stay drafts that a person made, since their own rules have a simulation of their own."""

    reports_on_issues = True

    async def poll(self, issues: Mapping[str, str | None], pulls: Sequence[int] = (), /) -> Poll:
        try:
            await self.truth.call("GitHub")
        except UnavailableError as error:
            unknown = Unknown(str(error))
            return Poll(dict.fromkeys(issues, unknown), dict.fromkeys(pulls, unknown), str(error))
        return Poll({ref: self._update(ref) for ref in sorted(issues)}, {n: self._facts(n) for n in pulls})

    async def branch_pulls(self, branch: str) -> tuple[PullLink, ...]:
        await self.truth.call("GitHub")
        return self._update(branch.removeprefix("b/")).links

    def _update(self, ref: str) -> IssueUpdate:
        number = self.truth.pulls.get(f"b/{ref}")
        links = (PullLink(number, PullStatus.OPEN, "head", f"b/{ref}", SLUG, 0, draft=True),) if number else ()
        return IssueUpdate(IssueState.CLOSED if ref in self.truth.closed else IssueState.OPEN, links=links)

    def _facts(self, number: int) -> PullFacts:
        now = self.truth.now()
        facts = PullFacts(number, "", "", "", "me", PullStatus.OPEN, "head", "other", SLUG, "main", now, now)
        return facts.but(draft=True, drafted_by="me")

    async def open_pull(
        self, repo: Repo, branch: str, head_repo: str, base: str, title: str, body: str, draft: bool
    ) -> int:
        await self.truth.call("GitHub")
        number: int = self.truth.pulls.setdefault(branch, 100 + len(self.truth.pulls))
        await self.truth.call("GitHub")
        return number

    async def _unused(self, *arguments: Any, **keywords: Any) -> Any:
        raise NotImplementedError

    repo = details = comment_once = add_label = remove_labels = mark_ready = _unused
    request_reviews = update_branch = merge = enqueue = close_pull = pull_body = set_pull_body = _unused


class Store(Part):
    error_log = Path("errors.log")
    is_dead = False
    """Its process was killed."""

    def archive(self, batch: Batch, successor: Batch) -> None:
        pass

    def write(self, batch: Batch) -> None:
        if self.truth.is_down("disk"):
            raise OSError(28, "No space left on device")
        if not self.is_dead:
            self.truth.saved = batch

    async def save(self, batch: Batch) -> None:
        await asyncio.sleep(self.truth.rng.choice([0.01, 0.01, 0.5]))
        self.write(batch)

    def load(self) -> Batch:
        return state_format.decode(state_format.encode(self.truth.saved, 0), "main", 0)

    def events(self, most_bytes: int = 0) -> list[Event]:
        return []

    def text(self, issue_id: str) -> str | None:
        return ""

    def notes(self, issue_id: str, log: str) -> str:
        return ""

    async def history(self, subjects: object = None) -> list[Event]:
        return []

    def scrollback(self, issue_id: str, token: str) -> str:
        return ""

    def result(self, key: str) -> Verdict | None:
        return cast("Verdict | None", self.truth.verdicts.get(key))

    def keep_result(self, key: str, verdict: Verdict) -> None:
        self.truth.verdicts[key] = verdict

    def was_retired(self, issue_id: str) -> bool:
        return False

    def _dropped(self, *arguments: Any, **keywords: Any) -> None:
        pass

    log = log_error = note = keep_texts = retire = keep_scrollback = _dropped


class Watcher(Part):
    async def watch(self, on_change: Callable[[], None]) -> None:
        self.truth.on_signal = lambda: on_change() if self.truth.rng.random() < 0.9 else None
        try:
            await asyncio.sleep(self.truth.rng.uniform(0, 600))
            raise RuntimeError("a bug in the watcher")
        finally:
            self.truth.on_signal = lambda: None

    def restore_folders(self) -> bool:
        return False


class NothingShared:
    async def look(self, batch: Batch, *, agents_run: bool) -> tuple[Notice, ...]:
        return ()

    def accept(self) -> None:
        pass


class NoSummaries:
    def path(self, issue_id: str) -> Path:
        return Path("summary.md")

    def written(self, issue_id: str) -> str:
        return ""

    read = written

    def keep(self, issue_id: str, text: str) -> None:
        pass

    def clear(self, issue_id: str) -> None:
        pass


class Alone:
    """No other shell, and no other area."""

    def take(self) -> list[tuple[str, Command]]:
        return []

    def answer(self, name: str, answer: Answer) -> None:
        pass

    def claim_pulls(self, wanted: set[str]) -> set[str]:
        return wanted


class NoPhone:
    def pairing(self) -> None:
        return None

    def recall(self) -> Sent:
        return Sent()

    def remember(self, sent: Sent) -> None:
        raise AssertionError("no phone is paired")

    async def send(self, pairing: Pairing, notification: Notification) -> None:
        raise AssertionError("no phone is paired")

    async def listen(self, pairing: Pairing, on_reply: Callable[[str], None]) -> None:
        raise AssertionError("no phone is paired")


class Mains:
    async def stay_awake(self) -> None:
        await asyncio.Event().wait()

    def battery(self) -> None:
        return None


def adapters_on(truth: Any, area: Workspace, batch: Batch) -> Adapters:
    github = GitHub(truth) if batch.needs_forge else None
    source = GitHub(truth) if batch.takes_issues else TaskFiles()
    return Adapters(
        area=area,
        source=source,
        planner=source.read,
        forge=github,
        agents=Agents(truth),
        runner=Runner(truth),
        terminal=Terminal(truth),
        worktrees=Worktrees(truth),
        base=Base(truth),
        checkouts=Checkouts(truth),
        forecast=NoForecast(),
        goals=Goals(),
        settings=Settings(truth, area),
        shared_git=NothingShared(),
        summaries=NoSummaries(),
        signals=Signals(truth),
        store=Store(truth),
        watcher=Watcher(truth),
        inbox=Alone(),
        claims=Alone(),
        phone=NoPhone(),
        power=Mains(),
        clock=truth.now,
        booted_at=lambda: 0,
    )
