"""Reading issues."""

from collections.abc import Sequence
from typing import Any

from paneward.core.adapters.forge.names import milestone_number
from paneward.core.adapters.forge.texts import seconds
from paneward.core.adapters.gitea.client import Client, Json, StatusError
from paneward.core.adapters.gitea.links import Links, timeline
from paneward.core.adapters.gitea.people import People
from paneward.core.adapters.gitea.pulls import label_names
from paneward.core.model.errors import UserError
from paneward.core.model.forge import (
    Discussion,
    IssueState,
    IssueText,
    IssueUpdate,
    PullLink,
    PullStatus,
    Remark,
    has_labels,
)
from paneward.core.model.text import one_line, plain

_LISTED_PER_REQUEST = 5
"""A page of 50 open issues is worth reading for each ten that are asked about."""


class Issues:
    """`links` must have been refreshed for what is read here to hold the pull requests of now."""

    def __init__(self, client: Client, people: People, links: Links) -> None:
        self._client = client
        self._people = people
        self._links = links

    async def some_open(self, wanted: int) -> dict[str, Json]:
        """The newest open issues, by number, to save asking for each of those that are wanted."""
        found: dict[str, Json] = {}
        if wanted >= 10:
            async for issue in self._client.pages("issues", type="issues"):
                found[str(issue["number"])] = issue
                if len(found) >= wanted * _LISTED_PER_REQUEST:
                    break
        return found

    async def update(self, ref: str, branch: str | None, listed: Json | None) -> IssueUpdate:
        repo, _, number = ref.rpartition("#")
        if not number.isdecimal():
            return IssueUpdate(IssueState.GONE, remark="not an issue number")
        item = listed or await self._client.find(f"/repos/{repo or self._client.slug}/issues/{number}")
        links = await self._links.of_branch(branch) if branch else []
        if item is None:
            return IssueUpdate(IssueState.GONE, links=tuple(links), remark="deleted or never there")
        links += await self._links.closing(item["number"]) if branch else ()
        return IssueUpdate(_state(item), item["title"], tuple({link.number: link for link in links}.values()))

    async def matching(self, labels: Sequence[str], milestone: str | None, assignee: str | None) -> list[Json]:
        """Gitea drops a filter that it does not know, and returns every issue. So each is applied here too."""
        query, wanted = dict[str, Any](), None
        names = [label["name"] for label in await self._client.all("labels")] if labels else []
        # Its own filter finds nothing for a name that two labels have.
        if len(same := [name for name in names if has_labels([name], labels[:1])]) == 1 and "," not in same[0]:
            query["labels"] = same[0]
        if milestone:
            titles = {each["id"]: each["title"] async for each in self._client.pages("milestones", state="all")}
            wanted = milestone_number(self._client.slug, titles, milestone)
            query["milestones"] = titles[wanted]
        if assignee:
            query["assigned_by"] = assignee
        try:
            listed = {each["number"]: each async for each in self._client.pages("issues", type="issues", **query)}
        except StatusError as error:
            if assignee and error.status == 404:
                raise UserError(f'Gitea has no user "{one_line(assignee, 80)}"; check --assignee') from None
            raise
        return [
            issue
            for _, issue in sorted(listed.items())
            if has_labels(label_names(issue), labels) and wanted in (None, (issue["milestone"] or {}).get("id"))
            if not assignee or assignee.lower() in (user["login"].lower() for user in issue["assignees"] or ())
        ]

    async def text(self, item: Json, *, with_blockers: bool = True) -> IssueText:
        number, is_pull = item["number"], bool(item["pull_request"])
        text = IssueText(
            number, item["title"], item["body"], item["html_url"], _state(item), is_pull, label_names(item)
        )
        if is_pull:
            return text
        links = await self._links.closing(number) if text.state is IssueState.OPEN else []
        blockers = await self.blockers(number) if with_blockers else {}
        return text.but(blocked_by=tuple(blockers), links=tuple(links), done_by=await self._done_by(number, links))

    async def blockers(self, number: int) -> dict[str, bool]:
        """Its dependencies, and whether each is open."""
        try:
            found = await self._client.all(f"issues/{number}/dependencies")
        except StatusError as error:
            if error.status != 404:  # They are switched off.
                raise
            return {}
        refs = {f"{each['repository']['full_name']}#{each['number']}": each["state"] == "open" for each in found}
        return {ref.removeprefix(f"{self._client.slug}#"): is_open for ref, is_open in refs.items()}

    async def _done_by(self, number: int, links: list[PullLink]) -> int | None:
        """A merge leaves an issue open, without a word, if one that blocks it is open."""
        merged = next((link for link in links if link.status is PullStatus.MERGED), None)
        if merged is None:
            return None
        reopened = [seconds(e["created_at"]) for e in await timeline(self._client, number) if e["type"] == "reopen"]
        return None if max(reopened, default=0) >= (merged.closed_at or 0) else merged.number

    async def discussion(self, number: int) -> Discussion | None:
        item = await self._client.find(f"issues/{number}")
        if item is None or item["pull_request"]:
            return None
        author, comments = await self._people.author(item), []
        written = await self._client.get(f"issues/{number}/comments")
        for comment in written:
            who = await self._people.author(comment)
            if who.can_push or (who == author and comment["user"]["id"] > 0):  # All deleted accounts share one name.
                at = seconds(comment["updated_at"])
                comments.append(Remark(who.login, plain(comment["body"]).strip(), who.can_push, who.is_bot, at=at))
        return Discussion(await self.text(item), author, tuple(comments), len(written) - len(comments))


def _state(item: Json) -> IssueState:
    if item["state"] == "open":
        return IssueState.OPEN
    return IssueState.NOT_PLANNED if item["pull_request"] and not item["pull_request"]["merged"] else IssueState.CLOSED
