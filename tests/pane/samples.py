"""A made-up shop's batch, some hours into the evening."""

from paneward.core.adapters.github.profile import GITHUB
from paneward.core.config import Config
from paneward.core.model import examination
from paneward.core.model.activity import Run, Working
from paneward.core.model.alert import Alert, AlertKind, Fault
from paneward.core.model.batch import Batch, Limit, Outside
from paneward.core.model.delivery import Merged
from paneward.core.model.event import Event, EventKind
from paneward.core.model.evidence import CheckHistory
from paneward.core.model.examination import AgentReview, Comparison, ReviewVerdict
from paneward.core.model.flag import Flag, FlagKind
from paneward.core.model.forecast import Clash
from paneward.core.model.forge import Ci, IssueState, IssueText, Opinion, PullFacts, PullStatus, Review
from paneward.core.model.issue import Dependency, Issue, Size, Status
from paneward.core.model.jobs import Purpose
from paneward.core.model.merge_queue import MergeQueue, RedBase
from paneward.core.model.observation import AgentState, Pipeline, WorktreeState
from paneward.core.model.pull_request import Owner, PullRequest, PullState, Situation, Standing
from paneward.core.model.stopwatch import Stopwatch
from paneward.core.snapshot import Changes, Health, Snapshot
from tests.builders import make_issue
from tests.pane import texts
from tests.pane.client import NOW, ScriptedClient

REPO = "https://github.com/example/shop"
HEAD = "4be91d7" + "0" * 33
FLAG = Flag(FlagKind.TESTS, "tests removed: test_refund_rounds_down")


def ago(minutes: float) -> float:
    return NOW - 60 * minutes


def issue(number, title, *after, **fields) -> Issue:
    needs = tuple(Dependency(str(parent), "body") for parent in after)
    known = {"source": f"{REPO}/issues/{number}", "branch": f"paneward/main/{number}"}
    known["status"] = Status.BLOCKED if after else Status.PENDING
    return make_issue(str(number), title, depends_on=needs, **known | fields)


def started(number, minutes) -> dict:
    worktree = f"/src/shop/.workspace/worktrees/main/{number}"
    return {"attempt": 1, "dispatched_at": ago(minutes), "start": "0" * 40, "worktree": worktree, "session": "s"}


def running(number, title, *after, minutes=10, quiet=0, commit="", step="", **fields) -> Issue:
    watch, pipeline = Stopwatch(ago(quiet)), Pipeline(step, "") if step else None
    run = Run("t", f"%{number % 100}", Purpose.TASK, ago(minutes), ago(quiet), watch, watch)
    known = started(number, minutes) | {"status": Status.DISPATCHED}
    known["run"] = run.but(state=AgentState.WORKING, pipeline=pipeline)
    known["state"] = WorktreeState("9f2c41a" + "0" * 33, commit, ago(quiet + 2)) if commit else None
    return issue(number, title, *after, **known | fields)


def ended(number, title, *after, minutes=(60, 30), **fields) -> Issue:
    known = started(number, minutes[0]) | {"status": Status.COMPLETED, "finished_at": ago(minutes[1])}
    known["evidence"] = () if fields.get("status") is Status.FAILED else ("`make test` passed", "`make lint` passed")
    return issue(number, title, *after, **{"head": HEAD} | known | fields)


def pull(number, owner: Issue, situation, state, reason, mover, step, minutes, ci=Ci.GREEN, **facts) -> PullRequest:
    known = PullFacts(
        number,
        "",
        owner.title,
        f"{REPO}/pull/{number}",
        "shop-bot",
        PullStatus.OPEN,
        HEAD,
        owner.branch.name,
        "",
        "main",
        0,
        0,
    )
    standing = Standing(situation, state, reason, mover, step)
    return PullRequest(number, owner.id, known.but(ci=ci, **facts), standing, since=ago(minutes))


