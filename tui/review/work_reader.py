"""Reads the diffs for the review, a little ahead of the person."""

from collections.abc import Callable, Sequence
from functools import partial

from textual.dom import DOMNode

from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.issue import Issue
from paneward.core.snapshot import Changes
from paneward.tui.control.host import Host
from paneward.tui.review.diff import parse_diff

Version = tuple[str, str | None, str | None, str | None]


class Work:
    def __init__(self, changes: Changes) -> None:
        self.head = changes.head
        self.whole = parse_diff(changes.diff)
        self.since_notes = None if changes.since_reviewed is None else parse_diff(changes.since_reviewed)


class WorkReader:
    def __init__(self, app: Host, owner: DOMNode, on_read: Callable[[], None]) -> None:
        self._app, self._owner, self._on_read = app, owner, on_read
        self._found: dict[Version, Work | str | None] = {}

    def get(self, issue: Issue) -> Work | str | None:
        """Its work, or why that cannot be read, or None while it is being read."""
        return self._found.get(_version(issue)) if issue.branch.head else "it has no commit"

    def want(self, issues: Sequence[Issue]) -> None:
        """Read these, and forget all others. The first is for the screen; the rest wait until that is drawn."""
        wanted = [_version(issue) for issue in issues if issue.branch.head]
        known, self._found = self._found, {version: self._found.get(version) for version in wanted}
        for version in self._found:
            read = partial(self._app.spawn, "reading the diff", partial(self._read, version), self._owner)
            if version not in known and version == wanted[0]:
                read()
            elif version not in known:
                self._owner.call_after_refresh(read)

    def forget_failures(self) -> None:
        self._found = {version: work for version, work in self._found.items() if not isinstance(work, str)}

    async def _read(self, version: Version) -> None:
        found: Work | str = "the error is in the log"
        try:
            found = Work(await self._app.client.changes(version[0]))
        except (RefusedError, UnavailableError) as error:
            found = str(error)
        finally:
            if version in self._found:
                self._found[version] = found
        self._on_read()


def _version(issue: Issue) -> Version:
    return issue.id, issue.branch.head, issue.branch.own_base, issue.feedback.seen
