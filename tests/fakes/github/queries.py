"""The root of the fake's queries."""

from typing import TYPE_CHECKING

from tests.fakes.github.nodes import actor, branch_node, connection, item_node, label
from tests.fakes.github.state import ApiError, Issue, Pull

if TYPE_CHECKING:
    from tests.fakes.github.server import FakeGitHub


def query_root(site: "FakeGitHub") -> dict:
    def repository(info, owner, name):
        known = {slug.lower(): slug for slug in (site.slug, *site.forks, *(repo for repo, _ in site.elsewhere))}
        if slug := known.get(f"{owner}/{name}".lower()):
            return _repository(site, slug)
        raise ApiError(f"Could not resolve to a Repository with the name '{owner}/{name}'.", "NOT_FOUND")

    def user(info, login):
        if login not in site.users:
            raise ApiError(f"Could not resolve to a User with the login of '{login}'.", "NOT_FOUND")
        return actor(login)

    def organization(info, login):
        if not any(team.startswith(f"{login}/") for team in site.teams):
            raise ApiError(f"Could not resolve to an Organization with the login of '{login}'.", "NOT_FOUND")
        return {"team": lambda info, slug: actor(f"{login}/{slug}") if f"{login}/{slug}" in site.teams else None}

    return {"viewer": {"login": site.viewer}, "repository": repository, "user": user, "organization": organization}


def find_label(site: "FakeGitHub", name: str) -> dict | None:
    used = (used for item in (*site.issues.values(), *site.pulls.values()) for used in item.labels)
    site.labels[:] = dict.fromkeys([*site.labels, *used])
    return next((label(known) for known in site.labels if known.lower() == name.lower()), None)


def _repository(site: "FakeGitHub", slug: str) -> dict:
    def one(*kinds: type):
        def resolve(info, number):
            if isinstance(item := site.find(number, slug), kinds):
                return item_node(site, item)
            raise ApiError(f"Could not resolve to an issue or pull request with the number of {number}.", "NOT_FOUND")

        return resolve

    def every(kind: type, states: list[str] | None, order: dict | None) -> list:
        items = (*site.issues.values(), *site.pulls.values(), *site.elsewhere.values())
        found = [i for i in items if isinstance(i, kind) and i.repo == slug and (not states or i.state in states)]
        newest_first = bool(order) and order["direction"] == "DESC"
        return sorted(found, key=lambda item: (getattr(item, "created_at", 0), item.number), reverse=newest_first)

    def issues(states=None, orderBy=None, filterBy=None):
        return [issue for issue in every(Issue, states, orderBy) if _matches(site, issue, filterBy or {})]

    def pulls(states=None, orderBy=None, headRefName=None):
        if headRefName in site.broken:
            raise ApiError("Something went wrong while executing your query.", None)
        return [pull for pull in every(Pull, states, orderBy) if headRefName in (None, pull.branch)]

    return {
        "id": f"repo:{slug}",
        "nameWithOwner": slug,
        "url": f"https://github.com/{slug}",
        "viewerPermission": site.permission,
        "hasIssuesEnabled": site.forks[slug][1] if slug in site.forks else True,
        "parent": {"nameWithOwner": site.slug} if slug in site.forks else None,
        "defaultBranchRef": lambda info: branch_node(site, site.default_branch),
        "squashMergeAllowed": "SQUASH" in site.merge_methods,
        "mergeCommitAllowed": "MERGE" in site.merge_methods,
        "rebaseMergeAllowed": "REBASE" in site.merge_methods,
        "label": lambda info, name: find_label(site, name),
        "milestones": connection(list(enumerate(site.milestones, 1)), lambda m: {"number": m[0], "title": m[1]}),
        "issue": one(Issue),
        "pullRequest": one(Pull),
        "issueOrPullRequest": one(Issue, Pull),
        "issues": connection(issues, lambda issue: item_node(site, issue)),
        "pullRequests": connection(pulls, lambda pull: item_node(site, pull)),
    }


def _matches(site: "FakeGitHub", issue: Issue, filters: dict) -> bool:
    """As on GitHub, labels are OR, and a null filter means "has none"."""
    milestone = str(site.milestones.index(issue.milestone) + 1) if issue.milestone else None
    labels = {name.lower() for name in filters.get("labels") or ()}
    return (
        (not labels or any(name.lower() in labels for name in issue.labels))
        and filters.get("milestoneNumber", milestone) == milestone
        and ("assignee" not in filters or filters["assignee"] in (issue.assignees or [None]))
    )
