"""One commit for all of a task's work: its message, its authors, and merging what was built on such a commit."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence

from paneward.core.adapters.git import repo_info
from paneward.core.adapters.git.confined.git_view import read_own
from paneward.core.adapters.git.repo import SLOW, Git, complaint
from paneward.core.model.errors import RefusedError
from paneward.core.model.issue import Issue
from paneward.core.model.text import joined, one_line, plain, redact
from paneward.core.rules.lifecycle.verification import MESSAGE_FILE

WIDTH = 72
_AUTHOR = re.compile(r"(?im)^(?:co-authored-by|author): *(.+?) *<([^<>\n]*)> *$")


def _closing_nothing(text: str) -> str:
    """A forge closes the issue in "fixes #5", but not in "fixes issue #5"."""
    return re.sub(r"(?i)\b((?:close|fix|resolve|reopen)\w*:?\s+)(?=\S*[#!]\d|GH-\d|https?://)", r"\1issue ", text)


async def as_if_merged(git: Git, top: str, squashed: Sequence[str]) -> str:
    """`top`, with the ancestry that squashes of these heads lack. Without it, their descendants conflict falsely."""
    known = [
        head for head in dict.fromkeys(squashed) if await git.commit_of(head) and not await git.contains(top, head)
    ]
    if not known:
        return top
    dated = Git(
        git.folder, repo_info.STAND_IN | git.env | dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "@0 +0000")
    )
    parents = (word for parent in (top, *known) for word in ("-p", parent))
    return await dated("commit-tree", f"{top}^{{tree}}", *parents, "-m", "What a task builds on")


class Squasher:
    def __init__(self, git: Git, summary_of: Callable[[str], str]) -> None:
        self.git = git
        self.summary_of = summary_of

    async def commit(self, issue: Issue, tree: str, top: str, own: str, closing_line: str) -> str:
        """`own` is the range of the task's own commits. The first of their authors is the author."""
        style = ("--no-show-signature", "--no-merges", "--format=%s%nauthor: %aN <%aE>%n%(trailers)%x00")
        log = await self.git("log", "--topo-order", "--reverse", *style, own)
        commits = [entry.strip() for entry in log.split("\0") if entry.strip()]
        authors = list(dict.fromkeys(found for entry in commits for found in _AUTHOR.findall(entry.partition("\n")[2])))
        trailers = "\n".join(f"Co-authored-by: {name} <{email}>" for name, email in authors[1:])
        subjects = [_closing_nothing(entry.partition("\n")[0]) for entry in commits]
        message = await self._accepted(issue, self._messages(issue, subjects, joined([closing_line, trailers], "\n\n")))
        author = dict(zip(("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"), authors[0], strict=True)) if authors else {}
        words = ("commit-tree", *await self.git.signing(), tree, "-p", top)
        return await Git(self.git.folder, self.git.env | author, self.git.runner)(*words, stdin=message)

    def _messages(self, issue: Issue, own_subjects: list[str], footer: str) -> Iterator[str]:
        """The best first. The others are for a `commit-msg` hook that wants a certain form."""
        title = _closing_nothing(one_line(issue.title) or issue.label)
        lines = _closing_nothing(redact(plain(self.summary_of(issue.id)))).strip().splitlines()
        summary = "\n".join(
            textwrap.fill(line, WIDTH, break_long_words=False, break_on_hyphens=False) for line in lines
        )
        conventional = f"chore: {title[:1].lower()}{title[1:60].rstrip('. ')}"
        for body in dict.fromkeys((summary, "")):
            for subject in dict.fromkeys((title, *own_subjects[:3], conventional)):
                yield joined([subject, body, footer], "\n\n") + "\n"

    async def _accepted(self, issue: Issue, messages: Iterator[str]) -> bytes:
        """The first that the hook lets through, with whatever the hook has added to it."""
        tree, said = self.git.at_or_here(issue.checkout.path), ""
        if not await tree.has_hook("commit-msg"):
            return next(messages).encode()
        file = tree.folder / MESSAGE_FILE  # A confined hook can read nothing outside the worktree.
        try:
            for message in messages:
                file.unlink(missing_ok=True)
                file.write_text(message, encoding="utf-8")
                done = await tree.attempt("hook", "run", "commit-msg", "--", str(file), timeout=SLOW)
                if done.code == 0:
                    return read_own(tree.folder, MESSAGE_FILE) or message.encode()
                said = said or complaint(done) or "it said nothing"
        finally:
            file.unlink(missing_ok=True)
        raise RefusedError(
            f"the commit-msg hook refuses every message for its squash ({said}); reword the first commit of its branch"
        )
