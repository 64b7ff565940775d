"""What `doctor` finds of the token and the repository."""

import contextlib
from collections.abc import AsyncIterator

from paneward.core.adapters.gitea.client import Client, StatusError
from paneward.core.model.finding import Finding, Level


async def findings(client: Client) -> AsyncIterator[Finding]:
    # No call gives a token its own scopes. What has no title is never made: 422 if it may, else 403.
    for path, scope in (("issues", "write:issue"), ("pulls", "write:repository")):
        try:
            await client.send("POST", path, {})
        except StatusError as error:
            if error.status == 403:
                yield Finding("token", Level.PROBLEM, f"{error}; use a token with the scope {scope}")
            elif error.status == 404:
                yield Finding("forge", Level.WARNING, f"{client.slug} has its {path} switched off; see its settings")
    with contextlib.suppress(StatusError):  # Only an organization has teams.
        teams = await client.get("teams")
        if readers := [team["name"] for team in teams if team["units_map"].get("repo.code") in ("read", "none", None)]:
            text = (
                f"Gitea lists the members of {', '.join(readers)} among the writers, so their comments reach agents, "
                "though their approvals do not count; take any team that you do not trust off the repository"
            )
            yield Finding("teams", Level.WARNING, text)
