"""When an alert that nobody answers is decided, and how."""

import math
from enum import StrEnum

from paneward.core.config import Config
from paneward.core.model.alert import Alert, AlertKind
from paneward.core.model.assignment import Assignment


class Decision(StrEnum):
    RETRIED = "retried"
    SKIPPED = "skipped"
    PARKED = "parked"


def seconds_left(alert: Alert, config: Config, now: float) -> float | None:
    """Until the alert is decided without a person; None if it never is."""
    if alert.countdown is None or math.isinf(config.alerts.answer_within):
        return None
    return max(config.alerts.answer_within - alert.countdown.elapsed(now), 0)


def on_timeout(issue: Assignment, alert: Alert, config: Config) -> Decision:
    """What happens if nobody answers."""
    if alert.kind is AlertKind.STALL and issue.tries.auto_retries < config.alerts.auto_retries:
        return Decision.RETRIED
    is_lost = alert.kind in (AlertKind.STALL, AlertKind.CRASH) and not issue.is_final
    return Decision.SKIPPED if is_lost else Decision.PARKED
