"""What depends on what, and the order that follows from it."""

from collections import defaultdict
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from paneward.core.config import Config
from paneward.core.model.assignment import label
from paneward.core.model.batch import Batch
from paneward.core.model.errors import UserError
from paneward.core.model.forge import IssueState
from paneward.core.model.issue import Issue, Status


def waves(issues: Iterable[Issue]) -> list[list[Issue]]:
    """Each wave depends only on earlier ones. Dependencies outside `issues` are ignored."""
    by_id = {issue.id: issue for issue in issues}
    position = {issue_id: index for index, issue_id in enumerate(by_id)}
    sorter = TopologicalSorter({i.id: [d.id for d in i.task.depends_on if d.id in by_id] for i in by_id.values()})
    try:
        sorter.prepare()
    except CycleError as error:
        path = " → ".join(map(label, reversed(error.args[1])))
        raise UserError(f"dependency cycle: {path}; remove one of these dependencies") from None
    found = []
    while ready := sorter.get_ready():
        found.append([by_id[issue_id] for issue_id in sorted(ready, key=position.__getitem__)])
        sorter.done(*ready)
    return found


def chain_lengths(issues: Iterable[Issue]) -> dict[str, int]:
    """For each issue, the length of the longest chain that it heads."""
    lengths: dict[str, int] = {}
    for wave in reversed(waves(issues)):
        for issue in wave:
            own = lengths.setdefault(issue.id, 1)
            for dependency in issue.task.depends_on:
                lengths[dependency.id] = max(lengths.get(dependency.id, 1), own + 1)
    return lengths


def urgencies(batch: Batch) -> dict[str, tuple[int, int]]:
    """For each issue that an urgent one waits on, the greatest rank and priority among them and its own."""
    found: dict[str, tuple[int, int]] = {}
    for issue in batch.issues.values():
        if issue.status is Status.BLOCKED and (urgency := (issue.rank, issue.task.priority)) > (0, 0):
            for parent in unmerged_ancestors(batch, issue):
                found[parent.id] = max(urgency, found.get(parent.id, (parent.rank, parent.task.priority)))
    return found


def dependents(batch: Batch) -> dict[str, list[str]]:
    """For each id, the issues that depend on it directly."""
    children = defaultdict(list)
    for issue in batch.issues.values():
        for dependency in issue.task.depends_on:
            children[dependency.id].append(issue.id)
    return children


def descendants(children: dict[str, list[str]], issue_id: str) -> list[str]:
    found: dict[str, None] = {}
    frontier = [issue_id]
    for parent in frontier:
        for child in children.get(parent, ()):
            if child not in found:
                found[child] = None
                frontier.append(child)
    return list(found)


def unmet(batch: Batch, config: Config, issue: Issue) -> list[str]:
    """The ids that keep an issue blocked."""
    hold = config.on_dependency_failure == "hold"

    def is_met(dependency: str) -> bool:
        if parent := batch.issues.get(dependency):
            return parent.status is Status.COMPLETED or (
                parent.status is Status.FAILED and not (hold or parent.is_rejected)
            )
        return dependency in batch.outside and batch.outside[dependency].is_met

    direct = [dependency.id for dependency in issue.task.depends_on if not is_met(dependency.id)]
    return direct or [parent.id for parent in unmerged_ancestors(batch, issue) if parent.is_rejected]


def blocked_from_outside(batch: Batch) -> list[Issue]:
    """The issues that wait on something which the batch itself will never finish."""
    unmet_ids = {ref for ref, outside in batch.outside.items() if not outside.is_met}
    blocked = (issue for issue in batch.issues.values() if unmet_ids and issue.status is Status.BLOCKED)
    return [issue for issue in blocked if any(each.id in unmet_ids for each in issue.task.depends_on)]


def waits_on(batch: Batch, config: Config, issue: Issue) -> str:
    """Such as "#7, #9 (open, outside the batch)"; "" unless it is blocked."""

    def name(dependency: str) -> str:
        if parent := batch.issues.get(dependency):
            if parent.status is not Status.FAILED:
                return parent.label
            return f"{parent.label} ({'rejected' if parent.is_rejected else 'failed'})"
        state = batch.outside[dependency].state if dependency in batch.outside else None
        word = {None: "not looked up yet", IssueState.GONE: "not found"}.get(state, "open")
        return f"{label(dependency)} ({word}, outside the batch)"

    return ", ".join(map(name, unmet(batch, config, issue))) if issue.status is Status.BLOCKED else ""


def unmerged_parents(batch: Batch, issue: Issue) -> list[Issue]:
    """Its dependencies that have work on its way to the base, which must get there first."""

    def is_coming(parent: Issue) -> bool:
        if parent.merged or parent.status is Status.FAILED:
            return False
        if pull := batch.pull_of(parent):
            return pull.is_open
        if batch.opens_pulls:
            return not parent.is_final or parent.job is not None
        return not parent.is_final or (parent.checkout.start is not None and not parent.branch.unchanged)

    found, seen = [], set()
    frontier = [issue]
    for child in frontier:
        for dependency in child.task.depends_on:
            if dependency.id not in seen and (parent := batch.issues.get(dependency.id)):
                seen.add(parent.id)
                if is_coming(parent):
                    found.append(parent)
                elif not parent.merged:  # It has nothing to merge itself, but passed on its parents' work.
                    frontier.append(parent)
    return found


def unmerged_ancestors(batch: Batch, issue: Issue) -> list[Issue]:
    """All that it builds on, up to what is merged."""
    found = {issue.id: issue}
    frontier = [issue]
    for child in frontier:
        for dependency in child.task.depends_on:
            parent = batch.issues.get(dependency.id)
            if (
                parent
                and not parent.merged
                and parent.id not in child.branch.failed_dependencies
                and parent.id not in found
            ):
                found[parent.id] = parent
                frontier.append(parent)
    return frontier[1:]
