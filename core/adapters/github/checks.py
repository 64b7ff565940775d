"""The checks of a pull request's head, and which of them still count."""

from paneward.core.adapters.github.client import Client
from paneward.core.adapters.github.document import Ask
from paneward.core.adapters.github.replies import GraphqlReply, Json, dig, nodes
from paneward.core.model.forge import Ci

COMMIT: tuple[str | int, ...] = ("pullRequest", "commits", "nodes", -1, "commit")
CONTEXTS = (*COMMIT, "statusCheckRollup", "contexts")
EXTRAS = ("annotations", "workflowRun")
"""What a token may be refused while it can still read a check."""

_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_RUNNING = ("PENDING", "EXPECTED", None)


async def all_checks(client: Client, ask: Ask, first: GraphqlReply) -> list[Json]:
    """The checks of a first page, and of the pages after it."""
    page = dig(first.ignoring(*EXTRAS).require_data(), *CONTEXTS)
    if not dig(page, "pageInfo", "hasNextPage"):
        return nodes(page)
    rest = client.pages(ask, *CONTEXTS, after=page["pageInfo"]["endCursor"], ignoring=EXTRAS)
    return nodes(page) + [node async for node in rest]


def failing(checks: list[Json]) -> list[Json]:
    return [old for old in checks if _has_failed(old) and not any(_supersedes(new, old) for new in checks)]


def ci_despite_rollup(checks: list[Json]) -> Ci:
    """The state of CI when GitHub's rollup says that it failed, which it goes on saying for superseded runs."""
    if failing(checks):
        return Ci.RED
    if any(_result(check) in _RUNNING for check in checks):
        return Ci.PENDING
    # With no failure in sight at all, the rollup knows of one that is not listed.
    return Ci.GREEN if any(map(_has_failed, checks)) else Ci.RED


def name_of(check: Json) -> str:
    return str(check.get("name") or check["context"])


def is_actions_job(check: Json) -> bool:
    return bool(dig(check, "checkSuite", "app", "slug") == "github-actions")


def _result(check: Json) -> str | None:
    return check.get("conclusion") or check.get("state")


def _has_failed(check: Json) -> bool:
    return _result(check) not in (*_PASSED, *_RUNNING)


def _supersedes(new: Json, old: Json) -> bool:
    # GitHub lists only the latest of each commit status. A skipped run has tested nothing.
    if "context" in new or "context" in old or _result(new) == "SKIPPED":
        return False
    if new["checkSuite"]["app"] != old["checkSuite"]["app"]:
        return False
    same_name = new["name"] == old["name"]
    if not is_actions_job(old):
        # The schema lets an id be null. Then their order is not known, and the failure stands.
        return bool(same_name and old["databaseId"] and (new["databaseId"] or 0) > old["databaseId"])
    later, run = new["checkSuite"]["workflowRun"], old["checkSuite"]["workflowRun"]
    if not (later and run and later["workflow"] == run["workflow"] and later["runNumber"] > run["runNumber"]):
        return False
    same_event = later["event"] == run["event"]
    # A concurrency group can span events, and a job that is cancelled early keeps its matrix's unexpanded name.
    return bool((same_name or same_event) if _result(old) == "CANCELLED" else (same_name and same_event))
