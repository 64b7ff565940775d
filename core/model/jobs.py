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


class Verify(Intent, frozen=True):
    pass


class Commit(Intent, frozen=True):
    """Commit leftover work."""

    publish: bool = True
    content: str | None = None
    """The id of the tree that was checked. Any other is checked again first."""


class Publish(Intent, frozen=True):
    """Push, and open a pull request if there is none."""


class Restack(Intent, frozen=True):
    """Merge the parents' later commits, or their squash, into a child, and push."""


class Land(Intent, frozen=True):
    """Merge a task's branch into the local base."""


SlotJob = Prepare | SetUp | Launch | Verify
"""The jobs that need one of the batch's `parallel` slots."""
Job = SlotJob | Commit | Publish | Restack | Land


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
