"""An agent's state: from its hooks first, and its screen second."""

import msgspec

from paneward.core.adapters.agents.profiles import EventMeaning, built_in
from paneward.core.adapters.agents.troubles import status_after_error
from paneward.core.model.observation import AgentState, AgentStatus
from paneward.core.model.text import one_line, redact

SCREEN_LAG = 6.0
"""A screen can be this much older than a hook's event."""
STALE_AFTER = 30.0


class HookEvent(msgspec.Struct, frozen=True):
    event: str
    at: float
    session: str | None = None
    text: str = ""
    error: str = ""
    waits: bool = False
    """Subagents or shells of its own still run, and will wake it."""

    @property
    def meaning(self) -> EventMeaning | None:
        return next((each.events[self.event] for each in built_in().values() if self.event in each.events), None)


def combine(hook: HookEvent | None, screen: AgentStatus, now: float) -> AgentStatus:
    """The state from the last hook and the screen together.

    No hook fires at the trust dialog, on Esc, or when a person answers a question; there the screen is newer.
    """
    if hook is None:
        return screen
    told = _status_from_hook(hook).but(session=hook.session, mark=f"{screen.mark}@{hook.at}")
    shown = screen.but(session=hook.session, mark=told.mark)
    age = now - hook.at
    if screen.state is told.state:
        return shown
    if age < SCREEN_LAG or screen.state is AgentState.UNKNOWN:
        return told
    if screen.state is AgentState.WORKING:
        return shown
    if hook.meaning in ("stops", "fails"):
        # The turn is over, whatever its last message quotes, and whatever offer the program makes afterwards.
        return told
    if screen.state is AgentState.ASKING:
        return shown
    return shown if age > STALE_AFTER or hook.meaning == "answers" else told


def _status_from_hook(hook: HookEvent) -> AgentStatus:
    text = one_line(redact(hook.text))
    match hook.meaning:
        case "works":
            return AgentStatus(AgentState.WORKING)
        case "asks":
            return AgentStatus(AgentState.ASKING, f"it asks for permission: {text}")
        case "stops" | "answers":
            return AgentStatus(AgentState.WORKING if hook.waits else AgentState.IDLE)
        case "fails":
            return status_after_error(f"{text} · {hook.error}" if hook.error else text)
        case None:
            return AgentStatus()
