"""What one observation of a running agent means."""

from paneward.core.model.alert import AlertKind
from paneward.core.model.durations import in_words
from paneward.core.model.github import Ci, IssueNews, PullLink, PullStatus
from paneward.core.model.issue import Issue, Phase, Role, Run
from paneward.core.model.jobs import Purpose
from paneward.core.model.observation import AgentState, Look, Observation, Pane
from paneward.core.model.record import Unknown
from paneward.core.model.stopwatch import Stopwatch
from paneward.core.model.text import tail
from paneward.core.rules.lifecycle import alerts, completion, limits, prompts, stall, transitions
from paneward.core.rules.transaction import Turn

IDLE_FOR = 60.0
NUDGES = 2
BLIND_FOR = 600.0
PIPELINE_GRACE = 2.0
"""A pipeline may remove its state file just before it writes its signal."""
QUICK_CRASH = 10.0


def observe(turn: Turn, issue: Issue, seen: Observation) -> None:
    if not completion.listens(issue):
        return
    if seen.signal and seen.signal.stamp != issue.signal_seen:
        completion.take_signal(turn, issue, seen.signal)
        return
    pull = None
    if isinstance(seen.news, IssueNews):
        if completion.take_news(turn, issue, seen.news, pipeline_runs=seen.pipeline is not None):
            return
        issue = turn.batch.issues[issue.id]
        pull = completion.own_pull(turn.batch, issue, seen.news.links)
    if issue.run is None:
        return
    issue = _track(turn, issue, issue.run, seen, pull)
    unknown = _judge(turn, issue, seen, pull)
    issue = turn.batch.issues[issue.id]
    if issue.is_watched:
        issue = _mind_blindness(turn, issue, unknown)
        blind = any(isinstance(part, Unknown) for part in (seen.pane, seen.news, seen.look))
        alerts.count_down(turn, issue, blind=blind, attended=_is_attended(seen))


def _track(turn: Turn, issue: Issue, run: Run, seen: Observation, pull: PullLink | None) -> Issue:
    if not isinstance(seen.pane, Unknown):
        exited = seen.pane is None or seen.pane.dead or seen.exit_code is not None
        state = AgentState.EXITED if exited else seen.reading.state
        is_idle = state is AgentState.IDLE and not _is_attended(seen)
        is_still = run.idle is not None and seen.reading.mark == run.mark
        idle = (run.idle if is_still else Stopwatch(turn.now)) if is_idle else None
        run = run.but(state=state, idle=idle, pane=seen.pane.id if seen.pane else run.pane)
    run = stall.track(run, issue.look, seen, pull, turn.config.stall, turn.now).but(empty_since=None)
    run = stall.held(run, run.state is AgentState.ASKING or _waits(turn, issue), turn.now)
    look = seen.look if isinstance(seen.look, Look) and seen.look.head else issue.look
    return turn.put(issue.but(run=run, look=look, session=seen.reading.session or issue.session))


def _waits(turn: Turn, issue: Issue) -> bool:
    """On a usage limit, or on its pull request's checks."""
    pull = turn.batch.pull_of(issue)
    checks_run = bool(pull and pull.is_open and pull.facts and pull.facts.ci is Ci.PENDING)
    return checks_run or limits.agent_of(turn.batch, turn.config, issue) in turn.batch.limits


def _is_attended(seen: Observation) -> bool:
    return isinstance(seen.pane, Pane) and seen.pane.attended


def _judge(turn: Turn, issue: Issue, seen: Observation, pull: PullLink | None) -> Unknown | None:
    """Returns what it would need to know to reach a verdict that is due."""
    run, reading = issue.run, seen.reading
    assert run
    if isinstance(seen.pane, Unknown):
        return seen.pane
    if issue.phase is Phase.LIMITED:
        if run.state is AgentState.WORKING:
            turn.put(issue.but(phase=Phase.WORKING))
        return None
    if reading.state is AgentState.LIMITED and run.tagged:
        limits.hit(turn, issue, reading)
        return None
    if run.state is not AgentState.ASKING:
        issue = alerts.close(turn, issue, AlertKind.QUESTION, "it is no longer asking")
    if run.state is AgentState.EXITED:
        return _exited(turn, issue, seen, pull)
    if _pipeline_ended(issue, pull):
        if (doubt := _confirm(turn, issue, seen, "pipeline", PIPELINE_GRACE)) is True:
            transitions.fail(turn, issue, _ended_without(pull))
        return doubt if isinstance(doubt, Unknown) else None
    if run.state is AgentState.ASKING:
        if not (issue.alert and issue.alert.kind is AlertKind.QUESTION):
            alerts.raise_alert(turn, issue, AlertKind.QUESTION, reading.text, seen.screen, cause=reading.text)
        return None
    if _should_nudge(turn, issue, run):
        turn.log(issue.id, f"idle for a minute with no signal; reminded ({issue.nudges + 1} of {NUDGES})")
        transitions.resume(turn, issue.but(nudges=issue.nudges + 1), Purpose.NUDGE, prompts.NUDGE)
        return None
    return _stalled(turn, issue, seen)


def _should_nudge(turn: Turn, issue: Issue, run: Run) -> bool:
    long_idle = run.idle is not None and run.idle.elapsed(turn.now) >= IDLE_FOR
    return long_idle and run.tagged and issue.nudges < NUDGES and not issue.alert and not _waits(turn, issue)


