"""What Git LFS needs of paneward, where its own hooks run confined or not at all."""

from paneward.core.adapters.git.confined.git_view import GitView
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.system.processes import Finished


async def is_used(git: Git, commit: str = "HEAD") -> bool:
    """Whether Git LFS is set up here, and the commit gives it files to store."""
    if (await git.attempt("config", "filter.lfs.clean")).code:
        return False
    found = await git.attempt("grep", "--quiet", "^[^#]*filter=lfs", commit, "--", ":(glob)**/.gitattributes")
    return found.code == 0


async def upload(git: Git, tree: Git, remote: str, commit: str) -> Finished | None:
    """Do for a push from `tree` what the pre-push hook would, if it had the user's keys. Returns a failure.

    It runs in the main checkout, `git`, so that no `.lfsconfig` in an agent's worktree says where the files go.
    """
    is_confined = (tree.runner and tree.runner.confines) or GitView.around(tree.folder)
    if not (is_confined and await is_used(git, commit)):
        return None
    done = await git.attempt("lfs", "push", remote, commit, timeout=SLOW)
    return done if done.code else None
