"""What a forge says. Times are seconds since the epoch."""

import shlex
from collections.abc import Iterable
from enum import StrEnum

from paneward.core.model.record import Record, Unknown


class ForgeProfile(Record, frozen=True):
    """How one kind of forge differs in words. A batch keeps it, for the rules and the pane."""

    name: str = "the forge"
    pull_page: str = "pull"
    """What stands between the repository and the number in a pull request's address."""
    view_command: str = ""
    """What opens that address in a browser, if the forge has a usual tool."""
    bot_name: str = "a bot"
    bot_logins: tuple[str, ...] = ()
    """Those under which the forge's own coding bot opens pull requests. People call it by the first."""
    bot_reviewer: str = ""
    """Its login when it reviews."""
    bot_label: str = ""
    """The label that says that its work needs a person."""

    def is_coding_bot(self, login: str | None) -> bool:
        return login is not None and _bare(login) in self.bot_logins

    def mention(self, login: str) -> str:
        return f"@{self.bot_logins[0] if self.is_coding_bot(login) else login}"

    def reviewer_key(self, name: str) -> str:
        """One spelling for a reviewer, however a person or the forge wrote the name."""
        return self.bot_reviewer if _bare(name) in self.bot_logins[:1] else _bare(name)

    def names_a_bot(self, reviewer: str) -> bool:
        """Whether an entry of `prs.reviewers` names a bot."""
        return reviewer.lower().endswith("[bot]") or self.reviewer_key(reviewer) == self.bot_reviewer

    def is_by(self, author: str, typed: str) -> bool:
        """Whether `typed` means the author, in any of the ways that people write a login."""
        wanted = _bare(typed).removeprefix("app/")
        return author.lower() in (self.bot_logins if wanted in self.bot_logins[:1] else (wanted,))

    def how_to_view(self, url: str) -> str:
        """A command that shows a pull request, or else its link."""
        return f"{self.view_command} {shlex.quote(url)}" if self.view_command else url


def _bare(login: str) -> str:
    return login.lower().removeprefix("@").removesuffix("[bot]")


def has_labels(present: Iterable[str], wanted: Iterable[str]) -> bool:
    return {name.casefold() for name in wanted} <= {name.casefold() for name in present}


class Repo(Record, frozen=True):
    """The repository that holds the issues and the pull requests."""

    slug: str
    node_id: str
    url: str
    default_branch: str
    viewer: str
    can_push: bool
    merge_methods: tuple[str, ...]
    """Those allowed, of SQUASH, MERGE and REBASE, in that order."""
    required_reviews: int = 0
    has_ci: bool = False
    """The default branch's head has checks."""


