"""Building the merge queue's candidates out of git's objects, in no worktree."""

import os
import tempfile
from collections.abc import Sequence

from paneward.core.adapters.git import autocommit, dropped
from paneward.core.adapters.git.remote import Remote
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.git.squash import Squasher, as_if_merged
from paneward.core.model.batch import Batch
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import Built, Dropped, QueueEntry, Step
from paneward.core.model.outcomes import Conflict, Refusal
from paneward.core.model.text import joined, one_line
from paneward.core.ports import Edit, TaskSource
from paneward.core.rules.merging.landing import landed_heads
from paneward.core.rules.scheduling.graph import unmerged_ancestors

_MOST_NAMED = 10


class CandidateBuilder:
    def __init__(
        self, git: Git, batch: Batch, source: TaskSource, remote: Remote | None, squasher: Squasher | None
    ) -> None:
        self.squasher = squasher
        self.git = git
        self.batch = batch
        self.source = source
        self.remote = remote
        self._signing: tuple[str, ...] = ()

    async def build(self, base: str, entries: Sequence[QueueEntry]) -> Built:
        self._signing = await self.git.signing()
        former = set((await self.git.attempt("rev-list", "--walk-reflogs", self.batch.base_ref)).out.split())
        steps, unfit = list[Step](), dict[str, Conflict | Dropped | Refusal]()
        absent: set[str] = set()
        for entry in entries:
            issue = self.batch.issues[entry.issue]
            if any(parent.id in absent for parent in unmerged_ancestors(self.batch, issue)):
                absent.add(issue.id)
                continue
            result: Step | Conflict | Dropped | Refusal
            try:
                result = await self._step(issue, entry, base, steps, former)
            except RefusedError as error:  # Such as a branch with no commit in common with the base.
                result = Refusal(str(error))
            if isinstance(result, Step):
                steps.append(result)
            else:
                unfit[issue.id] = result
                absent.add(issue.id)
        return Built(base, tuple(steps), unfit)

    async def _step(
        self, issue: Issue, entry: QueueEntry, base: str, before: list[Step], former: set[str]
    ) -> Step | Conflict | Dropped:
        top = before[-1].commit if before else base
        if self.remote and not await self.remote.ensure(entry.head, issue.branch.pull):
            raise UnavailableError(f"commit {entry.head[:7]} cannot be fetched")
        if lost := await dropped.find(self.git, self.batch, issue, entry.head, top, former):
            return lost
        # The forge has no such knowledge, so a pull request's branch is itself given that ancestry.
        queued = {step.entry.issue: step.entry.head for step in before}
        below = (
            top
            if self.batch.opens_pulls
            else await as_if_merged(self.git, top, landed_heads(self.batch, issue, queued))
        )
        merged, conflicts = await self.git.merged_tree(below, entry.head)
        if conflicts:
            return Conflict(conflicts)
        tree, side = merged, entry.head
        if self.squasher:
            tree, closing = await self._marked(issue, merged), self.source.closing_line(issue)
            commit = await self.squasher.commit(issue, tree, top, f"{below}..{entry.head}", closing)
            return Step(entry, commit, tree, await self._uncommitted(issue))
        if not self.batch.opens_pulls and (tree := await self._marked(issue, merged)) != merged:
            side = await self._mark_commit(issue, entry.head, top, merged, tree)
        message = joined([f"Merge task {issue.id}: {issue.title}", self.source.closing_line(issue)], "\n\n")
        return Step(entry, await self._commit(tree, message, top, side), tree, await self._uncommitted(issue))

    async def _mark_commit(self, issue: Issue, head: str, top: str, merged: str, marked: str) -> str:
        """Put the mark in an ordinary commit on the task's side of the merge, which a rebase keeps.

        No branch holds it, so none conflicts. If the base has changed the file too, as with a checklist, the commit
        stands on a merge with the base: a rebase could not otherwise apply it.
        """
        message = f"Mark task {issue.id} as done"
        paths = [f":(literal){path}" for path in self.source.done_edits(issue)]
        if await self.git("diff-tree", "-r", "--name-only", head, merged, "--", *paths):
            caught_up = await self._commit(merged, f"Merge {self.batch.base} into task {issue.id}", head, top)
            return await self._commit(marked, message, caught_up)
        return await self._commit(await self._marked(issue, head), message, head)

    async def _commit(self, tree: str, message: str, *parents: str) -> str:
        options = (word for parent in parents for word in ("-p", parent))
        return await self.git("commit-tree", *self._signing, tree, *options, stdin=message.encode())

    async def _marked(self, issue: Issue, tree: str) -> str:
        """The tree with the task's files saying that it is done."""
        for path, edit in self.source.done_edits(issue).items():
            entry = (await self.git("ls-tree", "-z", tree, "--", f":(literal){path}")).split()
            # Changing a file that the user is editing would hold up the merge, so the source marks that copy itself.
            if entry[:1] in (["100644"], ["100755"]) and not await self._is_being_edited(path):
                tree = await edited_tree(self.git, tree, path, entry[0], entry[2], edit)
        return tree

    async def _is_being_edited(self, path: str) -> bool:
        return bool(await self.git("diff", "--name-only", "HEAD", "--", f":(literal){path}"))

    async def _uncommitted(self, issue: Issue) -> tuple[str, ...]:
        tree = self.git.at(issue.checkout.path or "")
        if not (issue.checkout.path and (tree.folder / ".git").is_file()):
            return ()
        try:
            names = [one_line(name) for name in await autocommit.own_changes(tree)]
        except RefusedError:  # The commit that is merged does not need its worktree.
            return ()
        rest = len(names) - _MOST_NAMED
        return (*names[:_MOST_NAMED], f"and {rest:,} more") if rest > 0 else tuple(names)


async def edited_tree(git: Git, tree: str, path: str, mode: str, blob: str, edit: Edit) -> str:
    old = os.fsencode((await git.attempt("cat-file", "blob", blob)).out)
    if (new := edit(old)) == old:
        return tree
    with tempfile.TemporaryDirectory() as folder:
        aside = git.at(git.folder)
        aside.env["GIT_INDEX_FILE"] = f"{folder}/index"
        await aside("read-tree", tree)
        await aside("update-index", "--cacheinfo", mode, await git("hash-object", "-w", "--stdin", stdin=new), path)
        return await aside("write-tree")
