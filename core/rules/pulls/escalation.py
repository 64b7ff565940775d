"""Handing a pull request to a person, and taking it back."""

from paneward.core.model.durations import counted
from paneward.core.model.jobs import Escalate
from paneward.core.model.pull_request import PullRequest, PullState, Situation
from paneward.core.rules.pulls.case import PullCase
from paneward.core.rules.pulls.classifier import standing
from paneward.core.rules.pulls.comments import blocked_comment


def block(case: PullCase, why: str) -> None:
    """The label, one comment and an alert."""
    tx, count = case.tx, case.pull.escalations + 1
    job = Escalate(tx.token(), f"blocked:{case.facts.head}:{count}", blocked_comment(why, case.config.human_label))
    case.pull = case.pull.but(
        job=job, blocked_for=why, escalations=count, since=tx.now, timed_state=PullState.BLOCKED, merge_wanted=None
    )
    case.standing = standing(Situation.LABELLED, why)
    case.needs_person = why


def take_fix_round(case: PullCase, problem: str) -> bool:
    """Or block it, if none is left."""
    used = case.pull.fix_rounds
    if used >= case.config.fix_rounds:
        block(case, f"{problem}, after {counted(used, 'fix round')}")
        return False
    case.pull = case.pull.but(fix_rounds=used + 1)
    return True


def reset(pull: PullRequest, now: float) -> PullRequest:
    return pull.but(
        blocked_for=None,
        labelled=False,
        fix_rounds=0,
        merge_attempts=0,
        last_refusal="",
        requests=(),
        escalations=pull.escalations + 1,
        since=now,
        timed_state=None,
        alert=None,
    )
