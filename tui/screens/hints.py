"""Which keys the main screen suggests for the selected row."""

from paneward.core.model.issue import Status
from paneward.core.model.pull_request import PullState
from paneward.tui.control.view import View

_ALWAYS = ["filter", "report", "add", "pause", "events", "open", "copy", "help", "quit"]


def suggested_keys(view: View, subject: str | None) -> list[str]:
    """Binding ids, the most useful first."""
    first = (["alerts"] if view.outline.queue else []) + (["review"] if view.outline.to_review else [])
    return list(dict.fromkeys(first + _for_row(view, subject) + _ALWAYS))


def _for_row(view: View, subject: str | None) -> list[str]:
    issue, pull = view.behind(subject)
    if pull and subject == pull.subject:
        is_ready = pull.standing is not None and pull.standing.state is PullState.READY_TO_MERGE
        return (["merge"] if is_ready else []) + ["open", "detail"]
    if issue is None:
        return ["add"]
    return {
        Status.BLOCKED: ["detail", "dependencies", "skip"],
        Status.PENDING: ["detail", "more slots", "skip"],
        Status.DISPATCHED: ["go there", "detail", "reply", "retry", "skip", "diff"],
        Status.COMPLETED: ["detail", "diff", *(["logs"] if issue.merged else ["merge", "reject", "reply"])],
        Status.FAILED: ["detail", "logs", "retry"],
    }[issue.status]
