"""Reading pull requests."""

import re
import time
from collections.abc import Awaitable, Callable
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import quote, urljoin

from paneward.core.adapters.forge.texts import MOST_CHECKS, clip, seconds, still_standing
from paneward.core.adapters.gitea.client import Client, Json
from paneward.core.adapters.gitea.links import pull_link, timeline
from paneward.core.adapters.gitea.people import People, login
from paneward.core.model.durations import counted
from paneward.core.model.forge import (
    Ci,
    Commenter,
    FailedCheck,
    Mergeable,
    Opinion,
    PullDetails,
    PullFacts,
    PullStatus,
    Remark,
    Review,
)
from paneward.core.model.text import one_line

DRAFT_PREFIX = re.compile(r"(?i)^(?:(?:WIP:|\[WIP\])\s*)+")
CHECKED_WITHIN = 300.0
"""If Gitea says for longer that what git merges cannot be merged, its own way of merging has met a conflict."""

_OPINIONS = {"APPROVED": Opinion.APPROVED, "REQUEST_CHANGES": Opinion.CHANGES_REQUESTED, "COMMENT": Opinion.COMMENTED}
_NOT_FAILED = ("success", "warning", "skipped", "pending")

Conflicts = Callable[[int, str, str], Awaitable[bool]]
"""Given a pull request's number, its head and its base's commit."""


class _Trial(NamedTuple):
    commits: tuple[str, str]
    conflicts: bool
    at: float


