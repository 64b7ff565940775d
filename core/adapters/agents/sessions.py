"""Which session a launch belongs to."""

import hashlib
import uuid
from typing import TypeGuard

from paneward.core.adapters.agents.profiles import Profile
from paneward.core.model.record import Record

NO_SESSION = "none"
"""A session that never began, so there is nothing to resume."""
LAST_SESSION = "last"
"""A session whose id is not known."""
OF_LAUNCH = "launch:"
"""Before a token: whichever session that launch turns out to have begun."""
OPENING = 200


class Origin(Record, frozen=True):
    """What tells a launch's session from the others."""

    folder: str
    at: float
    opening: str
    """The start of its prompt."""
    program: str = ""
    """An earlier release did not note it."""
    earlier: tuple[str, ...] = ()
    """The sessions that already fitted when it was launched."""

    def began(self, text: str) -> bool:
        return text.strip()[:OPENING] == self.opening


def is_named(session: str | None) -> TypeGuard[str]:
    """Whether it is an id that the program itself knows."""
    return session is not None and session not in (NO_SESSION, LAST_SESSION) and not session.startswith(OF_LAUNCH)


def new_session(program: Profile, token: str) -> str:
    """The id of a new session. It is made from the token, so that it is the same after a crash."""
    if program.presets_session:
        return str(uuid.UUID(bytes=hashlib.sha256(token.encode()).digest()[:16], version=4))
    return OF_LAUNCH + token if program.names_session else LAST_SESSION
