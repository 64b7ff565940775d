"""A run of `verify.reviewer` or `prs.review_agent`."""

from paneward.core.model.assignment import Assignment, label


class ReviewAssignment(Assignment, frozen=True):
    """One head, to be read by an agent that did not write it."""

    head: str
    issue: str | None = None
    """The issue whose task the head is meant to do, if it has one."""
    pull: int | None = None
    """None if it is a step of the issue's verification."""

    @property
    def title(self) -> str:
        return f"Review of PR #{self.pull}" if self.pull else f"Review of {label(self.issue or '')}"
