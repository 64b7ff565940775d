"""What it means when a task, read again, is no longer as it was planned or as its agent got it."""

import difflib
import re

from paneward.core.model.alert import AlertKind
from paneward.core.model.batch import Batch, Current, Outside
from paneward.core.model.errors import UserError
from paneward.core.model.evidence import Evidence
from paneward.core.model.forge import IssueState
from paneward.core.model.issue import Dependency, Issue, Status, Task, TextVersion
from paneward.core.model.jobs import Purpose
from paneward.core.rules.lifecycle import alerts, transitions
from paneward.core.rules.merging import delivery, sending_back
from paneward.core.rules.scheduling import agent_choice
from paneward.core.rules.scheduling.graph import unmet, waves
from paneward.core.rules.transaction import Transaction

MOST_EDITS = 5
"""In one attempt. Beyond that, its agent may be who edits it."""
EDITED = "The task was edited while you worked on it. Bring your work into line with it."


def is_unaccepted(batch: Batch, issue: Issue, current: Current) -> bool:
    """Whether a stranger has changed what the agent would be told, since the batch took it."""
    accepted = issue.accepted or TextVersion(issue.task.digest, batch.created_at)
    is_edited = current.is_by_stranger and accepted.digest not in ("", current.task.digest)
    return is_edited or current.stranger_wrote_at > accepted.at


def _changes(before: str, after: str) -> list[str]:
    lines = difflib.unified_diff(before.splitlines()[:2000], after.splitlines()[:2000], n=0, lineterm="")
    return [line for line in list(lines)[2:] if not line.startswith("@@")]


def is_edited(batch: Batch, issue: Issue, before: str, current: Current) -> bool:
    """Whether it now asks for something else. A ticked box or a new comment does not, nor what a stranger wrote."""
    if current.state is not IssueState.OPEN or is_unaccepted(batch, issue, current):
        return False
    old, new = (re.sub(r"\[[xX]\]", "[ ]", text).split() for text in (issue.session.new_text or before, current.text))
    # An issue's text holds its comments. A running feature's new boxes are asked for by its checks.
    is_all_asked = not issue.task.digest or (issue.is_final and not batch.takes_issues)
    return old != new and (is_all_asked or issue.task.digest != current.task.digest)


def unseen_edit(batch: Batch, issue: Issue, before: str | None, current: Current | None) -> str:
    """The first lines that have changed since its agent got `before`; "" if it asks for the same."""
    # With no worktree, the agent itself edits the user's files.
    if before is None or current is None or not issue.checkout.start or not is_edited(batch, issue, before, current):
        return ""
    changes = [line[:200] for line in _changes(issue.session.new_text or before, current.text)]
    return "\n".join([*changes[:12], "…"] if len(changes) > 12 else changes) or "…"


def tell_of_edit(tx: Transaction, issue: Issue, before: str, current: Current) -> None:
    changes = "\n".join(_changes(before, current.text))
    request = f"{EDITED}\n\nWhat changed:\n\n{changes[:20_000]}\n\nThe task now reads:\n\n{current.text}"
    issue = issue.with_session(new_text=current.text).with_tries(task_edits=issue.tries.task_edits + 1, reminders=0)
    issue = issue.but(task=issue.task.but(title=current.task.title, digest=current.task.digest), review=None)
    issue = issue.but(accepted=issue.accepted and issue.accepted.but(digest=current.task.digest), evidence=Evidence())
    issue = issue.but(unseen_edit="")
    if issue.tries.task_edits > MOST_EDITS:
        reason = f"its task was edited {MOST_EDITS} times while it ran, perhaps by its own agent; retry to go on"
        alerts.raise_alert(
            tx,
            transitions.park(tx, issue.with_tries(task_edits=0).with_session(note=request)),
            AlertKind.CHANGED,
            reason,
            changes,
        )
        return
    then = ", and the work then needs a new approval" if issue.approval else ""
    tx.log(issue.id, f"its task was edited after its agent read it; the change goes to the agent{then}")
    if issue.is_final:
        sending_back.start_round(tx, delivery.withdraw(tx, issue), "its task was edited", request)
    else:
        transitions.restart(tx, issue, transitions.first_job(tx, issue, Purpose.FIX, request))


