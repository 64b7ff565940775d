"""What one observation of a running agent means."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.durations import in_words
from paneward.core.model.github import Ci, IssueUpdate, PullLink, PullStatus
from paneward.core.model.issue import Issue, Phase, Role, Run
from paneward.core.model.jobs import Purpose
from paneward.core.model.observation import AgentState, Observation, Pane, WorktreeState
from paneward.core.model.record import Unknown
from paneward.core.model.stopwatch import Stopwatch
from paneward.core.model.text import tail
from paneward.core.rules.lifecycle import alerts, completion, limits, prompts, stall, transitions
from paneward.core.rules.transaction import Transaction

IDLE_FOR = 60.0
NUDGES = 2
BLIND_FOR = 600.0
PIPELINE_GRACE = 2.0
"""A pipeline may remove its state file just before it writes its signal."""
QUICK_CRASH = 10.0


def observe(tx: Transaction, issue: Issue, seen: Observation) -> None:
    if not completion.listens(issue):
        return
    if seen.signal and seen.signal.stamp != issue.signal_seen:
        completion.take_signal(tx, issue, seen.signal)
        return
    pull = None
    if isinstance(seen.news, IssueUpdate):
        if completion.take_update(tx, issue, seen.news, pipeline_runs=seen.pipeline is not None):
            return
        issue = tx.batch.issues[issue.id]
        pull = completion.own_pull(tx.batch, issue, seen.news.links)
    if issue.run is None:
        return
    issue = _track(tx, issue, issue.run, seen, pull)
    unknown = _judge(tx, issue, seen, pull)
    issue = tx.batch.issues[issue.id]
    if issue.is_watched:
        issue = _mind_blindness(tx, issue, unknown)
        blind = any(isinstance(part, Unknown) for part in (seen.pane, seen.news, seen.look))
        alerts.count_down(tx, issue, blind=blind, attended=_is_attended(seen))


def _track(tx: Transaction, issue: Issue, run: Run, seen: Observation, pull: PullLink | None) -> Issue:
    if not isinstance(seen.pane, Unknown):
        exited = seen.pane is None or seen.pane.dead or seen.exit_code is not None
        state = AgentState.EXITED if exited else seen.reading.state
        is_idle = state is AgentState.IDLE and not _is_attended(seen)
        is_still = run.idle is not None and seen.reading.mark == run.mark
        idle = (run.idle if is_still else Stopwatch(tx.now)) if is_idle else None
        run = run.but(state=state, idle=idle, pane=seen.pane.id if seen.pane else run.pane)
    run = stall.track(run, issue.look, seen, pull, tx.config.stall, tx.now).but(empty_since=None)
    run = stall.held(run, run.state is AgentState.ASKING or _waits(tx, issue), tx.now)
    look = seen.look if isinstance(seen.look, WorktreeState) and seen.look.head else issue.look
    return tx.put(issue.but(run=run, look=look, session=seen.reading.session or issue.session))


def _waits(tx: Transaction, issue: Issue) -> bool:
    """On a usage limit, or on its pull request's checks."""
    pull = tx.batch.pull_of(issue)
    checks_run = bool(pull and pull.is_open and pull.facts and pull.facts.ci is Ci.PENDING)
    return checks_run or limits.agent_of(tx.batch, tx.config, issue) in tx.batch.limits


def _is_attended(seen: Observation) -> bool:
    return isinstance(seen.pane, Pane) and seen.pane.attended


def _judge(tx: Transaction, issue: Issue, seen: Observation, pull: PullLink | None) -> Unknown | None:
    """Returns what it would need to know to reach a verdict that is due."""
    run, reading = issue.run, seen.reading
    assert run
    if isinstance(seen.pane, Unknown):
        return seen.pane
    if issue.phase is Phase.LIMITED:
        if run.state is AgentState.WORKING:
            tx.put(issue.but(phase=Phase.WORKING))
        return None
    if reading.state is AgentState.LIMITED and run.tagged:
        limits.hit(tx, issue, reading)
        return None
    if run.state is not AgentState.ASKING:
        issue = alerts.close(tx, issue, AlertKind.QUESTION, "it is no longer asking")
    if run.state is AgentState.EXITED:
        return _exited(tx, issue, seen, pull)
    if _pipeline_ended(issue, pull):
        if (doubt := _confirm(tx, issue, seen, "pipeline", PIPELINE_GRACE)) is True:
            transitions.fail(tx, issue, _ended_without(pull))
        return doubt if isinstance(doubt, Unknown) else None
    if run.state is AgentState.ASKING:
        if not (issue.alert and issue.alert.kind is AlertKind.QUESTION):
            alerts.raise_alert(tx, issue, AlertKind.QUESTION, reading.text, seen.screen, cause=reading.text)
        return None
    if _should_nudge(tx, issue, run):
        tx.log(issue.id, f"idle for a minute with no signal; reminded ({issue.nudges + 1} of {NUDGES})")
        transitions.resume(tx, issue.but(nudges=issue.nudges + 1), Purpose.NUDGE, prompts.NUDGE)
        return None
    return _stalled(tx, issue, seen)


def _should_nudge(tx: Transaction, issue: Issue, run: Run) -> bool:
    long_idle = run.idle is not None and run.idle.elapsed(tx.now) >= IDLE_FOR
    return long_idle and run.tagged and issue.nudges < NUDGES and not issue.alert and not _waits(tx, issue)


