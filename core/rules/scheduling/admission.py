"""Which of the selected issues join a batch, and what they wait on."""

from collections.abc import Iterable

from paneward.core.model.batch import Batch
from paneward.core.model.forge import IssueState, IssueText, PullStatus
from paneward.core.model.issue import Dependency, Issue, Status


def why_not_added(batch: Batch, issue_id: str) -> str | None:
    known = batch.issues.get(issue_id)
    if known and not known.is_carried:
        return "it is already in the batch"
    return "it is back with its agent for a fix" if known and known.is_busy else None


def is_rejected(batch: Batch, issue_id: str) -> bool:
    return issue_id in batch.issues and batch.issues[issue_id].is_rejected


def why_left_out(batch: Batch, text: IssueText | None, *, is_named: bool) -> str | None:
    if text is None:
        return "there is no such issue"
    if text.is_pull:
        return "it is a pull request"
    if text.state is not IssueState.OPEN:
        return "it is closed"
    known = batch.issues.get(str(text.number))
    if not is_named and known and known.status is Status.COMPLETED and not known.branch.pull and known.branch.head:
        return "an earlier batch completed it; name it to run it again"  # It stays open until its commit is pushed.
    if not is_named and is_rejected(batch, str(text.number)):
        return "its work was rejected; name it to run it again"
    if not is_named and text.done_by:
        return f"its pull request, #{text.done_by}, is merged; close it, or name it to run it again"
    pull = next((link for link in text.links if link.status is PullStatus.OPEN and batch.is_ours(link.head_repo)), None)
    return f"it has an open pull request, #{pull.number}" if pull and not is_named else None


def dependencies_from(*sources: tuple[str, Iterable[str]]) -> tuple[Dependency, ...]:
    """Each id once, with the first place that declares it."""
    origins: dict[str, str] = {}
    for origin, ids in sources:
        for each in ids:
            origins.setdefault(each, origin)
    return tuple(Dependency(*entry) for entry in origins.items())


def outside_refs(batch: Batch, issues: list[Issue]) -> list[str]:
    inside = {*batch.issues, *(issue.id for issue in issues)}
    return list(dict.fromkeys(d.id for issue in issues for d in issue.task.depends_on if d.id not in inside))
