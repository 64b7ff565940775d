"""What the engine needs of the outside world.

A call raises UnavailableError if it got no answer, and RefusedError if the answer was no.
"""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from paneward.core.config import AgentConfig, Config
from paneward.core.model.activity import Run
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch, Current, Notice, Plan, Recheck, Scan
from paneward.core.model.battery import Battery
from paneward.core.model.commands import Answer, Command
from paneward.core.model.errors import NO_GITHUB, UserError
from paneward.core.model.event import Event
from paneward.core.model.examination import MixedTree, SplitWork
from paneward.core.model.forecast import Clash
from paneward.core.model.forge import Poll, PullDetails, PullFacts, PullLink, Repo
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import HookCall, Launch, Termination
from paneward.core.model.memory import Disk, Memory
from paneward.core.model.merge_queue import Built, Candidate, Landing, QueueEntry, Survey
from paneward.core.model.observation import AgentStatus, Listing, Pipeline, Placement, Signal, WorktreeState
from paneward.core.model.outcomes import (
    Committed,
    Diverged,
    ParentWork,
    Prepared,
    Program,
    Ran,
    Refusal,
    Restacked,
    Verdict,
)
from paneward.core.model.phone import Notification, Pairing, Sent
from paneward.core.model.selection import Selection
from paneward.core.model.usage import UsageReport
from paneward.core.snapshot import Changes

Maker = Literal["copy", "setup", "check", "check or agent"]
"""What, besides the agent, makes files in a worktree. Of the last kind, the next run of the checks shows which."""


Edit = Callable[[bytes], bytes]
"""Gives a file's new content for its old."""


class Workspace(Protocol):
    """One area of a root: its settings and its places."""

    name: str
    config: Config

    @property
    def folder(self) -> Path: ...

    def signal_file(self, issue_id: str) -> Path: ...


class TaskSource(Protocol):
    """Where work comes from."""

    @property
    def reports_on_issues(self) -> bool:
        """Whether it can end a running issue, as GitHub does when one is closed. If so, verdicts wait for a poll."""

    async def read(self, batch: Batch, selection: Selection) -> Plan:
        """The selected issues that may join the batch, with no branch yet."""

    async def text(self, issue: Issue) -> str: ...

    async def current(self, batch: Batch, issue: Issue) -> Current:
        """Raises UserError if a person has removed, emptied or spoilt the task, so that it should not run."""

    async def recheck(self, batch: Batch, issues: Sequence[Issue]) -> Mapping[str, Recheck]:
        """Read finished tasks again, all at once. One that cannot be read is left out."""

    async def create(self, text: str) -> str:
        """Make a task of free text, and return its id."""

    async def scan(self, batch: Batch, selection: Selection) -> Scan:
        """Look for what matches now. It costs one request, so a pass over many matches takes several calls."""

    async def set_label(self, issue: Issue, name: str, *, is_on: bool) -> None: ...

    def done_edits(self, issue: Issue) -> Mapping[str, Edit]:
        """The edits that mark it done, by each file's path in the repo. They are committed with its work."""

    def closing_line(self, issue: Issue) -> str:
        """What marks it done from a commit message or a pull request, such as "Closes #12"; "" if nothing does."""

    async def mark_done(self, batch: Batch, issue: Issue) -> None:
        """After its merge, mark it done wherever no commit could. It is safe to repeat."""

    async def poll(self, refs: Mapping[str, str | None], /) -> Poll:
        """`refs` maps each task to its branch, if any."""


class Planner(Protocol):
    async def __call__(self, batch: Batch, selection: Selection) -> Plan:
        """The selected issues, checked against the batch and other areas, each with a branch and a worktree."""


class Forge(Protocol):
    """Pull requests, their checks and reviews, and merging. No call repeats a write."""

    async def repo(self) -> Repo: ...

    async def poll(self, issues: Mapping[str, str | None], pulls: Sequence[int], /) -> Poll:
        """Never raises: what cannot be read is Unknown."""

    async def branch_pulls(self, branch: str) -> tuple[PullLink, ...]:
        """The pull requests from a branch of this name, in any fork, for a task that is no issue."""

    async def details(self, number: int) -> PullDetails: ...

    async def open_pull(
        self, repo: Repo, branch: str, head_repo: str, base: str, title: str, body: str, draft: bool
    ) -> int: ...

    async def comment_once(self, pull: PullFacts, key: str, text: str) -> None: ...

    async def add_label(self, pull: PullFacts, name: str) -> None: ...

    async def remove_labels(self, pull: PullFacts, names: Sequence[str]) -> None: ...

    async def close_pull(self, pull: PullFacts) -> None: ...

    async def pull_body(self, number: int) -> str: ...

    async def set_pull_body(self, pull: PullFacts, body: str) -> None: ...

    async def mark_ready(self, pull: PullFacts) -> None: ...

    async def request_reviews(self, pull: PullFacts, logins: Sequence[str]) -> None: ...

    async def update_branch(self, pull: PullFacts, head: str) -> None: ...

    async def merge(self, pull: PullFacts, head: str, method: str) -> None: ...

    async def enqueue(self, pull: PullFacts, head: str) -> None: ...


