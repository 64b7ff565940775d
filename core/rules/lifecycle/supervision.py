"""What one observation of a running agent means."""

from paneward.core.model.activity import Phase, Run
from paneward.core.model.alert import AlertKind
from paneward.core.model.assignment import Assignment
from paneward.core.model.durations import in_words
from paneward.core.model.forge import Ci, IssueUpdate, PullLink, PullStatus
from paneward.core.model.issue import Issue
from paneward.core.model.jobs import Purpose
from paneward.core.model.observation import AgentState, Observation, Pane, WorktreeState
from paneward.core.model.record import Unknown
from paneward.core.model.review import ReviewAssignment
from paneward.core.model.stopwatch import Stopwatch
from paneward.core.model.text import tail
from paneward.core.rules.lifecycle import alerts, completion, limits, prompts, renewal, stall, transitions
from paneward.core.rules.pulls.ownership import own_pull
from paneward.core.rules.scheduling import agent_choice
from paneward.core.rules.transaction import Transaction

IDLE_FOR = 60.0
NUDGES = 2
BLIND_FOR = 600.0
PIPELINE_GRACE = 2.0
"""A pipeline may remove its state file just before it writes its signal."""
QUICK_CRASH = 10.0


def observe(tx: Transaction, issue: Assignment, seen: Observation) -> None:
    if not completion.listens(issue):
        return
    if seen.signal and seen.signal.stamp != issue.session.signal_seen:
        completion.take_signal(tx, issue, seen.signal)
        return
    pull = None
    if isinstance(issue, Issue) and isinstance(seen.update, IssueUpdate):
        if completion.take_update(tx, issue, seen.update, pipeline_runs=seen.pipeline is not None):
            return
        issue = tx.current(issue)
        pull = own_pull(tx.batch, issue, seen.update.links)
    if issue.run is None:
        return
    issue = _track(tx, issue, issue.run, seen, pull)
    unknown = _judge(tx, issue, seen, pull)
    issue = tx.current(issue)
    if issue.is_watched:
        issue = _track_unknown(tx, issue, unknown)
        blind = any(isinstance(part, Unknown) for part in (seen.pane, seen.update, seen.worktree))
        alerts.count_down(tx, issue, blind=blind, attended=_is_attended(seen))


def _track(tx: Transaction, issue: Assignment, run: Run, seen: Observation, pull: PullLink | None) -> Assignment:
    if not isinstance(seen.pane, Unknown):
        exited = seen.pane is None or seen.pane.dead or seen.exit_code is not None
        state = AgentState.EXITED if exited else seen.agent.state
        is_idle = state is AgentState.IDLE and not _is_attended(seen)
        is_still = run.idle is not None and seen.agent.mark == run.mark
        idle = (run.idle if is_still else Stopwatch(tx.now)) if is_idle else None
        run = run.but(state=state, idle=idle, pane=seen.pane.id if seen.pane else run.pane)
    run = stall.track(run, issue.checkout.state, seen, pull, tx.config.stall, tx.now).but(empty_since=None)
    run = stall.held(run, run.state is AgentState.ASKING or _waits(tx, issue), tx.now)
    if isinstance(seen.worktree, WorktreeState) and seen.worktree.head:
        issue = issue.with_checkout(state=seen.worktree)
    return transitions.update_run(tx, issue.with_session(id=seen.agent.session or issue.session.id), run)


def _waits(tx: Transaction, issue: Assignment) -> bool:
    """Whether it waits on a usage limit, or on its pull request's CI."""
    pull = tx.batch.pull_of(issue)
    checks_run = bool(pull and pull.is_open and pull.facts and pull.facts.ci is Ci.PENDING)
    return checks_run or agent_choice.agent_of(tx.batch, tx.config, issue) in tx.batch.limits


def _is_attended(seen: Observation) -> bool:
    return isinstance(seen.pane, Pane) and seen.pane.attended


