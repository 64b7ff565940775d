import pytest

from paneward.core.model.observation import Pane, Pipeline, Signal
from paneward.core.model.record import Unknown
from tests.rules.scene import START, Scene, link, news

DEAD = Pane("%1", dead=True)
DOWN = Unknown("no answer")
RUNS = Pipeline("build", "1")


@pytest.mark.parametrize(
    ("seen", "state"),
    [
        ({"signal": Signal("ok", "1")}, "verifying"),
        ({"signal": Signal(" \tOK\r\n", "1")}, "verifying"),
        ({"signal": Signal("okay", "1")}, "failed"),
        ({"signal": Signal("ok, but", "1")}, "failed"),
        ({"signal": Signal("no", "1"), "update": news(link("merged"))}, "failed"),
        ({"signal": Signal("ok", "1"), "pane": None, "update": DOWN}, "verifying"),
        ({"pipeline": RUNS, "update": news(link("merged"))}, "completed"),
        ({"pipeline": RUNS, "update": news(link("closed"))}, "working"),
        ({"pipeline": RUNS, "update": news(state="closed")}, "working"),
        ({"update": news(link("open"))}, "working"),
        ({"update": news(link("closed"))}, "working"),
        ({"update": news(link("merged")), "pane": DOWN}, "completed"),
        ({"update": news(state="closed")}, "completed"),
        ({"update": news(state="not_planned")}, "failed"),
        ({"update": news(state="gone")}, "working"),
        ({"update": news(link("merged", head_branch="other"))}, "working"),
        ({"update": news(link("merged", head_branch="other", closes=True))}, "completed"),
        ({"update": news(link("merged", head_repo="stranger/shop", closes=True))}, "working"),
        ({"update": news(link("merged", created_at=START - 900))}, "working"),
        ({"update": news(link("merged", closes=True, created_at=START - 900, closed_at=START - 800))}, "working"),
        ({"pane": DEAD, "update": news(link("merged"))}, "completed"),
        ({"pane": DEAD, "update": news(link("open"))}, "verifying"),
        ({"pane": DEAD, "update": news(link("open", draft=True))}, "working x2"),
        ({"pane": DEAD, "update": news()}, "working x2"),
        ({"pane": None}, "working x2"),
        ({"exit_code": 0}, "working x2"),
        ({"pane": DEAD, "update": DOWN}, "working"),
        ({"pane": DEAD, "update": news(), "update_at": START}, "working"),
        ({"pane": DOWN}, "working"),
    ],
)
def test_the_order_of_completion(seen, state):
    assert Scene().see(10, **seen) == state


@pytest.mark.parametrize(
    ("then", "state"),
    [(news(), "failed"), (news(link("closed")), "failed"), (news(link("open")), "working"), (DOWN, "working")],
)
def test_a_pipeline_that_has_come_and_gone(then, state):
    scene = Scene()
    scene.see(pipeline=RUNS, update=news())
    assert scene.see(1, update=then) == "working"
    assert scene.see(3, update=then) == state


def test_an_empty_signal_is_still_being_written_for_five_seconds():
    scene, empty = Scene(), Signal("\n", "1")
    assert [scene.see(after, signal=empty, pane=DEAD) for after in (0, 4, 1)] == ["working", "working", "failed"]


def test_a_long_blindness_alerts_but_decides_nothing():
    scene = Scene()
    assert [scene.see(after, pane=DOWN) for after in (0, 599, 1, 9999)] == ["working"] * 2 + ["working error!"] * 2
    assert scene.see(worktree=None) == "working"
