"""What a forge's folder supplies: a `Connect`, which `services/wiring.py` lists. And two steps that all take."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Protocol

from paneward.core.model.errors import RefusedError, UserError
from paneward.core.model.finding import Finding
from paneward.core.model.forge import Discussion, ForgeProfile, IssueText, Repo
from paneward.core.model.selection import Selection
from paneward.core.ports import Forge


class ForgeConnection(Forge, Protocol):
    """One repository: its pull requests, its issues, and what `prs` and `doctor` ask."""

    @property
    def profile(self) -> ForgeProfile: ...

    @property
    def slug(self) -> str: ...

    @property
    def url(self) -> str:
        """The repository's page, as far as that is known with no request."""

    @property
    def warnings(self) -> Sequence[str]:
        """What a person should know of the set-up before a run."""

    def slug_of(self, remote_url: str) -> str | None:
        """owner/name of a git remote; None if it cannot be on this forge."""

    def findings(self, repo: Repo) -> AsyncIterator[Finding]:
        """The checks of `doctor` that are this forge's own, such as of the token's permissions."""

    async def check_reviewer(self, name: str) -> None:
        """Raises RefusedError if this entry of `prs.reviewers` cannot be asked."""

    async def open_pulls(self, author: str | None = None, labels: Sequence[str] = ()) -> dict[int, str]:
        """The author of each open pull request that matches, by number."""

    async def existing_pulls(self, numbers: Sequence[int]) -> list[int]:
        """Those of the numbers that are pull requests, open or not."""

    async def read_issues(self, numbers: Sequence[int]) -> dict[int, IssueText | None]:
        """Read each issue. One that is deleted, transferred or was never there is None."""

    async def discussion(self, number: int) -> Discussion | None:
        """Read an issue with its comments; None if it is not there."""

    async def list_issues(
        self, labels: Sequence[str] = (), milestone: str | None = None, assignee: str | None = None, limit: int = ...
    ) -> list[IssueText]:
        """Open issues that match every filter, in ascending order."""

    async def issue_page(self, selection: Selection, after: str | None) -> tuple[list[IssueText], str | None]:
        """One page of the matches, and where the next begins. It may leave out what blocks each."""

    async def create_issue(self, title: str, body: str) -> int: ...

    async def label_issue(self, number: int, name: str) -> None:
        """Add a label, which is made if the repository lacks it. Safe to repeat."""

    async def unlabel_issue(self, number: int, name: str) -> None:
        """Remove a label. Safe to repeat."""


class TrialMerge(Protocol):
    async def __call__(self, remote: str, pull: int, head: str, base: str) -> bool:
        """Whether a pull request's head conflicts with this commit of its base, by the local git."""


class Connect(Protocol):
    def __call__(
        self, remotes: Mapping[str, str], env: Mapping[str, str], slug: str, conflicts: TrialMerge, /
    ) -> ForgeConnection:
        """Find the repository and the token, with no request. Raises NoForgeError if no remote is on this forge.

        `slug` is the repository that a batch has settled on already, or "".
        """


@contextmanager
def must_be_readable(slug: str, next_step: str) -> Iterator[None]:
    """Turn a refusal to read the repository into an error about the user's set-up."""
    try:
        yield
    except RefusedError as error:
        raise UserError(f"cannot read {slug}: {str(error).rstrip('.')}; {next_step}") from None


async def open_once(find: Callable[[], Awaitable[int | None]], create: Callable[[], Awaitable[int]]) -> int:
    """The number of a branch's open pull request, which is made if there is none."""
    if number := await find():
        return number
    try:
        return await create()
    except RefusedError:
        # The agent, or a request that timed out, may have got there between the look and the write.
        if number := await find():
            return number
        raise
