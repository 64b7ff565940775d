"""What `doctor` finds of the token: its permissions, and what is left of its rate limit."""

from collections.abc import AsyncIterator
from functools import partial
from urllib.parse import quote

from paneward.core.adapters.github.client import Client
from paneward.core.adapters.github.replies import NoPermissionError
from paneward.core.model.errors import RefusedError
from paneward.core.model.finding import Finding, Level
from paneward.core.model.forge import Repo

_NO_CI = "failing CI is not handed back, and a merge waits until GitHub calls it clean"
_WITHOUT = {
    "Checks": f"{_NO_CI}; a fine-grained token cannot have it, so use gh auth login or a classic token with repo",
    "Commit statuses": f"{_NO_CI}; give the token read access to it",
    "Actions": "agents get no log of a failing job; give the token read access to it",
    "Issues: write": "issues.label and `add --new` will be refused; give the token write access to Issues",
}
_NO_WORKFLOW = (
    "the token lacks the workflow scope, so GitHub may refuse to merge or update a pull request that changes "
    ".github/workflows; run gh auth refresh --scopes workflow, or add it to the token"
)


async def token_findings(client: Client, repo: Repo) -> AsyncIterator[Finding]:
    for name in await missing_permissions(client, repo):
        yield Finding("token", Level.WARNING, f"the token lacks the {name} permission, so {_WITHOUT[name]}")
    if client.scopes is None:
        yield Finding("workflows", Level.OK, "merging a change to them needs Workflows: write (not checked)")
    elif "workflow" not in client.scopes:
        yield Finding("workflows", Level.WARNING, _NO_WORKFLOW)
    if budget := client.budget:
        text = f"{budget.remaining:,} of {budget.limit:,} API points are left this hour"
        if budget.remaining < budget.limit / 5:
            yield Finding("budget", Level.WARNING, f"{text}; wait for the reset, or raise poll")
        else:
            yield Finding("budget", Level.OK, text)


async def missing_permissions(client: Client, repo: Repo) -> list[str]:
    """The permissions that the token lacks and paneward can do without, by GitHub's names for them."""
    head = f"commits/{quote(repo.default_branch)}"
    reads = {"Checks": f"{head}/check-runs", "Commit statuses": f"{head}/status", "Actions": "actions/runs"}
    probes = {name: partial(client.get, f"/repos/{repo.slug}/{path}?per_page=1") for name, path in reads.items()}
    # No call lists a fine-grained token's permissions. An issue with no title is never made: 422 if it may, else 403.
    probes["Issues: write"] = partial(client.post_nothing, f"/repos/{repo.slug}/issues")
    missing = []
    for name, probe in probes.items():
        try:
            await probe()
        except NoPermissionError:
            missing.append(name)
        except RefusedError:
            continue
    return missing