class Agents(Protocol):
    """How each agent program is started and read."""

    def environment(self, work: Assignment | None) -> dict[str, str]:
        """For agents, hooks and checks."""

    def session_for(self, agent: str, work: Assignment, job: Launch) -> tuple[str, bool]:
        """The session of this launch, and whether it continues an earlier one."""

    def exit_is_signal(self, agent: str) -> bool: ...

    async def program(
        self, agent: str, work: Assignment, job: Launch, prompt: str, env: Mapping[str, str], settings: AgentConfig
    ) -> Program: ...

    async def read(
        self, agent: str, token: str, screen: str, title: str, now: float, calm_at: float
    ) -> AgentStatus: ...

    async def note_session(self, token: str) -> str | None:
        """Find out which session a launch began, while its process can still be asked."""

    async def usage(self, agent: str, work: Assignment) -> UsageReport | None:
        """What its present session has used; None while nothing is known."""

    async def last_message(self, agent: str, work: Assignment) -> str:
        """Its model's last words in the present session; "" if its records do not give them."""


class Runner(Protocol):
    """Where agents, `setup` and checks run, and how they are ended. Each is known by its job's token."""

    @property
    def may_wait(self) -> bool:
        """Whether a command can wait for a place, for any length of time, before it starts."""

    async def wrap(self, token: str, program: Program) -> list[str]:
        """The command for a new window. However often that is run, the program starts once."""

    async def is_claimed(self, token: str) -> bool:
        """Whether the launch has begun, or was called off."""

    async def call_off(self, token: str) -> None:
        """Make sure that a window which opens late starts nothing."""

    async def is_running(self, token: str) -> bool: ...

    async def exit_code(self, token: str) -> int | None: ...

    async def end(self, token: str) -> None:
        """Returns once the agent and all its children are dead."""

    async def run(
        self, token: str, command: str, cwd: Path, env: Mapping[str, str], timeout: float, *, is_setup: bool = False
    ) -> Ran:
        """Run a check or `setup`. With the same token again, it gives the first run's result.

        A check's background processes end with it. Those of `setup` stay, until `end` is given its token.
        """

    async def run_hook(self, call: HookCall, env: Mapping[str, str], log: Callable[[Event], Awaitable[None]]) -> None:
        """Run a hook, and give its result to `log`. If this is cancelled, the hook runs on and logs for itself."""

    async def placements(self) -> Mapping[str, Placement]:
        """By token, the agents and commands that need a place elsewhere. It may be called each second."""

    async def memory(self, tokens: Sequence[str]) -> Memory | None:
        """What is free, and what these agents use; None if agents do not use this machine's."""

    def release(self, work: Assignment) -> None:
        """Let others have its PANEWARD_SLOT, if it has one."""

    async def has_processes(self, token: str) -> bool:
        """Whether anything that this command started still runs."""

    async def abandon(self, token: str) -> None:
        """End whatever still runs of a job's commands, and drop their results."""

    def forget(self, token: str) -> None:
        """Drop the results of a job's commands, once they are recorded."""


class Terminal(Protocol):
    """The agents' windows."""

    async def open(self, token: str, title: str, command: Sequence[str]) -> str:
        """Returns the name under which a person finds the new pane."""

    async def find(self, token: str) -> str | None: ...

    async def observe(self, runs: Mapping[str, Run], capture: Sequence[str], in_colour: str | None) -> Listing:
        """The pane of each run, and the screens of those in `capture`. All keys are those of `runs`."""

    async def scrollback(self, run: Run, lines: int) -> str: ...

    async def transcript(self, termination: Termination) -> str | None:
        """All that its pane shows; None if the pane is gone."""

    async def close(self, termination: Termination) -> None: ...

    async def show(self, run: Run, name: str) -> str:
        """Take the person to its pane. Returns what to tell them."""

    async def mark(self, needs_attention: bool) -> None: ...


