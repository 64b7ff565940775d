"""The fake's repository, and what people can do to it."""

import functools
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from tests.fakes.github import merging
from tests.fakes.github.bare import Bare
from tests.fakes.github.nodes import moment
from tests.fakes.github.state import COPILOT_REVIEWER, Check, Issue, Pull, Review, Thread


def _fresh(method):
    """Runs alone, and sees what has been pushed."""

    @functools.wraps(method)
    def run(self, *args, **kwargs):
        with self.lock:
            self.sync()
            return method(self, *args, **kwargs)

    return run


class Site:
    def __init__(self, bare_repo_path: Path | str, slug: str = "acme/shop") -> None:
        self.slug = slug
        self.default_branch = "main"
        self.bare = Bare(Path(bare_repo_path), self.default_branch)
        self.lock = threading.RLock()
        self.clock: Callable[[], float] = time.time

        self.viewer = "octocat"
        self.permission: str | None = "WRITE"
        self.users = {"octocat", "alice", "bob", "carol"}
        self.outsiders: set[str] = set()
        """Users who are no collaborators."""
        self.bots = {COPILOT_REVIEWER}
        self.teams = {"acme/core"}
        self.merge_methods = {"SQUASH", "MERGE", "REBASE"}
        self.required_reviews = 0
        self.ruleset_reviews = 0
        self.require_up_to_date = False
        self.require_checks = False
        self.required_checks: list[str] = []
        self.require_resolved_threads = False
        self.require_signatures = False
        """No commit here is signed."""
        self.as_ruleset = False
        """The three above are a ruleset's, and not branch protection's."""
        self.hides_review_decision = False
        """GitHub's can be null although a review is required."""
        self.merge_queue = False
        self.allow_drafts = True
        self.delete_branch_on_merge = False
        self.ci: Callable[[str], Sequence[Check]] = lambda head: ()
        """Gives the checks of a commit that `set_checks` has not. Asked until it gives some."""

        self.issues: dict[int, Issue] = {}
        self.pulls: dict[int, Pull] = {}
        self.elsewhere: dict[tuple[str, int], Issue | Pull] = {}
        self.forks: dict[str, tuple[Bare | None, bool]] = {}
        self.labels: list[str] = []
        self.milestones: list[str] = []
        self.queue: list[int] = []
        self._checks: dict[str, list[Check]] = {}

    def sync(self) -> None:
        """Has open pull requests follow their branches. Every request does this first."""
        with self.lock:
            for slug, (fork, _) in self.forks.items():
                if fork:
                    self.bare.git("fetch", "-q", "--prune", str(fork.path), f"+refs/heads/*:{self.ref('*', slug)}")
            self.bare.read_refs()
            for pull in self.pulls.values():
                if pull.state == "OPEN" and pull.head_repo:
                    head = self.bare.refs.get(self.ref(pull.branch, pull.head_repo))
                    if head != pull.head and pull.number in self.queue:
                        self.queue.remove(pull.number)
                    if head:
                        pull.head = head
                    else:
                        self.close_pull(pull.number)
            self.bare.set_refs({f"refs/pull/{number}/head": pull.head for number, pull in self.pulls.items()})

    def ref(self, branch: str, repo: str | None = None) -> str:
        return f"refs/heads/{branch}" if repo in (None, self.slug) else f"refs/forks/{repo}/{branch}"

    def tip(self, branch: str) -> str | None:
        return self.bare.refs.get(self.ref(branch))

    def add_fork(self, slug: str, bare_repo_path: Path | None = None, has_issues: bool = False) -> None:
        """Give a path if the fork is to be pushed to."""
        self.forks[slug] = (bare_repo_path and Bare(bare_repo_path, self.default_branch), has_issues)

    def add_issue(self, number, title, body="", labels=(), milestone=None, assignees=(), blocked_by=(), repo=None):
        """`blocked_by` holds numbers and "owner/name#7"; `repo` puts the issue in another repository."""
        issue = Issue(number, repo or self.slug, title, body, labels=list(labels), milestone=milestone)
        issue.assignees, issue.blocked_by = list(assignees), list(blocked_by)
        with self.lock:
            if milestone and milestone not in self.milestones:
                self.milestones.append(milestone)
            return self._file(issue, self.issues)

    def find(self, number: int, repo: str | None = None) -> Issue | Pull | None:
        if repo in (None, self.slug):
            return self.issues.get(number) or self.pulls.get(number)
        return self.elsewhere.get((repo, number))

    def close_issue(self, number: int, reason: str = "COMPLETED", repo: str | None = None) -> None:
        with self.lock:
            issue = self.find(number, repo)
            issue.state, issue.state_reason = "CLOSED", reason

    def delete_issue(self, number: int) -> None:
        with self.lock:
            del self.issues[number]

    def transfer_issue(self, number: int, repo: str = "acme/other") -> None:
        with self.lock:
            issue = self.issues.pop(number)
            issue.repo = repo
            self._file(issue, self.issues)

    @_fresh
    def commit(self, branch: str, path: str, text: str, message: str = "Change a file", repo: str | None = None) -> str:
        """A new branch starts from the default one. Returns the commit."""
        ref = self.ref(branch, repo)
        oid = self.bare.commit_file(ref, self.bare.refs.get(ref) or self.tip(self.default_branch), path, text, message)
        self.sync()
        return oid

    @_fresh
    def add_pull(
        self,
        branch: str,
        title: str = "A change",
        body: str = "",
        author: str | None = "octocat",
        draft: bool = False,
        head_repo: str | None = None,
        created_at: float | None = None,
        number: int | None = None,
        base: str | None = None,
        labels: Sequence[str] = (),
        repo: str | None = None,
    ) -> Pull:
        """A branch that does not exist is made, with one commit. Numbers start at 101."""
        base, repo = base or self.default_branch, repo or self.slug
        number = number or max([100, *self.issues, *self.pulls]) + 1
        ref = self.ref(branch, head_repo := head_repo or repo)
        head = self.bare.refs.get(ref) or self.bare.commit_file(ref, self.tip(base), f"pull-{number}.txt", title, title)
        at = self.clock() if created_at is None else created_at
        pull = Pull(number, repo, branch, head_repo, base, head, title, body, author, at, draft, labels=list(labels))
        if repo == self.slug:
            self.bare.set_refs({f"refs/pull/{number}/head": head})
        return self._file(pull, self.pulls)

    def close_pull(self, number: int) -> None:
        with self.lock:
            self.pulls[number].state, self.pulls[number].closed_at = "CLOSED", self.clock()

    def convert_to_draft(self, number: int, by: str) -> None:
        with self.lock:
            self.pulls[number].draft, self.pulls[number].drafted_by = True, by

    def add_event(self, number: int, event: str, actor: str = "octocat", ago: float = 0, **more) -> None:
        """To the REST timeline, where Copilot's login is "Copilot"."""
        entry = {"event": event, "actor": {"login": actor}, "created_at": moment(self.clock() - ago), **more}
        with self.lock:
            self.pulls[number].timeline.append(entry)

    def request_review(self, number: int, *logins: str) -> None:
        with self.lock:
            pull = self.pulls[number]
            pull.requested, pull.requested_at = list(dict.fromkeys([*pull.requested, *logins])), self.clock()

    @_fresh
    def review(self, number, state="APPROVED", author="alice", body="", threads=(), can_push=True) -> Review:
        """At the present head. `threads` holds (path, line, text)."""
        pull = self.pulls[number]
        review = Review(author, state, pull.head, self.clock(), body, can_push)
        pull.reviews.append(review)
        pull.threads += [Thread(path, line, [(review, text)]) for path, line, text in threads]
        if state != "PENDING" and author in pull.requested:
            pull.requested.remove(author)
        return review

    def reply(self, number: int, thread: int, text: str, author: str | None, can_push: bool = True) -> None:
        with self.lock:
            review = self.review(number, "COMMENTED", author, can_push=can_push)
            self.pulls[number].threads[thread].comments.append((review, text))

    @_fresh
    def set_checks(self, head: str | int, *checks: Check) -> None:
        """For a commit, or for the present head of the pull request with that number."""
        self._checks[self.pulls[head].head if isinstance(head, int) else head] = list(checks)

    def find_check(self, check_id: int) -> Check | None:
        return next((check for checks in self._checks.values() for check in checks if check.id == check_id), None)

    def checks(self, head: str) -> list[Check]:
        if head not in self._checks and (checks := list(self.ci(head))):
            self._checks[head] = checks
        return self._checks.get(head, [])

    @_fresh
    def merge(self, number: int, method: str = "SQUASH") -> str:
        """As an admin would: only a conflict stops it. Returns the base's new head."""
        return merging.land(self, self.pulls[number], method)

    @_fresh
    def drain_queue(self, method: str = "SQUASH") -> None:
        """Merges what is queued, and drops what conflicts."""
        while self.queue:
            pull = self.pulls[self.queue.pop(0)]
            if pull.state == "OPEN" and merging.mergeable(self, pull) != "CONFLICTING":
                merging.land(self, pull, method)

    def _file(self, item, ours: dict):
        assert self.find(item.number, item.repo) is None, f"{item.repo}#{item.number} exists"
        if item.repo == self.slug:
            ours[item.number] = item
        else:
            self.elsewhere[item.repo, item.number] = item
        return item
