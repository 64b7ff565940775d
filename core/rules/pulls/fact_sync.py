"""What a pull request's fresh facts change in paneward's record of it."""

from paneward.core.model.delivery import approval_of
from paneward.core.model.forge import Mergeable, PullFacts, PullStatus
from paneward.core.model.jobs import MergePull, Restack
from paneward.core.model.pull_request import PullRequest
from paneward.core.rules.merging import delivery
from paneward.core.rules.pulls import escalation, refresh
from paneward.core.rules.pulls.classifier import human_labels
from paneward.core.rules.transaction import Transaction

WRITE_SHOWS_WITHIN = 120.0


def are_out_of_date(tx: Transaction, pull: PullRequest, facts: PullFacts) -> bool:
    """A write of paneward's is under way, or the forge does not show it yet."""
    if pull.job:
        return True
    if facts.status is not PullStatus.OPEN:
        return False
    issue = tx.batch.issue_of(pull)
    # Its push would pass for someone else's.
    if pull.facts and issue and isinstance(issue.job, Restack) and not issue.fault:
        return True
    if facts.mergeable is Mergeable.CONFLICTS and _is_merging_below(tx, pull):
        return True
    is_recent = pull.pushed_at is not None and 0 <= tx.now - pull.pushed_at < WRITE_SHOWS_WITHIN
    return is_recent and pull.facts is not None and facts.head == pull.facts.head and not facts.in_queue


def _is_merging_below(tx: Transaction, pull: PullRequest) -> bool:
    """Whether a dependency may be squashed already, which shows as a conflict that is none until that is known."""
    below = (tx.batch.pulls.get(number) for number in refresh.pulls_below(tx.batch, [pull.number]))
    return any(parent and (isinstance(parent.job, MergePull) or parent.pushed_at is not None) for parent in below)


def notice(tx: Transaction, pull: PullRequest, facts: PullFacts) -> PullRequest:
    old = pull.facts
    if old and (old.head, old.mergeable, facts.mergeable) == (facts.head, Mergeable.CONFLICTS, Mergeable.UNKNOWN):
        facts = facts.but(mergeable=Mergeable.CONFLICTS)  # A forge forgets it whenever the base moves.
    if facts.head == pull.outdated_head:
        facts = facts.but(behind=True)
    pull = _see_label(tx, _see_head(tx, pull, facts), facts)
    return pull.but(facts=facts, closed_out=pull.closed_out and old is not None and old.status is facts.status)


def _see_head(tx: Transaction, pull: PullRequest, facts: PullFacts) -> PullRequest:
    if pull.facts is None:
        return pull.but(head_seen_at=min(tx.now, max(facts.head_at, facts.created_at)))
    old = pull.facts.head
    if facts.head != old:
        by_forge = pull.updated_to is None and len(facts.head_parents) == 2 and facts.head_parents[0] == old
        if pull.updating == old and (by_forge or facts.head == pull.updated_to):
            pull = pull.but(head_seen_at=tx.now, same_heads=(*pull.same_heads, old))
        else:
            pull = pull.but(head_seen_at=tx.now, same_heads=())
            approval = approval_of(tx.batch.deliverable(pull).delivery)
            if approval and approval.head != facts.head:
                pull = _withdraw(tx, pull, has_changed=True)
    elif pull.updating and not pull.updated_to:
        why = f"{tx.batch.forge.name} did not update its branch"
        pull = pull.but(merge_attempts=pull.merge_attempts + 1, last_refusal=why)
    return pull.but(updating=None, updated_to=None, pushed_at=None)


def _withdraw(tx: Transaction, pull: PullRequest, *, has_changed: bool) -> PullRequest:
    delivery.withdraw(tx, tx.batch.deliverable(tx.put_pull(pull)), has_changed=has_changed)
    return tx.batch.pulls[pull.number]


def _see_label(tx: Transaction, pull: PullRequest, facts: PullFacts) -> PullRequest:
    if human_labels(facts, tx.config.prs, tx.batch.forge):
        # A label that is added after `paneward merge` is the later word.
        return pull if pull.labelled else _withdraw(tx, pull.but(labelled=True), has_changed=False)
    if pull.labelled and facts.status is PullStatus.OPEN:
        tx.log(pull, "its label was removed; its counts and its clock start again")
        return escalation.reset(tx, pull)
    return pull
