"""Gitea, as the engine sees it."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Mapping, Sequence
from typing import TypeVar
from urllib.parse import quote, urlsplit

from paneward.core.adapters.forge import texts
from paneward.core.adapters.forge.connection import TrialMerge, must_be_readable, open_once
from paneward.core.adapters.forge.names import ask_each_reviewer
from paneward.core.adapters.forge.remotes import checked_token
from paneward.core.adapters.gitea import locate, permissions
from paneward.core.adapters.gitea.client import Client, InternalError, Json, StatusError
from paneward.core.adapters.gitea.issues import Issues
from paneward.core.adapters.gitea.links import Links
from paneward.core.adapters.gitea.people import People, login
from paneward.core.adapters.gitea.pulls import DRAFT_PREFIX, Conflicts, Pulls, label_names
from paneward.core.model.errors import BehindError, MethodNotAllowedError, RefusedError, UnavailableError, UserError
from paneward.core.model.finding import Finding
from paneward.core.model.forge import (
    Discussion,
    ForgeProfile,
    IssueText,
    IssueUpdate,
    Poll,
    PullDetails,
    PullFacts,
    PullLink,
    PullStatus,
    Repo,
    Unreadable,
    has_labels,
)
from paneward.core.model.record import Unknown
from paneward.core.model.selection import Selection
from paneward.core.model.text import redact

T = TypeVar("T")

GITEA = ForgeProfile(name="Gitea", pull_page="pulls")
TOKEN_VARIABLE = "GITEA_TOKEN"
_METHODS = {"SQUASH": "allow_squash_merge", "MERGE": "allow_merge_commits", "REBASE": "allow_rebase"}
_CHECKING = "Gitea is still checking the pull request"
_SHAPE_ERRORS = (LookupError, TypeError, ValueError, AttributeError)
_IF_UNREADABLE = "check the git remote, and that GITEA_TOKEN has write:repository, write:issue and read:user"


def connect(remotes: Mapping[str, str], env: Mapping[str, str], slug: str, conflicts: TrialMerge) -> "Gitea":
    url = locate.server_url(env)
    slugs = locate.remotes_on(url, remotes, env)
    if not (token := env.get(TOKEN_VARIABLE, "").strip()):
        raise UserError(f"no token for {url}; make one at {url}/user/settings/applications, and set {TOKEN_VARIABLE}")
    best = next(iter(slugs))
    client = Client(url, checked_token(token, TOKEN_VARIABLE), slug or slugs[best])

    async def trial(pull: int, head: str, base: str) -> bool:
        named = (name for name in slugs if slugs[name].lower() == client.slug.lower())
        return await conflicts(next(named, remotes[best].replace(slugs[best], client.slug)), pull, head, base)

    return Gitea(client, trial, {remotes[name]: slugs[name] for name in slugs})


class Gitea:
    """One repository. No method repeats a write, and all but `poll` can raise UnavailableError or RefusedError."""

    profile = GITEA

    def __init__(self, client: Client, conflicts: Conflicts, slugs: Mapping[str, str]) -> None:
        """`slugs` has owner/name of each git remote on the server, by its URL."""
        people = People(client)
        self._client = client
        self._slugs = slugs
        self._links = Links(client)
        self._issues = Issues(client, people, self._links)
        self._pulls = Pulls(client, people, conflicts)
        self._write_lock = asyncio.Lock()
        self._viewer = ""

    @property
    def slug(self) -> str:
        return self._client.slug

    @property
    def url(self) -> str:
        return f"{self._client.url}/{self.slug}"

    @property
    def warnings(self) -> list[str]:
        server = urlsplit(self._client.url)
        is_exposed = server.scheme == "http" and server.hostname not in ("localhost", "127.0.0.1", "::1")
        return [f"{TOKEN_VARIABLE} goes to {server.hostname} unencrypted; use https in GITEA_URL"] if is_exposed else []

    def slug_of(self, remote_url: str) -> str | None:
        return self._slugs.get(remote_url)

    def findings(self, repo: Repo) -> AsyncIterator[Finding]:
        return permissions.findings(self._client)

    async def repo(self) -> Repo:
        """Read the repository. For a fork with its issues turned off this is the parent, which later calls then use."""
        with must_be_readable(self.slug, _IF_UNREADABLE):
            repo = await self._client.get("")
            if repo.get("parent") and not repo["has_issues"]:
                repo = await self._client.get(f"/repos/{repo['parent']['full_name']}")
            if repo["empty"]:
                raise UserError(f"{self.slug} is empty on Gitea; push its base branch first")
            self._client.slug, viewer = repo["full_name"], await self._me()
            branch = await self._client.find(f"branches/{quote(repo['default_branch'])}")
        return Repo(
            slug=self.slug,
            node_id="",
            url=repo["html_url"],
            default_branch=repo["default_branch"],
            viewer=viewer,
            can_push=repo["permissions"]["push"],
            merge_methods=tuple(method for method, allowed in _METHODS.items() if repo[allowed]),
            required_reviews=branch["required_approvals"] if branch else 0,
            has_ci=bool(branch and await self._pulls.statuses(branch["commit"]["id"])),
        )

    async def _me(self) -> str:
        self._viewer = self._viewer or (await self._client.get("/user"))["login"]
        return self._viewer

    async def _named(self, name: str | None) -> str | None:
        return await self._me() if name == "@me" else name and name.removeprefix("@")

    async def poll(self, issues: Mapping[str, str | None], pulls: Sequence[int]) -> Poll:
        updates: dict[str, IssueUpdate | Unknown] = {}
        facts: dict[int, PullFacts | Unknown] = {}
        bases: dict[str, Json] = {}
        try:
            if any(issues.values()):
                await self._links.refresh()
            listed = await self._issues.some_open(len(issues))
            for ref, branch in issues.items():
                updates[ref] = await self._observe(self._issues.update(ref, branch, listed.get(ref)))
            for number in pulls:
                facts[number] = await self._observe(self._pulls.facts(number, bases))
        except (UnavailableError, RefusedError, *_SHAPE_ERRORS) as error:
            # Those that are left would meet the same fault.
            unknown, retry_at = Unknown(_reason(error)), error.retry_at if isinstance(error, UnavailableError) else None
            updates, facts = dict.fromkeys(issues, unknown) | updates, dict.fromkeys(pulls, unknown) | facts
            return Poll(updates, facts, unknown.reason, retry_at)
        return Poll(updates, facts, next((each.reason for each in updates.values() if isinstance(each, Unknown)), None))

    async def _observe(self, reading: Awaitable[T]) -> T | Unreadable:
        try:
            return await reading
        except (InternalError, RefusedError) as error:
            await self._client.get("")  # If that fails too, the fault is not this one's.
            return Unreadable(str(error))
        except _SHAPE_ERRORS as error:
            return Unreadable(_reason(error))

    async def read_issues(self, numbers: Sequence[int]) -> dict[int, IssueText | None]:
        with must_be_readable(self.slug, _IF_UNREADABLE):
            await self._links.refresh()
            items = {number: await self._client.find(f"issues/{number}") for number in numbers}
            return {number: await self._issues.text(item) if item else None for number, item in items.items()}

    async def discussion(self, number: int) -> Discussion | None:
        with must_be_readable(self.slug, _IF_UNREADABLE):
            return await self._issues.discussion(number)

    async def list_issues(
        self, labels: Sequence[str] = (), milestone: str | None = None, assignee: str | None = None, limit: int = 5001
    ) -> list[IssueText]:
        with must_be_readable(self.slug, _IF_UNREADABLE):
            items = await self._issues.matching(labels, milestone, await self._named(assignee))
            await self._links.refresh()
            return [await self._issues.text(item) for item in items[:limit]]

    async def issue_page(self, selection: Selection, after: str | None) -> tuple[list[IssueText], None]:
        """All at once: Gitea's pages are counted off, so one that is read later misses what has moved up."""
        items = await self._issues.matching(
            selection.labels, selection.milestone, await self._named(selection.assignee)
        )
        await self._links.refresh()
        return [await self._issues.text(item, with_blockers=False) for item in items], None

    async def create_issue(self, title: str, body: str) -> int:
        return int((await self._client.send("POST", "issues", {"title": title, "body": body}))["number"])

    async def label_issue(self, number: int, name: str) -> None:
        """Gitea answers a name that it does not know with 200, and adds nothing."""
        async with self._write_lock:
            if not has_labels(await self._add_labels(number, [name]), [name]):
                known = [label for label in await self._client.all("labels") if has_labels([label["name"]], [name])]
                new = {"name": name, "color": f"#{texts.LABEL_COLOUR}"}
                label = known[0] if known else await self._client.send("POST", "labels", new)
                if not has_labels(await self._add_labels(number, [label["id"]]), [name]):
                    raise RefusedError(f"Gitea did not add the label {name}")

    async def _add_labels(self, number: int, labels: Sequence[str | int]) -> list[str]:
        now = await self._client.send("POST", f"issues/{number}/labels", {"labels": labels})
        return [label["name"] for label in now]

    async def unlabel_issue(self, number: int, name: str) -> None:
        for label in await self._client.get(f"issues/{number}/labels"):
            if has_labels([label["name"]], [name]):
                await self._client.send("DELETE", f"issues/{number}/labels/{label['id']}")

    async def add_label(self, pull: PullFacts, name: str) -> None:
        await self.label_issue(pull.number, name)

    async def remove_labels(self, pull: PullFacts, names: Sequence[str]) -> None:
        for name in names:
            await self.unlabel_issue(pull.number, name)

    async def open_pulls(self, author: str | None = None, labels: Sequence[str] = ()) -> dict[int, str]:
        with must_be_readable(self.slug, _IF_UNREADABLE):
            author = await self._named(author)
            listed = {pull["number"]: pull async for pull in self._client.pages("issues", type="pulls")}
        return {
            number: login(pull)
            for number, pull in sorted(listed.items())
            if has_labels(label_names(pull), labels) and (not author or GITEA.is_by(login(pull), author))
        }

    async def existing_pulls(self, numbers: Sequence[int]) -> list[int]:
        with must_be_readable(self.slug, _IF_UNREADABLE):
            return [number for number in numbers if await self._client.find(f"pulls/{number}")]

    async def branch_pulls(self, branch: str) -> tuple[PullLink, ...]:
        await self._links.refresh()
        return tuple(await self._links.of_branch(branch))

    async def details(self, number: int) -> PullDetails:
        return await self._pulls.details(number)

    async def open_pull(
        self, repo: Repo, branch: str, head_repo: str, base: str, title: str, body: str, draft: bool
    ) -> int:
        head_repo = (head_repo or repo.slug).lower()

        async def find() -> int | None:
            open_ones = (link for link in await self.branch_pulls(branch) if link.status is PullStatus.OPEN)
            return next((link.number for link in open_ones if link.head_repo.lower() == head_repo), None)

        head = branch if head_repo == repo.slug.lower() else f"{head_repo.partition('/')[0]}:{branch}"
        title = f"WIP: {title}" if draft else title  # That is all that makes a draft.
        new = {"head": head, "base": base, "title": title[: texts.MOST_TITLE], "body": body[: texts.MOST_BODY]}
        return await open_once(find, lambda: self._create_pull(new))

    async def _create_pull(self, new: Json) -> int:
        return int((await self._client.send("POST", "pulls", new))["number"])

    async def close_pull(self, pull: PullFacts) -> None:
        now = await self._client.get(f"pulls/{pull.number}")
        if now["merged"]:
            raise RefusedError(f"#{pull.number} is already merged, so it cannot be closed")
        await self._edit(pull, state="closed")

    async def pull_body(self, number: int) -> str:
        return str((await self._client.get(f"pulls/{number}"))["body"])

    async def set_pull_body(self, pull: PullFacts, body: str) -> None:
        await self._edit(pull, body=redact(body))

    async def mark_ready(self, pull: PullFacts) -> None:
        title = (await self._client.get(f"pulls/{pull.number}"))["title"]
        if (await self._edit(pull, title=DRAFT_PREFIX.sub("", title)))["draft"]:
            raise RefusedError("its title still makes it a draft; take the prefix off")

    async def _edit(self, pull: PullFacts, **changes: str) -> Json:
        return dict(await self._client.send("PATCH", f"pulls/{pull.number}", changes))

    async def comment_once(self, pull: PullFacts, key: str, text: str) -> None:
        path, me = f"issues/{pull.number}/comments", await self._me()
        async with self._write_lock:
            if not any(login(c) == me and texts.marker(key) in c["body"] for c in await self._client.get(path)):
                await self._client.send("POST", path, {"body": texts.marked(key, text)})

    async def check_reviewer(self, name: str) -> None:
        who, is_team, team = name.removeprefix("@").lower().partition("/")
        listed = await self._client.get("teams" if is_team else "reviewers")
        if (team or who) not in (each["name" if is_team else "login"].lower() for each in listed):
            raise RefusedError(f'{self.slug} has no {"team" if is_team else "collaborator"} "{name}"')

    async def request_reviews(self, pull: PullFacts, logins: Sequence[str]) -> None:
        async def ask(name: str) -> None:
            body = {"team_reviewers": [name.partition("/")[2]]} if "/" in name else {"reviewers": [name]}
            await self._client.send("POST", f"pulls/{pull.number}/requested_reviewers", body)

        await ask_each_reviewer(GITEA, pull, logins, ask)

    async def update_branch(self, pull: PullFacts, head: str) -> None:
        """It takes no head. The rules keep an approval only if the result's first parent is the one that they saw."""
        await self._client.send("POST", f"pulls/{pull.number}/update")

    async def merge(self, pull: PullFacts, head: str, method: str) -> None:
        # Under any other key the head is ignored, and whatever is there by now is merged.
        body = {"Do": method.lower(), "head_commit_id": head}
        try:
            await self._client.send("POST", f"pulls/{pull.number}/merge", body)
        except InternalError:
            if blockers := [ref for ref, is_open in (await self._issues.blockers(pull.number)).items() if is_open]:
                raise RefusedError(f"Gitea refused: it depends on {', '.join(blockers)}, still open") from None
            raise
        except StatusError as error:
            raise await self._sorted_out(error, pull.number, head) from None

    async def _sorted_out(self, refusal: StatusError, number: int, head: str) -> Exception:
        """What a merge's refusal means. Each of these is a 405, so only its words tell them apart."""
        said = str(refusal)
        if "merge style" in said:
            return MethodNotAllowedError(said)
        if not any(words in said for words in ("try again later", "already merged", "behind the base")):
            return refusal
        now = await self._client.get(f"pulls/{number}")
        if now["merged"] or not now["mergeable"]:  # The next reading shows how that has ended.
            return UnavailableError(_CHECKING, time.time() + 2)
        # For some seconds after a push, it goes by the head before.
        if "behind" in said and (await self._client.get(f"compare/{head}...{now['base']['sha']}"))["total_commits"]:
            return BehindError(said)
        return UnavailableError(_CHECKING)

    async def enqueue(self, pull: PullFacts, head: str) -> None:
        raise RefusedError("Gitea has no merge queue")


def _reason(error: Exception) -> str:
    if isinstance(error, _SHAPE_ERRORS):
        return f"Gitea's reply has an unexpected shape ({type(error).__name__}: {error})"
    return str(error)