class Worktrees(Protocol):
    """Each assignment's worktree, from its making to its merge."""

    def exists(self, work: Assignment) -> bool: ...

    async def prepare(self, work: Issue, parents: list[ParentWork]) -> Prepared: ...

    async def repair(self, issue: Issue, *, thoroughly: bool) -> str:
        """Remove stale locks, and `thoroughly` any other damage to git's state. Returns what was done, or ""."""

    async def disk(self, batch: Batch) -> Disk | None:
        """None if there is plenty of room."""

    async def sweep(self, batch: Batch, issue: Issue) -> str:
        """Remove its worktree and branch, if nothing would be lost. Returns what was done, or why not."""

    async def state(self, work: Assignment) -> WorktreeState: ...

    async def agent_env(self, work: Assignment) -> dict[str, str]: ...

    async def note_files_before(self, work: Assignment, token: str) -> None: ...

    async def note_files_made(self, work: Assignment, token: str, by: Maker) -> list[str]:
        """Note the files that appeared since `note_files_before`, so that they are never committed."""

    async def obstacle(self, issue: Issue) -> Verdict | None:
        """Make its pending merges, and say why the worktree cannot be committed."""

    async def mark_done(self, issue: Issue, edits: Mapping[str, Edit]) -> None:
        """Commit these edits of its task's files on its branch, unless it has changed nothing."""

    async def content(self, issue: Issue) -> str:
        """The id of the tree that a commit would have now."""

    async def commit(self, issue: Issue, tree: str | None, *, exactly: bool) -> Committed | Verdict | None:
        """Commit what the agent left. If that is not `tree`, returns None; or with `exactly`, commits `tree`."""

    async def has_changed(self, issue: Issue) -> bool:
        """Whether the worktree holds anything but the issue's head."""

    async def split(self, issue: Issue) -> SplitWork:
        """Take its own work apart into tests and code."""

    async def commit_of(self, mixed: MixedTree) -> str:
        """A commit with that tree, on no branch."""

    async def fetch(self, commit: str, pull: int | None) -> None:
        """Have this commit here, and the base as it is now."""

    async def push(self, issue: Issue, commit: str) -> Diverged | Refusal | None: ...

    async def is_in(self, issue: Issue, pull: PullLink) -> bool: ...

    async def restack(self, issue: Issue, parents: list[ParentWork]) -> Restacked:
        """Merge the parents' work into its branch. Nothing is pushed."""

    async def transplant(self, issue: Issue) -> str | None:
        """Rebase its own commits onto the base, and return that commit of the base; None if they conflict."""

    async def changes(self, issue: Issue) -> Changes: ...

    async def work(self, work: Assignment) -> tuple[str, str]:
        """Its commits and its diff, for a person to read."""


class Base(Protocol):
    """The branch that work is merged into, and the merge queue's work on it."""

    async def tip(self) -> str:
        """Its commit now. With a forge, that is fetched."""

    async def survey(self, issues: Sequence[Issue]) -> Survey: ...

    async def build(self, batch: Batch, entries: Sequence[QueueEntry], source: TaskSource) -> Built:
        """Merge each entry in turn onto the base, with what `source` needs to mark it done."""

    async def holds_base(self, commit: str, base: str) -> bool: ...

    async def has_landed(self, candidate: Candidate, length: int) -> bool:
        """Whether an earlier `land` got through. One that still runs is waited for, and one cut short is undone."""

    async def land(self, batch: Batch, candidate: Candidate, length: int) -> Landing | Refusal:
        """Move the base to this length of the candidate. Cancelling the call does not cut that short."""


class Checkouts(Protocol):
    """Checkouts of paneward's own, outside the repo's tree, with only what is committed and `copy`."""

    def folder(self, name: str) -> Path: ...

    def exists(self, name: str) -> bool: ...

    async def make(self, commit: str, name: str) -> str:
        """Make it anew, and return a remark or "". Raises RefusedError if this commit cannot be checked out."""

    async def remove(self, name: str) -> None: ...

    async def lacking(self, name: str) -> tuple[str, ...]:
        """The ignored files and folders of the user's checkout that a check may need, and that this one lacks."""


class Forecast(Protocol):
    async def read(self, issue: Issue, *, with_edits: bool) -> None:
        """Take note of its present work: its last commit, or also what is not committed."""

    async def clashes(self, landed: Mapping[str, Sequence[str]]) -> tuple[Clash, ...]:
        """The conflicts among the work that was read. Only what changed and shares a file is merged.

        `landed` has each issue, with the heads of the merged work that it builds on.
        """


class Goals(Protocol):
    """The files in which a task says that it is done."""

    def path(self, work: Assignment) -> str | None: ...

    def check(self, issue: Issue) -> Verdict: ...

    def has_boxes(self, issue: Issue) -> bool: ...

    def progress(self, issue: Issue) -> str: ...


class Settings(Protocol):
    """paneward.toml, while an engine runs."""

    def read(self) -> Config | None:
        """What the file says now; None if it is gone. Raises UserError if it is bad."""

    async def is_from_git(self) -> bool:
        """Whether a move of HEAD, and not a person's edit, is why the file differs from the settings in force."""

    def take(self, config: Config) -> None:
        """Put them in force."""


