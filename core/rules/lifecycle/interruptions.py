"""What the machine did to an agent: a reboot, or a lost signal. Its session is resumed, and no retry is spent."""

from paneward.core.model.activity import Phase
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import Assignment
from paneward.core.model.jobs import Purpose
from paneward.core.model.observation import Observation
from paneward.core.rules.lifecycle import transitions
from paneward.core.rules.scheduling import agent_choice
from paneward.core.rules.transaction import Transaction

AFTER_REBOOT = (
    "The machine was restarted while you worked, which ended all that you had running. "
    "Look at `git status`, and go on where you left off."
)
SIGNAL_AGAIN = "Your signal was lost to a full disk or a restart. See that your files are whole, and signal again."
KILLED = 128
"""An exit status above this means that a signal ended the program, as at a shutdown."""


def recover(tx: Transaction, work: Assignment, seen: Observation, booted_at: float | None) -> bool:
    """Resume an interrupted agent. Returns False if there is none, and the observation is to be judged as usual."""
    signal = seen.signal if seen.signal and seen.signal.stamp != work.session.signal_seen else None
    if signal and signal.is_lost and work.is_watched:
        tx.log(work.id, "its signal was lost to a full disk or a restart; the agent will be asked again")
        transitions.resume(tx, work.with_session(signal_seen=signal.stamp), Purpose.INTERRUPTION, SIGNAL_AGAIN)
        return True
    if signal is None and booted_at is not None and _was_ended_by_reboot(tx, work, seen, booted_at):
        tx.log(work.id, "the machine was restarted; resuming its session")
        transitions.resume(tx, work, Purpose.INTERRUPTION, AFTER_REBOOT)
        return True
    return False


def _was_ended_by_reboot(tx: Transaction, work: Assignment, seen: Observation, booted_at: float) -> bool:
    run = work.run
    if run is None or work.phase is not Phase.WORKING or seen.pane is not None or run.started_at >= booted_at:
        return False
    if work.alert and work.alert.kind in (AlertKind.CRASH, AlertKind.VERIFICATION):  # It was over before that.
        return False
    has_reported = seen.exit_code is not None and seen.exit_code <= KILLED
    return not (has_reported and agent_choice.exit_is_signal(tx.batch, tx.config, work))
