"""What paneward writes about a pull request, on the forge and to its agent."""

import re

from paneward.core.config import PullsConfig
from paneward.core.model.forge import FailedCheck, PullDetails
from paneward.core.model.text import one_line, plain, tail
from paneward.core.rules.pulls.classifier import is_trusted


def blocked_comment(why: str, human_label: str) -> str:
    return (
        f"This pull request needs a person: {why.rstrip('.')}.\n\n"
        f"paneward leaves it alone until the `{human_label}` label is removed."
    )


def details_text(details: PullDetails, config: PullsConfig, *, with_checks: bool) -> str:
    """Failing checks, or else open review threads. Nothing that a stranger wrote is in it."""
    if with_checks:
        parts = [_failure(check) for check in details.checks]
    else:
        parts = [
            f"{remark.author}{remark.place and ' on ' + one_line(remark.place)}:\n\n{fenced(plain(remark.text))}"
            for remark in details.remarks
            if is_trusted(remark.author, remark.can_push, remark.is_bot, config)
        ]
    return "\n\n".join(part.strip() for part in parts[:40])[:50_000]


def _failure(check: FailedCheck) -> str:
    parts = [f"{one_line(check.name)} {check.url}", fenced(tail(check.output, 60)), fenced(check.log)]
    return "\n\n".join(filter(None, parts))


def fenced(text: str) -> str:
    """So that quoted text mentions nobody and closes no issue."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.strip()}\n{fence}" if text.strip() else ""
