"""What is wrong with a pull request: its failing checks, and what reviewers wrote."""

from collections.abc import Iterator

from paneward.core.adapters.forge.texts import MOST_CHECKS, clip, still_standing
from paneward.core.adapters.github import checks
from paneward.core.adapters.github.client import Client
from paneward.core.adapters.github.document import repo_query
from paneward.core.adapters.github.logs import failing_step_log
from paneward.core.adapters.github.queries import Query
from paneward.core.adapters.github.replies import Json, is_bot, login, nodes
from paneward.core.model.errors import RefusedError
from paneward.core.model.forge import FailedCheck, Opinion, PullDetails, Remark

_MOST_LOGS = 3


async def read_details(client: Client, slug: str, number: int) -> PullDetails:
    pull = (await client.ask(repo_query(Query.REVIEWS, slug, number=number))).require_data()["pullRequest"]
    remarks = (*_review_bodies(pull), *thread_comments(await read_open_threads(client, slug, number)))
    return PullDetails(await _failed_checks(client, slug, number), remarks)


async def read_open_threads(client: Client, slug: str, number: int) -> list[Json]:
    threads = client.pages(repo_query(Query.THREADS, slug, number=number), "pullRequest", "reviewThreads")
    return [thread async for thread in threads if not thread["isResolved"]]


async def _failed_checks(client: Client, slug: str, number: int) -> tuple[FailedCheck, ...]:
    pages = client.pages(repo_query(Query.CHECKS, slug, number=number), *checks.CONTEXTS, ignoring=checks.EXTRAS)
    try:
        failed = checks.failing([node async for node in pages])
    except RefusedError:  # A token that may not read checks can still read reviews.
        return ()
    # One failure in a matrix cancels its siblings, which must not crowd it out.
    failed.sort(key=lambda node: node.get("conclusion") == "CANCELLED")
    jobs = [node["databaseId"] for node in failed if checks.is_actions_job(node) and node["databaseId"]][:_MOST_LOGS]
    logs = {job: clip(await failing_step_log(client, slug, job)) for job in jobs}
    return tuple(_check(node).but(log=logs.get(node.get("databaseId"), "")) for node in failed[:MOST_CHECKS])


def _check(node: Json) -> FailedCheck:
    if "context" in node:
        return FailedCheck(node["context"], clip(node["description"] or ""), node["targetUrl"] or "")
    notes = [
        f"{note['path']}:{note['location']['start']['line']}: {note['message']}" for note in nodes(node["annotations"])
    ]
    output = "\n".join(filter(None, [node["title"], node["summary"], *notes, node["text"]]))
    return FailedCheck(node["name"], clip(output) or node["conclusion"].lower(), node["detailsUrl"] or "")


def _review_bodies(pull: Json) -> list[Remark]:
    given = [review for review in nodes(pull["reviews"]) if review["state"] != "PENDING"]
    return still_standing((Opinion(r["state"].lower()), _remark(r, r["authorCanPushToRepository"])) for r in given)


def thread_comments(threads: list[Json]) -> Iterator[Remark]:
    for thread in threads:
        line = thread["line"] or thread["originalLine"]
        place = f"{thread['path']}:{line}" if line else thread["path"]
        for comment in nodes(thread["comments"]):
            review = comment["pullRequestReview"] or {}
            if review.get("state") != "PENDING":
                # Only a review says who can push, and it vouches for its own author alone.
                vouched = bool(comment["author"]) and review.get("author") == comment["author"]
                yield _remark(comment, vouched and review["authorCanPushToRepository"], place)


def _remark(node: Json, can_push: bool, place: str = "") -> Remark:
    return Remark(login(node["author"]), clip(node["body"]), can_push, is_bot(node["author"]), place)
