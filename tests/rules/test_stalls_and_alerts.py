import pytest

from paneward.core.model.commands import Inspect, Reply, Retry, Skip
from paneward.core.model.forge import Ci, PullFacts, PullStatus
from paneward.core.model.observation import AgentState, AgentStatus, Pane, Pipeline
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.record import Unknown
from paneward.core.rules.lifecycle import clocks, limits
from paneward.core.views.overview import alert_queue
from tests.rules.scene import LOOK, START, Scene, link, news

DOWN = Unknown("no answer")
STALLED = "working stall!"
COMMITS = '[stall]\nactivity = "commits"'
ASKING = AgentStatus(AgentState.ASKING, "Proceed?")
IDLE = AgentStatus(AgentState.IDLE)


@pytest.mark.parametrize(
    ("seen", "by_default", "by_commits"),
    [
        ({}, STALLED, STALLED),
        ({"worktree": LOOK.but(head="c1", committed_at=START + 300)}, "working", "working"),
        ({"worktree": LOOK.but(head="c1", committed_at=0)}, "working", "working"),
        ({"update": news(link())}, "working", "working"),
        ({"worktree": LOOK.but(files="x", changed_at=START + 300)}, "working", STALLED),
        ({"pipeline": Pipeline("test", "2")}, "working", STALLED),
        ({"agent": AgentStatus(mark="new text")}, "working", STALLED),
        ({"worktree": DOWN}, "working", "working"),
        ({"update": DOWN}, "working", "working"),
        ({"pane": DOWN}, "working", "working"),
    ],
)
def test_what_counts_as_activity(seen, by_default, by_commits):
    for config, state in (("", by_default), (COMMITS, by_commits)):
        scene = Scene(config)
        assert scene.see(599, agent=AgentStatus(mark="old text")) == "working"
        assert scene.see(1, **seen) == state


def test_activity_counts_from_when_it_happened():
    scene, edited = Scene(), LOOK.but(files="x", changed_at=START + 100)
    assert [scene.see(after, worktree=edited) for after in (600, 99, 1)] == ["working", "working", STALLED]


def test_signs_of_life_postpone_a_stall_to_three_times_at_most():
    scene = Scene()
    assert [scene.see(300, agent=AgentStatus(mark=str(n))) for n in range(6)] == ["working"] * 5 + [STALLED]


def test_time_does_not_count_while_the_machine_sleeps_or_checks_run():
    scene = Scene()
    scene.now += 8 * 3600 + 300
    scene.apply(lambda tx: clocks.jumped(tx, 8 * 3600, 0))
    facts = PullFacts(40, "", "", "", "", PullStatus.OPEN, "h", "b/1", "acme/shop", "main", 0, 0, ci=Ci.PENDING)
    scene.apply(
        lambda tx: (tx.put_pull(PullRequest(40, "1", facts)), tx.put(tx.batch.issues["1"].with_branch(pull=40)))
    )
    assert [scene.see(), scene.see(9999)] == ["working"] * 2
    scene.apply(lambda tx: tx.put_pull(PullRequest(40, "1", facts.but(ci=Ci.GREEN))))
    assert [scene.see(after) for after in (0, 299, 1)] == ["working", "working", STALLED]


@pytest.mark.parametrize(
    ("config", "seen", "states"),
    [
        ("", {}, [STALLED, "working x2", f"{STALLED} x2", "failed x2"]),
        ("[alerts]\nauto_retries = 0", {}, [STALLED, "failed"]),
        ('[alerts]\nanswer_within = "never"', {}, [STALLED] * 3),
        ("", {"pane": None}, ["working x2", "working crash! x2", "failed x2"]),
        ("", {"agent": ASKING}, ["working question!", "parked question!", "parked question!"]),
    ],
)
def test_unanswered_alerts(config, seen, states):
    scene = Scene(config)
    assert [scene.see(900, **seen) for _ in states] == states


def test_the_countdown_stops_while_observations_are_unknown():
    scene = Scene()
    scene.see(600), scene.see(800, pane=DOWN), scene.see(500, pane=DOWN)
    assert [scene.see(after) for after in (0, 99, 1)] == [STALLED, STALLED, "working x2"]


def test_inspect_restarts_the_stall_clock_and_stops_a_countdown_while_the_person_is_there():
    scene = Scene()
    scene.see(600), scene.ask(Inspect(subject="1"))
    assert [scene.see(599), scene.see(1)] == ["working", STALLED]
    scene.see(agent=ASKING), scene.ask(Inspect(subject="1"))
    assert {scene.see(100, agent=ASKING, pane=Pane("%1", attended=True)) for _ in range(30)} == {"working question!"}
    assert [scene.see(after, agent=ASKING) for after in (600, 900)] == ["working question!", "parked question!"]


