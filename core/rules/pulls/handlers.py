"""What paneward does in each situation. Every situation has a handler."""

from collections.abc import Callable

from paneward.core.model.assignment import label
from paneward.core.model.delivery import Merged
from paneward.core.model.jobs import MarkReady, Unlabel
from paneward.core.model.pull_request import Owner, Situation
from paneward.core.rules.lifecycle import transitions
from paneward.core.rules.merging import delivery
from paneward.core.rules.pulls import merging
from paneward.core.rules.pulls.case import PullCase
from paneward.core.rules.pulls.classifier import human_labels
from paneward.core.rules.pulls.fix_requests import hand_back
from paneward.core.rules.pulls.reviewing import ask_for_review


def _close_out(case: PullCase) -> None:
    tx, facts = case.tx, case.facts
    if case.pull.closed_out:
        return
    is_merged, may_act = case.standing.situation is Situation.MERGED, case.may_act or case.pull.looked_after
    case.pull = case.pull.but(closed_out=True, last_refusal="")
    delivery.withdraw(tx, case.work)
    issue = case.issue
    if is_merged and (may_act or issue):
        tx.hook("merged", case.pull.issue, PANEWARD_PR=str(facts.number), PANEWARD_PR_URL=facts.url)
    if issue and issue.is_final and issue.branch.pull == facts.number:
        if is_merged:
            at = issue.merged.at if issue.merged else None  # A poll of the issue may have shown it first.
            issue = delivery.merged(tx, issue, Merged(facts.head, facts.merge_commit, at or tx.now))
        transitions.rest(tx, issue, graceful=False)
    if review := tx.batch.reviews.get(case.pull.review_id):
        transitions.rest(tx, review, graceful=False)
    if (labels := human_labels(facts, case.config, case.forge)) and may_act:
        case.pull = case.pull.but(job=Unlabel(tx.token(), labels))


def _blocked(case: PullCase) -> None:
    if not case.pull.labelled:
        case.then(Owner.PERSON, "look into it, then retry")


def _agent_at_work(case: PullCase) -> None:
    if case.issue and case.issue.alert:
        case.then(Owner.PERSON, f"answer the {case.issue.alert.kind} alert of {case.issue.label}")


def _finished_draft(case: PullCase) -> None:
    drafted_by = case.facts.drafted_by
    if case.issue and case.issue.branch.failed_dependencies:
        failed = ", ".join(map(label, case.issue.branch.failed_dependencies))
        case.then(Owner.PERSON, f"made without {failed}, so it stays a draft; merge it by hand")
    elif not (case.is_agents and (drafted_by is None or case.forge.is_coding_bot(drafted_by))):
        return
    elif not case.has_asked("ready"):
        case.note_request("ready")
        case.do(MarkReady(case.tx.token()), "mark it ready for review")
    elif case.pull.last_refusal:
        case.needs_person = f"it could not be marked ready: {case.pull.last_refusal}"


def _draft(case: PullCase) -> None:
    if case.forge.is_coding_bot(case.facts.author):
        case.then(Owner.AGENT, f"wait for {case.forge.bot_name}")


def _wait(_case: PullCase) -> None:
    """Only its clock runs."""


HANDLERS: dict[Situation, Callable[[PullCase], None]] = {
    Situation.MERGED: _close_out,
    Situation.CLOSED: _close_out,
    Situation.LABELLED: _blocked,
    Situation.AGENT_AT_WORK: _agent_at_work,
    Situation.CONFLICTS: hand_back,
    Situation.CI_FAILED: hand_back,
    Situation.CHANGES_WANTED: hand_back,
    Situation.FINISHED_DRAFT: _finished_draft,
    Situation.DRAFT: _draft,
    Situation.READY: merging.when_allowed,
    Situation.AWAITS_CI: _wait,
    Situation.AWAITS_MERGEABILITY: _wait,
    Situation.AWAITS_REVIEW: ask_for_review,
}