def _judge(tx: Transaction, issue: Assignment, seen: Observation, pull: PullLink | None) -> Unknown | None:
    """Act on the agent's state. If a verdict is due but something is unknown, returns that."""
    run, status = issue.run, seen.agent
    assert run
    if isinstance(seen.pane, Unknown):
        return seen.pane
    if issue.phase is Phase.LIMITED:
        if run.state is AgentState.WORKING:
            transitions.watch(tx, issue, run)
        return None
    if status.state is AgentState.LIMITED and run.tagged:
        limits.hit(tx, issue, status)
        return None
    if status.state is AgentState.LOST and run.tagged:
        renewal.start_afresh(tx, issue, status)
        return None
    if run.state is not AgentState.ASKING:
        issue = alerts.close(tx, issue, AlertKind.QUESTION, "it is no longer asking")
    if run.state is AgentState.EXITED:
        return _exited(tx, issue, seen, pull)
    if isinstance(issue, Issue) and _pipeline_ended(issue, pull):
        if (doubt := _confirm(tx, issue, seen, "pipeline", PIPELINE_GRACE)) is True:
            transitions.fail(tx, issue, _ended_without(pull))
        return doubt if isinstance(doubt, Unknown) else None
    if run.state is AgentState.ASKING:
        if not (issue.alert and issue.alert.kind is AlertKind.QUESTION):
            alerts.raise_alert(tx, issue, AlertKind.QUESTION, status.text, seen.screen, cause=status.text)
        return None
    if may_nudge(issue, tx.now) and not _waits(tx, issue) and _worktree_was_read(issue, seen):
        tx.log(issue.id, f"idle for a minute with no signal; reminded ({issue.tries.nudges + 1} of {NUDGES})")
        transitions.resume(tx, issue.with_tries(nudges=issue.tries.nudges + 1), Purpose.NUDGE, prompts.NUDGE)
        return None
    return _stalled(tx, issue, seen)


def may_nudge(issue: Assignment, now: float) -> bool:
    """Whether it has seemed idle for so long that its worktree must be read, to see if it really is."""
    run = issue.run
    long_idle = run is not None and run.tagged and run.idle is not None and run.idle.elapsed(now) >= IDLE_FOR
    return long_idle and issue.tries.nudges < NUDGES and not issue.alert


def _worktree_was_read(issue: Assignment, seen: Observation) -> bool:
    return not issue.checkout.start or isinstance(seen.worktree, WorktreeState)


def _pipeline_ended(issue: Assignment, pull: PullLink | None) -> bool:
    came_and_went = issue.run is not None and issue.run.pipeline_seen and issue.run.pipeline is None
    return came_and_went and not issue.is_final and (pull is None or pull.status is PullStatus.CLOSED)


def _ended_without(pull: PullLink | None) -> str:
    return "its pipeline ended, " + (f"and PR #{pull.number} was closed unmerged" if pull else "with no pull request")


def _confirm(tx: Transaction, issue: Assignment, seen: Observation, doubt: str, wait: float = 0) -> bool | Unknown:
    """Whether a verdict against the agent stands. It needs an update from GitHub that is younger than the doubt."""
    assert issue.run
    if seen.update is None and not wait:
        return True
    doubt_at = issue.run.doubt_at if issue.run.doubt == doubt else None
    if doubt_at is None:
        doubt_at = tx.now
        transitions.update_run(tx, issue, issue.run.but(doubt=doubt, doubt_at=doubt_at))
    if isinstance(seen.update, Unknown):
        return seen.update
    return tx.now - doubt_at >= wait and (seen.update is None or seen.update_at >= doubt_at)


