"""What paneward does in each situation. Every situation has a handler."""

from collections.abc import Callable
from pathlib import PurePosixPath

from paneward.core.model.durations import counted
from paneward.core.model.issue import Issue, Merged, Phase, Role, Status, label
from paneward.core.model.jobs import AskReview, HandBack, MarkReady, Purpose, ReadDetails, Restack, Unlabel
from paneward.core.model.pull_request import Owner, Situation
from paneward.core.rules import moves, prompts, stack
from paneward.core.rules.pulls import escalation, merging
from paneward.core.rules.pulls.case import Case
from paneward.core.rules.pulls.classifier import agent_approves, human_labels, is_copilot, opinions


def restack(case: Case) -> bool:
    """Before anything else, since a parent's squash shows as a conflict that is not one."""
    issue = case.local
    if (
        issue is None
        or case.context.agent_at_work
        or issue.alert
        or not stack.news_from_parents(case.turn.batch, issue)
    ):
        return False
    case.turn.put(issue.but(job=Restack(case.turn.token())))
    case.then(Owner.PANEWARD, "bring it up to date with its dependencies")
    return True


def _close_out(case: Case) -> None:
    turn, facts, issue = case.turn, case.facts, case.issue
    if case.pull.closed_out:
        return
    is_merged = case.standing.situation is Situation.MERGED
    case.pull = case.pull.but(closed_out=is_merged, merge_wanted=None)  # A closed one may be reopened.
    if is_merged:
        turn.hook("merged", case.pull.issue, PANEWARD_PR=str(facts.number), PANEWARD_PR_URL=facts.url)
    if issue and issue.is_final:
        issue = issue.but(merged=Merged(facts.head, facts.merge_commit)) if is_merged else issue
        moves.rest(turn, issue, graceful=False)
    if review := turn.batch.issues.get(f"review-{facts.number}"):
        moves.rest(turn, review, graceful=False)
    if (labels := human_labels(facts, case.config)) and case.may_act:
        case.pull = case.pull.but(job=Unlabel(turn.token(), labels))


def _blocked(case: Case) -> None:
    case.needs_person = case.standing.reason
    if not case.pull.labelled:
        case.then(Owner.PERSON, "look into it, then retry")


def _agent_at_work(case: Case) -> None:
    if case.issue and case.issue.alert:
        case.then(Owner.PERSON, f"answer the {case.issue.alert.kind} alert of {case.issue.label}")


def _wait(case: Case) -> None:
    if case.standing.situation is Situation.DRAFT and is_copilot(case.facts.author):
        case.then(Owner.AGENT, "wait for Copilot")


def _hand_back(case: Case) -> None:
    """To its own agent's session if that is here, else by a comment."""
    turn, facts, problem = case.turn, case.facts, case.standing.situation
    issue = case.local if case.local and case.local.status is Status.COMPLETED else None
    if not (issue or is_copilot(facts.author)):
        case.then(Owner.PERSON, f"its author must {case.standing.next}")
    if case.has_asked(problem):
        if issue:
            case.needs_person = f"{case.standing.reason}, and its agent's fix round changed nothing"
            case.then(Owner.PERSON, "look into it, then retry")
        return
    if case.pull.fix_rounds >= case.config.fix_rounds:
        escalation.block(case, f"{case.standing.reason}, after {counted(case.pull.fix_rounds, 'fix round')}")
        return
    key, request = case.note_request(problem), _request(case)
    case.pull = case.pull.but(fix_rounds=case.pull.fix_rounds + 1)
    if issue is None:
        to = "@copilot" if is_copilot(facts.author) else f"@{facts.author}"
        job = HandBack(turn.token(), key, f"{to} {request}", with_details=problem is not Situation.CONFLICTS)
        case.do(job, f"comment, asking {to} to {case.standing.next.removeprefix('its author must ')}")
    elif problem is Situation.CONFLICTS:
        base = f"{turn.batch.remote}/{facts.base_branch}"
        moves.start_fix(turn, issue, f"Pull request #{facts.number} conflicts. {prompts.resolve((base,))}", (base,))
    else:
        case.do(ReadDetails(turn.token(), request), f"have its agent {case.standing.next}")


