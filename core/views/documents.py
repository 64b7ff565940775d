"""The parts of the public JSON that `status` and `report` share. Keys may be added, never changed."""

from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.issue import Issue
from paneward.core.views import usage
from paneward.core.views.delivery import status_of

Document = dict[str, object]


def of_work(batch: Batch, config: Config, issue: Issue) -> Document:
    """What is known of an issue's finished work."""
    status, verdict = status_of(batch, config, issue), issue.verdict
    review = verdict and {
        "verdict": verdict.verdict,
        "text": verdict.text,
        "rounds": verdict.rounds,
        "usage": usage.as_json(batch.review_usage(issue)),
    }
    return {
        "flags": [{"kind": flag.kind, "text": flag.text, "detail": flag.detail or None} for flag in issue.branch.flags],
        "tested": issue.tested,
        "review": review,
        "delivery": {"state": status.fate, "reason": status.text or None},
    }
