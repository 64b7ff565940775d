import time

import pytest

from tests.pane.driving import OUTSIDE_SETTINGS


@pytest.fixture(autouse=True)
def plain_desktop(monkeypatch):
    """No test may depend on, or reach, the tmux, browser, colours or time zone of whoever runs it."""
    with monkeypatch.context() as patch:
        for name in OUTSIDE_SETTINGS:
            patch.delenv(name, raising=False)
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield
    time.tzset()
