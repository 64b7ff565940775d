"""Which finished work is to be merged, and what holds it back."""

from collections import Counter

from paneward.core.config import Config
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch
from paneward.core.model.issue import Issue, Status
from paneward.core.rules.scheduling.graph import unmerged_ancestors, unmerged_parents, waves


def has_work_to_merge(issue: Issue) -> bool:
    branch = issue.branch
    return (
        issue.status is Status.COMPLETED
        and issue.checkout.start is not None
        and not (branch.merged or branch.unchanged)
    )


def why_never(batch: Batch, issue: Issue) -> str | None:
    """Why it is not merged even on a person's word."""
    branch = issue.branch
    if branch.is_deleted:
        return f"its branch was deleted; `git branch {branch.name} {(branch.head or '')[:12]}` brings it back"
    if branch.dropped:
        return f"it holds a commit that was taken off {batch.base} or a dependency; retry carries over only its own"
    rejected = next((parent for parent in unmerged_ancestors(batch, issue) if parent.branch.is_rejected), None)
    return (
        f"it holds the work of {rejected.label}, which was rejected; retry that, or reject this too"
        if rejected
        else None
    )


def needs_word(batch: Batch, issue: Issue) -> str | None:
    """Why it is merged only on a person's word, whatever `merge` is set to."""
    branch = issue.branch
    if branch.flags:
        return "it is flagged"
    if branch.was_unmerged:
        return "its merge was undone"
    if branch.head and branch.head == branch.rejected_head:
        return "it is the very commit that was rejected"
    if branch.failed_dependencies:
        return f"it was made without {', '.join(map(label, branch.failed_dependencies))}"
    flagged = next((parent for parent in unmerged_ancestors(batch, issue) if parent.branch.flags), None)
    return f"it builds on {flagged.label}, which is flagged" if flagged else None


def is_wanted(batch: Batch, config: Config, issue: Issue) -> bool:
    """Whether a task's branch is to be merged, now or once it is ready."""
    if batch.uses_github or not has_work_to_merge(issue):
        return False
    if issue.branch.merge_wanted:
        return why_never(batch, issue) is None
    # A commit newer than the evidence is checked by the queue, if there is a command to check it with.
    can_pass = batch.is_checked(issue) or bool(issue.evidence.checks and config.verify.commands)
    return config.merge == "auto" and can_pass and not (needs_word(batch, issue) or why_never(batch, issue))


def is_accepted(batch: Batch, config: Config, issue: Issue) -> bool:
    """Whether its branch or its pull request is on its way to the base."""
    pull = batch.pull_of(issue)
    return pull.merge_wanted is not None if pull else is_wanted(batch, config, issue)


def is_held_by_alert(issue: Issue) -> bool:
    """A red base is not the issue's fault, and an error that passes by itself is of a step that is tried again."""
    return issue.alert is not None and issue.alert.kind is not AlertKind.BASE and not issue.alert.passing


def turn_holders(batch: Batch, config: Config) -> list[Issue]:
    """The branches that were sent back and keep their turn. Otherwise the rounds could race for ever."""

    def is_coming_back(issue: Issue) -> bool:
        return not is_held_by_alert(issue) and (issue.is_busy or is_wanted(batch, config, issue))

    return [issue for issue in batch.issues.values() if issue.branch.has_turn and is_coming_back(issue)]


def share_files(one: Issue, other: Issue) -> bool:
    return not set(one.branch.files).isdisjoint(other.branch.files)


def ready(batch: Batch, config: Config) -> list[Issue]:
    """The task branches that can go into a candidate now, parents first."""
    wanted = [issue for issue in batch.issues.values() if is_wanted(batch, config, issue)]
    if not wanted:
        return []
    holders, taken = turn_holders(batch, config), dict[str, Issue]()
    clashes = Counter(name for clash in batch.forecast for name in clash.issues)
    for wave in waves(wanted):
        # The fewer others one clashes with, the earlier it goes, so that the fewest are sent back.
        for issue in sorted(wave, key=lambda issue: (not issue.branch.has_turn, clashes[issue.id])):
            is_at_rest = issue.branch.head and not (issue.is_busy or issue.branch.may_change or is_held_by_alert(issue))
            has_parents = all(parent.id in taken for parent in unmerged_parents(batch, issue))
            is_its_turn = issue.branch.has_turn or not any(share_files(issue, holder) for holder in holders)
            if is_at_rest and has_parents and is_its_turn:
                taken[issue.id] = issue
    return list(taken.values())


def why_waiting(batch: Batch, config: Config, issue: Issue) -> str | None:
    """What a wanted merge waits for, other than the queue's own work."""
    if parents := unmerged_parents(batch, issue):
        return f"it waits for {parents[0].label}, whose work it holds"
    if holder := next((h for h in turn_holders(batch, config) if h.id != issue.id and share_files(issue, h)), None):
        return f"it waits for {holder.label}, whose agent is at work on the same files"
    red = batch.queue.red_base
    return f"{batch.base} fails by itself: {red.problem}" if red and issue.branch.head in red.tried else None
