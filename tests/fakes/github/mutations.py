"""The root of the fake's mutations. Each method has GitHub's name, and takes the fields of its input."""

from typing import TYPE_CHECKING

from tests.fakes.github import merging
from tests.fakes.github.nodes import item_node, label
from tests.fakes.github.queries import find_label
from tests.fakes.github.state import ApiError, Comment, Issue, Pull

if TYPE_CHECKING:
    from tests.fakes.github.server import FakeGitHub


class Mutations:
    def __init__(self, site: "FakeGitHub") -> None:
        self.site = site

    def createPullRequest(self, repositoryId, baseRefName, headRefName, title, body="", draft=False):
        site = self.site
        assert repositoryId == f"repo:{site.slug}"
        owner, _, branch = headRefName.rpartition(":")
        repo = next((slug for slug in (site.slug, *site.forks) if slug.startswith(f"{owner}/")), owner or site.slug)
        head, base = site.bare.refs.get(site.ref(branch, repo)), site.tip(baseRefName)
        if any((p.state, p.head_repo, p.branch) == ("OPEN", repo, branch) for p in site.pulls.values()):
            raise ApiError(f"A pull request already exists for {repo.partition('/')[0]}:{branch}.")
        if not head or not base or site.bare.contains(base, head):
            raise ApiError(f"No commits between {baseRefName} and {branch}")
        if draft and not site.allow_drafts:
            raise ApiError("Draft pull requests are not supported in this repository.")
        if not 0 < len(title) <= 256 or len(body) > 65536:
            raise ApiError("Title or body is too long, or the title is blank")
        pull = site.add_pull(branch, title, body, site.viewer, draft, repo, base=baseRefName)
        return {"pullRequest": item_node(site, pull)}

    def createIssue(self, repositoryId, title, body=""):
        site = self.site
        assert repositoryId == f"repo:{site.slug}"
        if not 0 < len(title) <= 256:
            raise ApiError("Title is too long, or blank")
        number = max([0, *site.pulls, *(issue.number for issue in site.issues.values())]) + 1
        return {"issue": item_node(site, site.add_issue(number, title, body))}

    def closePullRequest(self, pullRequestId):
        self.site.close_pull(self._open(pullRequestId).number)

    def updatePullRequest(self, pullRequestId, body):
        if len(body) > 65536:
            raise ApiError("Body is too long (maximum is 65536 characters)")
        self._pull(pullRequestId).body = body

    def addComment(self, subjectId, body):
        if len(body) > 65536:
            raise ApiError("Body is too long (maximum is 65536 characters)")
        self._pull(subjectId).comments.append(Comment(self.site.viewer, body))

    def createLabel(self, repositoryId, name, color):
        if find_label(self.site, name):
            raise ApiError("Name has already been taken")
        self.site.labels.append(name)
        return {"label": label(name)}

    def addLabelsToLabelable(self, labelableId, labelIds):
        item = self._labelable(labelableId)
        item.labels = list(dict.fromkeys(item.labels + _names(labelIds)))

    def removeLabelsFromLabelable(self, labelableId, labelIds):
        item = self._labelable(labelableId)
        item.labels = [name for name in item.labels if name not in _names(labelIds)]

    def markPullRequestReadyForReview(self, pullRequestId):
        self._open(pullRequestId).draft = False

    def requestReviews(self, pullRequestId, userIds=(), teamIds=(), union=False):
        pull = self._open(pullRequestId)
        if pull.author in _names(userIds):
            raise ApiError("Review cannot be requested from pull request author.")
        if self.site.outsiders & set(_names(userIds)):
            raise ApiError("Reviews may only be requested from collaborators.")
        if not union:
            pull.requested = []
        self.site.request_review(pull.number, *_names(userIds), *_names(teamIds))

    def requestReviewsByLogin(self, pullRequestId, botLogins=(), union=False):
        pull = self._open(pullRequestId)
        if unknown := set(botLogins) - self.site.bots:
            raise ApiError(f"Could not resolve bot with login '{unknown.pop()}'.", "NOT_FOUND")
        if not union:
            pull.requested = []
        self.site.request_review(pull.number, *botLogins)

    def updatePullRequestBranch(self, pullRequestId, expectedHeadOid=None):
        merging.update_branch(self.site, self._open(pullRequestId, expectedHeadOid))

    def mergePullRequest(self, pullRequestId, expectedHeadOid=None, mergeMethod="MERGE"):
        pull = self._open(pullRequestId, expectedHeadOid)
        if self.site.merge_queue:
            raise ApiError("Changes must be made through the merge queue")
        if mergeMethod not in self.site.merge_methods:
            raise ApiError(f"{mergeMethod.capitalize()} merges are not allowed on this repository.")
        merging.check_may_merge(self.site, pull, bypass=self.site.permission == "ADMIN")
        merging.land(self.site, pull, mergeMethod)

    def enqueuePullRequest(self, pullRequestId, expectedHeadOid=None):
        pull = self._open(pullRequestId, expectedHeadOid)
        if not self.site.merge_queue:
            raise ApiError("No merge queue found for the base branch")
        if pull.number in self.site.queue:
            raise ApiError("Pull request is already in the queue")
        merging.check_may_merge(self.site, pull)
        self.site.queue.append(pull.number)

    def _labelable(self, node_id: str) -> Issue | Pull:
        kind, _, number = node_id.partition(":")
        return self.site.issues[int(number)] if kind == "issue" else self._pull(node_id)

    def _pull(self, node_id: str) -> Pull:
        if pull := next((pull for pull in self.site.pulls.values() if node_id == f"pull:{pull.number}"), None):
            return pull
        raise ApiError(f"Could not resolve to a node with the global id of '{node_id}'", "NOT_FOUND")

    def _open(self, node_id: str, expected_head: str | None = None) -> Pull:
        pull = self._pull(node_id)
        if pull.state != "OPEN":
            raise ApiError("Pull Request is not open")
        if expected_head not in (None, pull.head):
            raise ApiError("Head branch was modified. Review and try again.")
        return pull


def _names(ids: list[str]) -> list[str]:
    return [node_id.partition(":")[2] for node_id in ids]
