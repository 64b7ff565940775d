"""One look at many issues and pull requests. A fault makes entries Unknown, and is never raised."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from paneward.core.adapters.github.client import Client
from paneward.core.adapters.github.document import Ask, repo_query
from paneward.core.adapters.github.follow_ups import FollowUps
from paneward.core.adapters.github.issues import NUMBERS, issue_update
from paneward.core.adapters.github.pulls import pull_facts
from paneward.core.adapters.github.queries import Query
from paneward.core.adapters.github.replies import CutOffError, GraphqlReply
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.forge import IssueState, IssueUpdate, Poll, PullFacts, RateLimit, Unreadable
from paneward.core.model.record import Unknown

T = TypeVar("T")

RESERVE = 0.1
"""The share of the hourly points that is left for the agents' own gh calls."""

_FAULTS = (UnavailableError, RefusedError, LookupError, TypeError, ValueError, AttributeError)


async def poll(
    client: Client, follow_ups: FollowUps, slug: str, issues: Mapping[str, str | None], pulls: Sequence[int]
) -> Poll:
    asks = {ref: ask for ref, branch in issues.items() if (ask := _ask_issue(slug, ref, branch))}
    updates: dict[str, IssueUpdate | Unknown] = {
        ref: IssueUpdate(IssueState.GONE, remark="not an issue number") for ref in issues if ref not in asks
    }
    facts: dict[int, PullFacts | Unknown] = {
        number: Unreadable("not a pull request number") for number in pulls if number not in NUMBERS
    }
    refs_left, numbers_left = list(asks), [number for number in dict.fromkeys(pulls) if number not in facts]
    try:
        while refs_left or numbers_left:
            _keep_reserve(client.budget)
            size = client.batch_size
            refs, numbers = refs_left[:size], numbers_left[:size]
            batch = [asks[ref] for ref in refs] + [repo_query(Query.PULL, slug, number=number) for number in numbers]
            try:
                answers = iter(await client.send(batch))
            except CutOffError as error:
                await client.shrink_batch(max(len(refs), len(numbers)), error)
                continue
            updates |= {ref: _observe(issue_update, next(answers)) for ref in refs}
            del refs_left[:size]
            facts |= await _read_pulls(client, follow_ups, slug, dict(zip(numbers, answers, strict=True)))
            del numbers_left[:size]
    except (UnavailableError, RefusedError) as error:
        # The batches that are left would meet the same fault.
        unknown = Unknown(str(error))
        return Poll(
            updates | dict.fromkeys(refs_left, unknown),
            facts | dict.fromkeys(numbers_left, unknown),
            trouble=unknown.reason,
            retry_at=error.retry_at if isinstance(error, UnavailableError) else None,
        )
    unknown_issues = [update for update in updates.values() if isinstance(update, Unknown)]
    unknown_pulls = [each for each in facts.values() if isinstance(each, Unknown) and not isinstance(each, Unreadable)]
    return Poll(updates, facts, trouble=next((entry.reason for entry in unknown_issues + unknown_pulls), None))


async def _read_pulls(
    client: Client, follow_ups: FollowUps, slug: str, polled: Mapping[int, GraphqlReply]
) -> dict[int, PullFacts | Unknown]:
    found = {number: _observe(pull_facts, answer) for number, answer in polled.items()}
    known = {number: facts for number, facts in found.items() if isinstance(facts, PullFacts)}
    asks = {number: follow_ups.asks(slug, facts) for number, facts in known.items()}
    answers = iter(await client.each([ask for each in asks.values() for ask in each]))
    outage: Unknown | None = None
    for number, facts in known.items():
        its_answers = {Query(ask.operation): (ask, next(answers)) for ask in asks[number]}
        try:
            found[number] = outage or await follow_ups.complete(slug, facts, polled[number], its_answers)
        except CutOffError as error:  # Each further one could take as long.
            found[number] = outage = Unknown(str(error))
        except UnavailableError as error:
            found[number] = Unknown(str(error))
        except _FAULTS as error:
            found[number] = _unreadable(error)
    return found


def _ask_issue(slug: str, ref: str, branch: str | None) -> Ask | None:
    repo, _, number = ref.rpartition("#")
    if not number.isdecimal() or len(number) > 10 or int(number) not in NUMBERS:
        return None
    return repo_query(Query.ISSUE_UPDATE, repo or slug, number=int(number), branch=branch or "", hasBranch=bool(branch))


def _keep_reserve(budget: RateLimit | None) -> None:
    if budget and budget.remaining < budget.limit * RESERVE and time.time() < budget.resets_at:
        kept = f"GitHub's rate limit is low; the last {budget.remaining} points are kept for the agents"
        raise UnavailableError(kept if budget.remaining else "GitHub's rate limit is used up", budget.resets_at)


def _observe(read: Callable[[GraphqlReply], T], answer: GraphqlReply) -> T | Unknown:
    try:
        return read(answer)
    except _FAULTS as error:
        return _unreadable(error)


def _unreadable(error: Exception) -> Unreadable:
    if isinstance(error, UnavailableError | RefusedError):
        return Unreadable(str(error))
    return Unreadable(f"GitHub's reply has an unexpected shape ({type(error).__name__}: {error})")