def _pipeline_ended(issue: Issue, pull: PullLink | None) -> bool:
    came_and_went = issue.run is not None and issue.run.pipeline_seen and issue.run.pipeline is None
    return came_and_went and not issue.is_final and (pull is None or pull.status is PullStatus.CLOSED)


def _ended_without(pull: PullLink | None) -> str:
    return "its pipeline ended, " + (f"and PR #{pull.number} was closed unmerged" if pull else "with no pull request")


def _confirm(tx: Transaction, issue: Issue, seen: Observation, doubt: str, wait: float = 0) -> bool | Unknown:
    """A verdict against an agent needs news from GitHub that is younger than the doubt."""
    assert issue.run
    if seen.news is None and not wait:
        return True
    doubt_at = issue.run.doubt_at if issue.run.doubt == doubt else None
    if doubt_at is None:
        doubt_at = tx.now
        tx.put(issue.but(run=issue.run.but(doubt=doubt, doubt_at=doubt_at)))
    if isinstance(seen.news, Unknown):
        return seen.news
    return tx.now - doubt_at >= wait and (seen.news is None or seen.news_at >= doubt_at)


def _exited(tx: Transaction, issue: Issue, seen: Observation, pull: PullLink | None) -> Unknown | None:
    run, code = issue.run, seen.exit_code
    assert run
    if issue.alert and issue.alert.kind is AlertKind.VERIFICATION:
        return None
    if run.purpose is Purpose.REMINDER and not (code and tx.config.agent.exit_is_signal and code < 126):
        completion.claim(tx, issue, "the reminded agent ended with no signal; checking again")
    elif tx.config.agent.exit_is_signal and code == 0 and issue.role is not Role.REVIEW:
        completion.claim(tx, issue, "exited with status 0")
    elif tx.config.agent.exit_is_signal and code and issue.role is not Role.REVIEW:
        completion.give_up(tx, issue, f"exited with status {code}")
    elif (doubt := _confirm(tx, issue, seen, "exit")) is not True:
        return doubt if isinstance(doubt, Unknown) else None
    elif (pull and pull.status is PullStatus.OPEN and not pull.draft) or (issue.is_final and issue.pull):
        completion.claim(tx, issue, f"exited with PR #{issue.pull} open, which counts as ok")
    elif _pipeline_ended(issue, pull):
        transitions.fail(tx, issue, _ended_without(pull))
    elif issue.alert is None or issue.alert.kind is not AlertKind.CRASH:
        _crashed(tx, tx.batch.issues[issue.id], run, seen)
    return None


def _crashed(tx: Transaction, issue: Issue, run: Run, seen: Observation) -> None:
    if seen.exit_code is not None:
        reason = f"the agent exited with status {seen.exit_code} and no signal"
    else:
        reason = "the agent's pane is gone" if seen.pane is None else "the agent exited with no signal"
    if issue.auto_retries < tx.config.alerts.auto_retries:
        tx.log(issue.id, f"crash: {reason}; retrying")
        transitions.retry(tx, issue.but(auto_retries=issue.auto_retries + 1), f"crash: {reason}")
    elif issue.role is Role.REVIEW:
        alerts.reviewer_broke(tx, issue, reason, seen.screen)
    else:
        last_words = tail(seen.screen, 1) if tx.now - run.started_at < QUICK_CRASH else ""
        cause = last_words and f"the agent exits at once: {last_words}"
        alerts.raise_alert(tx, issue, AlertKind.CRASH, reason, seen.screen, cause=cause)


def _stalled(tx: Transaction, issue: Issue, seen: Observation) -> Unknown | None:
    run, config = issue.run, tx.config.stall
    assert run
    if not stall.is_due(run, config, tx.now):
        issue = tx.put(issue.but(run=run.but(doubt="", doubt_at=None)))
        alerts.close(tx, issue, AlertKind.STALL, "the agent is active again")
        return None
    if isinstance(seen.look, Unknown):
        return seen.look
    if (issue.alert and not issue.alert.passing) or (issue.start and seen.look is None):
        return None
    if (doubt := _confirm(tx, issue, seen, "stall")) is True and run.quiet.stopped_at is None:
        reason = stall.reason(run, config, tx.now)
        if seen.look and not seen.look.head:
            reason += "; its worktree is missing, and Retry makes it again"
        alerts.raise_alert(tx, tx.batch.issues[issue.id], AlertKind.STALL, reason, seen.screen)
    return doubt if isinstance(doubt, Unknown) else None


def _mind_blindness(tx: Transaction, issue: Issue, unknown: Unknown | None) -> Issue:
    """Unknown is no verdict, but it must not go on in silence either."""
    run = issue.run
    assert run
    if unknown is None:
        if run.blind_since is not None and issue.alert and issue.alert.passing and not issue.fault:
            issue = alerts.close(tx, issue, AlertKind.ERROR, "it can be observed again")
        return tx.put(issue.but(run=run.but(blind_since=None)))
    if run.blind_since is None:
        return tx.put(issue.but(run=run.but(blind_since=tx.now)))
    if tx.now - run.blind_since >= BLIND_FOR and issue.alert is None:
        reason = f"no verdict is possible for {in_words(BLIND_FOR)} now: {unknown.reason}"
        return alerts.raise_alert(tx, issue, AlertKind.ERROR, reason, passing=True)
    return issue