class Pulls:
    def __init__(self, client: Client, people: People, conflicts: Conflicts) -> None:
        self._client = client
        self._people = people
        self._conflicts = conflicts
        self._heads: dict[int, Json] = {}
        self._trials: dict[int, _Trial] = {}

    async def facts(self, number: int, bases: dict[str, Json]) -> PullFacts:
        """`bases` keeps each base branch's rules and commit as first seen, for the length of one poll."""
        pull = await self._client.get(f"pulls/{number}")
        link = await pull_link(self._client, pull)
        facts = PullFacts(
            number=number,
            node_id="",
            title=pull["title"],
            url=pull["html_url"],
            author=login(pull),
            status=link.status,
            head=link.head,
            head_branch=link.head_branch,
            head_repo=link.head_repo,
            base_branch=pull["base"]["ref"],
            created_at=link.created_at,
            head_at=link.created_at,
            draft=link.draft,
            labels=label_names(pull),
            merge_commit=link.merge_commit,
        )
        if facts.status is not PullStatus.OPEN:
            self._heads.pop(number, None)
            return facts
        if facts.base_branch not in bases:
            bases[facts.base_branch] = await self._client.get(f"branches/{quote(facts.base_branch)}") | pull["base"]
        base, commit = bases[facts.base_branch], await self._head(number, facts.head)
        statuses, reviews = await self.statuses(facts.head), await self._client.all(f"pulls/{number}/reviews")
        requests = [review for review in reviews if review["state"] == "REQUEST_REVIEW"]
        threads = await self._open_threads(number, reviews)
        approvers = {login(r) for r in reviews if r["state"] == "APPROVED" and r["official"] and not r["dismissed"]}
        return facts.but(
            head_at=seconds(commit["commit"]["committer"]["date"]),
            head_parents=tuple(parent["sha"] for parent in commit["parents"] or ()),
            drafted_by=await self._drafted_by(number) if facts.draft else None,
            mergeable=await self._mergeable(pull, base["sha"]),
            ci=_ci(statuses),
            review_required=len(approvers) < base["required_approvals"],
            reviews=tuple([await self._review(review) for review in reviews if review["state"] in _OPINIONS]),
            # `requested_reviewers` also lists those who have answered.
            requested=tuple(dict.fromkeys(map(self._asked, requests))),
            requested_at=max((seconds(request["submitted_at"]) for request in requests), default=None),
            open_threads=len({remark.place for remark in threads}),
            in_open_threads=tuple(dict.fromkeys(Commenter(r.author, r.can_push, r.is_bot) for r in threads)),
            blocked_by=_what_blocks(base, len(approvers), statuses),
        )

    async def details(self, number: int) -> PullDetails:
        head = (await self._client.get(f"pulls/{number}"))["head"]["sha"]
        checks = [
            FailedCheck(s["context"], clip(s["description"]), s["target_url"] and self._absolute(s["target_url"]))
            for s in await self.statuses(head)
            if s["status"] not in _NOT_FAILED
        ]
        reviews = [r for r in await self._client.all(f"pulls/{number}/reviews") if r["state"] in _OPINIONS]
        bodies = still_standing([(_opinion(review), await self._remark(review)) for review in reviews])
        return PullDetails(tuple(checks[:MOST_CHECKS]), (*bodies, *await self._open_threads(number, reviews)))

    async def statuses(self, commit: str) -> list[Json]:
        """The latest of each check. The reply's own `state` covers only its page, so it is not used."""
        return await self._client.all(f"commits/{commit}/status", key="statuses")

    def _absolute(self, url: str) -> str:
        return urljoin(f"{self._client.url}/", url)

    def _asked(self, request: Json) -> str:
        return f"{self._client.slug.partition('/')[0]}/{team['name']}" if (team := request["team"]) else login(request)

    async def _head(self, number: int, head: str) -> Json:
        if self._heads.get(number, {}).get("sha") != head:
            brief = dict.fromkeys(("stat", "files", "verification"), "false")
            self._heads[number] = await self._client.get(f"git/commits/{head}", **brief)
        return self._heads[number]

    async def _drafted_by(self, number: int) -> str | None:
        events = await timeline(self._client, number)
        made = [e for e in events if DRAFT_PREFIX.match(e["new_title"]) and not DRAFT_PREFIX.match(e["old_title"])]
        return login(made[-1]) if made else None

    async def _mergeable(self, pull: Json, base: str) -> Mergeable:
        """Gitea's no is the same for a conflict, for a draft, and while it is checking. So git is asked."""
        number, commits = pull["number"], (pull["head"]["sha"], pull["base"]["sha"])
        if pull["mergeable"]:
            self._trials.pop(number, None)
            return Mergeable.YES
        if pull["base"]["sha"] != base:  # What was merged meanwhile may have been read as open.
            return Mergeable.UNKNOWN
        trial = self._trials.get(number)
        if trial is None or trial.commits != commits:
            trial = _Trial(commits, await self._conflicts(number, *commits), time.monotonic())
        trial = self._trials[number] = trial._replace(at=time.monotonic()) if pull["draft"] else trial
        is_overdue = time.monotonic() - trial.at > CHECKED_WITHIN
        return Mergeable.CONFLICTS if trial.conflicts or is_overdue else Mergeable.UNKNOWN

    async def _review(self, review: Json) -> Review:
        who, opinion = await self._people.author(review), _opinion(review)
        # Anyone can approve. Gitea calls it official only if it counts.
        can_push = who.can_push and (review["official"] or opinion is not Opinion.APPROVED)
        return Review(who.login, opinion, review["commit_id"], seconds(review["submitted_at"]), can_push, who.is_bot)

    async def _open_threads(self, number: int, reviews: list[Json]) -> list[Remark]:
        """A thread is all comments on one line, whichever review they are in. Its first says if it is resolved."""
        threads: dict[tuple[str, int, int], list[Json]] = {}
        for review in reviews:
            if review["comments_count"] and review["state"] in _OPINIONS:
                for each in await self._client.get(f"pulls/{number}/reviews/{review['id']}/comments") or ():
                    threads.setdefault((each["path"], each["position"], each["original_position"]), []).append(each)
        return [
            await self._remark(comment, f"{path}:{line or old_line}")
            for (path, line, old_line), comments in threads.items()
            if not comments[0]["resolver"]
            for comment in comments
        ]

    async def _remark(self, item: Json, place: str = "") -> Remark:
        who = await self._people.author(item)
        return Remark(who.login, clip(item["body"]), who.can_push, who.is_bot, place)


def label_names(item: Json) -> tuple[str, ...]:
    return tuple(label["name"] for label in item["labels"] or ())


def _opinion(review: Json) -> Opinion:
    return Opinion.DISMISSED if review["dismissed"] else _OPINIONS[review["state"]]


def _ci(statuses: list[Json]) -> Ci:
    states = {status["status"] for status in statuses}
    if states.difference(_NOT_FAILED):
        return Ci.RED
    if "pending" in states:
        return Ci.PENDING
    return Ci.GREEN if states else Ci.NONE


def _what_blocks(base: Json, approvals: int, statuses: list[Json]) -> str:
    """The rules that a writer may read. Any other shows only as the refusal of a merge."""
    patterns = (base["enable_status_check"] and base["status_check_contexts"]) or ()
    unmet = [counted(base["required_approvals"], "approval")] if approvals < base["required_approvals"] else []
    unmet += [
        f"the check {pattern}, which has not run"
        for pattern in patterns
        if "{" not in pattern and not any(fnmatchcase(status["context"], pattern) for status in statuses)
    ]
    if base["protected"] and not base["user_can_merge"]:
        unmet.append("that someone else merges")
    return one_line(f"{base['name']} requires {' and '.join(unmet)}") if unmet else ""
