"""All that one area remembers."""

from collections import Counter
from enum import StrEnum

from paneward.core.model.alert import Alert
from paneward.core.model.assignment import Assignment, label
from paneward.core.model.day import Day
from paneward.core.model.delivery import Destination
from paneward.core.model.forecast import Clash
from paneward.core.model.forge import ForgeProfile, IssueState, Repo
from paneward.core.model.issue import Issue, Status, Task, TextVersion
from paneward.core.model.jobs import HookCall
from paneward.core.model.merge_queue import MergeQueue
from paneward.core.model.notes import PlanNote
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.record import Record
from paneward.core.model.review import ReviewAssignment
from paneward.core.model.selection import Selection, TasksFrom
from paneward.core.model.usage import Usage

MAX_ISSUES = 5000


class Outside(Record, frozen=True):
    """A dependency that is not in the batch."""

    state: IssueState | None = None
    """None until it has been looked up."""
    title: str = ""

    @property
    def is_met(self) -> bool:
        return self.state in (IssueState.CLOSED, IssueState.NOT_PLANNED)


class Limit(Record, frozen=True):
    """A usage limit or API error that holds one agent program."""

    until: float
    text: str
    is_guess: bool = False
    is_long: bool = False
    """Long enough for work to go to another agent meanwhile."""


class Streak(Record, frozen=True):
    """Issues in a row that alerted for one cause."""

    cause: str
    issues: tuple[str, ...]


class Notice(Record, frozen=True):
    """Something that has happened to the user's repo, and the command that deals with it."""

    text: str
    command: str
    tasks: tuple[str, ...] = ()
    """If any, it is over once the work of each is merged or rejected."""


class StartHold(StrEnum):
    """What lets nothing start."""

    BUDGET = "budget"
    DEADLINE = "deadline"
    DAY = "day"
    """Unlike the others, it ends by itself."""