def ask(tx: Transaction, issue: Issue, before: str, current: Current) -> None:
    new = f"{current.task.title}\n{current.text}"
    # With no difference it came back to the batch, so the older text is gone.
    changes = _changes(f"{issue.title}\n{before}", new) or [f"+{line}" for line in new.splitlines()]
    if len(changes) > 19:
        changes[19:] = [f"… and {len(changes) - 19} more lines, at {issue.task.source}"]
    reason = "someone with no write access changed its text after the batch took it; read it, then retry to go on"
    issue = transitions.park(
        tx, issue.but(unaccepted=TextVersion(current.task.digest, max(tx.now, current.stranger_wrote_at)))
    )
    alerts.raise_alert(tx, issue, AlertKind.CHANGED, reason, "\n".join(changes))


def accept(issue: Issue) -> Issue:
    return issue.but(accepted=issue.unaccepted or issue.accepted, unaccepted=None)


def ended(tx: Transaction, issue: Issue, state: IssueState) -> None:
    if state is IssueState.CLOSED:
        transitions.complete(tx, issue, "its task was marked done while it waited")
    else:
        transitions.fail(tx, issue, "its task was dropped while it waited")


def unreadable(tx: Transaction, issue_id: str, why: str) -> None:
    alerts.raise_alert(tx, transitions.park(tx, tx.batch.issues[issue_id]), AlertKind.ERROR, why)


def take_dependencies(tx: Transaction, issue: Issue, depends_on: tuple[Dependency, ...]) -> bool:
    """Give a blocked issue its present dependencies. Returns whether they differ. Raises UserError for a cycle."""
    is_handed_on = any(each.is_handed_on for each in issue.task.depends_on)
    if issue.status is not Status.BLOCKED or is_handed_on or depends_on == issue.task.depends_on:
        return False
    issue = tx.put(issue.but(task=issue.task.but(depends_on=depends_on)))
    waves(tx.batch.issues.values())
    _note_outside(tx, issue)
    tx.log(issue.id, "the task has changed since it was planned: its dependencies")
    return True


def _note_outside(tx: Transaction, issue: Issue) -> None:
    batch = tx.batch
    names = (d.id for d in issue.task.depends_on if d.id not in batch.issues and d.id not in batch.outside)
    tx.change(outside=batch.outside | dict.fromkeys(names, Outside()))


def changed(tx: Transaction, issue: Issue, task: Task, *, has_new_text: bool) -> None:
    """Take the task as it is now, and begin its dispatch again."""
    was, batch = issue.task, tx.batch
    issue = issue.but(task=task, accepted=issue.accepted and issue.accepted.but(digest=task.digest))
    try:
        waves({**batch.issues, issue.id: issue}.values())
    except UserError as error:
        alerts.raise_alert(tx, transitions.park(tx, issue.but(task=was)), AlertKind.ERROR, f"its task changed: {error}")
        return
    parts = {"text": has_new_text, "title": task.title != was.title, "dependencies": task.depends_on != was.depends_on}
    parts |= {"agent or model": task.choice != was.choice}
    if what := [name for name, differs in parts.items() if differs]:
        tx.log(issue.id, f"the task has changed since it was planned: its {', '.join(what)}")
    for warning in agent_choice.warnings(batch, tx.config, [issue] if task.choice != was.choice else []):
        tx.log(issue.id, warning)
    _note_outside(tx, issue)
    if unmet(tx.batch, tx.config, issue) or task.choice != was.choice:  # The scheduler decides afresh.
        issue = transitions.rest(tx, issue.with_tries(attempt=issue.tries.attempt - 1))
        transitions.requeue(tx, issue, issue.session.note)
    else:
        transitions.renew_job(tx, issue)
