"""Which branches will conflict, found by real merges that touch no worktree."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from paneward.core.adapters.git import autocommit, own_work, repo_info
from paneward.core.adapters.git.repo import Git
from paneward.core.adapters.git.squash import as_if_merged
from paneward.core.adapters.git.worktree_state import NO_CHANGES, worktree_state
from paneward.core.model.forecast import Clash
from paneward.core.model.issue import Issue
from paneward.core.model.record import Record
from paneward.core.model.text import one_line


class _Work(Record, frozen=True):
    """An issue's present work as a commit, which is on no branch if there are uncommitted edits."""

    stamp: str
    commit: str
    files: frozenset[str]


class GitForecast:
    def __init__(self, git: Git, base: str) -> None:
        self.git = Git(git.folder, {**repo_info.STAND_IN, **git.env})
        self.base = base
        self._works: dict[str, _Work] = {}
        self._conflicts: dict[tuple[str, str], tuple[str, ...]] = {}

    async def read(self, issue: Issue, *, with_edits: bool) -> None:
        tree, known = self.git.at(issue.checkout.path or ""), self._works.get(issue.id)
        state = await worktree_state(tree) if with_edits and (tree.folder / ".git").is_file() else None
        head = state.head if state else issue.branch.head or await self.git.commit_of(f"refs/heads/{issue.branch.name}")
        stamp = f"{head} {state and state.files}"
        if head is None or (known and known.stamp == stamp):
            return
        below, commit = await own_work.own_base(self.git, issue, head, self.base), head
        if state and state.files != NO_CHANGES and await autocommit.own_changes(tree):
            commit = await self.git("commit-tree", await autocommit.content(tree), "-p", head, "-m", "Work in progress")
        options = ("-r", "-z", "--name-only", "--no-renames")
        files = await self.git("diff-tree", *options, below, commit) if commit != below else ""
        self._works[issue.id] = _Work(stamp, commit, frozenset(files.split("\0")[:-1]))

    async def clashes(self, landed: Mapping[str, Sequence[str]]) -> tuple[Clash, ...]:
        issue_ids = list(landed)
        self._works = {name: self._works[name] for name in issue_ids if name in self._works}
        works = {name: work for name, work in self._works.items() if work.files}
        users: dict[str, list[str]] = {}
        for name, work in works.items():
            for file in work.files:
                users.setdefault(file, []).append(name)
        pairs = dict.fromkeys(pair for names in users.values() for pair in combinations(names, 2))
        base = await self.git.commit_of(self.base) if works else None
        trials: list[tuple[tuple[str, ...], str, str, frozenset[str]]] = [
            ((one, other), works[one].commit, works[other].commit, works[one].files & works[other].files)
            for one, other in sorted(pairs, key=lambda pair: [issue_ids.index(name) for name in pair])
        ]
        trials += [((name,), base, work.commit, work.files) for name, work in works.items() if base]
        known, self._conflicts, found = self._conflicts, {}, []
        for names, ours, theirs, shared in trials:
            if (files := known.get((ours, theirs))) is None:
                heads = [head for name in names for head in landed[name]] if len(names) == 1 else []
                files = (await self.git.merged_tree(await as_if_merged(self.git, ours, heads), theirs))[1]
            self._conflicts[ours, theirs] = files
            # If two began at different commits of the base, one of them can also conflict with that.
            if own := [file for file in files if file in shared] or (list(files) if len(names) == 1 else []):
                found.append(Clash(names, tuple(one_line(file) for file in own[:50])))
        return tuple(found)
