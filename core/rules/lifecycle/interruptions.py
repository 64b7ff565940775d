"""What the machine did to an agent: a reboot, a lost tmux server or signal. It is resumed, and no retry is spent."""

from paneward.core.model.activity import Phase
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import Assignment
from paneward.core.model.jobs import Purpose
from paneward.core.model.observation import Observation
from paneward.core.rules.lifecycle import transitions
from paneward.core.rules.scheduling import agent_choice
from paneward.core.rules.transaction import Transaction

GO_ON = "while you worked, which ended all that you had running. Look at `git status`, and go on where you left off."
SIGNAL_AGAIN = "Your signal was lost to a full disk or a restart. See that your files are whole, and signal again."
KILLED = 128
"""An exit status above this means that a signal ended the program, as at a shutdown."""
MOST_SERVERS_LOST = 3
"""In one attempt. After that it counts as a crash, since the agent itself may be what ends tmux."""


def recover(tx: Transaction, work: Assignment, seen: Observation, booted_at: float | None) -> bool:
    """Resume an interrupted agent. Returns False if there is none, and the observation is to be judged as usual."""
    signal = seen.signal if seen.signal and seen.signal.stamp != work.session.signal_seen else None
    if signal and signal.is_lost and work.is_watched:
        tx.log(work.id, "its signal was lost to a full disk or a restart; the agent will be asked again")
        transitions.resume(tx, work.with_session(signal_seen=signal.stamp), Purpose.INTERRUPTION, SIGNAL_AGAIN)
        return True
    if signal or booted_at is None or not (work.run and _has_vanished(tx, work, seen)):
        return False
    began = work.run.started_at
    is_server_lost = work.run.tagged and (seen.server_since is None or began < seen.server_since)
    if began < booted_at:
        what = "the machine was restarted"
    elif is_server_lost and work.tries.servers_lost < MOST_SERVERS_LOST:
        what, work = "the tmux server ended", work.with_tries(servers_lost=work.tries.servers_lost + 1)
    else:
        return False
    tx.log(work.id, f"{what}; resuming its session")
    transitions.resume(tx, work, Purpose.INTERRUPTION, f"{what.capitalize()} {GO_ON}")
    return True


def _has_vanished(tx: Transaction, work: Assignment, seen: Observation) -> bool:
    if work.phase is not Phase.WORKING or seen.pane is not None:
        return False
    if work.alert and work.alert.kind in (AlertKind.CRASH, AlertKind.VERIFICATION):  # It was over before that.
        return False
    has_reported = seen.exit_code is not None and seen.exit_code <= KILLED
    return not (has_reported and agent_choice.exit_is_signal(tx.batch, tx.config, work))
