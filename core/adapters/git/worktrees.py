"""An issue's worktree, from its making to its delivery."""

import contextlib
import hashlib
import os
import time

from paneward.core.adapters.files import read_end, stamp
from paneward.core.adapters.git import autocommit, commit_guards, landing, merges, provisioning
from paneward.core.adapters.git.remote import Remote
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.goals import GoalFiles
from paneward.core.adapters.workspace import Area
from paneward.core.model.assignment import Assignment
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.github import PullLink
from paneward.core.model.issue import Issue, Merged
from paneward.core.model.observation import WorktreeState
from paneward.core.model.outcomes import Committed, Conflict, ParentWork, Prepared, Refusal, Restacked, Verdict
from paneward.core.model.review import ReviewAssignment
from paneward.core.model.text import one_line, redact
from paneward.core.ports import Maker
from paneward.core.rules.lifecycle.verification import conflict_verdict, refused_commit_verdict

MISSING = WorktreeState("", "the worktree is missing", 0)
MOST_DIFF = 300_000


class GitWorktrees:
    def __init__(self, area: Area, git: Git, base: str, remote: Remote | None, goals: GoalFiles) -> None:
        self.goals = goals
        self.area = area
        self.git = git
        self.base = base
        self.remote = remote

    def _tree(self, issue: Assignment) -> Git:
        assert issue.checkout.path
        return self.git.at(issue.checkout.path)

    def exists(self, issue: Assignment) -> bool:
        return (self._tree(issue).folder / ".git").is_file()

    async def _make(self, issue: Assignment, start: str) -> bool:
        """Make the worktree, and return whether it is new. One that was deleted is made again from its branch."""
        tree = self._tree(issue)
        if self.exists(issue):
            if read_end(tree.private / "locked", 100).startswith("initializing"):
                raise UnavailableError(f"git is still making {tree.folder}; if no git runs, delete that folder")
            return False
        if tree.folder.exists() and any(tree.folder.iterdir()):
            tree.folder.rename(tree.folder.with_name(f"{tree.folder.name}.left-{int(time.time())}"))
        await provisioning.add_worktree(
            self.git, tree.folder, start, issue.branch.name if isinstance(issue, Issue) else None
        )
        return True

    async def _fresh_base(self) -> tuple[str, str]:
        """Fetch the base. Returns its ref, and a remark if it may be stale."""
        if self.remote is None:
            return f"refs/heads/{self.base}", ""
        ref = f"refs/remotes/{self.remote.name}/{self.base}"
        if failure := await self.remote.fetch_base(self.base):
            known = ref if await self.git.commit_of(ref) else f"refs/heads/{self.base}"
            return known, f"{self.base} could not be fetched ({failure}); using the last that was"
        return ref, ""

    async def prepare(self, work: Assignment, parents: list[ParentWork]) -> Prepared:
        tree = self._tree(work)
        start, remark = await self._fresh_base()
        if isinstance(work, ReviewAssignment):
            assert self.remote
            if not await self.remote.ensure(work.head, work.pull):
                raise UnavailableError(f"commit {work.head[:7]} cannot be fetched")
            start = work.head
        is_new, is_first = await self._make(work, start), work.checkout.start is None
        conflicts: tuple[str, ...] = ()
        if isinstance(work, Issue):
            conflicts = await self._catch_up(work) + await merges.bring_in(tree, parents, self.remote)
            goal = self.goals.own_file(work)
            if goal and (is_first or (is_new and not (tree.folder / goal).exists())):
                await provisioning.seed(self.git, tree, work, goal, self.area.issue_folder(work.id) / "seed")
        if self.area.config.copy and (is_new or is_first):
            remark = await provisioning.copy(self.git, tree, self.area.config.copy) or remark
        heads = {parent.id: parent.mark for parent in parents}
        return Prepared(await tree("rev-parse", "HEAD"), is_new, heads, conflicts, remark)

    async def _catch_up(self, issue: Issue) -> tuple[str, ...]:
        """Take in what others pushed to its pull request. Returns that commit if it conflicts."""
        pushed = (
            issue.branch.pull
            and issue.branch.name
            and self.remote
            and await self.remote.fetch_branch(issue.branch.name)
        )
        return (pushed,) if pushed and not await merges.merge_cleanly(self._tree(issue), pushed) else ()

    async def before_making(self, issue: Assignment, token: str) -> None:
        await autocommit.before_making(self._tree(issue), token)

    async def after_making(self, issue: Assignment, token: str, by: Maker) -> list[str]:
        return await autocommit.after_making(self._tree(issue), token, by)

    async def agent_env(self, issue: Assignment) -> dict[str, str]:
        return await autocommit.hiding_env(self._tree(issue)) if self.exists(issue) else {}

    async def state(self, issue: Assignment) -> WorktreeState:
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
        """Also makes the pending merges. A conflict is left under way, since a sandboxed agent cannot begin a merge."""
        tree = self._tree(issue)
        if found := await commit_guards.obstacle(tree, issue):
            return found
        for ref in issue.branch.pending_merges:
            if said := await autocommit.commit(tree, _message(issue)):
                return refused_commit_verdict(said)
            if files := await merges.merge(tree, ref):
                return conflict_verdict(tuple(files))
        return None

    async def content(self, issue: Issue) -> str:
        return await autocommit.content(self._tree(issue))

    async def commit(self, issue: Issue) -> Committed | Verdict:
        """Commit what the agent left. A Verdict says why that cannot be done."""
        assert issue.branch.name and issue.checkout.start
        await self._make(issue, issue.checkout.start)
        tree = self._tree(issue)
        if found := await commit_guards.obstacle(tree, issue):
            return found
        branch = await tree.branch()
        if not branch:
            await tree("switch", "--quiet", "--no-track", "-C", branch := issue.branch.name)
        if said := await autocommit.commit(tree, _message(issue)):
            return refused_commit_verdict(said)
        head, now, then = (await tree("rev-parse", "HEAD", "HEAD^{tree}", f"{issue.checkout.start}^{{tree}}")).split()
        return Committed(head, branch, unchanged=now == then)

    async def push(self, issue: Issue) -> str:
        assert self.remote and issue.branch.name and issue.checkout.start
        await self._make(issue, issue.checkout.start)
        tree, branch = self._tree(issue), issue.branch.name
        if not await self.remote.push(tree, branch):
            pushed = await self.remote.fetch_branch(branch)
            if not (pushed and await merges.merge_cleanly(tree, pushed) and await self.remote.push(tree, branch)):
                raise RefusedError(f"conflicting commits were pushed to {branch}; merge them in {issue.checkout.path}")
        return await self.git("rev-parse", f"refs/heads/{branch}")

    async def is_in(self, issue: Issue, pull: PullLink) -> bool:
        """Whether a pull request from another branch holds the issue's work."""
        assert self.remote and issue.branch.head
        return await self.remote.ensure(pull.head, pull.number) and await self.git.contains(
            pull.head, issue.branch.head
        )

    async def restack(self, issue: Issue, parents: list[ParentWork]) -> Restacked:
        assert self.remote and issue.branch.name and issue.checkout.start
        await self._fresh_base()
        await self._make(issue, issue.checkout.start)
        tree = self._tree(issue)
        conflicts = await self._catch_up(issue)
        before = await tree("rev-parse", "HEAD")
        conflicts += await merges.bring_in(tree, parents, self.remote)
        head = before if conflicts else await self.push(issue)
        return Restacked(before, head, {parent.id: parent.mark for parent in parents}, conflicts)

    async def land(self, issue: Issue) -> Merged | Conflict | Refusal:
        # Unasked, only what was verified is merged. A person who asks may have added to the branch.
        head = (
            issue.branch.merge_wanted and await self.git.commit_of(f"refs/heads/{issue.branch.name}")
        ) or issue.branch.head
        assert head
        message = f"Merge task {issue.id}: {issue.title}"
        return await landing.land(self.git, head, self.base, message, self.area.issue_folder(issue.id) / "seed")

    async def work(self, issue: Assignment) -> tuple[str, str]:
        """Its commits and its diff, uncommitted changes included, for a person to read."""
        assert issue.checkout.start
        git, tip = (self._tree(issue), []) if self.exists(issue) else (self.git, [_tip_of(issue)])
        span = f"{issue.checkout.start}..{tip[0] if tip else 'HEAD'}"
        commits = await git(
            "log", "--no-show-signature", "--format=%h  %ad  %s", "--date=format-local:%b %d %H:%M", span
        )
        diff = (await git("diff", "--no-color", "--no-ext-diff", "--stat", "--patch", issue.checkout.start, *tip))[
            :MOST_DIFF
        ]
        if not tip:
            new = [
                name for name, letters in (await autocommit.own_changes(git)).items() if letters == autocommit.UNTRACKED
            ]
            diff += "".join(f"\nnew, not yet added: {name}" for name in new[:200])
        return redact(commits), redact(diff)


def _message(issue: Issue) -> str:
    return f"{issue.title or issue.label}\n\nWork on {issue.label} that its agent left uncommitted."


def _tip_of(work: Assignment) -> str:
    return f"refs/heads/{work.branch.name}" if isinstance(work, Issue) else work.checkout.start or "HEAD"
