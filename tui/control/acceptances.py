"""Work that a person accepted before the work that it builds on.

Flagged work is reviewed first, and the engine refuses a merge whose parent is not accepted. So the pane holds it.
"""

from collections.abc import Callable

from paneward.core.model.commands import Merge
from paneward.core.model.issue import Issue
from paneward.core.rules.merging.readiness import is_accepted, why_never
from paneward.core.rules.preconditions import refusal
from paneward.core.rules.scheduling.graph import unmerged_parents
from paneward.core.snapshot import Snapshot
from paneward.tui.control.host import Host


def awaited_parents(snapshot: Snapshot, issue: Issue) -> list[Issue]:
    batch = snapshot.batch
    return [parent for parent in unmerged_parents(batch, issue) if not is_accepted(batch, snapshot.config, parent)]


def why_not(snapshot: Snapshot, command: Merge) -> str | None:
    """Why the merge would be refused even with the issue's parents accepted."""
    batch = snapshot.batch
    if issue := batch.issues.get(command.subject):
        if not issue.branch.merged and (never := why_never(batch, issue)):
            return f"{issue.label} is not merged: {never}"
        batch = batch.but(issues=batch.issues | {issue.id: issue.but(task=issue.task.but(depends_on=()))})
    return refusal(batch, snapshot.config, command)


def release(app: Host, send: Callable[[Merge], None]) -> None:
    """Send each held acceptance whose parents are accepted, and drop any that no longer stands."""
    snapshot, held = app.client.snapshot, app.memory.held
    for subject, command in list(held.items()):
        if why := why_not(snapshot, command):
            del held[subject]
            app.say(f"Your acceptance is dropped: {why}", "warning")
        elif not awaited_parents(snapshot, snapshot.batch.issues[subject]):
            send(held.pop(subject))
