"""GitHub's bad minutes."""

import asyncio
import subprocess
import sys
import time
import traceback

import pytest

from paneward.core.adapters.github.replies import read_reply
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.record import Unknown
from paneward.core.model.text import redact
from tests.fakes.github import Check, fixtures

fake, connect, hub = fixtures.fake, fixtures.connect, fixtures.hub


def add_issues(fake, count):
    return {str(fake.add_issue(number, f"Issue {number}").number): None for number in range(1, count + 1)}


@pytest.mark.parametrize(
    ("fault", "reason", "requests"),
    [
        (503, "not answering (503)", 1),
        ("drop", "cannot reach GitHub", 1),
        ("html", "not from GitHub's API", 1),
        (404, "GITHUB_API_URL", 1),
        # These could be a slow query, which one trivial query rules out.
        (502, "not answering (502)", 2),
        (504, "not answering (504)", 2),
        ("hang", "did not answer in 1 s", 2),
    ],
)
def test_outage_is_unknown_and_does_not_multiply_requests(fake, connect, fault, reason, requests):
    hub, issues = connect(timeout=1 if fault == "hang" else 10), add_issues(fake, 120)
    fake.down = fault
    poll = hub.poll(issues, [500])
    assert reason in poll.trouble
    assert (poll.issues, poll.pulls) == (dict.fromkeys(issues, Unknown(poll.trouble)), {500: Unknown(poll.trouble)})
    assert (poll.retry_at, len(fake.requests)) == (None, requests)


def test_next_poll_after_an_outage_is_whole_and_at_full_size(fake, hub):
    issues = add_issues(fake, 50)
    fake.fail_next(2, 504)
    assert hub.poll(issues, []).trouble
    assert (hub.poll(issues, []).trouble, len(fake.requests)) == (None, 3)


@pytest.mark.parametrize("token", ["wrong-token-12345", "line\nbreak-12345", "snow☃man-12345"])
def test_bad_token_is_in_no_error(connect, token):
    with pytest.raises(UnavailableError) as caught:
        connect(token=token).repo()
    assert "12345" not in "".join(traceback.format_exception(caught.value))
    assert ("gh auth login" in str(caught.value)) == token.startswith("wrong")
    assert redact(f"token {token}") == "token ***"


def test_token_that_github_quotes_is_hidden(fake, hub):
    pull = hub.facts(fake.add_pull("work").number)
    fake.refusals["markPullRequestReadyForReview"] = f"{fake.token} may not"
    with pytest.raises(RefusedError, match=r"^GitHub refused: \*\*\* may not$"):
        hub.mark_ready(pull)


@pytest.mark.parametrize("limit", ["primary_limit", "secondary_limit"])
def test_rate_limit_is_waited_out_without_a_request(fake, hub, monkeypatch, limit):
    issues = add_issues(fake, 1)
    getattr(fake, limit)(300)
    poll = hub.poll(issues, [])
    assert "rate limit" in poll.trouble
    assert poll.retry_at == pytest.approx(time.time() + 300, abs=10)
    with pytest.raises(UnavailableError) as caught:
        hub.repo()
    assert caught.value.retry_at == hub.poll(issues, []).retry_at == poll.retry_at
    assert len(fake.requests) == 1

    monkeypatch.setattr(time, "time", lambda: poll.retry_at + 1)
    assert hub.poll(issues, []).trouble is None


def test_reserve_stops_a_poll_but_not_a_write(fake, hub):
    issues, pull = add_issues(fake, 60), hub.facts(fake.add_pull("work", draft=True).number)
    fake.primary_limit(600, remaining=500)
    fake.requests.clear()
    poll = hub.poll(issues, [])
    assert [isinstance(news, Unknown) for news in poll.issues.values()] == [False] * 50 + [True] * 10
    assert (poll.retry_at, hub.poll(issues, []).retry_at, len(fake.requests)) == (fake.resets_at, fake.resets_at, 1)
    assert "kept for the agents" in poll.trouble
    hub.mark_ready(pull)
    assert not fake.pulls[pull.number].draft


def test_server_without_rate_limits(fake, hub):
    fake.rate_limit = None
    issues = add_issues(fake, 1)
    assert [hub.poll(issues, []).trouble, hub.poll(issues, []).trouble, hub.budget] == [None] * 3


@pytest.mark.parametrize(("fault", "requests"), [(None, 3), (502, 4), (504, 4)])
def test_query_that_is_cut_off_is_halved_and_stays_so(fake, hub, fault, requests):
    issues = add_issues(fake, 50)
    fake.cut_off_above, fake.cut_off_fault = 30, fault
    assert (hub.poll(issues, []).trouble, len(fake.requests)) == (None, requests)
    assert (hub.poll(issues, []).trouble, len(fake.requests)) == (None, requests + 2)


def test_halving_is_bounded(fake, hub):
    fake.cut_off_above = 0
    assert "too long" in hub.poll(add_issues(fake, 500), []).trouble
    assert len(fake.requests) == 5


@pytest.mark.parametrize("fault", [None, 502])
def test_every_large_read_shrinks_when_it_is_cut_off(fake, connect, fault):
    add_issues(fake, 40)
    number = fake.add_pull("work").number
    fake.set_checks(number, Check("unit", "FAILURE"))
    fake.cut_off_above, fake.cut_off_fault = 30, fault
    assert len(connect().list_issues()) == 40
    assert all(connect().read_issues(range(1, 41)).values())
    assert connect().existing_pulls(range(70, 110)) == [number]
    assert connect().details(number).checks
    assert connect().facts(number).ci == "red"


@pytest.mark.parametrize(
    ("status", "headers", "body", "error", "retry_at"),
    [
        (429, {}, "", UnavailableError, 1060),
        (403, {"retry-after": "soon"}, "", UnavailableError, 1060),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1500"}, "{}", UnavailableError, 1500),
        (
            200,
            {},
            '{"errors": [{"type": "UNPROCESSABLE", "message": "submitted too quickly"}]}',
            UnavailableError,
            1060,
        ),
        (403, {}, '{"message": "Resource protected by organization SAML enforcement"}', RefusedError, None),
        (403, {}, "<html>Blocked by proxy</html>", UnavailableError, None),
        (200, {}, "[]", UnavailableError, None),
    ],
)
def test_odd_replies(status, headers, body, error, retry_at):
    with pytest.raises(error) as caught:
        read_reply(status, headers, body, now=1000)
    assert getattr(caught.value, "retry_at", None) == retry_at


def test_calls_at_once_get_their_own_replies(fake, hub):
    add_issues(fake, 30)

    async def read_all():
        return await asyncio.gather(*(hub.adapter.read_issues([number]) for number in range(1, 31)))

    titles = [issue.title for found in hub.run(read_all()) for issue in found.values()]
    assert titles == [f"Issue {number}" for number in range(1, 31)]


def test_importing_the_adapter_leaves_pygithub_out():
    code = "import sys, paneward.core.adapters.github.gateway; print({'github', 'requests'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