def test_an_answer_to_an_alert_that_has_gone_is_dropped():
    scene = Scene()
    scene.see(600)
    old = scene.batch.issues["1"].alert.id
    assert scene.ask(Retry(subject="1", alert_id=old)).ok
    assert not scene.ask(Skip(subject="1", alert_id=old)).ok and scene.state() == "working x2"


def test_the_queue_puts_first_what_blocks_most_then_the_oldest():
    scene = Scene(graph={"1": "", "2": "", "3": "", "4": "3", "5": "4"})
    for name in "213":
        scene.see(600, issue=name)
    assert [(entry.subject, entry.blocks) for entry in alert_queue(scene.batch)] == [
        ("3", ("4", "5")),
        ("2", ()),
        ("1", ()),
    ]
    assert scene.batch.paused is None


def test_an_idle_agent_is_reminded_twice_unless_a_person_is_in_its_pane():
    scene = Scene()
    for _ in range(3):
        scene.see(60, agent=IDLE, pane=Pane("%1", attended=True))
    assert scene.batch.issues["1"].tries.nudges == 0
    for _ in range(8):
        scene.see(60, agent=IDLE)
    issue = scene.batch.issues["1"]
    assert (issue.tries.nudges, issue.tries.reminders, issue.tries.attempt, scene.last_launch.purpose) == (
        2,
        0,
        1,
        "nudge",
    )


@pytest.mark.parametrize("config", ["", COMMITS])
def test_an_agent_that_changes_files_is_not_idle(config):
    scene = Scene(config)
    for number in range(6):
        scene.see(60, agent=IDLE, worktree=(edited := LOOK.but(files=str(number), changed_at=scene.now + 50)))
    scene.see(49, agent=IDLE, worktree=edited), scene.see(1, agent=IDLE, worktree=None)
    assert scene.batch.issues["1"].tries.nudges == 0
    scene.see(agent=IDLE, worktree=edited)
    assert scene.batch.issues["1"].tries.nudges == 1


def test_a_lost_session_is_replaced_at_no_cost_but_not_for_ever():
    scene, lost = Scene(graph={"1": "", "2": ""}), AgentStatus(AgentState.LOST, "too long", failed=True)
    scene.ask(Reply(subject="1", text="Use SQLite."))
    for _ in range(3):
        assert scene.see(5, agent=lost, exit_code=1) == "working"
        assert scene.last_launch.message.count("Use SQLite.") == scene.last_launch.message.count("git status") == 1
    tries = scene.batch.issues["1"].tries
    assert (tries.reminders, tries.nudges, tries.auto_retries, scene.batch.limits) == (0, 0, 0, {})
    assert (scene.see(5, agent=lost), scene.state("2")) == ("parked error!", "working")
    assert scene.batch.issues["1"].session.id is None


@pytest.mark.parametrize(
    ("state", "states"),
    [("asking", ["parked question!"] * 2), ("limited", ["limited"] * 2), ("idle", ["working x2", "working crash! x2"])],
)
def test_status_0_after_an_error_is_no_signal(state, states):
    scene, failed = Scene("[agent]\nexit_is_signal = true"), AgentStatus(AgentState(state), "refused", failed=True)
    assert [scene.see(1, agent=failed, exit_code=0) for _ in states] == states


def test_a_limit_holds_dispatch_and_every_stall_clock_and_uses_no_retry():
    scene = Scene(graph={"1": "", "2": "", "3": "", "4": ""})
    assert scene.see(agent=AgentStatus(AgentState.LIMITED, "limit", START + 7200), exit_code=1) == "limited"
    scene.see(issue="2"), scene.ask(Skip(subject="3"))
    assert (scene.see(7199, issue="2"), scene.state("4")) == ("working", "pending")
    scene.now += 1
    scene.apply(limits.lift)
    assert [scene.state(name) for name in "124"] == ["working"] * 3


def test_a_limit_with_no_reset_time_backs_off_and_in_the_end_alerts():
    scene, waits = Scene(), []
    while scene.see(1, agent=AgentStatus(AgentState.LIMITED, "429")) == "limited":
        waits.append(scene.batch.limits["claude"].until - scene.now)
        scene.now += waits[-1]
        scene.apply(limits.lift)
    assert (waits, scene.state()) == ([30, 60, 120, 240, 480, 960, 1800, 1800], "parked error!")


def test_retry_revives_a_failed_issue_and_blocks_its_undispatched_dependents_again():
    scene = Scene(graph={"1": "", "2": "1", "3": "1"}, parallel=1)
    scene.ask(Skip(subject="1"))
    assert [scene.state(name) for name in "123"] == ["failed", "working", "pending"]
    scene.ask(Retry(subject="1"))
    assert [scene.state(name) for name in "123"] == ["pending", "working", "blocked"]
    assert scene.batch.issues["2"].branch.failed_dependencies == ("1",)
