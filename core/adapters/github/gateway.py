"""GitHub, as the engine sees it."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence

from paneward.core.adapters.forge.connection import TrialMerge
from paneward.core.adapters.github import reviewers, writes
from paneward.core.adapters.github.client import Client
from paneward.core.adapters.github.details import read_details
from paneward.core.adapters.github.discussion import read_discussion
from paneward.core.adapters.github.follow_ups import FollowUps
from paneward.core.adapters.github.hosts import find_token, token_warnings
from paneward.core.adapters.github.issues import issue_filters, issue_node_id, issue_page, list_issues, read_issues
from paneward.core.adapters.github.locate import Address, locate, parse_remote
from paneward.core.adapters.github.mutations import Mutation
from paneward.core.adapters.github.permissions import token_findings
from paneward.core.adapters.github.poll import poll
from paneward.core.adapters.github.profile import GITHUB
from paneward.core.adapters.github.pulls import branch_pulls, existing_pulls, open_pulls, pull_body
from paneward.core.adapters.github.replies import Json
from paneward.core.adapters.github.repository import read_repo, readable
from paneward.core.model.finding import Finding
from paneward.core.model.forge import Discussion, IssueText, Poll, PullDetails, PullFacts, PullLink, RateLimit, Repo
from paneward.core.model.selection import Selection


def connect(remotes: Mapping[str, str], env: Mapping[str, str], slug: str, _conflicts: TrialMerge) -> "GitHub":
    address = locate(remotes, env, slug)
    token, source = find_token(address.host, env)
    return GitHub(address, token, warnings=token_warnings(address.host, source, env))


class GitHub:
    """One repository. No method repeats a write, and all but `poll` can raise UnavailableError or RefusedError."""

    profile = GITHUB

    def __init__(self, address: Address, token: str, timeout: int = 10, warnings: Sequence[str] = ()) -> None:
        self.address = address
        self.warnings = warnings
        self._client = Client(address.api_url, token, timeout)
        self._follow_ups = FollowUps(self._client)
        self._write_lock = asyncio.Lock()
        self._filters: dict[Selection, Json] = {}

    @property
    def slug(self) -> str:
        return self.address.slug

    @property
    def url(self) -> str:
        return f"https://{self.address.host}/{self.slug}"

    def slug_of(self, remote_url: str) -> str | None:
        return found[1] if (found := parse_remote(remote_url)) else None

    @property
    def budget(self) -> RateLimit | None:
        return self._client.budget

    async def repo(self) -> Repo:
        """Read the repository. For a fork with its issues turned off this is the parent, which later calls then use."""
        repo = await read_repo(self._client, self.slug)
        self.address = self.address.but(slug=repo.slug)
        return repo

    def findings(self, repo: Repo) -> AsyncIterator[Finding]:
        return token_findings(self._client, repo)

    async def check_reviewer(self, name: str) -> None:
        """Raises RefusedError if there is no such user or team. A bot cannot be looked up."""
        if not GITHUB.names_a_bot(name):
            await reviewers.find_reviewer(self._client, name)

    async def read_issues(self, numbers: Sequence[int]) -> dict[int, IssueText | None]:
        with readable(self.slug):
            return await read_issues(self._client, self.slug, numbers)

    async def discussion(self, number: int) -> Discussion | None:
        with readable(self.slug):
            return await read_discussion(self._client, self.slug, number)

    async def list_issues(
        self, labels: Sequence[str] = (), milestone: str | None = None, assignee: str | None = None, limit: int = 5001
    ) -> list[IssueText]:
        with readable(self.slug):
            return await list_issues(self._client, self.slug, labels, milestone, assignee, limit)

    async def issue_page(self, selection: Selection, after: str | None) -> tuple[list[IssueText], str | None]:
        client, slug = self._client, self.slug
        if selection not in self._filters:
            self._filters[selection] = await issue_filters(
                client, slug, selection.labels, selection.milestone, selection.assignee
            )
        return await issue_page(client, slug, selection.labels, self._filters[selection], after)

    async def create_issue(self, title: str, body: str) -> int:
        made = await self._client.write(Mutation.CREATE_ISSUE, id=(await self.repo()).node_id, title=title, body=body)
        return int(made["issue"]["number"])

    async def poll(self, issues: Mapping[str, str | None], pulls: Sequence[int]) -> Poll:
        """Read the state of issues and pull requests. `issues` maps "12" or "owner/name#7" to its branch, if any."""
        return await poll(self._client, self._follow_ups, self.slug, issues, pulls)

    async def open_pulls(self, author: str | None = None, labels: Sequence[str] = ()) -> dict[int, str]:
        with readable(self.slug):
            return await open_pulls(self._client, self.slug, author, labels)

    async def existing_pulls(self, numbers: Sequence[int]) -> list[int]:
        with readable(self.slug):
            return await existing_pulls(self._client, self.slug, numbers)

    async def branch_pulls(self, branch: str) -> tuple[PullLink, ...]:
        return await branch_pulls(self._client, self.slug, branch)

    async def details(self, number: int) -> PullDetails:
        """Read failed checks and reviews. They hold strangers' remarks too: filter them before they reach an agent."""
        return await read_details(self._client, self.slug, number)

    async def open_pull(
        self, repo: Repo, branch: str, head_repo: str, base: str, title: str, body: str, draft: bool
    ) -> int:
        """The number of the branch's open pull request, which is made if there is none."""
        return await writes.open_pull(self._client, repo, branch, head_repo, base, title, body, draft)

    async def close_pull(self, pull: PullFacts) -> None:
        """Close it, unless it is closed already. Raises RefusedError if it is merged. The branch stays."""
        await writes.close_pull(self._client, self.slug, pull)

    async def pull_body(self, number: int) -> str:
        return await pull_body(self._client, self.slug, number)

    async def set_pull_body(self, pull: PullFacts, body: str) -> None:
        """Replaces the whole body. GitHub refuses one of more than 65,536 characters."""
        await writes.set_pull_body(self._client, pull, body)

    async def comment_once(self, pull: PullFacts, key: str, text: str) -> None:
        async with self._write_lock:
            await writes.comment_once(self._client, self.slug, pull, key, text)

    async def add_label(self, pull: PullFacts, name: str) -> None:
        async with self._write_lock:
            await writes.add_label(self._client, self.slug, pull.node_id, name)

    async def remove_labels(self, pull: PullFacts, names: Sequence[str]) -> None:
        await writes.remove_labels(self._client, self.slug, pull.node_id, names)

    async def label_issue(self, number: int, name: str) -> None:
        node_id = await issue_node_id(self._client, self.slug, number)
        async with self._write_lock:
            await writes.add_label(self._client, self.slug, node_id, name)

    async def unlabel_issue(self, number: int, name: str) -> None:
        node_id = await issue_node_id(self._client, self.slug, number)
        await writes.remove_labels(self._client, self.slug, node_id, [name])

    async def mark_ready(self, pull: PullFacts) -> None:
        await self._client.write(Mutation.MARK_READY, id=pull.node_id)

    async def request_reviews(self, pull: PullFacts, logins: Sequence[str]) -> None:
        """Adds users, bots and `org/team`s to those already asked. A refusal of some comes after the rest are asked."""
        await reviewers.request_reviews(self._client, pull, logins)

    async def update_branch(self, pull: PullFacts, head: str) -> None:
        await self._client.write(Mutation.UPDATE_BRANCH, id=pull.node_id, head=head)

    async def merge(self, pull: PullFacts, head: str, method: str) -> None:
        await self._client.write(Mutation.MERGE, id=pull.node_id, head=head, method=method)

    async def enqueue(self, pull: PullFacts, head: str) -> None:
        await self._client.write(Mutation.ENQUEUE, id=pull.node_id, head=head)
