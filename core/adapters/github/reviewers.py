"""Asking users, teams and bots for a review."""

from collections.abc import Sequence
from functools import partial

from paneward.core.adapters.forge.names import ask_each_reviewer
from paneward.core.adapters.github.client import Client
from paneward.core.adapters.github.document import Ask
from paneward.core.adapters.github.mutations import Mutation
from paneward.core.adapters.github.profile import GITHUB
from paneward.core.adapters.github.queries import Query
from paneward.core.adapters.github.replies import dig
from paneward.core.model.errors import RefusedError
from paneward.core.model.forge import PullFacts


async def request_reviews(client: Client, pull: PullFacts, logins: Sequence[str]) -> None:
    await ask_each_reviewer(GITHUB, pull, logins, partial(_request, client, pull))


async def find_reviewer(client: Client, name: str) -> str:
    """The id of a user or an `org/team`."""
    login, is_team, slug = name.removeprefix("@").partition("/")
    answer = await client.ask(Ask(Query.TEAM if is_team else Query.USER, {"login": login, "slug": slug}))
    found = None if answer.lacks() else dig(answer.require_data(), *(("team", "id") if is_team else ("id",)))
    if found is None:
        raise RefusedError(f'GitHub has no {"team" if is_team else "user"} "{name}"')
    return str(found)


async def _request(client: Client, pull: PullFacts, name: str) -> None:
    if GITHUB.names_a_bot(name):  # A bot is no user, and no query finds its id.
        await client.write(Mutation.REQUEST_BOT_REVIEW, id=pull.node_id, login=f"{GITHUB.reviewer_key(name)}[bot]")
        return
    ids = [await find_reviewer(client, name)]
    users, teams = ([], ids) if "/" in name else (ids, [])
    await client.write(Mutation.REQUEST_REVIEWS, id=pull.node_id, userIds=users, teamIds=teams)