class SharedGit(Protocol):
    """What all worktrees share with the user's checkout: git's settings, its hooks and the stash."""

    async def look(self, batch: Batch, *, agents_run: bool) -> tuple[Notice, ...]:
        """What has happened to them while agents ran. `agents_run` says whether one may, until the next look."""

    def accept(self) -> None:
        """Take all that the last look found as the user's own doing."""


class Summaries(Protocol):
    """Each agent's own account of its work."""

    def path(self, issue_id: str) -> Path: ...

    def written(self, issue_id: str) -> str:
        """What the agent has put at `path`; "" if nothing."""

    def keep(self, issue_id: str, text: str) -> None: ...

    def read(self, issue_id: str) -> str:
        """What was last kept."""

    def clear(self, issue_id: str) -> None: ...


class Signals(Protocol):
    """The files that agents and pipelines write."""

    def signalled(self) -> Iterable[str]: ...

    def pipelines(self) -> set[str]: ...

    async def read(self, issue_id: str) -> Signal | None: ...

    async def clear(self, issue_id: str, only: str | None = None) -> None: ...

    async def pipeline(self, issue_id: str) -> Pipeline | None: ...


class Store(Protocol):
    """What is kept on disk. A write that fails raises OSError."""

    @property
    def error_log(self) -> Path: ...

    def write(self, batch: Batch) -> None: ...

    async def save(self, batch: Batch) -> None: ...

    def log(self, events: Iterable[Event]) -> None: ...

    def log_error(self, at: float, heading: str, traceback: str) -> None: ...

    def events(self, most_bytes: int = ...) -> list[Event]: ...

    async def history(self, subjects: Collection[str] | None = None) -> list[Event]:
        """All events, or those of these subjects, read off the event loop."""

    def keep_scrollback(self, issue_id: str, token: str, text: str) -> None:
        """Replace what is saved of a launch's pane. An empty text removes it."""

    def scrollback(self, issue_id: str, token: str) -> str: ...

    def archive(self, batch: Batch, successor: Batch) -> None:
        """Put away the saved batch, with the logs that its successor does not go on with."""

    def retire(self, issue: Issue) -> None:
        """Remember a finished issue that the batch no longer holds."""

    def was_retired(self, issue_id: str) -> bool: ...

    def keep_result(self, key: str, verdict: Verdict) -> None: ...

    def result(self, key: str) -> Verdict | None:
        """What the checks gave under this key, within the last day."""

    def keep_texts(self, texts: dict[str, str]) -> None: ...

    def text(self, issue_id: str) -> str | None: ...

    def note(self, issue_id: str, log: str, heading: str, text: str) -> None: ...

    def notes(self, issue_id: str, log: str) -> str: ...


class Watcher(Protocol):
    async def watch(self, on_change: Callable[[], None]) -> None:
        """Call `on_change` when a signal or a command is written. It may miss some."""

    def restore_folders(self) -> bool:
        """Make the watched folders again if they were deleted. Returns whether they were."""


class Inbox(Protocol):
    """Commands from other shells."""

    def take(self) -> list[tuple[str, Command]]: ...

    def answer(self, name: str, answer: Answer) -> None: ...


class PullClaims(Protocol):
    def claim_pulls(self, wanted: set[str]) -> set[str]:
        """Those of them that no other area's engine looks after."""


class Phone(Protocol):
    def pairing(self) -> Pairing | None:
        """As it is now. Raises UserError if it cannot be read."""

    def recall(self) -> Sent: ...

    def remember(self, sent: Sent) -> None: ...

    async def send(self, pairing: Pairing, notification: Notification) -> None: ...

    async def listen(self, pairing: Pairing, on_reply: Callable[[str], None]) -> None:
        """Hand over each reply, old ones too, until the connection is lost. Anyone may have written them."""


class Power(Protocol):
    async def stay_awake(self) -> None:
        """Hold sleep off until this is cancelled, or the process ends in any way."""

    def battery(self) -> Battery | None: ...


@dataclass
class Adapters:
    area: Workspace
    source: TaskSource
    planner: Planner
    forge: Forge | None
    agents: Agents
    runner: Runner
    terminal: Terminal
    worktrees: Worktrees
    base: Base
    checkouts: Checkouts
    forecast: Forecast
    goals: Goals
    settings: Settings
    shared_git: SharedGit
    signals: Signals
    summaries: Summaries
    store: Store
    watcher: Watcher
    inbox: Inbox
    claims: PullClaims
    phone: Phone
    power: Power
    clock: Callable[[], float]
    booted_at: Callable[[], float]
    """When the machine last started, by `clock`."""

    def require_forge(self) -> Forge:
        if self.forge is None:
            raise UserError(NO_GITHUB)
        return self.forge