def review(opinion: Opinion) -> tuple[Review, ...]:
    return (Review("maintainer", opinion, HEAD, ago(20), can_push=True),)


def alert(kind=AlertKind.STALL, reason="no activity for 10 minutes", detail=texts.STALLED, **fields) -> Alert:
    known = {"id": f"a-{kind}", "raised_at": ago(2.5), "countdown": Stopwatch(ago(2.5))}
    return Alert(kind=kind, reason=reason, detail=detail, **known | fields)


FAULT = Fault("reading the worktree", "TimeoutError: git did not answer", "worktrees.py:88", texts.TRACEBACK, ago(1), 2)
ALERTS = {
    AlertKind.STALL: alert(),
    AlertKind.CRASH: alert(AlertKind.CRASH, "the agent exited with status 137 and gave no signal", "Killed"),
    AlertKind.QUESTION: alert(AlertKind.QUESTION, "the agent asks for permission", texts.QUESTION),
    AlertKind.VERIFICATION: alert(AlertKind.VERIFICATION, "make test fails after 2 reminders", texts.FAILED_TESTS),
    AlertKind.CONFLICT: alert(AlertKind.CONFLICT, "it still conflicts with main", "CONFLICT in src/orders.py"),
    AlertKind.PULL_REQUEST: alert(AlertKind.PULL_REQUEST, "CI still fails after 3 fix rounds", "", countdown=None),
    AlertKind.BASE: alert(
        AlertKind.BASE, "main fails by itself: `make test` failed", texts.FAILED_TESTS, countdown=None
    ),
    AlertKind.BUDGET: alert(AlertKind.BUDGET, "it has cost $5.10; raise the limit to go on", "", countdown=None),
    AlertKind.CHANGED: alert(AlertKind.CHANGED, "its text was changed by a stranger", "", countdown=None),
    AlertKind.ERROR: alert(AlertKind.ERROR, "reading the worktree failed 5 times", texts.TRACEBACK, countdown=None),
}

ISSUES = [
    ended(101, "Add the users table", minutes=(190, 168), pull=201, merged=Merged(HEAD)),
    ended(102, "Sign in with a password", 101, minutes=(167, 121), pull=202),
    ended(103, "Cache product pages", minutes=(190, 139), pull=203, attempt=2),
    ended(104, "Upgrade the payment SDK", minutes=(190, 104), status=Status.FAILED, reason="the sandbox key expired"),
    ended(105, "Export orders as CSV", minutes=(138, 71), pull=204),
    ended(106, "Reset a lost password", 102, minutes=(120, 44), pull=205),
    running(107, "Rate-limit the API", 102, minutes=43, commit="Add a token bucket for each user"),
    running(108, "Split the address fields", minutes=70, quiet=12, commit="Add migration 0042"),
    running(109, "Refund part of an order", 104, minutes=26, quiet=3, step="review", failed_dependencies=("104",)),
    issue(110, "Search by product code"),
    issue(111, "Validate postcodes", 108),
    issue(112, "Print shipping labels", 111, 105),
]
_OF = {task.id: task for task in ISSUES}
_S, _P = Situation, PullState
PULLS = [
    pull(201, _OF["101"], _S.MERGED, _P.DONE, "merged", Owner.NOBODY, "", 150, reviews=review(Opinion.APPROVED)),
    pull(
        202,
        _OF["102"],
        _S.READY,
        _P.READY_TO_MERGE,
        "approved, CI green",
        Owner.PERSON,
        "merge it",
        52,
        reviews=review(Opinion.APPROVED),
    ),
    pull(203, _OF["103"], _S.CI_FAILED, _P.CHANGES_REQUESTED, "CI failed", Owner.AGENT, "fix round 1", 4, Ci.RED),
    pull(
        204,
        _OF["105"],
        _S.AWAITS_REVIEW,
        _P.PENDING_REVIEW,
        "no review yet",
        Owner.PERSON,
        "review it",
        68,
        requested=("maintainer",),
    ),
    pull(205, _OF["106"], _S.AWAITS_CI, _P.PENDING_REVIEW, "CI is running", Owner.CI, "wait for CI", 3, Ci.PENDING),
]