def _pipeline_ended(issue: Issue, pull: PullLink | None) -> bool:
    came_and_went = issue.run is not None and issue.run.pipeline_seen and issue.run.pipeline is None
    return came_and_went and not issue.is_final and (pull is None or pull.status is PullStatus.CLOSED)


def _ended_without(pull: PullLink | None) -> str:
    return "its pipeline ended, " + (f"and PR #{pull.number} was closed unmerged" if pull else "with no pull request")


def _confirm(turn: Turn, issue: Issue, seen: Observation, doubt: str, wait: float = 0) -> bool | Unknown:
    """A verdict against an agent needs news from GitHub that is younger than the doubt."""
    assert issue.run
    if seen.news is None and not wait:
        return True
    doubt_at = issue.run.doubt_at if issue.run.doubt == doubt else None
    if doubt_at is None:
        doubt_at = turn.now
        turn.put(issue.but(run=issue.run.but(doubt=doubt, doubt_at=doubt_at)))
    if isinstance(seen.news, Unknown):
        return seen.news
    return turn.now - doubt_at >= wait and (seen.news is None or seen.news_at >= doubt_at)


def _exited(turn: Turn, issue: Issue, seen: Observation, pull: PullLink | None) -> Unknown | None:
    run, code = issue.run, seen.exit_code
    assert run
    if issue.alert and issue.alert.kind is AlertKind.VERIFICATION:
        return None
    if run.purpose is Purpose.REMINDER and not (code and turn.config.agent.exit_is_signal and code < 126):
        completion.claim(turn, issue, "the reminded agent ended with no signal; checking again")
    elif turn.config.agent.exit_is_signal and code == 0 and issue.role is not Role.REVIEW:
        completion.claim(turn, issue, "exited with status 0")
    elif turn.config.agent.exit_is_signal and code and issue.role is not Role.REVIEW:
        completion.give_up(turn, issue, f"exited with status {code}")
    elif (doubt := _confirm(turn, issue, seen, "exit")) is not True:
        return doubt if isinstance(doubt, Unknown) else None
    elif (pull and pull.status is PullStatus.OPEN and not pull.draft) or (issue.is_final and issue.pull):
        completion.claim(turn, issue, f"exited with PR #{issue.pull} open, which counts as ok")
    elif _pipeline_ended(issue, pull):
        transitions.fail(turn, issue, _ended_without(pull))
    elif issue.alert is None or issue.alert.kind is not AlertKind.CRASH:
        _crashed(turn, turn.batch.issues[issue.id], run, seen)
    return None


def _crashed(turn: Turn, issue: Issue, run: Run, seen: Observation) -> None:
    if seen.exit_code is not None:
        reason = f"the agent exited with status {seen.exit_code} and no signal"
    else:
        reason = "the agent's pane is gone" if seen.pane is None else "the agent exited with no signal"
    if issue.auto_retries < turn.config.alerts.auto_retries:
        turn.log(issue.id, f"crash: {reason}; retrying")
        transitions.retry(turn, issue.but(auto_retries=issue.auto_retries + 1), f"crash: {reason}")
    elif issue.role is Role.REVIEW:
        alerts.reviewer_broke(turn, issue, reason, seen.screen)
    else:
        last_words = tail(seen.screen, 1) if turn.now - run.started_at < QUICK_CRASH else ""
        cause = last_words and f"the agent exits at once: {last_words}"
        alerts.raise_alert(turn, issue, AlertKind.CRASH, reason, seen.screen, cause=cause)


def _stalled(turn: Turn, issue: Issue, seen: Observation) -> Unknown | None:
    run, config = issue.run, turn.config.stall
    assert run
    if not stall.is_due(run, config, turn.now):
        issue = turn.put(issue.but(run=run.but(doubt="", doubt_at=None)))
        alerts.close(turn, issue, AlertKind.STALL, "the agent is active again")
        return None
    if isinstance(seen.look, Unknown):
        return seen.look
    if (issue.alert and not issue.alert.passing) or (issue.start and seen.look is None):
        return None
    if (doubt := _confirm(turn, issue, seen, "stall")) is True and run.quiet.stopped_at is None:
        reason = stall.reason(run, config, turn.now)
        if seen.look and not seen.look.head:
            reason += "; its worktree is missing, and Retry makes it again"
        alerts.raise_alert(turn, turn.batch.issues[issue.id], AlertKind.STALL, reason, seen.screen)
    return doubt if isinstance(doubt, Unknown) else None


def _mind_blindness(turn: Turn, issue: Issue, unknown: Unknown | None) -> Issue:
    """Unknown is no verdict, but it must not go on in silence either."""
    run = issue.run
    assert run
    if unknown is None:
        if run.blind_since is not None and issue.alert and issue.alert.passing and not issue.fault:
            issue = alerts.close(turn, issue, AlertKind.ERROR, "it can be observed again")
        return turn.put(issue.but(run=run.but(blind_since=None)))
    if run.blind_since is None:
        return turn.put(issue.but(run=run.but(blind_since=turn.now)))
    if turn.now - run.blind_since >= BLIND_FOR and issue.alert is None:
        reason = f"no verdict is possible for {in_words(BLIND_FOR)} now: {unknown.reason}"
        return alerts.raise_alert(turn, issue, AlertKind.ERROR, reason, passing=True)
    return issue
