"""All that paneward can read from GitHub.

Each query is one root field, so that many fit in a request and an error in one cannot null another.
A line that ends in `# optional` is left out once a server, or the token's scopes, refuse its first field.
"""

from enum import Enum

FRAGMENTS = {
    "Page": "on PageInfo { hasNextPage endCursor }",
    "Who": "on Actor { __typename login }",
    "Approvals": "on PullRequestParameters { requiredApprovingReviewCount }",
    "ReviewRules": """on PullRequestParameters {
        requireCodeOwnerReview requireLastPushApproval requiredReviewThreadResolution
    }""",
    "CheckRules": "on RequiredStatusChecksParameters { requiredStatusChecks { context } }",
    "Link": """on PullRequest {
        number state isDraft createdAt closedAt headRefOid headRefName
        headRepository { nameWithOwner } repository { nameWithOwner } mergeCommit { oid }
    }""",
    "Blockers": "on IssueConnection { pageInfo { ...Page } nodes { number repository { nameWithOwner } } }",
    "IssueUpdate": """on Issue {
        issueState: state stateReason title repository { nameWithOwner }
        closedByPullRequestsReferences(first: 50, includeClosedPrs: true) { nodes { ...Link } }
    }""",
    "IssueText": """on Issue {
        ...IssueUpdate number body url labels(first: 100) { nodes { name } }
        blockedBy(first: 100) { ...Blockers }  # optional
    }""",
    "Result": """on StatusCheckRollupContext {
        ... on StatusContext { context state }
        ... on CheckRun {
            name conclusion databaseId checkSuite { app { slug } workflowRun { event runNumber workflow { id } } }
        }
    }""",
    "PullUpdate": "on PullRequest { pullState: state title repository { nameWithOwner } }",
    "PullFacts": """on PullRequest {
        ...Link id title url baseRefName mergeable mergeStateStatus reviewDecision author { ...Who }
        isMergeQueueEnabled  # optional
        isInMergeQueue  # optional
        labels(first: 100) { nodes { name } }
        commits(last: 1) { nodes { commit {
            oid committedDate parents(first: 2) { nodes { oid } } statusCheckRollup { state }
        } } }
        reviews(last: 100) { nodes { state submittedAt authorCanPushToRepository author { ...Who } commit { oid } } }
        reviewThreads(first: 100) { pageInfo { hasNextPage } nodes { isResolved } }
        reviewRequests(first: 100) { nodes { requestedReviewer {
            ...Who
            ... on Team { __typename
                combinedSlug  # optional
            }
        } } }
        asked: timelineItems(last: 1, itemTypes: [REVIEW_REQUESTED_EVENT]) {
            nodes { ... on ReviewRequestedEvent { createdAt } }
        }
        drafted: timelineItems(last: 1, itemTypes: [CONVERT_TO_DRAFT_EVENT]) {
            nodes { ... on ConvertToDraftEvent { actor { ...Who } } }
        }
    }""",
}


def _in_repo(fields: str) -> str:
    return f"repository(owner: $owner, name: $name) {{ nameWithOwner {fields} }}"


def _in_pull(fields: str) -> str:
    return _in_repo(f"pullRequest(number: $number) {{ {fields} }}")


