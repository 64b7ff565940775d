"""What people do on a forge, in the same words for the real Gitea and the fake GitHub.

paneward works as the writer `bot`. `alice` can write too, and `stranger` cannot. A state of CI is "success",
"failure" or "pending". `WRITES` has the pattern by which the relay knows each of paneward's writes.
"""

import base64
import contextlib
import os
from types import SimpleNamespace

from tests.fakes.github import Check, Comment, FakeGitHub
from tests.forges.relay import Relay

FAILURE = "expected 3 apples, got 4"


class GiteaSite:
    name = "Gitea"
    WRITES = {
        "open": r"^POST \S+/pulls ",
        "comment": r"^POST \S+/comments ",
        "ask": r"^POST \S+/requested_reviewers ",
        "ready": r'^PATCH \S+/pulls/\d+ {"title"',
        "update": r"^POST \S+/update ",
        "merge": r"^POST \S+/merge ",
    }

    def __init__(self, server, owner="owner", **settings):
        self.server, self.ci = server, None
        self._with_ci = set()
        name, where = f"shop-{os.urandom(3).hex()}", "user" if owner == "owner" else f"orgs/{owner}"
        self.slug = server.call("owner", "POST", f"{where}/repos", name=name, **settings)["full_name"]
        self.remote = f"{server.url}/{self.slug}.git"
        for who in ("bot", "alice"):
            self.call("owner", "PUT", f"collaborators/{who}", permission="write")

    def serve(self, project):
        self.relay = project.talks_to(Relay(self.server.url))
        self.relay.before[r"^GET \S+/commits/(\w+)/status"] = lambda match: self._run_ci(match[1])
        project.env |= {"GITEA_URL": self.relay.url, "GITEA_TOKEN": self.server.tokens["bot"]}
        project.git("config", "--global", "credential.helper", "store")
        login = self.server.url.replace("//", f"//bot:{self.server.tokens['bot']}@")
        (project.top / "home/.git-credentials").write_text(f"{login}\n")

    def call(self, who, method, path, /, **body):
        return self.server.call(who, method, f"repos/{self.slug}/{path}".rstrip("/"), **body)

    def _run_ci(self, head):
        if self.ci and head not in self._with_ci:
            self.post_status(head, self.ci)

    def post_status(self, head, state, context="unit"):
        self._with_ci.add(head)
        self.call("alice", "POST", f"statuses/{head}", state=state, context=context, description=FAILURE)

    def set_ci(self, number, state):
        self.post_status(self.pull(number).head, state)

    def add_issue(self, title, body="", labels=(), blocked_by=(), by="alice", **more):
        number = self.call(by, "POST", "issues", title=title, body=body, **more)["number"]
        for name in labels:
            self.add_label(number, name)
        for blocker in blocked_by:
            self.block(number, blocker)
        return number

    def block(self, number, by):
        owner, repo = self.slug.split("/")
        self.call("alice", "POST", f"issues/{number}/dependencies", owner=owner, repo=repo, index=by)

    def add_label(self, number, name):
        if name not in (label["name"] for label in self.call("alice", "GET", "labels")):
            self.call("alice", "POST", "labels", name=name, color="#ffffff")
        self.call("alice", "POST", f"issues/{number}/labels", labels=[name])

    def comment(self, number, text, by):
        self.call(by, "POST", f"issues/{number}/comments", body=text)

    def issue(self, number):
        issue = self.call("alice", "GET", f"issues/{number}")
        return SimpleNamespace(state=issue["state"], labels=[label["name"] for label in issue["labels"]])

    def close_issue(self, number):
        self.call("alice", "PATCH", f"issues/{number}", state="closed")

    def commit(self, branch, path, text, *, is_new=False):
        """Add a file, on a branch that is new or not."""
        where = {"new_branch" if is_new else "branch": branch}
        made = self.call("alice", "POST", f"contents/{path}", content=base64.b64encode(text.encode()).decode(), **where)
        return made["commit"]["sha"]

    def read(self, ref, path):
        return base64.b64decode(self.call("alice", "GET", f"contents/{path}?ref={ref}")["content"]).decode().strip()

    def add_pull(self, branch, by="bot", draft=False, body=""):
        self.commit(branch, f"{branch}.txt", "new\n", is_new=True)
        title = "WIP: A change" if draft else "A change"
        return self.call(by, "POST", "pulls", head=branch, base="main", title=title, body=body)["number"]

    def pull(self, number):
        pull = self.call("alice", "GET", f"pulls/{number}")
        return SimpleNamespace(
            state="merged" if pull["merged"] else pull["state"],
            head=pull["head"]["sha"],
            draft=pull["draft"],
            body=pull["body"],
            labels=[label["name"] for label in pull["labels"]],
            comments=[each["body"] for each in self.call("alice", "GET", f"issues/{number}/comments")],
        )

    def review(self, number, verdict, by="alice", body="Seen.", threads=()):
        event = {"approve": "APPROVED", "object": "REQUEST_CHANGES", "comment": "COMMENT"}[verdict]
        comments = [{"path": path, "new_position": line, "body": text} for path, line, text in threads]
        return self.call(by, "POST", f"pulls/{number}/reviews", event=event, body=body, comments=comments)

    def ask(self, number, reviewer):
        self.call("owner", "POST", f"pulls/{number}/requested_reviewers", reviewers=[reviewer])

    def protect(self, approvals=0, up_to_date=False, checks=()):
        rule = {"required_approvals": approvals, "block_on_outdated_branch": up_to_date, "enable_push": True}
        rule |= {"enable_status_check": bool(checks), "status_check_contexts": list(checks)}
        self.call("owner", "POST", "branch_protections", rule_name="main", **rule)

    @contextlib.contextmanager
    def outage(self):
        self.server.kill()
        try:
            yield
        finally:
            self.server.start()


