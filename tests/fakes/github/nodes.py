"""The fake's state as GraphQL objects: dicts, whose callable values are resolved only when asked for."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from tests.fakes.github import merging
from tests.fakes.github.state import ApiError, Check, Comment, Issue, Pull, Review, Thread

if TYPE_CHECKING:
    from tests.fakes.github.server import FakeGitHub


def connection(items: list | Callable[..., list], shape: Callable = lambda item: item) -> Callable:
    def resolve(info, first=None, last=None, after=None, **filters):
        size = last if first is None else first
        if size is None:
            message = f"You must provide a `first` or `last` value to paginate the `{info.field_name}` connection."
            raise ApiError(message, "MISSING_PAGINATION_BOUNDARIES")
        if not 1 <= size <= 100:
            message = f"Requesting {size} records on the `{info.field_name}` connection exceeds the limit of 100."
            raise ApiError(message, "EXCESSIVE_PAGINATION")
        every = items(**filters) if callable(items) else items
        start = max(0, len(every) - size) if first is None else int(after or 0)
        page = {"hasNextPage": start + size < len(every), "endCursor": str(start + size)}
        return {"nodes": [shape(item) for item in every[start : start + size]], "pageInfo": page}

    return resolve


def moment(at: float | None) -> str | None:
    return None if at is None else datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def actor(login: str | None) -> dict | None:
    if login is None:
        return None
    if "/" in login:
        return {"__typename": "Team", "id": f"team:{login}", "combinedSlug": login}
    kind = "Bot" if login.endswith("[bot]") else "User"
    return {"__typename": kind, "id": f"user:{login}", "login": login.removesuffix("[bot]")}


def label(name: str) -> dict:
    return {"id": f"label:{name}", "name": name}


def item_node(site: "FakeGitHub", item: Issue | Pull) -> dict:
    shared = {
        "number": item.number,
        "title": item.title,
        "body": item.body,
        "state": item.state,
        "url": f"https://github.com/{item.repo}/{'issues' if isinstance(item, Issue) else 'pull'}/{item.number}",
        "repository": {"nameWithOwner": item.repo},
        "labels": connection(item.labels, label),
    }
    return shared | (_issue(site, item) if isinstance(item, Issue) else _pull(site, item))


def commit_node(site: "FakeGitHub", oid: str) -> dict:
    def rollup(info):
        state = merging.rollup(site, oid)
        return state and {"state": state, "contexts": connection(site.checks(oid), _check)}

    return {
        "__typename": "Commit",
        "oid": oid,
        "committedDate": lambda info: moment(site.bare.describe(oid)[0]),
        "parents": connection(lambda: site.bare.describe(oid)[1], lambda parent: commit_node(site, parent)),
        "statusCheckRollup": rollup,
    }


def branch_node(site: "FakeGitHub", name: str) -> dict | None:
    if not (tip := site.tip(name)):
        return None
    classic = not site.as_ruleset
    protection = {
        "requiredApprovingReviewCount": site.required_reviews,
        "requiredStatusCheckContexts": site.required_checks if classic else [],
        "requiresCodeOwnerReviews": False,
        "requiresConversationResolution": classic and site.require_resolved_threads,
        "requiresSignatures": classic and site.require_signatures,
    }
    reviews = {
        "__typename": "PullRequestParameters",
        "requiredApprovingReviewCount": site.ruleset_reviews,
        "requireCodeOwnerReview": False,
        "requireLastPushApproval": False,
        "requiredReviewThreadResolution": site.as_ruleset and site.require_resolved_threads,
    }
    checks = [{"context": name} for name in site.required_checks]
    rules = [{"type": "DELETION"}, {"type": "PULL_REQUEST", "parameters": reviews}]
    if site.as_ruleset:
        parameters = {"__typename": "RequiredStatusChecksParameters", "requiredStatusChecks": checks}
        rules += [{"type": "REQUIRED_STATUS_CHECKS", "parameters": parameters}]
        if site.require_signatures:
            rules.append({"type": "REQUIRED_SIGNATURES"})
    return {
        "name": name,
        "target": commit_node(site, tip),
        "refUpdateRule": protection if any(protection.values()) else None,
        "rules": connection(rules if site.ruleset_reviews or site.as_ruleset else []),
    }


def _issue(site: "FakeGitHub", issue: Issue) -> dict:
    def closing(includeClosedPrs=False):
        site.fail_if_broken(issue)
        pulls = [item for item in (*site.pulls.values(), *site.elsewhere.values()) if isinstance(item, Pull)]
        shown = [pull for pull in pulls if includeClosedPrs or pull.state == "OPEN"]
        return [pull for pull in shown if (issue.repo, issue.number) in merging.closes(site, pull)]

    def blocker(ref: int | str) -> dict | None:
        repo, _, number = str(ref).rpartition("#")
        repo = repo or issue.repo
        return item_node(site, site.find(int(number), repo) or Issue(int(number), repo, "A blocker"))

    return {
        "__typename": "Issue",
        "id": f"issue:{issue.number}",
        "author": actor(issue.author),
        "comments": connection(issue.comments, lambda comment: _comment(site, comment)),
        "stateReason": issue.state_reason,
        "closedByPullRequestsReferences": connection(closing, lambda pull: item_node(site, pull)),
        "blockedBy": connection(issue.blocked_by, blocker),
    }


def _pull(site: "FakeGitHub", pull: Pull) -> dict:
    def reviews():
        site.fail_if_broken(pull)
        return pull.reviews

    def timeline(itemTypes):
        events = []
        if "REVIEW_REQUESTED_EVENT" in itemTypes and pull.requested_at:
            events.append({"__typename": "ReviewRequestedEvent", "createdAt": moment(pull.requested_at)})
        if "CONVERT_TO_DRAFT_EVENT" in itemTypes and pull.drafted_by:
            events.append({"__typename": "ConvertToDraftEvent", "actor": actor(pull.drafted_by)})
        return events

    return {
        "__typename": "PullRequest",
        "id": f"pull:{pull.number}",
        "author": actor(pull.author),
        "isDraft": pull.draft,
        "createdAt": moment(pull.created_at),
        "closedAt": moment(pull.closed_at),
        "baseRefName": pull.base,
        "baseRef": lambda info: branch_node(site, pull.base),
        "headRefName": pull.branch,
        "headRefOid": pull.head,
        "headRepository": pull.head_repo and {"nameWithOwner": pull.head_repo},
        "mergeCommit": pull.merge_commit and commit_node(site, pull.merge_commit),
        "mergeable": lambda info: merging.mergeable(site, pull),
        "mergeStateStatus": lambda info: merging.merge_state(site, pull),
        "reviewDecision": lambda info: None if site.hides_review_decision else merging.review_decision(site, pull),
        "isMergeQueueEnabled": site.merge_queue,
        "isInMergeQueue": pull.number in site.queue,
        "commits": connection([pull.listed_head or pull.head], lambda oid: {"commit": commit_node(site, oid)}),
        "reviews": connection(reviews, _review),
        "reviewThreads": connection(pull.threads, _thread),
        "reviewRequests": connection(pull.requested, lambda login: {"requestedReviewer": actor(login)}),
        "timelineItems": connection(timeline),
        "comments": connection(pull.comments, lambda comment: _comment(site, comment)),
    }


def _comment(site: "FakeGitHub", comment: Comment) -> dict:
    return {
        "author": actor(comment.author),
        "body": comment.body,
        "createdAt": moment(comment.created_at),
        "lastEditedAt": moment(comment.edited_at),
        "isMinimized": comment.hidden,
        "viewerDidAuthor": comment.author == site.viewer,
    }


def _review(review: Review) -> dict:
    return {
        "state": review.state,
        "body": review.body,
        "author": actor(review.author),
        "authorCanPushToRepository": review.can_push,
        "submittedAt": None if review.state == "PENDING" else moment(review.at),
        "commit": {"oid": review.commit},
    }


def _thread(thread: Thread) -> dict:
    comments = [
        {"body": text, "author": actor(review.author), "pullRequestReview": _review(review)}
        for review, text in thread.comments
    ]
    place = {"path": thread.path, "line": thread.line, "originalLine": thread.line}
    return {**place, "isResolved": thread.resolved, "comments": connection(comments)}


def _check(check: Check) -> dict:
    url = f"https://ci.example.com/{check.name}"
    if check.is_status:
        status = {"context": check.name, "state": check.conclusion or "PENDING", "description": check.summary}
        return {"__typename": "StatusContext", "targetUrl": url, **status}
    notes = [{"path": p, "message": text, "location": {"start": {"line": line}}} for p, line, text in check.annotations]
    run = check.workflow and {"event": check.event, "runNumber": check.run, "workflow": {"id": check.workflow}}
    suite = {"app": {"slug": "github-actions" if run else "other-ci"}, "workflowRun": run}
    return {
        "__typename": "CheckRun",
        **vars(check),
        "databaseId": check.id,
        "checkSuite": suite,
        "detailsUrl": url,
        "annotations": connection(notes),
    }
