"""The bare repository behind the fake. Commits never change, so answers about them are cached."""

import os
import subprocess
import time
from pathlib import Path


class Bare:
    def __init__(self, path: Path, default_branch: str) -> None:
        self.path = path
        self.refs: dict[str, str] = {}
        self._commits: dict[str, tuple[float, list[str]]] = {}
        self._trees: dict[tuple[str, str], str | None] = {}
        self._ancestry: dict[tuple[str, str], bool] = {}
        if not (path / "HEAD").exists():
            path.mkdir(parents=True, exist_ok=True)
            self.git("init", "--quiet", "--bare", f"--initial-branch={default_branch}")

    def git(self, *args: str, stdin: bytes = b"") -> str:
        done = self._run(*args, stdin=stdin)
        assert done.returncode == 0, f"git {' '.join(args)}: {done.stderr.decode()}"
        return done.stdout.decode().strip()

    def read_refs(self) -> None:
        refs = {}
        listing = self.git("for-each-ref", "--format=%(refname) %(objectname) %(committerdate:unix) %(parent)")
        for name, oid, *commit in map(str.split, listing.splitlines()):
            refs[name] = oid
            if commit:
                self._commits[oid] = (float(commit[0]), commit[1:])
        self.refs = refs  # At once, since a test may be reading them.

    def set_refs(self, refs: dict[str, str]) -> None:
        if changed := {name: oid for name, oid in refs.items() if self.refs.get(name) != oid}:
            lines = "".join(
                f"update {name} {oid} {self.refs.get(name, '')}".strip() + "\n" for name, oid in changed.items()
            )
            self.git("update-ref", "--stdin", stdin=lines.encode())
            self.refs |= changed

    def describe(self, oid: str) -> tuple[float, list[str]]:
        """When it was committed, and its parents."""
        if oid not in self._commits:
            at, *parents = self.git("show", "--no-patch", "--format=%ct %P", oid).split()
            self._commits[oid] = (float(at), parents)
        return self._commits[oid]

    def contains(self, head: str, ancestor: str) -> bool:
        if ancestor in self.describe(head)[1]:
            return True
        if (head, ancestor) not in self._ancestry:
            self._ancestry[head, ancestor] = self._run("merge-base", "--is-ancestor", ancestor, head).returncode == 0
        return self._ancestry[head, ancestor]

    def conflicts(self, base: str, head: str) -> bool:
        return base not in self.describe(head)[1] and self._merged_tree(base, head) is None

    def commit_file(self, ref: str, parent: str | None, path: str, text: str, message: str) -> str:
        def data(content: str) -> str:
            return f"data {len(content.encode())}\n{content}\n"

        script = (
            f"commit {ref}\nmark :1\ncommitter Someone <someone@example.com> {int(time.time())} +0000\n{data(message)}"
            + (f"from {parent}\n" if parent else "")
            + f"M 100644 inline {path}\n{data(text)}\nget-mark :1\n"
        )
        self.refs[ref] = self.git("fast-import", "--quiet", stdin=script.encode())
        return self.refs[ref]

    def merge(self, ours: str, theirs: str, message: str, squash: bool = False) -> str | None:
        """The new commit, or None on a conflict."""
        tree = self._merged_tree(ours, theirs)
        return tree and self._commit(tree, [ours] if squash else [ours, theirs], message)

    def rebase(self, tip: str, head: str) -> str | None:
        for commit in self.git("rev-list", "--topo-order", "--reverse", "--no-merges", f"{tip}..{head}").split():
            # Before git 2.40 merge-tree takes no merge base, so the tip's tree is grafted on the commit's parent.
            graft = self._commit(f"{tip}^{{tree}}", self.describe(commit)[1], "graft")
            if (tree := self._merged_tree(graft, commit)) is None:
                return None
            tip = self._commit(tree, [tip], self.git("show", "--no-patch", "--format=%B", commit))
        return tip

    def _merged_tree(self, ours: str, theirs: str) -> str | None:
        if (ours, theirs) not in self._trees:
            done = self._run("merge-tree", "--write-tree", ours, theirs)
            assert done.returncode in (0, 1), f"git merge-tree (needs git 2.38): {done.stderr.decode()}"
            self._trees[ours, theirs] = None if done.returncode else done.stdout.split()[0].decode()
        return self._trees[ours, theirs]

    def _commit(self, tree: str, parents: list[str], message: str) -> str:
        return self.git("commit-tree", tree, *(f"-p{parent}" for parent in parents), stdin=message.encode())

    def _run(self, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        identity = ["-c", "user.name=GitHub", "-c", "user.email=noreply@example.com"]
        command = ["git", *identity, "--git-dir", str(self.path), *args]
        return subprocess.run(command, input=stdin, capture_output=True, env=env, timeout=60)
