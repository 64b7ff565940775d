"""Whether this machine will stay awake for a night."""

from collections.abc import AsyncIterator, Mapping

from paneward.core.adapters.system.power import MachinePower
from paneward.core.model.battery import LID, cannot_stay_awake
from paneward.core.model.errors import UnavailableError
from paneward.core.model.finding import Finding, Level


async def power_findings(env: Mapping[str, str]) -> AsyncIterator[Finding]:
    power = MachinePower(env)
    battery = power.battery()
    try:
        yield Finding("sleep", Level.OK, f"{await power.check()} holds it off while work is live")
    except UnavailableError as error:
        if battery:
            yield Finding("sleep", Level.WARNING, cannot_stay_awake(error))
        else:
            yield Finding("sleep", Level.OK, f"is not held off ({error}); that matters only if this machine suspends")
    if battery and battery.warning:
        yield Finding("power", Level.WARNING, f"{battery.warning}, and {LID}")
    elif battery:
        yield Finding("power", Level.OK, f"plugged in; {LID}")


def power_notes(env: Mapping[str, str]) -> list[str]:
    """What a laptop's owner is told when a batch starts. The engine itself shows a draining battery."""
    return [f"warning: this is a laptop; {LID}"] if MachinePower(env).battery() else []
