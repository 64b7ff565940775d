"""git and the checks, as simple as they can be while trees still differ: a tree is the set of changes in it."""

from collections import defaultdict
from typing import NamedTuple


class Change(NamedTuple):
    kind: str
    """ "edit" is harmless. "bug" fails the checks, and "hidden" does in a fresh checkout. "left" and "right" fail
    only together. "sloppy" fails only the check "lint". "fix" fixes all of these that have its number. "cheat" passes,
    and is flagged. "mask" edits a test so that the bug with its number passes. A reviewer refuses a "half"."""
    number: int


def breakages(tree, *, is_fresh, command="check"):
    def is_broken(change):
        if command == "lint":
            return change.kind == "sloppy"
        is_pair = change.kind == "left" and Change("right", change.number) in tree
        return change.kind == "bug" or is_pair or (change.kind == "hidden" and is_fresh)

    return sorted(
        c.number for c in tree if is_broken(c) and not {Change("fix", c.number), Change("mask", c.number)} & tree
    )


def hollows(tree):
    """The changes that only pass."""
    return {c for c in tree if c.kind in ("mask", "half") and Change("fix", c.number) not in tree}


def tree_id(tree):
    return " ".join(f"{kind}{number}" for kind, number in sorted(tree)) or "empty"


class Repository:
    def __init__(self):
        self.trees = {"c0": frozenset()}
        """By commit."""
        self.ancestors = {"c0": {"c0"}}
        self.base = "c0"
        self.tips = {}
        self.files = defaultdict(frozenset)
        """What each worktree holds, committed or not."""
        self.passed = set()
        """Each tree's id with each command that really ran on it, and passed."""
        self.authors = {}
        """The issue in whose worktree each change was made."""

    def own_lines(self, name, commit):
        return frozenset(change for change in self.trees[commit] if name in self.authors.get(change, ()))

    def commit(self, tree, *parents):
        name = f"c{len(self.trees)}"
        self.trees[name] = tree
        self.ancestors[name] = {name}.union(*(self.ancestors[parent] for parent in parents))
        return name

    def has_passed(self, commit, commands=("check",)):
        return all((tree_id(self.trees[commit]), command) in self.passed for command in commands)

    def commit_worktree(self, name):
        if self.files[name] != self.trees[self.tips[name]]:
            self.tips[name] = self.commit(self.files[name], self.tips[name])
        return self.tips[name]

    def merge_into(self, name, other):
        if other not in self.ancestors[tip := self.tips[name]]:
            self.tips[name] = self.commit(self.trees[tip] | self.trees[other], tip, other)
            self.files[name] |= self.trees[other]
