"""Faulty stand-ins for the adapters, on top of the simulated truth."""

import asyncio
from types import SimpleNamespace

from paneward.core.adapters import state_format
from paneward.core.adapters.tmux import Listing
from paneward.core.model.errors import UnavailableError
from paneward.core.model.github import IssueState, IssueUpdate, Poll, PullFacts, PullLink, PullStatus
from paneward.core.model.issue import Merged
from paneward.core.model.observation import Pane, WorktreeState
from paneward.core.model.outcomes import Committed, Conflict, Prepared, Ran
from paneward.core.model.record import Unknown
from paneward.core.services.wiring import Adapters

SLUG = "acme/shop"


class Part:
    def __init__(self, truth):
        self.truth = truth


class Tmux(Part):
    own_pane = None

    async def observe(self, capture=(), in_colour=None):
        await self.truth.call("tmux")
        shown = [agent for agent in self.truth.agents if agent.has_pane]
        return Listing(tuple(Pane(a.pane, a.token, not a.alive) for a in shown), dict.fromkeys(capture, "screen"))

    async def scrollback(self, pane, lines=None):
        await self.truth.call("tmux")
        return ""

    async def open(self, token, title, command):
        await self.truth.call("tmux")
        if self.truth.rng.random() < 3 * self.truth.fault_rate:  # A stopped server runs the call when it wakes.
            self.truth.loop.call_later(self.truth.rng.uniform(0, 12), self.truth.start, *command)
            raise UnavailableError("tmux did not answer")
        agent = self.truth.start(*command)
        await asyncio.sleep(0.02)
        return agent.pane if agent else "%0"

    async def kill(self, pane):
        await self.truth.call("tmux")
        self.truth.by_token(pane.tag).has_pane = False


class Launches(Part):
    def issue_env(self, issue):
        return {"ISSUE": issue.id} if issue else {}

    def session_for(self, agent, issue, job):
        return "session", job.resumes

    async def is_claimed(self, token):
        return token in self.truth.claims

    async def command(self, agent, issue, job, prompt, env):
        await self.truth.call("files")
        return [issue.id, job.token]

    async def exit_code(self, token):
        agent = self.truth.by_token(token)
        return agent and agent.exit_code

    async def read(self, agent, token, *_):
        await self.truth.call("files")
        return self.truth.by_token(token).reading

    async def call_off(self, token):
        self.truth.claims.add(token)

    async def end(self, token, pid):
        await self.truth.call("processes")
        await asyncio.sleep(self.truth.rng.choice([0, 0, 3]))
        if agent := self.truth.by_token(token):
            agent.alive = False


class Signals(Part):
    def signalled(self):
        return sorted(self.truth.signals)

    def pipelines(self):
        return set()

    async def read(self, issue_id):
        await self.truth.call("files")
        return self.truth.signals.get(issue_id)

    async def clear(self, issue_id, only=None):
        if (signal := self.truth.signals.get(issue_id)) and only in (None, signal.stamp):
            del self.truth.signals[issue_id]

    async def pipeline(self, issue_id):
        return None


class Worktrees(Part):
    def exists(self, issue):
        return issue.start is not None

    async def prepare(self, issue, parents, goal):
        await self.truth.call("git")
        return Prepared("start", issue.start is None, {parent.id: parent.mark for parent in parents})

    async def look(self, issue):
        await self.truth.call("git")
        edit, at = self.truth.edits.get(issue.id, (0, 0))
        return WorktreeState("start", "", 0, str(edit), at)

    async def _nothing(self, *_, **__):
        await self.truth.call("git")
        return {}

    before_making = agent_env = obstacle = _nothing

    async def after_making(self, *_):
        await self.truth.call("git")
        return []

    async def content(self, issue):
        await self.truth.call("git")
        return str(self.truth.edits.get(issue.id))

    async def commit(self, issue):
        await self.truth.call("git")
        return Committed("head", issue.branch)

    async def push(self, issue):
        await self.truth.call("GitHub")
        self.truth.expect(issue.id in self.truth.passed, f"{issue.id} was pushed without its checks")
        return "head"

    async def land(self, issue):
        await self.truth.call("git")
        self.truth.expect(issue.id in self.truth.passed, f"{issue.id} was merged without its checks")
        return Conflict(("a",)) if self.truth.rng.random() < 0.15 else Merged("head", "merge")


class Shell(Part):
    async def run(self, token, command, cwd, env, timeout):
        await self.truth.call("shell")
        await asyncio.sleep(self.truth.rng.choice([0, 1, 4]))
        if command == "setup":
            return Ran(command, "failed" * (self.truth.rng.random() < 0.05))
        if is_good := self.truth.is_good.get(env["ISSUE"]):
            self.truth.passed.add(env["ISSUE"])
        return Ran(command, "" if is_good else "failed")

    def forget(self, token):
        pass


class GitHub(Part):
    """Pull requests stay drafts that a person made, since their own rules have a simulation of their own."""

    async def poll(self, issues, pulls):
        try:
            await self.truth.call("GitHub")
        except UnavailableError as error:
            return Poll(
                dict.fromkeys(issues, Unknown(str(error))), dict.fromkeys(pulls, Unknown(str(error))), str(error)
            )
        return Poll({ref: self._news(ref) for ref in sorted(issues)}, {number: self._facts(number) for number in pulls})

    def _news(self, ref):
        number = self.truth.pulls.get(f"b/{ref}")
        links = (PullLink(number, PullStatus.OPEN, "head", f"b/{ref}", SLUG, 0, draft=True),) if number else ()
        return IssueUpdate(IssueState.CLOSED if ref in self.truth.closed else IssueState.OPEN, links=links)

    def _facts(self, number):
        now = self.truth.now()
        return PullFacts(
            number,
            "",
            "",
            "",
            "me",
            PullStatus.OPEN,
            "head",
            "other",
            SLUG,
            "main",
            now,
            now,
            draft=True,
            drafted_by="me",
        )

    async def open_pull(self, repo, branch, *_, draft):
        await self.truth.call("GitHub")
        number = self.truth.pulls.setdefault(branch, 100 + len(self.truth.pulls))
        await self.truth.call("GitHub")
        return number


class Store(Part):
    error_log = "errors.log"
    is_dead = False
    """Its process was killed."""

    def write(self, batch):
        if self.truth.is_down("disk"):
            raise OSError(28, "No space left on device")
        if not self.is_dead:
            self.truth.saved = batch

    async def save(self, batch):
        await asyncio.sleep(self.truth.rng.choice([0.01, 0.01, 0.5]))
        self.write(batch)

    def load(self):
        return state_format.decode(state_format.encode(self.truth.saved, 0), "main", 0)

    def events(self, *_):
        return []

    def text(self, issue_id):
        return ""

    def log(self, *_):
        pass

    log_error = note = log


class Watcher(Part):
    async def watch(self, on_change):
        self.truth.on_signal = lambda: self.truth.rng.random() < 0.9 and on_change()
        try:
            await asyncio.sleep(self.truth.rng.uniform(0, 600))
            raise RuntimeError("a bug in the watcher")
        finally:
            self.truth.on_signal = lambda: None

    def mend(self):
        return False


def adapters_on(truth, area, *, with_github):
    lock, inbox = SimpleNamespace(claim_pulls=set), SimpleNamespace(take=list)
    parts = (Store(truth), Signals(truth), Watcher(truth), inbox, Tmux(truth), Launches(truth), Shell(truth))
    return Adapters(area, lock, *parts, Worktrees(truth), GitHub(truth) if with_github else None, truth.now)
