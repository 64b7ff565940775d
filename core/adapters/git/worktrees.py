"""An issue's worktree, from its making to its delivery."""

import contextlib
import hashlib
import os
import time

from paneward.core.adapters.files import read_end, stamp
from paneward.core.adapters.git import autocommit, commit_guards, landing, merges, provisioning
from paneward.core.adapters.git.remote import Remote
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.workspace import Area
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.github import PullLink
from paneward.core.model.issue import Issue, Merged
from paneward.core.model.observation import WorktreeState
from paneward.core.model.outcomes import Committed, Conflict, ParentWork, Prepared, Refusal, Restacked, Verdict
from paneward.core.model.text import one_line, redact
from paneward.core.rules.lifecycle.verification import conflict_verdict, refused_commit_verdict

MISSING = WorktreeState("", "the worktree is missing", 0)
MOST_DIFF = 300_000


class Worktrees:
    def __init__(self, area: Area, git: Git, base: str, remote: Remote | None) -> None:
        self.area = area
        self.git = git
        self.base = base
        self.remote = remote

    def _tree(self, issue: Issue) -> Git:
        assert issue.worktree
        return self.git.at(issue.worktree)

    def exists(self, issue: Issue) -> bool:
        return (self._tree(issue).folder / ".git").is_file()

    async def _make(self, issue: Issue, start: str) -> bool:
        """Returns whether it is new. One that was deleted is made again from its branch."""
        tree = self._tree(issue)
        if self.exists(issue):
            if read_end(tree.private / "locked", 100).startswith("initializing"):
                raise UnavailableError(f"git is still making {tree.folder}; if no git runs, delete that folder")
            return False
        if tree.folder.exists() and any(tree.folder.iterdir()):
            tree.folder.rename(tree.folder.with_name(f"{tree.folder.name}.left-{int(time.time())}"))
        if issue.branch is None:
            how = ["--detach", str(tree.folder), start]
        elif await self.git.commit_of(f"refs/heads/{issue.branch}"):
            how = [str(tree.folder), issue.branch]
        else:  # Tracking would write the config, whose lock parallel dispatches race for.
            how = ["--no-track", "-b", issue.branch, str(tree.folder), start]
        await self.git("worktree", "add", "--quiet", "--force", "--force", *how, timeout=SLOW)
        return True

    async def _fresh_base(self) -> tuple[str, str]:
        """The ref, and a remark if it may be stale."""
        if self.remote is None:
            return f"refs/heads/{self.base}", ""
        ref = f"refs/remotes/{self.remote.name}/{self.base}"
        if failure := await self.remote.fetch_base(self.base):
            known = ref if await self.git.commit_of(ref) else f"refs/heads/{self.base}"
            return known, f"{self.base} could not be fetched ({failure}); using the last that was"
        return ref, ""

    async def prepare(self, issue: Issue, parents: list[ParentWork], goal: str | None) -> Prepared:
        """`goal` is the task's own file, from the repo's top, if the agent must edit it."""
        tree = self._tree(issue)
        start, remark = await self._fresh_base()
        if issue.branch is None:  # A review, of one commit.
            assert issue.head and self.remote
            if not await self.remote.ensure(issue.head, int(issue.id.removeprefix("review-"))):
                raise UnavailableError(f"commit {issue.head[:7]} cannot be fetched")
            start = issue.head
        is_new = await self._make(issue, start)
        owed = await self._catch_up(issue) + await merges.bring_in(tree, parents, self.remote)
        if goal and (issue.start is None or (is_new and not (tree.folder / goal).exists())):
            await provisioning.seed(self.git, tree, issue, goal, self.area.issue_folder(issue.id) / "seed")
        if self.area.config.copy and (is_new or issue.start is None):
            remark = await provisioning.copy(self.git, tree, self.area.config.copy) or remark
        holds = {parent.id: parent.mark for parent in parents}
        return Prepared(await tree("rev-parse", "HEAD"), is_new, holds, owed, remark)

    async def _catch_up(self, issue: Issue) -> tuple[str, ...]:
        """Take in what others pushed to its pull request. Returns that commit if it conflicts."""
        pushed = issue.pull and issue.branch and self.remote and await self.remote.fetch_branch(issue.branch)
        return (pushed,) if pushed and not await merges.merge_cleanly(self._tree(issue), pushed) else ()

    async def before_making(self, issue: Issue, token: str) -> None:
        await autocommit.before_making(self._tree(issue), token)

    async def after_making(self, issue: Issue, token: str, by: autocommit.Maker) -> list[str]:
        return await autocommit.after_making(self._tree(issue), token, by)

    async def agent_env(self, issue: Issue) -> dict[str, str]:
        return await autocommit.hiding_env(self._tree(issue)) if self.exists(issue) else {}

    async def look(self, issue: Issue) -> WorktreeState:
        if not self.exists(issue):
            return MISSING
        tree = self._tree(issue)
        head, at, subject = (await tree("log", "-1", "--no-show-signature", "--format=%H %ct %s")).split(" ", 2)
        digest, newest = hashlib.sha1(usedforsecurity=False), 0.0
        for name in await tree.changes():
            digest.update(os.fsencode(name))
            with contextlib.suppress(OSError):
                info = (tree.folder / name).lstat()
                digest.update(stamp(info).encode())
                newest = max(newest, info.st_mtime)
        return WorktreeState(head, one_line(redact(subject), 120), float(at), digest.hexdigest()[:16], newest)

    async def obstacle(self, issue: Issue) -> Verdict | None:
        """Also merges what the work owes. A conflict is left under way: a sandboxed agent cannot begin a merge."""
        tree = self._tree(issue)
        if found := await commit_guards.obstacle(tree, issue):
            return found
        for ref in issue.owed:
            if said := await autocommit.commit(tree, _message(issue)):
                return refused_commit_verdict(said)
            if files := await merges.merge(tree, ref):
                return conflict_verdict(tuple(files))
        return None

    async def content(self, issue: Issue) -> str:
        return await autocommit.content(self._tree(issue))

    async def commit(self, issue: Issue) -> Committed | Verdict:
        """A Verdict says why not."""
        assert issue.branch and issue.start
        await self._make(issue, issue.start)
        tree = self._tree(issue)
        if found := await commit_guards.obstacle(tree, issue):
            return found
        branch = await tree.branch()
        if not branch:
            await tree("switch", "--quiet", "--no-track", "-C", branch := issue.branch)
        if said := await autocommit.commit(tree, _message(issue)):
            return refused_commit_verdict(said)
        head, now, then = (await tree("rev-parse", "HEAD", "HEAD^{tree}", f"{issue.start}^{{tree}}")).split()
        return Committed(head, branch, unchanged=now == then)

    async def push(self, issue: Issue) -> str:
        assert self.remote and issue.branch and issue.start
        await self._make(issue, issue.start)
        tree, branch = self._tree(issue), issue.branch
        if not await self.remote.push(tree, branch):
            pushed = await self.remote.fetch_branch(branch)
            if not (pushed and await merges.merge_cleanly(tree, pushed) and await self.remote.push(tree, branch)):
                raise RefusedError(f"conflicting commits were pushed to {branch}; merge them in {issue.worktree}")
        return await self.git("rev-parse", f"refs/heads/{branch}")

    async def is_in(self, issue: Issue, pull: PullLink) -> bool:
        """Whether a pull request from another branch holds the issue's work."""
        assert self.remote and issue.head
        return await self.remote.ensure(pull.head, pull.number) and await self.git.contains(pull.head, issue.head)

    async def restack(self, issue: Issue, parents: list[ParentWork]) -> Restacked:
        assert self.remote and issue.branch and issue.start
        await self._fresh_base()
        await self._make(issue, issue.start)
        tree = self._tree(issue)
        owed = await self._catch_up(issue)
        before = await tree("rev-parse", "HEAD")
        owed += await merges.bring_in(tree, parents, self.remote)
        head = before if owed else await self.push(issue)
        return Restacked(before, head, {parent.id: parent.mark for parent in parents}, owed)

    async def land(self, issue: Issue) -> Merged | Conflict | Refusal:
        # Unasked, only what was verified is merged. A person who asks may have added to the branch.
        head = (issue.merge_wanted and await self.git.commit_of(f"refs/heads/{issue.branch}")) or issue.head
        assert head
        message = f"Merge task {issue.id}: {issue.title}"
        return await landing.land(self.git, head, self.base, message, self.area.issue_folder(issue.id) / "seed")

    async def work(self, issue: Issue) -> tuple[str, str]:
        """Its commits and its diff, uncommitted changes included, for a person to read."""
        assert issue.start
        git, tip = (self._tree(issue), []) if self.exists(issue) else (self.git, [f"refs/heads/{issue.branch}"])
        span = f"{issue.start}..{tip[0] if tip else 'HEAD'}"
        commits = await git(
            "log", "--no-show-signature", "--format=%h  %ad  %s", "--date=format-local:%b %d %H:%M", span
        )
        diff = (await git("diff", "--no-color", "--no-ext-diff", "--stat", "--patch", issue.start, *tip))[:MOST_DIFF]
        if not tip:
            new = [
                name for name, letters in (await autocommit.own_changes(git)).items() if letters == autocommit.UNTRACKED
            ]
            diff += "".join(f"\nnew, not yet added: {name}" for name in new[:200])
        return redact(commits), redact(diff)


def _message(issue: Issue) -> str:
    return f"{issue.title or issue.label}\n\nWork on {issue.label} that its agent left uncommitted."
