"""What is wrong with a pull request: its failing checks, and what reviewers wrote."""

from collections.abc import Iterator

from paneward.core.adapters.github.client import PAGE, Client
from paneward.core.adapters.github.document import about
from paneward.core.adapters.github.queries import Query
from paneward.core.adapters.github.replies import Json, dig, is_bot, login, nodes
from paneward.core.model.github import FailedCheck, PullDetails, Remark
from paneward.core.model.text import plain

_CONTEXTS: tuple[str | int, ...] = ("pullRequest", "commits", "nodes", -1, "commit", "statusCheckRollup", "contexts")
_NOT_FAILED = ("SUCCESS", "NEUTRAL", "SKIPPED", "PENDING", "EXPECTED", None)
_MOST_CHECKS = 20
_MOST_TEXT = 6000


async def read_details(client: Client, slug: str, number: int) -> PullDetails:
    ask = about(Query.CHECKS, slug, number=number, size=PAGE)
    checks, remarks = await client.send([ask, about(Query.REMARKS, slug, number=number)])
    page = dig(checks.despite("annotations").whole(), *_CONTEXTS)
    contexts = nodes(page)
    if dig(page, "pageInfo", "hasNextPage"):
        contexts += [node async for node in client.pages(ask, *_CONTEXTS, after=page["pageInfo"]["endCursor"])]
    failed = [node for node in contexts if (node.get("conclusion") or node.get("state")) not in _NOT_FAILED]
    # One failure in a matrix cancels its siblings, which must not crowd it out.
    failed.sort(key=lambda node: node.get("conclusion") == "CANCELLED")
    pull = remarks.whole()["pullRequest"]
    return PullDetails(tuple(map(_check, failed[:_MOST_CHECKS])), (*_review_bodies(pull), *_thread_comments(pull)))


def _check(node: Json) -> FailedCheck:
    if "context" in node:
        return FailedCheck(node["context"], _clip(node["description"] or ""), node["targetUrl"] or "")
    notes = [
        f"{note['path']}:{note['location']['start']['line']}: {note['message']}" for note in nodes(node["annotations"])
    ]
    output = "\n".join(filter(None, [node["title"], node["summary"], *notes, node["text"]]))
    return FailedCheck(node["name"], _clip(output) or node["conclusion"].lower(), node["detailsUrl"] or "")


def _review_bodies(pull: Json) -> list[Remark]:
    """Without what a reviewer wrote before they approved."""
    remarks: list[Remark] = []
    for review in nodes(pull["reviews"]):
        if review["state"] == "APPROVED":
            remarks = [remark for remark in remarks if remark.author != login(review["author"])]
        elif review["state"] in ("CHANGES_REQUESTED", "COMMENTED") and review["body"].strip():
            remarks.append(_remark(review, review["authorCanPushToRepository"]))
    return remarks


def _thread_comments(pull: Json) -> Iterator[Remark]:
    for thread in nodes(pull["reviewThreads"]):
        if thread["isResolved"]:
            continue
        line = thread["line"] or thread["originalLine"]
        place = f"{thread['path']}:{line}" if line else thread["path"]
        for comment in nodes(thread["comments"]):
            review = comment["pullRequestReview"] or {}
            if review.get("state") != "PENDING":
                # Only a review says who can push, and it vouches for its own author alone.
                vouched = bool(comment["author"]) and review.get("author") == comment["author"]
                yield _remark(comment, vouched and review["authorCanPushToRepository"], place)


def _remark(node: Json, can_push: bool, place: str = "") -> Remark:
    return Remark(login(node["author"]), _clip(node["body"]), can_push, is_bot(node["author"]), place)


def _clip(text: str) -> str:
    """A log's cause may be at either end."""
    text = plain(text).strip()
    half = _MOST_TEXT // 2
    return text if len(text) <= _MOST_TEXT else f"{text[:half]}\n[…]\n{text[-half:]}"
