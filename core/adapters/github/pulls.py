"""Reading pull requests."""

from collections.abc import Sequence

from paneward.core.adapters.forge.texts import seconds
from paneward.core.adapters.github.client import Client
from paneward.core.adapters.github.document import repo_query
from paneward.core.adapters.github.profile import GITHUB
from paneward.core.adapters.github.queries import Query
from paneward.core.adapters.github.replies import GraphqlReply, Json, dig, is_bot, label_names, login, nodes
from paneward.core.model.forge import Ci, Mergeable, Opinion, PullFacts, PullLink, PullStatus, Review, has_labels

_MERGEABLE = {"MERGEABLE": Mergeable.YES, "CONFLICTING": Mergeable.CONFLICTS}


def pull_link(pull: Json) -> PullLink:
    return PullLink(
        number=pull["number"],
        status=PullStatus(pull["state"].lower()),
        head=pull["headRefOid"],
        head_branch=pull["headRefName"],
        head_repo=dig(pull, "headRepository", "nameWithOwner") or "",
        created_at=seconds(pull["createdAt"]),
        closed_at=seconds(pull["closedAt"]) if pull["closedAt"] else None,
        draft=pull["isDraft"],
        merge_commit=dig(pull, "mergeCommit", "oid"),
    )


def pull_facts(answer: GraphqlReply) -> PullFacts:
    # A token that may not see a team gets an error for it at every poll. The request for review still counts.
    answer = answer.ignoring("requestedReviewer")
    checks_hidden = answer.forbids("commits")
    pull = (answer.ignoring("commits") if checks_hidden else answer).require_data()["pullRequest"]
    link = pull_link(pull)
    commit = dig(pull, "commits", "nodes", -1, "commit")
    asked = dig(pull, "asked", "nodes", -1, "createdAt")
    drafted = dig(pull, "drafted", "nodes")
    reviews = [_review(review) for review in nodes(pull["reviews"]) if review["state"] != "PENDING"]
    return PullFacts(
        number=link.number,
        node_id=pull["id"],
        title=pull["title"],
        url=pull["url"],
        author=login(pull["author"]),
        status=link.status,
        head=link.head,
        head_branch=link.head_branch,
        head_repo=link.head_repo,
        base_branch=pull["baseRefName"],
        created_at=link.created_at,
        head_at=seconds(commit["committedDate"]) if commit else link.created_at,
        head_parents=tuple(parent["oid"] for parent in nodes(dig(commit, "parents"))),
        draft=link.draft,
        drafted_by=login(dig(drafted, -1, "actor")) if drafted else None,
        mergeable=_mergeable(pull),
        behind=pull["mergeStateStatus"] == "BEHIND",
        ci=_ci(pull, commit),
        review_required=pull["reviewDecision"] in ("REVIEW_REQUIRED", "CHANGES_REQUESTED"),
        reviews=tuple(sorted(reviews, key=lambda review: review.at)),
        open_threads=sum(not thread["isResolved"] for thread in nodes(pull["reviewThreads"])),
        requested=tuple(_reviewer(request["requestedReviewer"]) for request in nodes(pull["reviewRequests"])),
        requested_at=seconds(asked) if asked else None,
        labels=label_names(pull),
        has_queue=pull.get("isMergeQueueEnabled", False),
        in_queue=pull.get("isInMergeQueue", False),
        merge_commit=link.merge_commit,
        blocked_by=_blocked_by(pull),
        checks_hidden=checks_hidden,
    )


async def open_pulls(client: Client, slug: str, author: str | None, labels: Sequence[str]) -> dict[int, str]:
    if author == "@me":
        author = await client.viewer()
    return {
        pull["number"]: login(pull["author"])
        async for pull in client.pages(repo_query(Query.OPEN_PULLS, slug), "pullRequests")
        if has_labels(label_names(pull), labels) and (not author or GITHUB.is_by(login(pull["author"]), author))
    }


async def existing_pulls(client: Client, slug: str, numbers: Sequence[int]) -> list[int]:
    answers = await client.each([repo_query(Query.PULL_NUMBER, slug, number=number) for number in numbers])
    return [answer.require_data()["pullRequest"]["number"] for answer in answers if not answer.lacks("pullRequest")]


async def branch_pulls(client: Client, slug: str, branch: str) -> tuple[PullLink, ...]:
    answer = await client.ask(repo_query(Query.BRANCH_PULLS, slug, branch=branch))
    return tuple(map(pull_link, nodes(answer.require_data()["pullRequests"])))


async def pull_body(client: Client, slug: str, number: int) -> str:
    return str(
        (await client.ask(repo_query(Query.PULL_BODY, slug, number=number))).require_data()["pullRequest"]["body"]
    )


def _mergeable(pull: Json) -> Mergeable:
    mergeable = _MERGEABLE.get(pull["mergeable"], Mergeable.UNKNOWN)
    # Until GitHub has worked out the state, that may yet be BLOCKED.
    return Mergeable.UNKNOWN if mergeable is Mergeable.YES and pull["mergeStateStatus"] == "UNKNOWN" else mergeable


def _blocked_by(pull: Json) -> str:
    """What blocks the merge, as far as the poll can tell. A follow-up reads the rules."""
    if pull["mergeStateStatus"] != "BLOCKED":
        return ""
    if pull["reviewDecision"] in ("REVIEW_REQUIRED", "CHANGES_REQUESTED"):
        return f"{pull['baseRefName']} requires a review"
    return f"a rule of {pull['baseRefName']} is not met; the pull request's page says which"


def _ci(pull: Json, commit: Json | None) -> Ci:
    if commit and commit["oid"] != pull["headRefOid"]:
        return Ci.PENDING  # The list of commits lags behind a push, so these are an older head's checks.
    state = dig(commit, "statusCheckRollup", "state")
    if state in ("FAILURE", "ERROR"):
        return Ci.RED
    # UNSTABLE means that some check has not passed, even one that the rollup does not show.
    if pull["mergeStateStatus"] == "UNSTABLE" or state not in ("SUCCESS", None):
        return Ci.PENDING
    return Ci.GREEN if state else Ci.NONE


def _review(review: Json) -> Review:
    return Review(
        author=login(review["author"]),
        opinion=Opinion(review["state"].lower()),
        commit=dig(review, "commit", "oid") or "",
        at=seconds(review["submittedAt"]) if review["submittedAt"] else 0.0,
        can_push=review["authorCanPushToRepository"],
        is_bot=is_bot(review["author"]),
    )


def _reviewer(reviewer: Json | None) -> str:
    return login(reviewer) if dig(reviewer, "login") else dig(reviewer, "combinedSlug") or "a team"
