"""A run of `prs.review_agent`."""

from paneward.core.model.assignment import Assignment


class ReviewAssignment(Assignment, frozen=True):
    """One head of one pull request, to be read by the review agent."""

    pull: int
    head: str

    @property
    def title(self) -> str:
        return f"Review of PR #{self.pull}"
