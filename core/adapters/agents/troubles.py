"""What an agent's error message means, whichever program gave it."""

import re

from paneward.core.adapters.agents.profiles import anyones_message
from paneward.core.model.observation import AgentState, AgentStatus

LIMIT = re.compile(
    r"(?:You(?:['’]ve| have)? (?:hit|reached|exhausted) your [\w -]*(?:limit|cap|quota|capacity)|"
    rf"You['’]re out of [\w ]*usage|usage limit reached|[\w-]+ limit reached ?[·∙]|{anyones_message('limit')})",
    re.IGNORECASE,
)
FULL = re.compile(
    r"(?:prompt|input|conversation) (?:is )?too long|context[ _]?(?:window|length|limit|overflow)|"
    r"input token count.*exceeds|has hit a token limit|chat context of .* exceeds",
    re.IGNORECASE,
)
NO_SUCH_SESSION = re.compile(f"(?:Error: )?(?:{anyones_message('no_session')})", re.IGNORECASE)
_SPEND = re.compile(
    r"spend(?:ing)? (?:limit|cap)|credit balance|(?:out of|insufficient) credits|insufficient_quota|"
    r"plan and billing details|\b402\b",
    re.IGNORECASE,
)
_PASSES = re.compile(r"\bresets?\b|(?:try again|retry) (?:in|at|on|after)\b", re.IGNORECASE)
_LOGIN = re.compile(
    r"\b40[13]\b|/login|authenticat|unauthorized|invalid api key|api key not valid|not logged in|"
    r"(?:sign|log) ?in again|refresh token|token (?:has |is )?(?:expired|been revoked)",
    re.IGNORECASE,
)
_API_ERROR = re.compile(
    r"\b(?:429|5\d\d)\b|rate.?limit|quota|overloaded|high demand|at capacity|timed? ?out|connection|disconnected|"
    r"InternalServerError|ServiceUnavailable|BadGateway|fetch failed",
    re.IGNORECASE,
)


def status_after_error(text: str) -> AgentStatus:
    """The state after an error that ended the agent's turn."""
    if FULL.search(text):
        state = AgentState.LOST
    elif _SPEND.search(text) and not _PASSES.search(text):
        state, text = AgentState.ASKING, f"it is at a limit that waiting does not lift: {text}"
    elif LIMIT.search(text):
        state = AgentState.LIMITED
    elif _LOGIN.search(text):
        state, text = AgentState.ASKING, f"it needs a login: {text}"
    else:
        state = AgentState.LIMITED if _API_ERROR.search(text) else AgentState.IDLE
    return AgentStatus(state, text, failed=True)
