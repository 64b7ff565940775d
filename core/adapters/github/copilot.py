"""Whether Copilot is at work on a pull request, which only the REST timeline tells."""

import time

from paneward.core.adapters.github.client import PAGE, Client
from paneward.core.adapters.github.replies import Json, dig, seconds
from paneward.core.model.errors import RefusedError
from paneward.core.model.forge import CopilotWork, is_copilot

LONGEST_SESSION = 3600.0
"""GitHub ends a session after an hour. The event that says so can be missing."""

_EVENTS = {
    "copilot_work_started": CopilotWork.AT_WORK,
    "copilot_work_finished": CopilotWork.FINISHED,
    "copilot_work_finished_failure": CopilotWork.FAILED,
}


async def read_copilot_work(client: Client, slug: str, number: int) -> CopilotWork:
    events: list[Json] = []
    page = 0
    try:
        while len(events) == page * PAGE:
            page += 1
            events += await client.get(f"/repos/{slug}/issues/{number}/timeline?per_page={PAGE}&page={page}")
    except RefusedError:  # Its request for a review still tells when it has finished.
        return CopilotWork.UNKNOWN
    return _work(events, time.time())


def _work(events: list[Json], now: float) -> CopilotWork:
    work = CopilotWork.UNKNOWN
    for event in events:
        kind = event.get("event", "")
        if kind in _EVENTS:
            is_overdue = kind == "copilot_work_started" and now - seconds(event["created_at"]) > LONGEST_SESSION
            work = CopilotWork.UNKNOWN if is_overdue else _EVENTS[kind]
        elif work is CopilotWork.AT_WORK:
            if kind == "review_requested" and is_copilot(dig(event, "actor", "login")):
                work = CopilotWork.FINISHED
        elif kind == "commented" and "@copilot" in (event.get("body") or "").lower():
            work = CopilotWork.UNKNOWN  # It is asked for more, and has yet to begin.
    return work
