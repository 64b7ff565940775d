"""Whether a pull request conflicts with its base, for a forge that does not say so for sure."""

from paneward.core.adapters.git.remote import Remote
from paneward.core.adapters.git.repo import Git
from paneward.core.model.errors import RefusedError


async def conflicts(git: Git, remote: str, pull: int, head: str, base: str) -> bool:
    """Merge the two commits. They are fetched if need be, and no ref or checkout changes."""
    source = Remote(git, remote, remote, remote)
    if not (await source.ensure(head, pull) and await source.ensure(base, None)):
        raise RefusedError(f"pull request #{pull} and its base cannot be fetched from {remote}")
    return bool((await git.merged_tree(base, head))[1])
