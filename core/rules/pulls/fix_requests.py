"""Sending a conflict, failing checks or a review back: to the agent's own session if it is here, else by a comment."""

from paneward.core.model.forge import BotWork
from paneward.core.model.issue import Issue, Status
from paneward.core.model.jobs import HandBack, ReadDetails
from paneward.core.model.pull_request import Owner, Situation
from paneward.core.rules.lifecycle import prompts
from paneward.core.rules.merging.sending_back import send_back, take_round
from paneward.core.rules.pulls.case import PullCase
from paneward.core.rules.pulls.comments import fenced


def hand_back(case: PullCase) -> None:
    if case.local and case.local.status is Status.COMPLETED:
        _to_its_agent(case, case.local)
    else:
        _by_comment(case)


def _to_its_agent(case: PullCase, issue: Issue) -> None:
    tx, facts, problem = case.tx, case.facts, case.standing.situation
    if case.has_asked(problem):
        case.needs_person = f"{case.standing.reason}, and its agent's fix round changed nothing"
        case.then(Owner.PERSON, "look into it, then retry")
        return
    case.note_request(problem)
    if problem is Situation.CONFLICTS:
        base = (f"{tx.batch.remote}/{facts.base_branch}",)
        request = f"Pull request #{facts.number} conflicts. {prompts.resolve(base)}"
        send_back(tx, issue, case.standing.reason, request, merges=base)
    else:
        case.do(ReadDetails(tx.token(), _request(case)), f"have its agent {case.standing.next}")


def _by_comment(case: PullCase) -> None:
    problem, task, author = case.standing.situation, case.standing.next, case.facts.author
    if not case.has_asked(problem):
        if take_round(case.tx, case.work, case.standing.reason):
            to = case.forge.mention(author)
            key, text = case.note_request(problem), f"{to} {_request(case)}"
            job = HandBack(case.tx.token(), key, text, with_details=problem is not Situation.CONFLICTS)
            case.do(job, f"comment, asking {to} to {task}")
    elif case.pull.last_refusal:
        case.needs_person = f"{case.standing.reason}, and its author could not be told: {case.pull.last_refusal}"
        case.then(Owner.PERSON, "look into it, then retry")
    elif case.facts.bot_work is BotWork.FAILED:
        case.needs_person = f"{case.standing.reason}, and {case.forge.bot_name} stopped with an error"
        case.then(Owner.PERSON, "look into it, then retry")
    elif case.forge.is_coding_bot(author):
        case.then(Owner.AGENT, f"wait for {case.forge.bot_name} to {task}")
    else:
        case.then(Owner.PERSON, f"its author must {task}")


def _request(case: PullCase) -> str:
    facts, verdict = case.facts, case.pull.agent_review
    if case.standing.situation is Situation.CONFLICTS:
        return f"This branch conflicts with `{facts.base_branch}`. Please merge that in and resolve the conflicts."
    if case.standing.situation is Situation.CI_FAILED:
        return f"CI failed on pull request #{facts.number}, at {facts.head[:7]}. Please fix the failing checks."
    wishes = verdict.text if verdict and verdict.head in case.heads else ""
    return f"A review of pull request #{facts.number} asks for changes. Please address it.\n\n{fenced(wishes)}".strip()
