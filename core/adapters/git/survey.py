"""What the base branch has of each finished task, and which of their branches have moved or gone."""

from collections.abc import Mapping, Sequence

from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.errors import RefusedError
from paneward.core.model.issue import Issue
from paneward.core.model.merge_queue import Survey, Upstream
from paneward.core.model.outcomes import Committed


class Surveyor:
    def __init__(self, area: Area, git: Git, name: str, remote: str | None) -> None:
        """`name` is the base's, and `remote` where it is, if not here."""
        self.area = area
        self.git = git
        self.name = name
        self.remote = remote
        self.ref = f"refs/remotes/{remote}/{name}" if remote else f"refs/heads/{name}"
        self._known: tuple[str, dict[str, bool]] = ("", {})
        """For one commit of the base, whether it holds each head that was asked about."""
        self._upstream: tuple[tuple[str, str], Upstream] | None = None
        """With the two commits that it was counted for."""

    async def survey(self, issues: Sequence[Issue]) -> Survey:
        listing = await self.git(
            "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads/", f"refs/remotes/*/{self.name}"
        )
        refs = dict(line.split(" ") for line in listing.splitlines())
        tips = {ref.removeprefix("refs/heads/"): commit for ref, commit in refs.items()}
        if (base := refs.get(self.ref)) is None:
            raise RefusedError(
                f"the base, {self.name}, is gone; bring it back with git {'fetch' if self.remote else 'branch'}"
            )
        heads = {issue.id: issue.branch.head or "" for issue in issues}
        moved = {
            issue.id: await self._describe(issue, issue.branch.name)
            for issue in issues
            if issue.branch.name in tips and issue.branch.name and not issue.merged
            if tips[issue.branch.name] != issue.branch.head or issue.branch.size is None  # 0.1.0 read no flags.
        }
        now = heads | {name: work.head for name, work in moved.items()}
        # Once its lines are edited, a squash can be known only by the commit with which it came.
        landed = {issue.id: merged.commit for issue in issues if (merged := issue.merged) and merged.commit}
        merged_heads = {*landed.values(), *(issue.branch.head for issue in issues if issue.merged)}
        held = await self._holds(base, set(landed.values()), merged_heads)
        in_base = {name for name, commit in landed.items() if held[commit]}
        held = await self._holds(base, {head for name, head in now.items() if name not in in_base}, merged_heads)
        in_base |= {name for name, head in now.items() if name not in in_base and held[head]}
        deleted = frozenset(issue.id for issue in issues if issue.branch.name not in tips)
        return Survey(base, heads, moved, deleted, frozenset(in_base), await self._compare_with_upstream(refs))

    async def _describe(self, issue: Issue, branch: str) -> Committed:
        from paneward.core.adapters.git import own_work  # With every rule for flags, which `status` seldom needs.

        return await own_work.describe(self.git, self.area.config.verify, issue, branch, self.ref)

    async def _compare_with_upstream(self, refs: Mapping[str, str]) -> Upstream | None:
        remotes = [ref.split("/")[2] for ref in refs if ref.startswith("refs/remotes/")]
        if not remotes or (local := refs.get(f"refs/heads/{self.name}")) is None:
            return None
        remote = self._upstream[1].remote if self._upstream else await repo_info.remote_of(self.git, self.name)
        if (theirs := refs.get(f"refs/remotes/{remote}/{self.name}")) is None:
            return None
        if not self._upstream or self._upstream[0] != (local, theirs):
            counts = await self.git("rev-list", "--left-right", "--count", f"{local}...{theirs}")
            self._upstream = (local, theirs), Upstream(remote, *map(int, counts.split()))
        return self._upstream[1]

    async def _holds(self, base: str, heads: set[str], merged: set[str | None]) -> dict[str, bool]:
        """Whether the base has each head: by ancestry or, after a squash or a rebase by hand, by content."""
        known = self._known[1] if self._known[0] == base else {}
        if new := heads - known.keys():
            asked = "\n".join([*new, f"^{base}", ""]).encode()
            outside = set((await self.git("rev-list", "--ignore-missing", "--stdin", stdin=asked)).split())
            known = known | dict.fromkeys(new - outside, True)
            tree = await self.git("rev-parse", f"{base}^{{tree}}") if new & outside else ""
            for head in new & outside:
                known[head] = await self.git.merged_tree(base, head) == (tree, ()) or (
                    head in merged and await self._has_copies(base, head)
                )
        self._known = base, known
        return known

    async def _has_copies(self, base: str, head: str) -> bool:
        """Whether the base has the same change for each of the head's commits, as after `git pull --rebase`."""
        marks = await self.git("rev-list", "--cherry-mark", "--right-only", "--no-merges", f"{base}...{head}")
        return bool(marks) and "+" not in marks
