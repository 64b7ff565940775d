"""Faulty stand-ins for the git adapters, on the simulated repository."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from paneward.core.model.assignment import Assignment
from paneward.core.model.batch import Batch
from paneward.core.model.examination import MixedTree, SplitWork
from paneward.core.model.flag import Flag, FlagKind
from paneward.core.model.forecast import Clash
from paneward.core.model.forge import PullLink
from paneward.core.model.issue import Issue
from paneward.core.model.memory import Disk
from paneward.core.model.merge_queue import Built, Candidate, Landing, QueueEntry, Step, Survey
from paneward.core.model.observation import WorktreeState
from paneward.core.model.outcomes import Committed, Conflict, Diverged, ParentWork, Prepared, Refusal, Verdict
from paneward.core.ports import Edit, Maker, TaskSource
from tests.simulation.repository import Change, tree_id


class GitPart:
    def __init__(self, truth: Any) -> None:
        self.truth = truth
        self.repo = truth.repo

    def describe(self, issue: Issue) -> Committed:
        head = self.repo.tips[issue.id]
        own, approval = self.repo.own_lines(issue.id, head), issue.approval
        flags = tuple(Flag(FlagKind.TESTS, str(change)) for change in sorted(own) if change.kind == "cheat")
        work = Committed(
            head, issue.branch.name or "", tree_id(self.repo.trees[head]), "c0", False, (f"file{len(head)}",), flags
        )
        is_same = approval and self.repo.own_lines(issue.id, approval.head) == own
        return work.but(same_lines_as=approval.head) if approval and is_same else work


class Worktrees(GitPart):
    def exists(self, work: Assignment) -> bool:
        return work.checkout.start is not None

    async def repair(self, issue: Issue, *, thoroughly: bool) -> str:
        return ""

    async def disk(self, batch: Batch) -> Disk | None:
        return None

    async def sweep(self, batch: Batch, issue: Issue) -> str:
        return "its worktree is removed"

    async def mark_done(self, issue: Issue, edits: Mapping[str, Edit]) -> None:
        pass

    async def fetch(self, commit: str, pull: int | None) -> None:
        await self.truth.call("git")

    async def split(self, issue: Issue) -> SplitWork:
        """A "mask" stands for an edited test, and all else for code."""
        await self.truth.call("git")
        tree, own = self.repo.trees[issue.branch.head], self.repo.own_lines(issue.id, issue.branch.head)
        masks = {change for change in own if change.kind == "mask"}
        old_tests, new_tests = (self._mixed(each) for each in (tree - masks, (tree - own) | masks))
        return SplitWork(old_tests if masks else None, new_tests if own - masks else None, ("test",))

    def _mixed(self, tree: Any) -> MixedTree:
        return MixedTree(tree_id(tree), self.repo.commit(tree))

    async def commit_of(self, mixed: MixedTree) -> str:
        return mixed.parent

    async def prepare(self, work: Issue, parents: list[ParentWork]) -> Prepared:
        await self.truth.call("git")
        repo = self.repo
        if work.id not in repo.tips:
            repo.tips[work.id], repo.files[work.id] = repo.base, repo.trees[repo.base]
        for parent in parents:
            if parent.id in repo.tips:
                repo.merge_into(work.id, repo.tips[parent.id])
        if work.branch.pending_merges:
            repo.merge_into(work.id, repo.base)
        return Prepared(repo.tips[work.id], work.checkout.start is None, {parent.id: parent.mark for parent in parents})

    async def state(self, work: Assignment) -> WorktreeState:
        await self.truth.call("git")
        edit, at = self.truth.edits.get(work.id, (0, 0))
        return WorktreeState("start", "", 0, str(edit), at)

    async def agent_env(self, work: Assignment) -> dict[str, str]:
        await self.truth.call("git")
        return {}

    async def note_files_before(self, work: Assignment, token: str) -> None:
        await self.truth.call("git")

    async def note_files_made(self, work: Assignment, token: str, by: Maker) -> list[str]:
        await self.truth.call("git")
        return []

    async def obstacle(self, issue: Issue) -> Verdict | None:
        await self.truth.call("git")
        return None

    async def content(self, issue: Issue) -> str:
        await self.truth.call("git")
        return str(tree_id(self.repo.files[issue.id]))

    async def commit(self, issue: Issue, tree: str | None, *, exactly: bool) -> Committed | Verdict | None:
        """It commits whatever is there, as if a hook had changed the files. The rules must notice that."""
        await self.truth.call("git")
        self.repo.commit_worktree(issue.id)
        return self.describe(issue)

    async def has_changed(self, issue: Issue) -> bool:
        await self.truth.call("git")
        return bool(self.repo.files[issue.id] != self.repo.trees[issue.branch.head])

    async def push(self, issue: Issue, commit: str) -> Diverged | Refusal | None:
        await self.truth.call("GitHub")
        self.truth.expect(self.repo.has_passed(commit), f"{issue.id} was pushed without its checks")
        self.truth.tally["pushes"] += 1
        return None

    async def is_in(self, issue: Issue, pull: PullLink) -> bool:
        return True

    async def _unused(self, *arguments: Any) -> Any:
        raise NotImplementedError

    restack = transplant = changes = work = _unused


class Base(GitPart):
    async def tip(self) -> str:
        return str(self.repo.base)

    async def survey(self, issues: Sequence[Issue]) -> Survey:
        repo = self.repo
        moved = {i.id: self.describe(i) for i in issues if repo.tips[i.id] != i.branch.head and not i.merged}
        heads = {issue.id: issue.branch.head or "" for issue in issues}
        now = heads | {name: work.head for name, work in moved.items()}
        now |= {issue.id: issue.merged.commit for issue in issues if issue.merged and issue.merged.commit}
        survey = Survey(
            repo.base, heads, moved, in_base=frozenset(n for n in now if now[n] in repo.ancestors[repo.base])
        )
        await self.truth.call("git")
        return survey

    async def build(self, batch: Batch, entries: Sequence[QueueEntry], source: TaskSource) -> Built:
        await self.truth.call("git")
        repo, steps = self.repo, list[Step]()
        top = repo.base
        for entry in entries:
            if repo.base not in repo.ancestors[entry.head] and self.truth.rng.random() < 0.15:
                return Built(repo.base, tuple(steps), {entry.issue: Conflict(("a",))})
            parents = (top,) if self.truth.config.merge_method == "squash" else (top, entry.head)
            top = repo.commit(repo.trees[top] | repo.trees[entry.head], *parents)
            steps.append(Step(entry, top, tree_id(repo.trees[top])))
        return Built(repo.base, tuple(steps))

    async def holds_base(self, commit: str, base: str) -> bool:
        return base in self.repo.ancestors[commit]

    async def has_landed(self, candidate: Candidate, length: int) -> bool:
        await self.truth.call("git")
        return candidate.commit(length) in self.repo.ancestors[self.repo.base]

    async def land(self, batch: Batch, candidate: Candidate, length: int) -> Landing | Refusal:
        repo, new = self.repo, candidate.commit(length)
        if batch.has_remote_base:  # A push takes its time, in which a colleague's can arrive.
            await self.truth.call("git")
            if (luck := self.truth.rng.random()) < 0.1:
                return Refusal("the branch is protected")
            if luck < 0.3:
                self.truth.tally["a colleague's pushes"] += 1
                repo.base = repo.commit(repo.trees[repo.base] | {Change("edit", next(self.truth.serial))}, repo.base)
        if repo.base != candidate.base:
            return Landing.OVERTAKEN
        self.truth.on_landing(new)
        repo.base = new
        await self.truth.call("git")
        return Landing.LANDED


class Checkouts(GitPart):
    def folder(self, name: str) -> Path:
        return Path("fresh", name)

    def exists(self, name: str) -> bool:
        return name in self.truth.checkouts

    async def make(self, commit: str, name: str) -> str:
        await self.truth.call("git")
        self.truth.checkouts.add(name)
        self.repo.files[name] = self.repo.trees[commit]
        return ""

    async def remove(self, name: str) -> None:
        self.truth.checkouts.discard(name)

    async def lacking(self, name: str) -> tuple[str, ...]:
        return ()


class NoForecast:
    async def read(self, issue: Issue, *, with_edits: bool) -> None:
        pass

    async def clashes(self, landed: Mapping[str, Sequence[str]]) -> tuple[Clash, ...]:
        return ()