_STAGES = {
    "101": "190 setup 188 working 171 verifying 168 over",
    "102": "190 blocked 167 setup 165 working 131 verifying 128 working 124 verifying 121 over",
    "103": "190 setup 188 working 176 alerted 161 working 143 verifying 139 over",
    "104": "190 setup 188 working 150 limited 122 working 104 over",
    "105": "190 queued 138 setup 136 working 75 verifying 71 over",
    "106": "190 blocked 120 setup 118 working 48 verifying 44 over",
    "107": "190 blocked 121 queued 43 setup 41 working",
    "108": "190 queued 70 setup 68 working 2.5 alerted",
    "109": "190 blocked 104 queued 26 setup 24 working",
    "110": "190 queued",
    "111": "190 blocked",
    "112": "190 blocked",
}
STAGE_EVENTS = [
    Event(ago(float(minutes)), EventKind.STAGE, stage, subject)
    for subject, words in _STAGES.items()
    for minutes, stage in zip(words.split()[::2], words.split()[1::2], strict=True)
]
EVENTS = tuple(
    Event(ago(minutes) + minutes % 47, EventKind(kind), text, subject, {p.subject: p.label for p in PULLS}.get(subject))
    for minutes, kind, subject, text in [
        (176, "alert", "103", "stall: no activity for 10 minutes"),
        (161, "timeout", "103", "the stall was not answered in 15 minutes, so it was retried"),
        (139, "success", "103", "completed: make test and make lint passed"),
        (104, "failure", "104", "failed: the sandbox key expired"),
        (71, "success", "105", "completed: make test and make lint passed"),
        (70, "attempt", "108", "attempt 1 started in pane %8"),
        (52, "info", "pr-202", "ready to merge: approved, CI green"),
        (44, "success", "106", "completed: make test and make lint passed"),
        (43, "attempt", "107", "attempt 1 started in pane %7"),
        (26, "attempt", "109", "attempt 1 started in pane %9, without #104"),
        (9, "info", "107", "make test failed; reminder 1 of 2"),
        (4, "info", "pr-203", "CI failed; its agent gets the failing checks"),
    ]
)
CANDIDATES = [
    IssueText(int(task.id), task.title, texts.DETAIL.text, task.task.source, IssueState.OPEN, labels=labels)
    for task, labels in zip(ISSUES, [("backend",), ("auth", "backend"), ()] * 4, strict=True)
]


def client_of(issues, pulls=(), events=(), log=None, **fields) -> ScriptedClient:
    batch = Batch("main", "b", "n", ago(190), "main", "claude", 3, {task.id: task for task in issues})
    batch = batch.but(forge=GITHUB, pulls={made.number: made for made in pulls}, **fields)
    screens = {task.id: texts.WORKING for task in issues if task.run}
    snapshot = Snapshot(batch, Config(), Health(NOW - 12), events, screens, frozenset(batch.pulls))
    return ScriptedClient(snapshot, log, texts.DETAIL)


def evening() -> ScriptedClient:
    """No alert yet."""
    return client_of(ISSUES, PULLS, EVENTS, sorted([*EVENTS, *STAGE_EVENTS], key=lambda event: event.at))


def alerted(kind=AlertKind.STALL, **fields) -> ScriptedClient:
    client, raised = evening(), ALERTS[kind].but(**fields)
    if kind is AlertKind.PULL_REQUEST:
        stuck = Standing(_S.LABELLED, _P.BLOCKED, raised.reason, Owner.PERSON, "fix it, then remove needs-human")
        client.change_batch(pulls=client.snapshot.batch.pulls | {203: PULLS[2].but(alert=raised, standing=stuck)})
    elif kind is AlertKind.BASE:
        client.change("105", alert=raised)
        client.change_batch(queue=MergeQueue(red_base=RedBase("7d03e5a" + "0" * 33, "`make test` failed")))
    else:
        client.change("108", alert=raised)
        client.publish(events=(*EVENTS, Event(raised.raised_at, EventKind.ALERT, f"{kind}: {raised.reason}", "108")))
    return client


