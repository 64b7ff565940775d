"""An issue's worktree, from its making to its delivery."""

import time
from collections.abc import Awaitable, Callable, Mapping

from paneward.core.adapters.git import (
    autocommit,
    cleaning,
    commit_guards,
    merges,
    own_work,
    provisioning,
    repair,
    repo_info,
    splitting,
)
from paneward.core.adapters.git.diffs import read_diff
from paneward.core.adapters.git.remote import Remote
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.git.sizes import DiskGauge
from paneward.core.adapters.git.worktree_state import worktree_state
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import read_end
from paneward.core.adapters.system.process_families import programs_in
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.delivery import HoldsDropped
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.examination import MixedTree, SplitWork
from paneward.core.model.forge import PullLink
from paneward.core.model.issue import Branch, Issue
from paneward.core.model.observation import WorktreeState
from paneward.core.model.outcomes import (
    Committed,
    Diverged,
    ParentWork,
    Prepared,
    Refusal,
    Restacked,
    Verdict,
)
from paneward.core.model.text import redact
from paneward.core.ports import Edit, Maker
from paneward.core.rules.lifecycle.verification import conflict_verdict, refused_commit_verdict
from paneward.core.snapshot import Changes

MISSING = WorktreeState("", "the worktree is missing", 0)


BringTask = Callable[[Git, Issue, bool], Awaitable[None]]
"""Puts an issue's own task files into its worktree, given whether that is new."""


