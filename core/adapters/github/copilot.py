"""Whether Copilot is at work on a pull request, which only the REST timeline tells."""

import time

from paneward.core.adapters.forge.texts import seconds
from paneward.core.adapters.github.client import PAGE, Client
from paneward.core.adapters.github.profile import GITHUB
from paneward.core.adapters.github.replies import Json, dig
from paneward.core.model.errors import RefusedError
from paneward.core.model.forge import BotWork

LONGEST_SESSION = 3600.0
"""GitHub ends a session after an hour. The event that says so can be missing."""

_EVENTS = {
    "copilot_work_started": BotWork.AT_WORK,
    "copilot_work_finished": BotWork.FINISHED,
    "copilot_work_finished_failure": BotWork.FAILED,
}


async def read_copilot_work(client: Client, slug: str, number: int) -> BotWork:
    events: list[Json] = []
    page = 0
    try:
        while len(events) == page * PAGE:
            page += 1
            events += await client.get(f"/repos/{slug}/issues/{number}/timeline?per_page={PAGE}&page={page}")
    except RefusedError:  # Its request for a review still tells when it has finished.
        return BotWork.UNKNOWN
    return _work(events, time.time())


def _work(events: list[Json], now: float) -> BotWork:
    work = BotWork.UNKNOWN
    for event in events:
        kind = event.get("event", "")
        if kind in _EVENTS:
            is_overdue = kind == "copilot_work_started" and now - seconds(event["created_at"]) > LONGEST_SESSION
            work = BotWork.UNKNOWN if is_overdue else _EVENTS[kind]
        elif work is BotWork.AT_WORK:
            if kind == "review_requested" and GITHUB.is_coding_bot(dig(event, "actor", "login")):
                work = BotWork.FINISHED
        elif kind == "commented" and "@copilot" in (event.get("body") or "").lower():
            work = BotWork.UNKNOWN  # It is asked for more, and has yet to begin.
    return work
