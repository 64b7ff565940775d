"""The description of a pull request that paneward opens."""

from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch
from paneward.core.model.issue import Issue


def pull_body(batch: Batch, issue: Issue) -> str:
    lines = [f"Closes #{issue.id}", ""]
    parents = (batch.issues.get(dependency.id) for dependency in issue.task.depends_on)
    for parent in parents:
        if (
            parent
            and parent.id not in issue.branch.failed_dependencies
            and not parent.branch.merged
            and parent.checkout.start
        ):
            name = (
                f"#{parent.branch.pull} (for {parent.label})" if parent.branch.pull else f"the work on {parent.label}"
            )
            lines.append(f"- Builds on {name}, which must be merged first.")
    lines += [
        f"- Made without {label(parent)}, which failed. Merge it only by hand."
        for parent in issue.branch.failed_dependencies
    ]
    lines += [f"- Checked: {item}." for item in issue.evidence.checks] or ["- Unchecked: no check is set."]
    return "\n".join(lines)