class Query(Enum):
    VIEWER = "viewer { login }"
    USER = "user(login: $login) { id }"
    TEAM = "organization(login: $login) { team(slug: $slug) { id } }"

    REPO = _in_repo("""
        id url viewerPermission hasIssuesEnabled parent { nameWithOwner } defaultBranchRef { name }
        squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed""")
    # Unlike branchProtectionRule, refUpdateRule is shown to people who are not admins.
    PROTECTION = _in_repo("""defaultBranchRef { refUpdateRule { requiredApprovingReviewCount }
        rules(first: 100) { nodes { parameters { ...Approvals } } }  # optional
    }""")
    BASE_CHECKS = _in_repo("defaultBranchRef { target { ... on Commit { statusCheckRollup { state } } } }")
    LABEL = _in_repo("id label(name: $label) { id }")
    MILESTONES = _in_repo("milestones(first: $size, after: $after) { pageInfo { ...Page } nodes { number title } }")

    ISSUE_TEXT = _in_repo("""issueOrPullRequest(number: $number) {
        ...IssueText ...PullUpdate ... on PullRequest { number body url }
    }""")
    ISSUE_UPDATE = _in_repo("""
        issueOrPullRequest(number: $number) { ...IssueUpdate ...PullUpdate }
        pullRequests(headRefName: $branch, first: 30, orderBy: {field: CREATED_AT, direction: DESC})
            @include(if: $hasBranch) { nodes { ...Link } }""")
    ISSUE_ID = _in_repo("issue(number: $number) { id }")
    ISSUE_AUTHOR = _in_repo("issue(number: $number) { author { ...Who } }")
    ISSUE_COMMENTS = _in_repo("""issue(number: $number) {
        comments(first: $size, after: $after) { pageInfo { ...Page } nodes {
            body isMinimized createdAt lastEditedAt author { ...Who }
        } }
    }""")
    BLOCKERS = _in_repo("issue(number: $number) { blockedBy(first: $size, after: $after) { ...Blockers } }")
    OPEN_ISSUES = _in_repo("""
        issues(states: [OPEN], filterBy: $filter, orderBy: {field: CREATED_AT, direction: ASC},
               first: $size, after: $after) { pageInfo { ...Page } nodes { ...IssueText } }""")

    PULL = _in_pull("...PullFacts")
    PULL_NUMBER = _in_pull("number")
    PULL_BODY = _in_pull("body")
    PULL_STATE = _in_pull("state")
    OPEN_PULLS = _in_repo("""
        pullRequests(states: [OPEN], orderBy: {field: CREATED_AT, direction: ASC}, first: $size, after: $after) {
            pageInfo { ...Page } nodes { number author { ...Who } labels(first: 100) { nodes { name } } }
        }""")
    OPEN_PULLS_OF_BRANCH = _in_repo("""
        pullRequests(states: [OPEN], headRefName: $branch, first: $size, after: $after) {
            pageInfo { ...Page } nodes { number headRepository { nameWithOwner } }
        }""")
    BRANCH_PULLS = _in_repo("""
        pullRequests(headRefName: $branch, first: 30, orderBy: {field: CREATED_AT, direction: DESC}) {
            nodes { ...Link }
        }""")
    COMMENTS = _in_pull("comments(first: $size, after: $after) { pageInfo { ...Page } nodes { body viewerDidAuthor } }")
    RESULTS = _in_pull("""commits(last: 1) { nodes { commit { oid statusCheckRollup {
        contexts(first: $size, after: $after) { pageInfo { ...Page } nodes { ...Result } }
    } } } }""")
    CHECKS = _in_pull("""commits(last: 1) { nodes { commit { statusCheckRollup {
        contexts(first: $size, after: $after) { pageInfo { ...Page } nodes {
            ...Result
            ... on StatusContext { description targetUrl }
            ... on CheckRun {
                title summary text detailsUrl
                annotations(first: 20) { nodes { path message location { start { line } } } }
            }
        } }
    } } } }""")
    BASE_RULES = _in_pull("""baseRef {
        refUpdateRule {
            requiredApprovingReviewCount requiredStatusCheckContexts
            requiresCodeOwnerReviews requiresConversationResolution requiresSignatures
        }
        rules(first: 100) { nodes { type parameters { ...Approvals ...ReviewRules ...CheckRules } } }  # optional
    }""")
    REVIEWS = _in_pull("reviews(last: 100) { nodes { state body authorCanPushToRepository author { ...Who } } }")
    THREADS = _in_pull("""reviewThreads(first: $size, after: $after) { pageInfo { ...Page } nodes {
        isResolved path line originalLine comments(first: 100) { nodes {
            body author { ...Who } pullRequestReview { state authorCanPushToRepository author { ...Who } }
        } }
    } }""")
