"""Recorded intent. A job is saved before it runs, and is safe to run again after a crash."""

from enum import StrEnum

from paneward.core.model.record import Record


class Purpose(StrEnum):
    """Why an agent is started."""

    TASK = "task"
    REMINDER = "reminder"
    NUDGE = "nudge"
    REPLY = "reply"
    LIMIT = "limit"
    INTERRUPTION = "interruption"
    FIX = "fix"
    REVIEW = "review"


class Intent(Record, frozen=True, tag_field="do", tag=True):
    token: str


class Launch(Intent, frozen=True):
    """End the old agent, see it dead, clear the signal, open a window."""

    purpose: Purpose
    message: str = ""

    @property
    def resumes(self) -> bool:
        return self.purpose not in (Purpose.TASK, Purpose.REVIEW)


class Prepare(Intent, frozen=True):
    """Make the worktree, and bring in the base and the dependencies' work."""

    then: Launch


class SetUp(Intent, frozen=True):
    then: Launch

    @property
    def command_token(self) -> str:
        return f"{self.token}.0"


class Verify(Intent, frozen=True):
    tree: str | None = None
    """What is checked. It is recorded first, so that a result found after a restart is known to be of this tree."""
    round: int = 0
    """How often the files have changed under the checks already."""
    commands: tuple[str, ...] | None = None
    """Recorded with the tree, and for the same reason."""


class Commit(Intent, frozen=True):
    """Commit leftover work."""

    publish: bool = True
    tree: str | None = None
    """The tree that was checked. Any other is checked again first."""
    round: int = 0


class Compare(Intent, frozen=True):
    """Run the old tests on the new code, and the new tests on the old."""


class TearDown(Intent, frozen=True):
    """Run `hooks.teardown`, end what `setup` started, and remove a reviewer's checkout."""


class WindUp(Intent, frozen=True):
    """After a merge: mark a task that its pull request could not, and with `auto_clean` remove its worktree."""


class Confirm(Intent, frozen=True):
    """See that the agent changed nothing between its commit and its end."""


class Publish(Intent, frozen=True):
    """Push, and open a pull request if there is none."""


class Restack(Intent, frozen=True):
    """Merge the parents' later commits, or their squash, into a child; check that; and push it."""


class ClosePull(Intent, frozen=True):
    """Close the pull request of rejected work."""


class Transplant(Intent, frozen=True):
    """Put a task's own commits on the base, without those that a person dropped from it."""


SlotJob = Prepare | SetUp | Launch | Verify
"""The jobs that need one of the batch's `parallel` slots."""
GitJob = ClosePull | Commit | Confirm | Publish | Restack | Transplant
Job = SlotJob | GitJob | Compare | TearDown | WindUp


class MarkReady(Intent, frozen=True):
    pass


class AskReview(Intent, frozen=True):
    logins: tuple[str, ...]


class HandBack(Intent, frozen=True):
    """Comment, for a pull request with no local agent."""

    key: str
    text: str
    with_details: bool = False


class Escalate(Intent, frozen=True):
    key: str
    text: str


class Unlabel(Intent, frozen=True):
    labels: tuple[str, ...]


class UpdateBranch(Intent, frozen=True):
    head: str


class MergePull(Intent, frozen=True):
    head: str
    base: str | None = None
    """The commit of the base that the merge queue checked it against."""


class ReadDetails(Intent, frozen=True):
    """Fetch failing checks and open threads, for the local agent's fix round."""

    text: str


PullJob = MarkReady | AskReview | HandBack | Escalate | Unlabel | UpdateBranch | MergePull | ReadDetails


class Termination(Record, frozen=True):
    """An agent to be ended."""

    token: str
    pane: str | None
    due: float
    tagged: bool = True
    graceful: bool = False
    """The agent has finished, so it holds no slot while it waits for its end."""

    @property
    def place(self) -> str:
        return f"pane {self.pane or ''}".strip()


class HookCall(Record, frozen=True):
    token: str
    name: str
    issue: str | None = None
    env: dict[str, str] = {}
