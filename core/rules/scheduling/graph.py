"""The order that dependencies give."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from paneward.core.model.errors import UserError
from paneward.core.model.issue import Issue, label


def waves(issues: Iterable[Issue]) -> list[list[Issue]]:
    """Each wave depends only on earlier ones. Dependencies outside `issues` are ignored."""
    by_id = {issue.id: issue for issue in issues}
    position = {issue_id: index for index, issue_id in enumerate(by_id)}
    sorter = TopologicalSorter({i.id: [d.id for d in i.depends_on if d.id in by_id] for i in by_id.values()})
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
            for dependency in issue.depends_on:
                lengths[dependency.id] = max(lengths.get(dependency.id, 1), own + 1)
    return lengths
