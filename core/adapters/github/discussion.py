"""An issue's current text, with the comments of its author and of people with write access."""

from urllib.parse import quote

from paneward.core.adapters.forge.texts import seconds
from paneward.core.adapters.github.client import Client
from paneward.core.adapters.github.document import repo_query
from paneward.core.adapters.github.issues import read_issues
from paneward.core.adapters.github.queries import Query
from paneward.core.adapters.github.replies import Json, is_bot, login
from paneward.core.model.errors import RefusedError
from paneward.core.model.forge import Commenter, Discussion, Remark
from paneward.core.model.text import plain


async def read_discussion(client: Client, slug: str, number: int) -> Discussion | None:
    issue = (await read_issues(client, slug, [number]))[number]
    if issue is None or issue.is_pull:
        return None
    author = (await client.ask(repo_query(Query.ISSUE_AUTHOR, slug, number=number))).require_data()["issue"]["author"]
    access: dict[str, bool] = {}

    async def who(actor: Json | None) -> Commenter:
        name = login(actor)
        if actor is None or is_bot(actor):  # A person with write access could have the same name.
            return Commenter(name, False, is_bot(actor))
        if name not in access:
            access[name] = await _can_push(client, slug, name)
        return Commenter(name, access[name])

    comments, left_out = [], 0
    async for comment in client.pages(repo_query(Query.ISSUE_COMMENTS, slug, number=number), "issue", "comments"):
        writer = await who(comment["author"])
        is_authors = author is not None and comment["author"] == author
        if (writer.can_push or is_authors) and not comment["isMinimized"]:
            at = seconds(comment["lastEditedAt"] or comment["createdAt"])
            comments.append(Remark(writer.login, plain(comment["body"]).strip(), writer.can_push, writer.is_bot, at=at))
        else:
            left_out += 1
    return Discussion(issue, await who(author), tuple(comments), left_out)


async def _can_push(client: Client, slug: str, name: str) -> bool:
    """Whether the user has write access. By `authorAssociation`, a member may have only read access."""
    try:
        reply = await client.get(f"/repos/{slug}/collaborators/{quote(name, safe='')}/permission")
    except RefusedError:  # GitHub tells only those who can push themselves.
        return False
    return reply.get("permission") in ("admin", "write")