class Batch(Record, frozen=True):
    area: str
    id: str
    nonce: str
    """With `serial`, makes tokens that no other batch shares."""
    created_at: float
    base: str
    agent: str
    parallel: int
    issues: dict[str, Issue] = {}
    outside: dict[str, Outside] = {}
    reviews: dict[str, ReviewAssignment] = {}
    pulls: dict[int, PullRequest] = {}
    queue: MergeQueue = MergeQueue()
    forecast: tuple[Clash, ...] = ()
    limits: dict[str, Limit] = {}
    tasks_dir: TasksFrom = None
    deliver: Destination | None = None
    """None: the usual destination for where its tasks come from."""
    forge: ForgeProfile = ForgeProfile()
    repo: Repo | None = None
    fork: str | None = None
    """owner/name of the repository that branches are pushed to, if it is not `repo`."""
    remote: str = "origin"
    """The name under which the base is fetched."""
    worktrees: str = ""
    """The folder that holds them."""
    configured: tuple[str, int] | None = None
    """The agent and `parallel` in paneward.toml at the last start. An edit there outranks an older flag."""
    socket: str = ""
    own_pane: str | None = None
    paused: str | None = None
    """Why dispatch is paused."""
    until: float | None = None
    """Nothing starts after this."""
    held: StartHold | None = None
    day: Day = Day()
    allowances: dict[str, str] = {}
    """What is left of each agent's plan, where it tells that."""
    watch: Selection | None = None
    """What the batch takes on as it appears."""
    watch_trouble: str = ""
    """Why the last look could not take on all that is new."""
    dropped: dict[str, TextVersion] = {}
    """What was accepted of issues that ceased to match, in case they come back with a stranger's edits."""
    accepted_settings: tuple[str, ...] = ()
    """The issues whose change to paneward.toml a person has taken."""
    notices: tuple[Notice, ...] = ()
    retired: int = 0
    retired_usage: Usage = Usage()
    """These two are of finished issues that a watching batch no longer holds."""
    streak: Streak | None = None
    hooks: tuple[HookCall, ...] = ()
    serial: int = 0
    clock_offset: float | None = None
    """The wall clock less the monotonic one. It changes when the machine sleeps, even with no engine running."""
    finished_at: float | None = None

    @property
    def takes_issues(self) -> bool:
        """Whether its tasks are the issues of a forge."""
        return self.tasks_dir is None

    @property
    def noun(self) -> str:
        """What people call one of its tasks."""
        return "issue" if self.takes_issues else "task"

    @property
    def destination(self) -> Destination:
        return self.deliver or (Destination.PULL_REQUEST if self.takes_issues else Destination.LOCAL)

    @property
    def opens_pulls(self) -> bool:
        return self.destination is Destination.PULL_REQUEST

    @property
    def needs_forge(self) -> bool:
        return self.takes_issues or self.opens_pulls

    @property
    def has_remote_base(self) -> bool:
        """Whether work lands on the remote's base, which is fetched, and not on the local one."""
        return self.destination is not Destination.LOCAL

    @property
    def base_ref(self) -> str:
        return f"refs/remotes/{self.remote}/{self.base}" if self.has_remote_base else f"refs/heads/{self.base}"

    @property
    def tasks(self) -> list[Issue]:
        """The issues that the user asked for."""
        return [issue for issue in self.issues.values() if not issue.is_carried]

    @property
    def open_notices(self) -> list[Notice]:
        def is_undecided(task: str) -> bool:
            issue = self.issues.get(task)
            return issue is not None and not (issue.merged or issue.is_rejected)

        return [notice for notice in self.notices if not notice.tasks or any(map(is_undecided, notice.tasks))]

    @property
    def counts(self) -> Counter[Status]:
        return Counter(issue.status for issue in self.tasks)

    @property
    def usage(self) -> Usage:
        spendings = [work.spending for work in self.assignments]
        total = sum((each.total for each in spendings if each.sessions), self.retired_usage)
        return total.but(is_partial=True) if any(each.unreported for each in spendings) else total

    @property
    def assignments(self) -> list[Assignment]:
        return [*self.issues.values(), *self.reviews.values()]

    def assignment(self, subject: str) -> Assignment:
        return self.issues.get(subject) or self.reviews[subject]

    def get(self, subject: str) -> Assignment | PullRequest | None:
        """By its exact id."""
        found = self.issues.get(subject) or self.reviews.get(subject)
        return found or next((pull for pull in self.pulls.values() if pull.subject == subject), None)

    def name_of(self, subject: str) -> str:
        """An id as people write it."""
        return found.label if (found := self.get(subject)) else label(subject)

    def is_ours(self, head_repo: str) -> bool:
        """Whether it is the repo itself or the fork that is pushed to, and so no stranger's fork."""
        return head_repo.lower() in {slug.lower() for slug in (self.repo and self.repo.slug, self.fork) if slug}

    def pull_of(self, work: Assignment) -> PullRequest | None:
        number = work.branch.pull if isinstance(work, Issue) else None
        return None if number is None else self.pulls.get(number)

    def issue_of(self, pull: PullRequest) -> Issue | None:
        return None if pull.issue is None else self.issues.get(pull.issue)

    def reviews_of(self, issue: Issue) -> list[ReviewAssignment]:
        return [review for review in self.reviews.values() if review.issue == issue.id]

    def review_usage(self, issue: Issue) -> Usage:
        return sum((review.spending.total for review in self.reviews_of(issue)), Usage())

    def deliverable(self, pull: PullRequest) -> Issue | PullRequest:
        """What holds a pull request's delivery and its count of fix rounds."""
        return self.issue_of(pull) or pull

    def is_checked(self, issue: Issue, commands: tuple[str, ...]) -> bool:
        """Whether the commit that would be pushed or merged has passed these commands; or the one that was, any."""
        evidence, branch, pull = issue.evidence, issue.branch, self.pull_of(issue)
        if not evidence.covers(() if issue.merged else commands):
            return False
        if issue.checkout.start is None:
            return True
        on_forge = pull.facts.head if pull and pull.facts and pull.pushed_at is None else None
        head = issue.merged.head if issue.merged else on_forge or branch.head
        return head is not None and head in (evidence.commit, evidence.merged_head)

    def alert_of(self, work: Assignment) -> Alert | None:
        """Its own alert, or else its pull request's."""
        pull = self.pull_of(work)
        return next((alert for alert in (work.alert, pull and pull.alert) if alert and not alert.dismissed), None)


class Plan(Record, frozen=True):
    """Issues that are read and checked, but not started."""

    issues: tuple[Issue, ...]
    texts: dict[str, str]
    outside: dict[str, Outside]
    notes: tuple[PlanNote, ...] = ()
    """What was left out, and why."""


class Current(Record, frozen=True):
    """A task as it is now."""

    task: Task
    text: str
    is_by_stranger: bool = False
    """Someone with no write access can change its title and body."""
    stranger_wrote_at: float = 0
    """When such a person last wrote or edited a comment that is in the text."""
    state: IssueState = IssueState.OPEN
    """What a task file's status says."""
    is_of_another_branch: bool = False
    """The user has checked out a branch with an older version of it, which is no edit."""


class Recheck(Record, frozen=True):
    """What the source says now of a task whose work is finished."""

    cancelled: str = ""
    """How it shows that the work is no longer wanted."""
    current: Current | None = None
    """Where its text came with that."""


class Scan(Record, frozen=True):
    """How what a batch watches has changed."""

    new: tuple[str, ...] = ()
    matching: frozenset[str] | None = None
    """All that match, once a whole pass has been made."""
    reopened: tuple[str, ...] = ()
    """Completed tasks that are open again, or open and no longer as their agent got them."""
    trouble: str = ""
    """Why one that matches cannot be taken on."""
