"""The failures that paneward expects. Anything else is a bug, and is contained."""

NO_FORGE = NO_GITHUB = "that needs the forge, which has no token here; `paneward doctor` says what to set"


class UserError(Exception):
    """Bad input or set-up. The message names the thing, the cause and the next step."""


class NoForgeError(UserError):
    """No git remote is known to be on a forge."""


class UnavailableError(Exception):
    """tmux, git or the forge gave no answer. A write may or may not have happened."""

    def __init__(self, reason: str, retry_at: float | None = None) -> None:
        super().__init__(reason)
        self.retry_at = retry_at


class RefusedError(Exception):
    """tmux, git or the forge answered, and the answer is no."""


class BehindError(RefusedError):
    """The forge would merge the pull request, once that is updated from its base."""


class MethodNotAllowedError(RefusedError):
    """The forge would merge the pull request, but not by this method."""
