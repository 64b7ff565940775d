"""Which pull requests come from a branch, or close an issue. Gitea can be asked neither."""

import asyncio
import re
from typing import NamedTuple

from paneward.core.adapters.forge.texts import seconds
from paneward.core.adapters.gitea.client import PAGE, Client, Json
from paneward.core.model.forge import PullLink, PullStatus

_FIRST_READ = 200
"""Besides the open ones, this many of the latest are known at the start."""
_MENTION = re.compile(r"(?:#|/issues/)(\d{1,9})\b")


class _Listed(NamedTuple):
    branch: str
    mentions: frozenset[int]


class Links:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._listed: dict[int, _Listed] = {}
        self._read_to: float | None = None
        """By Gitea's clock."""
        self._one_at_a_time = asyncio.Lock()

    async def refresh(self) -> None:
        """Take note of the pull requests that have changed since the last time."""
        async with self._one_at_a_time:
            since, times = self._read_to, list[float]()
            async for pull in self._client.pages("pulls", state="all", sort="recentupdate", size=10 if since else PAGE):
                times.append(seconds(pull["updated_at"]))
                self._note(pull)
                if (times[-1] < since) if since is not None else (len(times) == _FIRST_READ):
                    break
            if since is None and len(times) == _FIRST_READ:
                async for pull in self._client.pages("pulls", state="open", sort="recentupdate"):
                    self._note(pull)
            self._read_to = max(times, default=0)

    def _note(self, pull: Json) -> None:
        mentions = frozenset(map(int, _MENTION.findall(f"{pull['title']}\n{pull['body']}")))
        self._listed[pull["number"]] = _Listed(pull["head"]["label"], mentions)

    async def of_branch(self, branch: str) -> list[PullLink]:
        return await self._read([number for number, pull in self._listed.items() if pull.branch == branch])

    async def closing(self, issue: int) -> list[PullLink]:
        """Which words close an issue is the server's setting, so its timeline decides."""
        if not any(issue in pull.mentions for pull in self._listed.values()):
            return []
        closers = [
            event["ref_issue"]["number"]
            for event in await timeline(self._client, issue)
            if event["ref_action"] == "closes" and event["ref_issue"]
            if event["ref_issue"]["repository"]["full_name"].lower() == self._client.slug.lower()
        ]
        return [link.but(closes=True) for link in await self._read(closers)]

    async def _read(self, numbers: list[int]) -> list[PullLink]:
        pulls = [await self._client.find(f"pulls/{number}") for number in sorted(set(numbers), reverse=True)]
        return [await pull_link(self._client, pull) for pull in pulls if pull]


async def timeline(client: Client, number: int) -> list[Json]:
    """Unpaged, since its pages come short and give no true total."""
    return await client.get(f"issues/{number}/timeline") or []


async def pull_link(client: Client, pull: Json) -> PullLink:
    status, head = PullStatus.MERGED if pull["merged"] else PullStatus(pull["state"]), pull["head"]["sha"]
    if status is not PullStatus.OPEN:
        # `head` goes on following the branch, so later commits would pass for merged.
        refs = await client.find(f"git/refs/pull/{pull['number']}/head")
        head = refs[0]["object"]["sha"] if refs else ""
    return PullLink(
        number=pull["number"],
        status=status,
        head=head,
        head_branch=pull["head"]["label"],  # `ref` loses the name when the branch is deleted.
        head_repo=(pull["head"]["repo"] or {}).get("full_name", ""),
        created_at=seconds(pull["created_at"]),
        closed_at=seconds(pull["closed_at"]) if pull["closed_at"] else None,
        draft=pull["draft"],
        merge_commit=pull["merge_commit_sha"],
    )
