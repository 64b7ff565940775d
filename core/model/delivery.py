"""Where finished work stands on its way to the base, whatever its destination: exactly one of these at a time."""

from enum import StrEnum

from paneward.core.model.flag import Flag
from paneward.core.model.record import Record


class Destination(StrEnum):
    """Where work goes. It decides only how a checked candidate lands."""

    LOCAL = "local"
    PUSH = "push"
    PULL_REQUEST = "pull_request"


class Approver(StrEnum):
    PERSON = "person"
    AUTO = "auto"
    """paneward, under `merge = "auto"`."""


class Approval(Record, frozen=True):
    """Leave to merge the lines that `head` adds to and removes from `own_base`, and no others."""

    head: str
    own_base: str | None = None
    """None if the lines are not known here, so that it covers no other head."""
    flags: tuple[Flag, ...] = ()
    """Those that were there to be seen."""
    by: Approver = Approver.PERSON


class _Tagged(Record, frozen=True, tag_field="is", tag=True):
    pass


class Unfinished(_Tagged, frozen=True):
    """There is no finished work of paneward's."""


class Unpushed(_Tagged, frozen=True):
    """The checked commit has yet to reach its pull request."""

    approval: Approval | None = None


class AwaitingReview(_Tagged, frozen=True):
    was_approved: bool = False
    """A person approved other lines than it has now."""


class Approved(_Tagged, frozen=True):
    approval: Approval


class InQueue(_Tagged, frozen=True):
    """The merge queue checks it merged with the base."""

    approval: Approval
    passed_on: str | None = None
    commands: tuple[str, ...] = ()
    """For a pull request that the forge may now merge: the commit of the base, and the checks, that it passed with."""


class SentBack(_Tagged, frozen=True):
    reason: str
    approval: Approval | None = None
    """It holds again if the work returns with the same lines."""


class HoldsDropped(_Tagged, frozen=True):
    """The branch has commits that a person has since taken off the base or off a dependency's branch."""

    commits: tuple[str, ...]
    approval: Approval | None = None


class BranchDeleted(_Tagged, frozen=True):
    pass


class Merged(_Tagged, frozen=True):
    """Which commit was merged, and as what. It is recorded because a squash leaves no ancestry."""

    head: str
    commit: str | None = None
    at: float | None = None
    by_hand: bool = False
    """A person merged it with git, so the merged result passed no check."""
    left_out: tuple[str, ...] = ()
    """Files in its worktree that were not committed."""


class Confirmed(_Tagged, frozen=True):
    """It changed nothing, and a person agrees that nothing was needed."""


class Rejected(_Tagged, frozen=True):
    pass


Delivery = (
    Unfinished
    | Unpushed
    | AwaitingReview
    | Approved
    | InQueue
    | SentBack
    | HoldsDropped
    | BranchDeleted
    | Merged
    | Confirmed
    | Rejected
)
WithApproval = Unpushed | Approved | InQueue | SentBack | HoldsDropped


def approval_of(delivery: Delivery) -> Approval | None:
    return delivery.approval if isinstance(delivery, WithApproval) else None
