"""After a change of looks: pytest tests/pane/test_snapshots.py --snapshot-update, and look at the result."""

import pytest

from tests.pane.scenes import SCENES

MAIN = ["pane", "alert", "pull-requests", "report", "review", "review-end"]


def matches(snap_compare, name, size=(80, 24)) -> bool:
    return snap_compare(SCENES[name].make(), terminal_size=size, run_before=SCENES[name].stage)


@pytest.mark.parametrize("name", SCENES)
def test_screen(snap_compare, name):
    assert matches(snap_compare, name)


@pytest.mark.parametrize("size", [(60, 15), (200, 50)], ids=["60x15", "200x50"])
@pytest.mark.parametrize("name", MAIN)
def test_size(snap_compare, name, size):
    assert matches(snap_compare, name, size)


@pytest.mark.parametrize(("variable", "value"), [("COLORFGBG", "0;15"), ("NO_COLOR", "1")], ids=["light", "no-color"])
@pytest.mark.parametrize("name", ["pane", "alert", "review"])
def test_colours(snap_compare, monkeypatch, name, variable, value):
    monkeypatch.setenv(variable, value)
    assert matches(snap_compare, name)
