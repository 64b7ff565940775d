"""All that paneward can change on GitHub."""

from enum import Enum

from paneward.core.adapters.forge.texts import LABEL_COLOUR


def _call(name: str, fields: str, result: str = "clientMutationId") -> str:
    return f"{name}(input: {{{fields}}}) {{ {result} }}"


class Mutation(Enum):
    CREATE_PULL = _call(
        "createPullRequest",
        "repositoryId: $id, baseRefName: $base, headRefName: $branch, title: $title, body: $body, draft: $draft",
        "pullRequest { number }",
    )
    COMMENT = _call("addComment", "subjectId: $id, body: $body")
    CREATE_LABEL = _call("createLabel", f'repositoryId: $id, name: $label, color: "{LABEL_COLOUR}"', "label { id }")
    ADD_LABELS = _call("addLabelsToLabelable", "labelableId: $id, labelIds: $labelIds")
    REMOVE_LABELS = _call("removeLabelsFromLabelable", "labelableId: $id, labelIds: $labelIds")
    CREATE_ISSUE = _call("createIssue", "repositoryId: $id, title: $title, body: $body", "issue { number }")
    CLOSE_PULL = _call("closePullRequest", "pullRequestId: $id")
    SET_PULL_BODY = _call("updatePullRequest", "pullRequestId: $id, body: $body")
    MARK_READY = _call("markPullRequestReadyForReview", "pullRequestId: $id")
    REQUEST_REVIEWS = _call("requestReviews", "pullRequestId: $id, userIds: $userIds, teamIds: $teamIds, union: true")
    REQUEST_BOT_REVIEW = _call("requestReviewsByLogin", "pullRequestId: $id, botLogins: [$login], union: true")
    UPDATE_BRANCH = _call("updatePullRequestBranch", "pullRequestId: $id, expectedHeadOid: $head")
    MERGE = _call("mergePullRequest", "pullRequestId: $id, expectedHeadOid: $head, mergeMethod: $method")
    ENQUEUE = _call("enqueuePullRequest", "pullRequestId: $id, expectedHeadOid: $head")
