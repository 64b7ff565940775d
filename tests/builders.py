"""Issues for tests, with the fields of their parts given side by side."""

import re

from paneward.core.model.activity import Verifying, Working
from paneward.core.model.delivery import Approval, Approved, Approver, AwaitingReview, Unfinished
from paneward.core.model.evidence import Evidence
from paneward.core.model.issue import Issue, Status, Task

PARTS = ("task", "tries", "checkout", "branch", "session")
SHORT = {"session": ("session", "id"), "branch": ("branch", "name"), "worktree": ("checkout", "path")}


def changed(issue, **fields):
    for name, value in fields.items():
        owners = (part for part in PARTS if name in getattr(issue, part).__struct_fields__)
        if name == "evidence":
            issue = issue.but(evidence=Evidence(value, commands=tuple(re.findall("`(.*)` passed", "\n".join(value)))))
        elif name == "merged":
            issue = issue.but(delivery=value)
        elif name == "run":
            kind = issue.activity if isinstance(issue.activity, Working | Verifying) else Working(value)
            issue = issue.but(activity=kind.but(run=value))
        elif name in SHORT or name not in issue.__struct_fields__:
            part, field = SHORT.get(name) or (next(owners), name)
            issue = issue.but(**{part: getattr(issue, part).but(**{field: value})})
        else:
            issue = issue.but(**{name: value})
    if "evidence" in fields:  # It is of the head.
        head = issue.merged.head if issue.merged else issue.branch.head or "h"
        issue = issue.with_branch(head=issue.branch.head or head).but(evidence=issue.evidence.but(commit=head))
    if issue.status is Status.COMPLETED and issue.branch.head and issue.delivery == Unfinished():
        issue = issue.but(delivery=AwaitingReview())
    return issue


def approved(issue, by=Approver.PERSON):
    branch = issue.branch
    return issue.but(delivery=Approved(Approval(branch.head, branch.own_base, branch.flags, by)))


def make_issue(issue_id, title="", **fields):
    return changed(Issue(issue_id, Task(title)), **fields)
