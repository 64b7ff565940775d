"""Reading issues."""

from collections.abc import Sequence

from paneward.core.adapters.forge.names import milestone_number
from paneward.core.adapters.github.client import Client
from paneward.core.adapters.github.document import repo_query
from paneward.core.adapters.github.pulls import pull_link
from paneward.core.adapters.github.queries import Query
from paneward.core.adapters.github.replies import CutOffError, GraphqlReply, Json, dig, label_names, nodes
from paneward.core.model.forge import IssueState, IssueText, IssueUpdate, PullLink, has_labels

# A number beyond GraphQL's Int would spoil the whole request.
NUMBERS = range(1, 2**31)

_PULL_AS_ISSUE = {"OPEN": IssueState.OPEN, "MERGED": IssueState.CLOSED, "CLOSED": IssueState.NOT_PLANNED}


def issue_update(answer: GraphqlReply) -> IssueUpdate:
    missing = answer.lacks("issueOrPullRequest")
    repo = (answer.ignoring("issueOrPullRequest") if missing else answer).require_data()
    by_branch = [pull_link(pull) for pull in nodes(repo.get("pullRequests"))]
    if missing:
        return IssueUpdate(
            IssueState.GONE, links=_newest_first(by_branch), remark="deleted, transferred or never there"
        )
    item = repo["issueOrPullRequest"]
    if _repo_of(item) != repo["nameWithOwner"]:
        return IssueUpdate(IssueState.GONE, item["title"], _newest_first(by_branch), f"transferred to {_repo_of(item)}")
    return IssueUpdate(_state(item), item["title"], _newest_first(by_branch + _closing(item)))


async def read_issues(client: Client, slug: str, numbers: Sequence[int]) -> dict[int, IssueText | None]:
    found: dict[int, IssueText | None] = dict.fromkeys(numbers)
    asked = [number for number in found if number in NUMBERS]
    answers = await client.each([repo_query(Query.ISSUE_TEXT, slug, number=number) for number in asked])
    for number, answer in zip(asked, answers, strict=True):
        if not answer.lacks("issueOrPullRequest"):
            repo = answer.require_data()
            if _repo_of(repo["issueOrPullRequest"]) == repo["nameWithOwner"]:
                found[number] = await _text(client, repo["issueOrPullRequest"])
    return found


async def issue_node_id(client: Client, slug: str, number: int) -> str:
    return str((await client.ask(repo_query(Query.ISSUE_ID, slug, number=number))).require_data()["issue"]["id"])


async def list_issues(
    client: Client, slug: str, labels: Sequence[str], milestone: str | None, assignee: str | None, limit: int
) -> list[IssueText]:
    filters = await issue_filters(client, slug, labels, milestone, assignee)
    found: dict[int, IssueText] = {}
    async for issue in client.pages(repo_query(Query.OPEN_ISSUES, slug, filter=filters), "issues"):
        if has_labels(label_names(issue), labels):
            found[issue["number"]] = await _text(client, issue)
        if len(found) >= limit:
            break
    return [found[number] for number in sorted(found)]


async def issue_filters(
    client: Client, slug: str, labels: Sequence[str], milestone: str | None, assignee: str | None
) -> Json:
    # A filter that is null means "has none", so those not in use are left out.
    filters: Json = {}
    if labels:
        filters["labels"] = [labels[0]]  # GitHub takes several labels as OR.
    if milestone:
        filters["milestoneNumber"] = str(await _milestone_number(client, slug, milestone))
    if assignee:
        filters["assignee"] = await client.viewer() if assignee == "@me" else assignee.removeprefix("@")
    return filters


async def issue_page(
    client: Client, slug: str, labels: Sequence[str], filters: Json, after: str | None
) -> tuple[list[IssueText], str | None]:
    """One page of the open issues that match, and where the next begins; None after the last."""
    ask = repo_query(Query.OPEN_ISSUES, slug, filter=filters, size=2 * client.batch_size, after=after)
    try:
        page = (await client.ask(ask)).require_data()["issues"]
    except CutOffError as error:
        await client.shrink_batch(client.batch_size, error)
        raise
    texts = [await _text(client, issue) for issue in nodes(page) if has_labels(label_names(issue), labels)]
    return texts, page["pageInfo"]["endCursor"] if page["pageInfo"]["hasNextPage"] else None


async def _milestone_number(client: Client, slug: str, wanted: str) -> int:
    titles: dict[int, str] = {
        node["number"]: node["title"] async for node in client.pages(repo_query(Query.MILESTONES, slug), "milestones")
    }
    return milestone_number(slug, titles, wanted)


async def _text(client: Client, item: Json) -> IssueText:
    blockers = nodes(item.get("blockedBy"))
    if dig(item, "blockedBy", "pageInfo", "hasNextPage"):
        ask, cursor = repo_query(Query.BLOCKERS, _repo_of(item), number=item["number"]), item["blockedBy"]["pageInfo"]
        blockers += [node async for node in client.pages(ask, "issue", "blockedBy", after=cursor["endCursor"])]
    return IssueText(
        number=item["number"],
        title=item["title"],
        body=item["body"] or "",
        url=item["url"],
        state=_state(item),
        is_pull="pullState" in item,
        labels=label_names(item),
        blocked_by=tuple(
            str(node["number"]) if _repo_of(node) == _repo_of(item) else f"{_repo_of(node)}#{node['number']}"
            for node in blockers
        ),
        links=_newest_first(_closing(item)),
    )


def _state(item: Json) -> IssueState:
    if "pullState" in item:
        return _PULL_AS_ISSUE[item["pullState"]]
    if item["issueState"] == "OPEN":
        return IssueState.OPEN
    return IssueState.NOT_PLANNED if item["stateReason"] in ("NOT_PLANNED", "DUPLICATE") else IssueState.CLOSED


def _closing(item: Json) -> list[PullLink]:
    """The pull requests that close the issue. Another repository's are left out: their numbers mean nothing here."""
    pulls = nodes(item.get("closedByPullRequestsReferences"))
    return [pull_link(pull).but(closes=True) for pull in pulls if _repo_of(pull) == _repo_of(item)]


def _newest_first(links: list[PullLink]) -> tuple[PullLink, ...]:
    """Sort the links, newest first. Of two with one number, the later in the list stays."""
    distinct = {link.number: link for link in links}.values()
    return tuple(sorted(distinct, key=lambda link: (link.created_at, link.number), reverse=True))


def _repo_of(item: Json) -> str:
    return str(item["repository"]["nameWithOwner"])
