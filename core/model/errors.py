"""The failures that paneward expects. Anything else is a bug, and is contained."""

NO_GITHUB = "that needs GitHub; run gh auth login or set GH_TOKEN"


class UserError(Exception):
    """Bad input or set-up. The message names the thing, the cause and the next step."""


class UnavailableError(Exception):
    """tmux, git or GitHub gave no answer. A write may or may not have happened."""

    def __init__(self, reason: str, retry_at: float | None = None) -> None:
        super().__init__(reason)
        self.retry_at = retry_at


class RefusedError(Exception):
    """tmux, git or GitHub answered, and the answer is no."""


class MethodNotAllowedError(RefusedError):
    """The forge would merge the pull request, but not by this method."""