class GitWorktrees:
    def __init__(self, area: Area, git: Git, base: str, remote: Remote | None, bring_task: BringTask) -> None:
        self.bring_task = bring_task
        self._remarks: dict[str, str] = {}
        """What is amiss with each worktree that was just made."""
        self.area = area
        self.git = git
        self.base = base
        self.remote = remote
        self.disk = DiskGauge(area, git).read
        self.base_ref = f"refs/remotes/{remote.name}/{base}" if remote else f"refs/heads/{base}"

    def _tree(self, issue: Assignment) -> Git:
        assert issue.checkout.path
        return self.git.at(issue.checkout.path)

    def exists(self, issue: Assignment) -> bool:
        return (self._tree(issue).folder / ".git").is_file()

    async def _make(self, issue: Issue, start: str) -> bool:
        """Make the worktree, and return whether it is new. One that was deleted is made again from its branch."""
        tree = self._tree(issue)
        if self.exists(issue):
            if not self._is_half_made(issue):
                return False
            if "git" in await in_thread(lambda: programs_in(tree.folder)):
                raise UnavailableError(f"git is still making {tree.folder}")
        if tree.folder.exists() and any(tree.folder.iterdir()):
            tree.folder.rename(tree.folder.with_name(f"{tree.folder.name}.left-{int(time.time())}"))
        root = self.area.root
        if tree.folder.is_relative_to(root) and not tree.folder.is_relative_to(root / ".workspace"):
            await repo_info.hide(self.git, root, f"/{tree.folder.relative_to(root)}/")
        self._remarks[issue.id] = await provisioning.add_worktree(self.git, tree.folder, start, issue.branch.name)
        return True

    def _is_half_made(self, issue: Issue) -> bool:
        return self.exists(issue) and read_end(self._tree(issue).private / "locked", 100).startswith("initializing")

    async def repair(self, issue: Issue, *, thoroughly: bool) -> str:
        folder, branch, start = self._tree(issue).folder, issue.branch, issue.checkout.start
        assert branch.name
        remark = await repair.remove_stale_locks(self.git, folder, branch.name)
        if thoroughly and start and not self._is_half_made(issue):
            known = [commit for commit in (branch.head, start) if commit]
            if folder.is_dir() and any(folder.iterdir()):
                return await repair.rebuild(self.git, folder, branch.name, known) or remark
            if (self.git.common / "refs/heads" / branch.name).exists():  # One that was deleted begins afresh.
                await repair.mend_branch(self.git, branch.name, known)
        return remark

    async def _fresh_base(self) -> tuple[str, str]:
        """Fetch the base. Returns its ref, and a remark if it may be stale."""
        ref = self.base_ref
        if self.remote and (failure := await self.remote.fetch_base(self.base)):
            known = ref if await self.git.commit_of(ref) else f"refs/heads/{self.base}"
            return known, f"{self.base} could not be fetched ({failure}); using the last that was"
        return ref, ""

    async def fetch(self, commit: str, pull: int | None) -> None:
        if self.remote and pull:
            await self._fresh_base()
            if not await self.remote.ensure(commit, pull):
                raise UnavailableError(f"commit {commit[:7]} cannot be fetched")

    async def prepare(self, work: Issue, parents: list[ParentWork]) -> Prepared:
        tree = self._tree(work)
        ref, remark = await self._fresh_base()
        base = await self.git("rev-parse", ref)
        is_new, is_first = await self._make(work, base), work.checkout.start is None
        conflicts = await self._catch_up(work) + await merges.bring_in(tree, parents, self.remote)
        for ref in work.branch.pending_merges:  # One that conflicts is the agent's to make.
            await merges.merge_cleanly(tree, ref)
        await self.bring_task(tree, work, is_new)
        if self.area.config.copy and (is_new or is_first):
            remark = await provisioning.copy(self.git, tree, self.area.config.copy) or remark
        heads = {parent.id: parent.mark for parent in parents}
        remark = self._remarks.pop(work.id, "") or remark
        return Prepared(await tree("rev-parse", "HEAD"), is_new, heads, conflicts, remark, base if is_first else None)

    async def _catch_up(self, issue: Issue) -> tuple[str, ...]:
        """Take in what others pushed to its pull request. Returns that commit if it conflicts."""
        pushed = (
            issue.branch.pull
            and issue.branch.name
            and self.remote
            and await self.remote.fetch_branch(issue.branch.name)
        )
        return (pushed,) if pushed and not await merges.merge_cleanly(self._tree(issue), pushed) else ()

    async def note_files_before(self, issue: Assignment, token: str) -> None:
        await autocommit.note_files_before(self._tree(issue), token)

    async def note_files_made(self, issue: Assignment, token: str, by: Maker) -> list[str]:
        return await autocommit.note_files_made(self._tree(issue), token, by)

    async def agent_env(self, issue: Assignment) -> dict[str, str]:
        if not self.exists(issue):
            return {}
        autocommit.put_back(self._tree(issue))  # A run of the checks may have been cut short.
        pins = {name: value for name, value in self.git.env.items() if name == "GIT_CONFIG_PARAMETERS"}
        return pins | await autocommit.hiding_env(self._tree(issue))

    async def state(self, work: Assignment) -> WorktreeState:
        return await worktree_state(self._tree(work)) if self.exists(work) else MISSING

    async def obstacle(self, issue: Issue) -> Verdict | None:
        """A merge that conflicts is left under way, since a sandboxed agent cannot begin one."""
        tree = self._tree(issue)
        if found := await commit_guards.obstacle(tree, issue, *await autocommit.own_status(tree)):
            return found
        for ref in issue.branch.pending_merges:
            await autocommit.stage(tree, await autocommit.own_changes(tree))
            if said := await autocommit.commit(tree, issue):
                return refused_commit_verdict(said)
            if files := await merges.merge(tree, ref):
                return conflict_verdict(tuple(files)).but(is_blameless=True)
        return None

    async def mark_done(self, issue: Issue, edits: Mapping[str, Edit]) -> None:
        tree, marked = self._tree(issue), []
        if not edits or not (
            await autocommit.own_changes(tree) or await tree("rev-parse", "HEAD") != issue.checkout.start
        ):
            return
        tracked = (await tree("ls-files", "-z", "--", *(f":(literal){name}" for name in edits))).split("\0")
        for name, edit in edits.items():
            path = tree.folder / name
            if (
                name in tracked
                and path.is_file()
                and tree.holds(path)
                and (new := edit(old := path.read_bytes())) != old
            ):
                path.write_bytes(new)
                marked.append(name)
        if not (tree.private / "MERGE_HEAD").exists():  # Or else the merge's own commit takes it along.
            await tree.on_paths("commit", "--quiet", "--no-verify", "-m", f"Mark task {issue.id} as done", paths=marked)

    async def content(self, issue: Issue) -> str:
        return await autocommit.content(self._tree(issue))

    async def commit(self, issue: Issue, tree: str | None, *, exactly: bool) -> Committed | Verdict | None:
        assert issue.branch.name and issue.checkout.start
        await self._make(issue, issue.checkout.start)
        git = self._tree(issue)
        branch, changes = await autocommit.own_status(git)
        if found := await commit_guards.obstacle(git, issue, branch, changes):
            return found
        if not branch:
            await git("switch", "--quiet", "--no-track", "-C", branch := issue.branch.name)
        if tree and exactly:
            await git("read-tree", "--reset", tree)
        elif await autocommit.stage(git, changes) != tree and tree:
            return None
        if said := await autocommit.commit(git, issue):
            return refused_commit_verdict(said)
        work = await self._describe(issue, branch)
        flags = own_work.left_out_flags(await autocommit.unfit(git, changes))
        if work.unchanged and not flags:
            flags = await own_work.main_checkout_flags(self.git, issue.dispatched_at or 0)
        return work.but(flags=(*work.flags, *flags))

    async def _describe(self, issue: Issue, branch: str) -> Committed:
        return await own_work.describe(self.git, self.area.config.verify, issue, branch, self.base_ref)

    async def has_changed(self, issue: Issue) -> bool:
        if not self.exists(issue):
            return False
        tree = self._tree(issue)
        head, committed = (await tree("rev-parse", "HEAD", "HEAD^{tree}")).split()
        return head != issue.branch.head or await autocommit.content(tree) != committed

    async def split(self, issue: Issue) -> SplitWork:
        assert issue.branch.own_base and issue.branch.head
        return await splitting.split(self.git, issue.branch.own_base, issue.branch.head)

    async def commit_of(self, mixed: MixedTree) -> str:
        return await self.git("commit-tree", mixed.tree, "-p", mixed.parent, "-m", "The other side's tests")

    async def push(self, issue: Issue, commit: str) -> Diverged | Refusal | None:
        assert self.remote and issue.branch.name and issue.checkout.start
        await self._make(issue, commit)
        return await self.remote.push(self._tree(issue), commit, issue.branch.name)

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
        tree, heads = self._tree(issue), {parent.id: parent.mark for parent in parents}
        conflicts = await self._catch_up(issue)
        before = await tree("rev-parse", "HEAD")
        conflicts += await merges.bring_in(tree, parents, self.remote)
        if conflicts:
            return Restacked(before, before, heads, conflicts)
        holding = issue.with_branch(merged_parent_heads=issue.branch.merged_parent_heads | heads)
        work = await self._describe(holding, issue.branch.name)
        return Restacked(before, work.head, heads, work=work)

    async def transplant(self, issue: Issue) -> str | None:
        """The old commits stay, on a branch of their own."""
        assert issue.branch.name and issue.branch.head and isinstance(issue.delivery, HoldsDropped)
        newest = issue.delivery.commits[0]
        await self._make(issue, issue.branch.head)
        tree, base = self._tree(issue), await self.git("rev-parse", self.base_ref)
        if not await tree.contains("HEAD", newest):
            return base
        await self.git("branch", "--force", f"{issue.branch.name}-before-{issue.branch.head[:7]}", issue.branch.head)
        options = ("--quiet", "--no-autostash", "--no-update-refs", "--empty=drop", "--onto", base)
        if (await tree.attempt("rebase", *options, newest, timeout=SLOW)).code == 0:
            return base
        await tree.attempt("rebase", "--abort")
        return None

    async def sweep(self, batch: Batch, issue: Issue) -> str:
        folder = self._tree(issue).folder
        if not self.exists(issue):
            return ""
        if programs := await in_thread(lambda: programs_in(folder)):
            return f"its worktree stays, since {min(programs)} runs in it"
        branch = await self._tree(issue).branch() or None
        try:
            judged = await cleaning.judge_worktree(self.git, folder, branch, batch, issue)
            if judged.goes:
                await cleaning.remove(self.git, folder)
                await cleaning.delete_branches(self.git, self.area, [judged])
        except RefusedError as error:
            return f"its worktree stays: {error}"
        return "its worktree is removed" if judged.goes else f"its worktree stays: {judged.why}"

    async def changes(self, issue: Issue) -> Changes:
        return await own_work.changes(self.git, issue, self.base_ref)

    async def work(self, work: Assignment) -> tuple[str, str]:
        """Uncommitted changes are included."""
        assert work.checkout.start
        is_there, branch = self.exists(work), work.branch if isinstance(work, Issue) else Branch()
        git = self._tree(work) if is_there else self.git
        head = await git("rev-parse", "HEAD" if is_there else branch.head or f"refs/heads/{branch.name}")
        below = await own_work.own_base(git, work, head, self.base_ref) if isinstance(work, Issue) else head
        style = ("--no-show-signature", "--max-count=500", "--format=%h  %ad  %s", "--date=format-local:%b %d %H:%M")
        commits = await git("log", *style, f"{below}..{head}")
        diff = await (read_diff(git, below) if is_there else read_diff(git, below, head))
        if is_there:
            new = [
                name for name, letters in (await autocommit.own_changes(git)).items() if letters == autocommit.UNTRACKED
            ]
            diff += "".join(f"\nnew, not yet added: {name}" for name in new[:200])
            if len(new) > 200:
                diff += f"\n… and {len(new) - 200:,} more new files"
        return redact(commits), redact(diff)