def _exited(tx: Transaction, issue: Assignment, seen: Observation, pull: PullLink | None) -> Unknown | None:
    run, code = issue.run, seen.exit_code
    assert run
    if issue.alert and issue.alert.kind is AlertKind.VERIFICATION:
        return None
    exit_is_signal = isinstance(issue, Issue) and agent_choice.exit_is_signal(tx.batch, tx.config, issue)
    own = issue.branch.pull if isinstance(issue, Issue) else None
    if seen.agent.failed and seen.agent.state is AgentState.ASKING:
        text = seen.agent.text
        alerts.raise_alert(tx, transitions.park(tx, issue), AlertKind.QUESTION, text, seen.screen, cause=text)
    elif seen.agent.failed and exit_is_signal:  # It may exit 0 whatever its model answered.
        _crashed(tx, issue, run, seen)
    elif run.purpose is Purpose.REMINDER and not (code and exit_is_signal and code < 126):
        completion.claim(tx, issue, "the reminded agent ended with no signal; checking again")
    elif exit_is_signal and code == 0:
        completion.claim(tx, issue, "exited with status 0")
    elif exit_is_signal and code:
        completion.give_up(tx, issue, f"exited with status {code}")
    elif (doubt := _confirm(tx, issue, seen, "exit")) is not True:
        return doubt if isinstance(doubt, Unknown) else None
    elif (pull and pull.status is PullStatus.OPEN and not pull.draft) or (issue.is_final and own):
        completion.claim(tx, issue, f"exited with PR #{own} open, which counts as ok")
    elif isinstance(issue, Issue) and _pipeline_ended(issue, pull):
        transitions.fail(tx, issue, _ended_without(pull))
    else:
        _crashed(tx, tx.current(issue), run, seen)
    return None


def _crashed(tx: Transaction, issue: Assignment, run: Run, seen: Observation) -> None:
    if issue.alert and issue.alert.kind is AlertKind.CRASH:
        return
    if seen.agent.failed:
        reason = f"the agent exited after an error: {seen.agent.text}"
    elif seen.placement.lost:
        reason = seen.placement.lost
    elif seen.exit_code is not None:
        reason = f"the agent exited with status {seen.exit_code} and no signal"
    else:
        reason = "the agent's pane is gone" if seen.pane is None else "the agent exited with no signal"
    if issue.tries.auto_retries < tx.config.alerts.auto_retries:
        tx.log(issue.id, f"crash: {reason}; retrying")
        transitions.retry(tx, issue.with_tries(auto_retries=issue.tries.auto_retries + 1), f"crash: {reason}")
    elif isinstance(issue, ReviewAssignment):
        alerts.reviewer_broke(tx, issue, reason, seen.screen)
    else:
        last_words = tail(seen.screen, 1) if tx.now - run.started_at < QUICK_CRASH else ""
        cause = last_words and f"the agent exits at once: {last_words}"
        alerts.raise_alert(tx, issue, AlertKind.CRASH, reason, seen.screen, cause=cause)


def _stalled(tx: Transaction, issue: Assignment, seen: Observation) -> Unknown | None:
    run, config = issue.run, tx.config.stall
    assert run
    if not stall.is_due(run, config, tx.now):
        issue = transitions.update_run(tx, issue, run.but(doubt="", doubt_at=None))
        alerts.close(tx, issue, AlertKind.STALL, "the agent is active again")
        return None
    if isinstance(seen.worktree, Unknown):
        return seen.worktree
    if (issue.alert and not issue.alert.passing) or not _worktree_was_read(issue, seen):
        return None
    if (doubt := _confirm(tx, issue, seen, "stall")) is True and run.quiet.stopped_at is None:
        reason = stall.reason(run, config, tx.now)
        if seen.worktree and not seen.worktree.head:
            reason += "; its worktree is missing, and Retry makes it again"
        alerts.raise_alert(tx, tx.current(issue), AlertKind.STALL, reason, seen.screen)
    return doubt if isinstance(doubt, Unknown) else None


def _track_unknown(tx: Transaction, issue: Assignment, unknown: Unknown | None) -> Assignment:
    """Raise an alert when a verdict has been impossible for too long, and close it when that is over."""
    run = issue.run
    assert run
    if unknown is None:
        if run.blind_since is not None and issue.alert and issue.alert.passing and not issue.fault:
            issue = alerts.close(tx, issue, AlertKind.ERROR, "it can be observed again")
        return transitions.update_run(tx, issue, run.but(blind_since=None))
    if run.blind_since is None:
        return transitions.update_run(tx, issue, run.but(blind_since=tx.now))
    if tx.now - run.blind_since >= BLIND_FOR and issue.alert is None:
        reason = f"no verdict is possible for {in_words(BLIND_FOR)} now: {unknown.reason}"
        return alerts.raise_alert(tx, issue, AlertKind.ERROR, reason, passing=True)
    return issue
