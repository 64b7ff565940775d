"""Reading a repository's settings."""

from contextlib import AbstractContextManager

from paneward.core.adapters.forge.connection import must_be_readable
from paneward.core.adapters.github.client import Client
from paneward.core.adapters.github.document import Ask, repo_query
from paneward.core.adapters.github.queries import Query
from paneward.core.adapters.github.replies import dig, login, nodes
from paneward.core.model.forge import Repo

_METHODS = {"SQUASH": "squashMergeAllowed", "MERGE": "mergeCommitAllowed", "REBASE": "rebaseMergeAllowed"}


def readable(slug: str) -> AbstractContextManager[None]:
    return must_be_readable(slug, "check the git remote or GH_REPO, and gh auth status")


async def read_repo(client: Client, slug: str, follow: bool = True) -> Repo:
    asks = [repo_query(query, slug) for query in (Query.REPO, Query.PROTECTION, Query.BASE_CHECKS)]
    with readable(slug):
        settings, protection, checks, viewer = await client.send([*asks, Ask(Query.VIEWER, {})])
        repo = settings.ignoring("parent").require_data()
    if follow and repo["parent"] and not repo["hasIssuesEnabled"]:
        return await read_repo(client, repo["parent"]["nameWithOwner"], follow=False)
    # Many tokens may not read rules or checks, so errors in those two are passed over.
    branch = dig(protection.data, "defaultBranchRef")
    rules = [dig(branch, "refUpdateRule"), *(rule.get("parameters") for rule in nodes(dig(branch, "rules")))]
    return Repo(
        slug=repo["nameWithOwner"],
        node_id=repo["id"],
        url=repo["url"],
        default_branch=dig(repo, "defaultBranchRef", "name") or "main",
        viewer=login(viewer.require_data()),
        # The permission is null for an app's token, and then only a push can tell.
        can_push=repo["viewerPermission"] in ("ADMIN", "MAINTAIN", "WRITE", None),
        merge_methods=tuple(method for method, allowed in _METHODS.items() if repo[allowed]),
        required_reviews=max(dig(rule, "requiredApprovingReviewCount") or 0 for rule in rules),
        has_ci=bool(dig(checks.data, "defaultBranchRef", "target", "statusCheckRollup")),
    )
