"""The writes that need a look first, so that a call after a timeout does not do them twice."""

from collections.abc import Sequence
from functools import partial

from paneward.core.adapters.forge.connection import open_once
from paneward.core.adapters.forge.texts import MOST_BODY, MOST_TITLE, marked, marker
from paneward.core.adapters.github.client import Client
from paneward.core.adapters.github.document import repo_query
from paneward.core.adapters.github.mutations import Mutation
from paneward.core.adapters.github.queries import Query
from paneward.core.adapters.github.replies import dig
from paneward.core.model.errors import RefusedError
from paneward.core.model.forge import PullFacts, Repo
from paneward.core.model.text import redact


async def open_pull(
    client: Client, repo: Repo, branch: str, head_repo: str, base: str, title: str, body: str, draft: bool
) -> int:
    head_repo = head_repo or repo.slug
    if head_repo.lower() != repo.slug.lower():
        # A remote can hold a name from before a rename.
        head_repo = (
            (await client.ask(repo_query(Query.REPO, head_repo))).ignoring("parent").require_data()["nameWithOwner"]
        )
    head = branch if head_repo.lower() == repo.slug.lower() else f"{head_repo.partition('/')[0]}:{branch}"

    async def create() -> int:
        texts = {"title": title[:MOST_TITLE], "body": body[:MOST_BODY]}
        made = await client.write(Mutation.CREATE_PULL, id=repo.node_id, base=base, branch=head, draft=draft, **texts)
        return int(made["pullRequest"]["number"])

    return await open_once(partial(_find_pull, client, repo.slug, branch, head_repo), create)


async def close_pull(client: Client, slug: str, pull: PullFacts) -> None:
    state = (await client.ask(repo_query(Query.PULL_STATE, slug, number=pull.number))).require_data()["pullRequest"][
        "state"
    ]
    if state == "MERGED":
        raise RefusedError(f"#{pull.number} is already merged, so it cannot be closed")
    if state == "OPEN":
        await client.write(Mutation.CLOSE_PULL, id=pull.node_id)


async def set_pull_body(client: Client, pull: PullFacts, body: str) -> None:
    # Cutting it short could drop what a person wrote, so GitHub is left to refuse one that is too long.
    await client.write(Mutation.SET_PULL_BODY, id=pull.node_id, body=redact(body))


async def comment_once(client: Client, slug: str, pull: PullFacts, key: str, text: str) -> None:
    async for comment in client.pages(repo_query(Query.COMMENTS, slug, number=pull.number), "pullRequest", "comments"):
        if comment["viewerDidAuthor"] and marker(key) in comment["body"]:
            return
    await client.write(Mutation.COMMENT, id=pull.node_id, body=marked(key, text))


async def add_label(client: Client, slug: str, node_id: str, name: str) -> None:
    repo = (await client.ask(repo_query(Query.LABEL, slug, label=name))).require_data()
    label = repo["label"] or (await client.write(Mutation.CREATE_LABEL, id=repo["id"], label=name))["label"]
    await client.write(Mutation.ADD_LABELS, id=node_id, labelIds=[label["id"]])


async def remove_labels(client: Client, slug: str, node_id: str, names: Sequence[str]) -> None:
    answers = await client.send([repo_query(Query.LABEL, slug, label=name) for name in names]) if names else []
    if ids := [label["id"] for answer in answers if (label := answer.require_data()["label"])]:
        await client.write(Mutation.REMOVE_LABELS, id=node_id, labelIds=ids)


async def _find_pull(client: Client, slug: str, branch: str, head_repo: str) -> int | None:
    async for pull in client.pages(repo_query(Query.OPEN_PULLS_OF_BRANCH, slug, branch=branch), "pullRequests"):
        if (dig(pull, "headRepository", "nameWithOwner") or "").lower() == head_repo.lower():
            return int(pull["number"])
    return None
