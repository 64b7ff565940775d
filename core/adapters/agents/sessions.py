"""Which session a launch belongs to."""

import contextlib
import hashlib
import re
import uuid

from paneward.core.adapters.agents.profiles import Profile, built_in

NO_SESSION = "none"
"""A session that never began, so there is nothing to resume."""
LAST_SESSION = "last"
"""A session whose id is not known."""
OF_LAUNCH = "launch:"
"""Before a token: whichever session that launch turns out to have begun."""


def is_named(session: str | None) -> bool:
    """Whether it is an id that the program itself knows."""
    return session is not None and session not in (NO_SESSION, LAST_SESSION) and not session.startswith(OF_LAUNCH)


def new_session(program: Profile, token: str) -> str:
    """The id of a new session. It is made from the token, so that it is the same after a crash."""
    if program.presets_session:
        return str(uuid.UUID(bytes=hashlib.sha256(token.encode()).digest()[:16], version=4))
    return OF_LAUNCH + token if program.session_file or program.names_session else LAST_SESSION


def open_session(pid: int) -> str | None:
    """Find a session by the file that its program has open. Codex names it only when a turn has ended."""
    import psutil

    paths = []
    with contextlib.suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                paths += [file.path for file in child.open_files()]
    patterns = [program.session_file for program in built_in().values() if program.session_file]
    # The names hold the time, so the first is no sub-agent's.
    return next((found[1] for path in sorted(paths) for each in patterns if (found := re.search(each, path))), None)
