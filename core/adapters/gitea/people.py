"""Who wrote something, and whether they may write to the repository."""

import math
import time

from paneward.core.adapters.gitea.client import Client, Json
from paneward.core.model.forge import Commenter

_ACTIONS_USER = -2
_KEPT = 10.0


def login(item: Json) -> str:
    """Text that was migrated from elsewhere is filed under whoever brought it, who did not write it."""
    return str(item.get("original_author") or (item["user"] or {}).get("login", "ghost"))


class People:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._writers: set[str] = set()
        self._read_at = -math.inf

    async def author(self, item: Json) -> Commenter:
        """Only an admin may ask for another's permission, so the writers are those who can be assigned."""
        if time.monotonic() - self._read_at > _KEPT:
            self._writers = {user["login"] for user in await self._client.get("assignees")}
            self._read_at = time.monotonic()
        can_push = not item.get("original_author") and login(item) in self._writers
        return Commenter(login(item), can_push, (item["user"] or {}).get("id") == _ACTIONS_USER)