def _request(case: Case) -> str:
    facts, verdict = case.facts, case.pull.agent_review
    if case.standing.situation is Situation.CONFLICTS:
        return f"This branch conflicts with `{facts.base_branch}`. Please merge that in and resolve the conflicts."
    if case.standing.situation is Situation.CI_FAILED:
        return f"CI failed on pull request #{facts.number}, at {facts.head[:7]}. Please fix the failing checks."
    wishes = f"\n\n{verdict.text}" if verdict and verdict.head in case.heads and not verdict.approved else ""
    return f"A review of pull request #{facts.number} asks for changes. Please address it.{wishes}"


def _finished_draft(case: Case) -> None:
    facts = case.facts
    if case.issue and case.issue.without:
        failed = ", ".join(map(label, case.issue.without))
        case.then(Owner.PERSON, f"made without {failed}, so it stays a draft; merge it by hand")
    elif case.is_agents and (facts.drafted_by is None or is_copilot(facts.drafted_by)) and not case.has_asked("ready"):
        case.note_request("ready")
        case.do(MarkReady(case.turn.token()), "mark it ready for review")


def _ask_for_review(case: Case) -> None:
    facts, config = case.facts, case.config
    if config.review_agent and not agent_approves(facts, case.context):
        _run_review_agent(case)
        return
    earlier = [r.author for r in opinions(facts, config) if not r.is_bot and r.commit not in case.heads]
    known = {login.lower() for login in (facts.author, *facts.requested)}
    known |= {review.author.lower() for review in opinions(facts, config) if review.commit in case.heads}
    wanted = dict.fromkeys(login.removeprefix("@") for login in (*config.reviewers, *earlier))
    logins = tuple(login for login in wanted if login.lower() not in known)
    if logins and not case.has_asked("review"):
        case.note_request("review")
        case.do(AskReview(case.turn.token(), logins), f"ask {', '.join(logins)} for a review")
    elif not facts.requested:
        why = case.pull.last_refusal if logins and case.pull.last_refusal else "there is nobody to ask (prs.reviewers)"
        case.needs_person = f"{case.standing.reason}; {why}"
        case.then(Owner.PERSON, "find a reviewer" if facts.review_required else "review it, and merge it by hand")


def _run_review_agent(case: Case) -> None:
    turn, facts = case.turn, case.facts
    review_id = f"review-{facts.number}"
    review = turn.batch.issues.get(review_id)
    if review and review.phase is Phase.PARKED and review.head in case.heads:
        case.then(Owner.PERSON, "the review agent broke; retry its alert")
        return
    case.then(Owner.AGENT, "wait for the review agent")
    if review and review.phase and review.head in case.heads:
        return
    if case.has_asked("review agent"):
        case.then(Owner.PERSON, "review it, and merge it by hand")
        return
    case.note_request("review agent")
    request = prompts.review_request(facts, f"{turn.batch.remote}/{facts.base_branch}")
    review = Issue(
        review_id,
        f"Review of PR #{facts.number}",
        facts.url,
        role=Role.REVIEW,
        status=Status.COMPLETED,
        note=request,
        head=facts.head,
        # One for each head, so that nothing a reviewer left behind is ever overwritten.
        worktree=str(PurePosixPath(turn.batch.worktrees, f"{review_id}-{facts.head[:7]}")),
        endings=moves.end_agent(turn, review).endings if review else (),
    )
    moves.begin(turn, review, moves.first_job(turn, review, Purpose.REVIEW, request))


HANDLERS: dict[Situation, Callable[[Case], None]] = {
    Situation.MERGED: _close_out,
    Situation.CLOSED: _close_out,
    Situation.LABELLED: _blocked,
    Situation.AGENT_AT_WORK: _agent_at_work,
    Situation.CONFLICTS: _hand_back,
    Situation.CI_FAILED: _hand_back,
    Situation.CHANGES_WANTED: _hand_back,
    Situation.FINISHED_DRAFT: _finished_draft,
    Situation.DRAFT: _wait,
    Situation.READY: merging.when_allowed,
    Situation.AWAITS_CI: _wait,
    Situation.AWAITS_MERGEABILITY: _wait,
    Situation.AWAITS_REVIEW: _ask_for_review,
}