class GitHubSite:
    name = "GitHub"
    WRITES = {
        "open": "createPullRequest",
        "comment": "addComment",
        "ask": r"requestReviews\(",
        "ready": "markPullRequestReadyForReview",
        "update": "updatePullRequestBranch",
        "merge": "mergePullRequest",
    }

    def serve(self, project):
        self.remote, self.ci = project.top / "origin.git", None
        self.hub = hub = project.talks_to(FakeGitHub(self.remote))
        hub.viewer, hub.users, hub.outsiders = "bot", {"bot", "alice", "owner", "stranger"}, {"stranger"}
        hub.ci = lambda head: [self._check(self.ci)] if self.ci else []
        self.relay = project.talks_to(Relay(hub.url))
        project.env |= hub.env() | {"GITHUB_API_URL": self.relay.url}

    def _check(self, state):
        return Check("unit", None if state == "pending" else state.upper(), summary=FAILURE)

    def set_ci(self, number, state):
        self.hub.set_checks(number, self._check(state))

    def add_issue(self, title, body="", labels=(), blocked_by=(), by="alice"):
        issue = self.hub.add_issue(len(self.hub.issues) + 1, title, body, labels, blocked_by=blocked_by)
        issue.author = by
        return issue.number

    def add_label(self, number, name):
        self.hub.find(number).labels.append(name)

    def comment(self, number, text, by):
        self.hub.find(number).comments.append(Comment(by, text))

    def issue(self, number):
        return SimpleNamespace(state=self.hub.issues[number].state.lower(), labels=self.hub.issues[number].labels)

    def close_issue(self, number):
        self.hub.close_issue(number)

    def commit(self, branch, path, text):
        return self.hub.commit(branch, path, text)

    def read(self, ref, path):
        return self.hub.bare.git("show", f"{ref}:{path}")

    def add_pull(self, branch, by="bot", draft=False):
        return self.hub.add_pull(branch, author=by, draft=draft).number

    def pull(self, number):
        self.hub.sync()
        pull = self.hub.pulls[number]
        return SimpleNamespace(
            **vars(pull) | {"state": pull.state.lower(), "comments": [c.body for c in pull.comments]}
        )

    def review(self, number, verdict, by="alice", body="Seen.", threads=()):
        state = {"approve": "APPROVED", "object": "CHANGES_REQUESTED", "comment": "COMMENTED"}[verdict]
        self.hub.review(number, state, by, body, threads, can_push=by != "stranger")

    def ask(self, number, reviewer):
        self.hub.request_review(number, reviewer)

    def protect(self, approvals=0, up_to_date=False, checks=()):
        self.hub.required_reviews, self.hub.require_up_to_date = approvals, up_to_date
        self.hub.required_checks = list(checks)

    @contextlib.contextmanager
    def outage(self):
        self.hub.down = "drop"
        yield
        self.hub.down = False
