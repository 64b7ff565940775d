"""What a poll asks next, about the few pull requests that need it. Asking it about all would cost too many points."""

import time
from collections.abc import Mapping

from paneward.core.adapters.github import checks
from paneward.core.adapters.github.client import PAGE, Client
from paneward.core.adapters.github.copilot import read_copilot_work
from paneward.core.adapters.github.details import read_open_threads, thread_comments
from paneward.core.adapters.github.document import Ask, repo_query
from paneward.core.adapters.github.profile import GITHUB
from paneward.core.adapters.github.protection import what_blocks
from paneward.core.adapters.github.queries import Query
from paneward.core.adapters.github.replies import GraphqlReply, Json, dig
from paneward.core.model.errors import RefusedError
from paneward.core.model.forge import Ci, Commenter, PullFacts, PullStatus

THREADS_KEPT = 3600.0

Answers = Mapping[Query, tuple[Ask, GraphqlReply]]


class FollowUps:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._threads: dict[str, tuple[object, float, int, tuple[Commenter, ...]]] = {}
        """By pull request: what the poll showed, when the threads were read, how many were open, and who wrote."""

    def asks(self, slug: str, facts: PullFacts) -> list[Ask]:
        """The follow-up queries that can share a request with other pull requests'."""
        if facts.status is not PullStatus.OPEN:
            return []
        queries = [Query.RESULTS] if facts.ci is Ci.RED else []
        if facts.blocked_by and not facts.review_required and facts.ci is not Ci.PENDING:
            queries = [Query.RESULTS, Query.BASE_RULES]
        return [repo_query(query, slug, number=facts.number, size=PAGE) for query in queries]

    async def complete(self, slug: str, facts: PullFacts, polled: GraphqlReply, answers: Answers) -> PullFacts:
        if facts.status is not PullStatus.OPEN:
            self._threads.pop(facts.url, None)
            return facts
        facts = await self._with_threads(slug, facts, dig(polled.data, "pullRequest"))
        found = await self._checks(*answers[Query.RESULTS]) if Query.RESULTS in answers else None
        if facts.ci is Ci.RED and found is not None:
            is_same_head = dig(answers[Query.RESULTS][1].data, *checks.COMMIT, "oid") == facts.head
            facts = facts.but(ci=checks.ci_despite_rollup(found) if is_same_head else Ci.PENDING)
        if Query.BASE_RULES in answers:  # Many tokens may not read rules, so errors are passed over.
            base = dig(answers[Query.BASE_RULES][1].data, "pullRequest", "baseRef")
            reported = None if found is None else set(map(checks.name_of, found))
            facts = facts.but(blocked_by=what_blocks(facts, base, reported) or facts.blocked_by)
        if GITHUB.is_coding_bot(facts.author):
            facts = facts.but(bot_work=await read_copilot_work(self._client, slug, facts.number))
        return facts

    async def _checks(self, ask: Ask, first: GraphqlReply) -> list[Json] | None:
        try:
            return await checks.all_checks(self._client, ask, first)
        except RefusedError:
            return None

    async def _with_threads(self, slug: str, facts: PullFacts, pull: Json) -> PullFacts:
        has_more = pull["reviewThreads"]["pageInfo"]["hasNextPage"]
        if not (facts.open_threads or has_more):
            return facts
        # Reading them costs a point. Each comment in a thread belongs to a review, so the poll shows any new one.
        shown, kept = (pull["reviewThreads"], facts.reviews), self._threads.get(facts.url)
        if has_more or not kept or kept[0] != shown or time.monotonic() - kept[1] > THREADS_KEPT:
            threads = await read_open_threads(self._client, slug, facts.number)
            writers = dict.fromkeys(Commenter(r.author, r.can_push, r.is_bot) for r in thread_comments(threads))
            kept = self._threads[facts.url] = (shown, time.monotonic(), len(threads), tuple(writers))
        return facts.but(open_threads=kept[2], in_open_threads=kept[3])