class IssueState(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    NOT_PLANNED = "not_planned"
    GONE = "gone"
    """Deleted, transferred, or never there."""


class PullStatus(StrEnum):
    OPEN = "open"
    MERGED = "merged"
    CLOSED = "closed"


class Ci(StrEnum):
    GREEN = "green"
    RED = "red"
    PENDING = "pending"
    NONE = "none"


class Mergeable(StrEnum):
    YES = "yes"
    CONFLICTS = "conflicts"
    UNKNOWN = "unknown"


class Opinion(StrEnum):
    APPROVED = "approved"
    CHANGES_REQUESTED = "changes_requested"
    COMMENTED = "commented"
    DISMISSED = "dismissed"


class BotWork(StrEnum):
    """How the latest session of the forge's coding bot on a pull request stands."""

    UNKNOWN = "unknown"
    AT_WORK = "at_work"
    FINISHED = "finished"
    FAILED = "failed"


class PullLink(Record, frozen=True):
    """A pull request that may be an issue's: it closes the issue, or has the issue's branch name."""

    number: int
    status: PullStatus
    head: str
    head_branch: str
    head_repo: str
    """owner/name, or "" for a deleted fork."""
    created_at: float
    closes: bool = False
    closed_at: float | None = None
    draft: bool = False
    merge_commit: str | None = None


class IssueUpdate(Record, frozen=True):
    """An issue at one poll. A pull request read as an issue is CLOSED if merged, NOT_PLANNED if closed unmerged."""

    state: IssueState
    title: str = ""
    links: tuple[PullLink, ...] = ()
    remark: str = ""
    """Why it is GONE."""


class IssueText(Record, frozen=True):
    """An issue as read for a plan."""

    number: int
    title: str
    body: str
    url: str
    state: IssueState
    is_pull: bool = False
    labels: tuple[str, ...] = ()
    blocked_by: tuple[str, ...] = ()
    """The forge's own links: "7", or "owner/name#7" in another repository."""
    links: tuple[PullLink, ...] = ()
    done_by: int | None = None
    """The merged pull request that should have closed it, if the forge left it open."""


class Review(Record, frozen=True):
    author: str
    opinion: Opinion
    commit: str
    at: float
    can_push: bool
    is_bot: bool = False


class Commenter(Record, frozen=True):
    login: str
    can_push: bool
    is_bot: bool = False


class PullFacts(Record, frozen=True):
    number: int
    node_id: str
    title: str
    url: str
    author: str
    status: PullStatus
    head: str
    head_branch: str
    head_repo: str
    base_branch: str
    created_at: float
    head_at: float
    """When the head was committed."""
    head_parents: tuple[str, ...] = ()
    draft: bool = False
    drafted_by: str | None = None
    """Who last converted it to a draft; None if nobody did."""
    mergeable: Mergeable = Mergeable.YES
    behind: bool = False
    """The repository requires an update from the base before a merge."""
    ci: Ci = Ci.NONE
    review_required: bool = False
    """The base's rules want more approvals, or that a request for changes is withdrawn."""
    reviews: tuple[Review, ...] = ()
    """Submitted reviews, oldest first."""
    open_threads: int = 0
    requested: tuple[str, ...] = ()
    """Logins and teams whose review is awaited."""
    requested_at: float | None = None
    """When a review was last asked for."""
    labels: tuple[str, ...] = ()
    has_queue: bool = False
    in_queue: bool = False
    merge_commit: str | None = None
    blocked_by: str = ""
    """The rule of the base that blocks its merge. An admin's token may be let through all the same."""
    in_open_threads: tuple[Commenter, ...] = ()
    """Who has written in a thread that is not resolved."""
    checks_hidden: bool = False
    """The token may not read checks. `ci` is then NONE, or PENDING while the forge says some have not passed."""
    bot_work: BotWork = BotWork.UNKNOWN


class FailedCheck(Record, frozen=True):
    name: str
    output: str
    url: str = ""
    log: str = ""
    """The end of the failing step's log, for an Actions job."""


class Remark(Record, frozen=True):
    """The body of a review, or a comment in an open review thread or on an issue."""

    author: str
    text: str
    can_push: bool
    is_bot: bool = False
    place: str = ""
    """path:line, for a comment in a thread."""
    at: float = 0
    """When a comment on an issue was last written or edited."""


class Discussion(Record, frozen=True):
    """An issue as it is now, with the comments that may reach an agent."""

    issue: IssueText
    author: Commenter
    comments: tuple[Remark, ...] = ()
    """Those by its author and by people with write access, oldest first."""
    left_out: int = 0


class PullDetails(Record, frozen=True):
    checks: tuple[FailedCheck, ...] = ()
    remarks: tuple[Remark, ...] = ()


class Unreadable(Unknown, frozen=True):
    """The forge answers, but what it says of this one pull request is of no use."""


class Poll(Record, frozen=True):
    """Has an entry for each thing that was asked about."""

    issues: dict[str, IssueUpdate | Unknown]
    pulls: dict[int, PullFacts | Unknown]
    trouble: str | None = None
    """Why some or all entries are Unknown, those that are Unreadable aside."""
    retry_at: float | None = None
    """The forge, or the reserve kept for the agents, forbids asking before this."""


class RateLimit(Record, frozen=True):
    remaining: int
    limit: int
    resets_at: float