def troubled() -> ScriptedClient:
    client = evening()
    client.change("107", fault=FAULT)
    client.change("109", activity=Working(_OF["109"].run, limited=True), remark="transferred on GitHub")
    client.change("110", status=Status.BLOCKED, depends_on=(Dependency("90", "blocked-by link"),))
    client.change_batch(
        paused="3 issues in a row stopped at a trust dialog",
        limits={"claude": Limit(NOW + 80 * 60, "usage limit reached")},
        outside={"90": Outside(IssueState.OPEN)},
    )
    client.publish(health=Health(ago(7), {"GitHub": "502 Bad Gateway; asking again in 2 minutes"}))
    return client


def finished() -> ScriptedClient:
    log = [event for event in evening().log if event.subject in list(_OF)[:6]]
    events = tuple(event for event in log if event.kind is not EventKind.STAGE)
    return client_of(ISSUES[:6], PULLS, events, log, finished_at=ago(44))


def task(number, title, *after, **fields) -> Issue:
    """A finished task file."""
    return ended(number, title, *after, **{"source": f"tasks/{number}.md", "size": Size(2, 14, 3)} | fields)


def tasks(*issues, **fields) -> ScriptedClient:
    return client_of(issues, tasks_dir="tasks", **fields)


def morning() -> ScriptedClient:
    """The night is over, and its work waits. Commands hang, as a merge does while the queue checks it."""
    review, tested = AgentReview(HEAD, ReviewVerdict.DONE, texts.FINDINGS, 1), Comparison(HEAD, examination.Tested.YES)
    client = tasks(
        task(1, "Add the users table", merged=Merged(HEAD)),
        task(2, "Sign in with a password", 1, size=Size(6, 212, 9)),
        task(3, "Cache product pages", size=Size(3, 58, 12), history=CheckHistory(1)),
        task(4, "Upgrade the payment SDK", status=Status.FAILED, reason="the sandbox key expired"),
        task(5, "Export orders as CSV", size=Size(2, 71, 0)),
        task(6, "Reset a lost password", 2, size=Size(4, 133, 2)),
        task(7, "Refund part of an order", flags=(FLAG,), size=Size(3, 11, 8), review=review, comparison=tested),
        task(8, "Search by product code", size=Size(2, 24, 5)),
        finished_at=ago(30),
    )
    client.texts["7"] = texts.TASK
    client.work["7"], client.summaries["7"] = Changes(HEAD, texts.REFUNDS), texts.SUMMARY
    client.publish(forecast=(Clash(("5", "7"), ("src/orders/refunds.py",)),))
    client.answering.clear()
    return client


def second_night() -> ScriptedClient:
    """Most of the first night's work is merged."""
    merged = [task(n, f"Merged yesterday {n}", merged=Merged(HEAD), is_carried=True) for n in (1, 2, 3)]
    left = task(4, "Export orders as CSV", is_carried=True)
    failed = task(5, "Upgrade the payment SDK", status=Status.FAILED, reason="no key", is_carried=True)
    return tasks(*merged, left, failed, running(107, "Rate-limit sign-in"), issue(108, "Lock accounts", 107))


def crowd(size: int) -> ScriptedClient:
    """Fifty busy agents, and a long chain behind them."""
    busy = [running(n, f"Task number {n}", minutes=n + n / 50) for n in range(1, min(size, 50) + 1)]
    return client_of(busy + [issue(n, f"Task number {n}", n - 1) for n in range(51, size + 1)], parallel=50)
