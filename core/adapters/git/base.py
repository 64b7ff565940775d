"""The base branch: what it has of each task, and the merge queue's candidates on it."""

import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from paneward.core.adapters.git import autocommit, dropped, landing, own_work, provisioning
from paneward.core.adapters.git.remote import Remote
from paneward.core.adapters.git.repo import SLOW, Git
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import Built, Candidate, Dropped, QueueEntry, Step, Survey
from paneward.core.model.outcomes import Conflict, Refusal
from paneward.core.model.text import one_line
from paneward.core.ports import Edit, TaskSource
from paneward.core.rules.scheduling.graph import unmerged_ancestors


class GitBase:
    def __init__(self, area: Area, git: Git, name: str, remote: Remote | None) -> None:
        self.area = area
        self.git = git
        self.name = name
        self.remote = remote
        self.ref = f"refs/remotes/{remote.name}/{name}" if remote else f"refs/heads/{name}"
        self._known: tuple[str, dict[str, bool]] = ("", {})
        """For one commit of the base, whether it holds each head that was asked about."""

    async def tip(self) -> str:
        if self.remote and (failure := await self.remote.fetch_base(self.name)):
            raise UnavailableError(f"{self.name} cannot be fetched: {failure}")
        return await self.git("rev-parse", self.ref)

    async def holds_base(self, commit: str, base: str) -> bool:
        return await self.git.contains(commit, base)

    async def survey(self, issues: Sequence[Issue]) -> Survey:
        listing = await self.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads/")
        tips = dict(line.split(" ") for line in listing.splitlines())
        if (base := tips.get(self.name)) is None:
            raise RefusedError(f"the base, {self.name}, is gone; bring it back with git branch")
        heads = {issue.id: issue.branch.head or "" for issue in issues}
        moved = {
            issue.id: await own_work.describe(self.git, self.area.config.verify, issue, issue.branch.name, self.ref)
            for issue in issues
            if issue.branch.name in tips and issue.branch.name and not issue.branch.merged
            if tips[issue.branch.name] != issue.branch.head or issue.branch.size is None  # 0.1.0 read no flags.
        }
        now = heads | {name: work.head for name, work in moved.items()}
        # Once its lines are edited, a squash by hand can be known only by the commit at which it was first seen.
        seen = {i.id: m.commit for i in issues if (m := i.branch.merged) and m.by_hand and m.commit}
        held = await self._holds(base, {*now.values(), *seen.values()})
        in_base = frozenset(name for name, head in now.items() if held[head] or held[seen.get(name, head)])
        deleted = frozenset(issue.id for issue in issues if issue.branch.name not in tips)
        return Survey(base, heads, moved, deleted, in_base)

    async def _holds(self, base: str, heads: set[str]) -> dict[str, bool]:
        """Whether the base has each head: by ancestry or, after a squash or a rebase by hand, by content."""
        known = self._known[1] if self._known[0] == base else {}
        if new := heads - known.keys():
            asked = "\n".join([*new, f"^{base}", ""]).encode()
            outside = set((await self.git("rev-list", "--ignore-missing", "--stdin", stdin=asked)).split())
            known = known | dict.fromkeys(new - outside, True)
            tree = await self.git("rev-parse", f"{base}^{{tree}}") if new & outside else ""
            for head in new & outside:
                known[head] = await self.git.merged_tree(base, head) == (tree, ())
        self._known = base, known
        return known

    async def build(self, batch: Batch, entries: Sequence[QueueEntry], source: TaskSource) -> Built:
        git = self.git
        top = base = await self.tip()
        signing, former = (
            await git.signing(),
            set((await git.attempt("rev-list", "--walk-reflogs", self.ref)).out.split()),
        )
        steps, unfit, left_out = [], dict[str, Conflict | Dropped](), {}
        absent: set[str] = set()
        for entry in entries:
            issue = batch.issues[entry.issue]
            absent.add(issue.id)
            if any(parent.id in absent for parent in unmerged_ancestors(batch, issue)):
                continue
            if self.remote and not await self.remote.ensure(entry.head, issue.branch.pull):
                raise UnavailableError(f"commit {entry.head[:7]} cannot be fetched")
            if lost := await dropped.find(git, batch, issue, entry.head, top, former):
                unfit[issue.id] = lost
                continue
            tree, conflicts = await git.merged_tree(top, entry.head)
            if conflicts:
                unfit[issue.id] = Conflict(conflicts)
                continue
            for path, edit in source.done_edits(issue).items():
                tree = await self._marked(tree, path, edit)
            message = f"Merge task {issue.id}: {issue.title}".encode()
            top = await git("commit-tree", *signing, tree, "-p", top, "-p", entry.head, stdin=message)
            steps.append(Step(entry, top, tree))
            absent.remove(issue.id)
            left_out[issue.id] = await self._uncommitted(issue)
        return Built(base, tuple(steps), unfit, left_out)

    async def _marked(self, tree: str, path: str, edit: Edit) -> str:
        """The tree with the task's file saying that it is done. No branch holds that edit, so none conflicts."""
        git = self.git
        entry = (await git("ls-tree", "-z", tree, "--", f":(literal){path}")).split() if path else []
        if not path or entry[:1] not in (["100644"], ["100755"]):
            return tree
        if await git("diff", "--name-only", "HEAD", "--", f":(literal){path}"):  # Changing it would hold up the merge.
            return tree
        old = os.fsencode((await git.attempt("cat-file", "blob", entry[2])).out)
        if (new := edit(old)) == old:
            return tree
        blob = await git("hash-object", "-w", "--stdin", stdin=new)
        with tempfile.TemporaryDirectory() as folder:
            aside = git.at(git.folder)
            aside.env["GIT_INDEX_FILE"] = f"{folder}/index"
            await aside("read-tree", tree)
            await aside("update-index", "--cacheinfo", entry[0], blob, path)
            return await aside("write-tree")

    async def _uncommitted(self, issue: Issue) -> tuple[str, ...]:
        tree = self.git.at(issue.checkout.path or "")
        names = (
            list(await autocommit.own_changes(tree)) if issue.checkout.path and (tree.folder / ".git").is_file() else []
        )
        return tuple(one_line(name) for name in names[:10]) + (f"and {len(names) - 10:,} more",) * (len(names) > 10)

    async def check_out(self, commit: str, name: str) -> Path:
        tree = self.git.at(self.area.worktrees / name)
        # Made anew each time: no way of cleaning one covers all that a check can leave in it, or do to it.
        await in_thread(lambda: shutil.rmtree(tree.folder, ignore_errors=True))
        await provisioning.add_worktree(self.git, tree.folder, commit)
        if self.area.config.copy:
            await provisioning.copy(self.git, tree, self.area.config.copy)
        return tree.folder

    async def discard(self, name: str) -> None:
        await self.git.attempt(
            "worktree", "remove", "--force", "--force", str(self.area.worktrees / name), timeout=SLOW
        )

    async def land(self, candidate: Candidate, length: int) -> bool | Refusal:
        seeds = [self.area.issue_folder(step.entry.issue) / "seed" for step in candidate.steps[:length]]
        return await landing.land(self.git, self.name, candidate.base, candidate.commit(length), seeds)
