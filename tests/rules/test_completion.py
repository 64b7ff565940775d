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
        ({"signal": Signal("no", "1"), "news": news(link("merged"))}, "failed"),
        ({"signal": Signal("ok", "1"), "pane": None, "news": DOWN}, "verifying"),
        ({"pipeline": RUNS, "news": news(link("merged"))}, "completed"),
        ({"pipeline": RUNS, "news": news(link("closed"))}, "working"),
        ({"pipeline": RUNS, "news": news(state="closed")}, "working"),
        ({"news": news(link("open"))}, "working"),
        ({"news": news(link("closed"))}, "working"),
        ({"news": news(link("merged")), "pane": DOWN}, "completed"),
        ({"news": news(state="closed")}, "completed"),
        ({"news": news(state="not_planned")}, "failed"),
        ({"news": news(state="gone")}, "working"),
        ({"news": news(link("merged", head_branch="other"))}, "working"),
        ({"news": news(link("merged", head_branch="other", closes=True))}, "completed"),
        ({"news": news(link("merged", head_repo="stranger/shop", closes=True))}, "working"),
        ({"news": news(link("merged", created_at=START - 900))}, "working"),
        ({"news": news(link("merged", closes=True, created_at=START - 900, closed_at=START - 800))}, "working"),
        ({"pane": DEAD, "news": news(link("merged"))}, "completed"),
        ({"pane": DEAD, "news": news(link("open"))}, "verifying"),
        ({"pane": DEAD, "news": news(link("open", draft=True))}, "working x2"),
        ({"pane": DEAD, "news": news()}, "working x2"),
        ({"pane": None}, "working x2"),
        ({"exit_code": 0}, "working x2"),
        ({"pane": DEAD, "news": DOWN}, "working"),
        ({"pane": DEAD, "news": news(), "news_at": START}, "working"),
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
    scene.see(pipeline=RUNS, news=news())
    assert scene.see(1, news=then) == "working"
    assert scene.see(3, news=then) == state


def test_an_empty_signal_is_still_being_written_for_five_seconds():
    scene, empty = Scene(), Signal("\n", "1")
    assert [scene.see(after, signal=empty, pane=DEAD) for after in (0, 4, 1)] == ["working", "working", "failed"]


def test_a_long_blindness_alerts_but_decides_nothing():
    scene = Scene()
    assert [scene.see(after, pane=DOWN) for after in (0, 599, 1, 9999)] == ["working"] * 2 + ["working error!"] * 2
    assert scene.see(look=None) == "working"
