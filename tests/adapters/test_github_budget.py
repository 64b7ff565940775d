"""The largest batch stays within GitHub's points, which the fake charges by the documented formula."""

from paneward.core.adapters.github.poll import RESERVE
from paneward.core.config import Config
from paneward.core.engine.observers.poll_schedule import PollSchedule
from paneward.core.model.batch import MAX_ISSUES, Outside
from paneward.core.model.issue import Status
from paneward.core.model.pull_request import Situation
from paneward.core.rules.pulls.classifier import standing
from tests.builders import make_issue
from tests.fakes.github import fixtures
from tests.pulls.samples import NOW, Bench, completed

fake, connect, hub = fixtures.fake, fixtures.connect, fixtures.hub

RUNNING, FINISHED = 50, 1000
POLLS_AN_HOUR = int(3600 / Config().poll)


def largest_batch():
    """50 agents run, 1,000 pull requests wait for a person, and the rest waits, partly for 1,000 outside issues."""
    batch = Bench("", *(completed(number) for number in range(10_001, 10_001 + FINISHED))).batch
    waiting = [Status.PENDING, Status.BLOCKED] * MAX_ISSUES
    statuses = [*[Status.DISPATCHED] * RUNNING, *waiting][: MAX_ISSUES - FINISHED]
    issues = {str(n): make_issue(str(n), "An issue", status=status) for n, status in enumerate(statuses, 1)}
    return batch.but(
        issues=issues | batch.issues,
        pulls={
            number: pull.but(standing=standing(Situation.READY, "ok", batch.forge))
            for number, pull in batch.pulls.items()
        },
        outside={str(number): Outside() for number in range(20_000, 21_000)},
    )


def due(schedule, batch):
    return schedule.issues(batch, batch.tasks, NOW), schedule.pulls(batch, batch.pulls)


def test_an_hour_of_the_largest_batch_fits_the_budget(fake, hub):
    batch, schedule = largest_batch(), PollSchedule()

    def cost(refs, pulls):
        fake.requests.clear()
        hub.poll({ref: "branch" if int(ref) <= RUNNING else None for ref in refs}, pulls)
        return sum(request.points for request in fake.requests)

    refs, pulls = due(schedule, batch)
    first_poll = cost(refs[:50], []) * len(refs) / 50 + cost([], pulls[:50]) * len(pulls) / 50
    later_poll = cost(*due(schedule, batch))
    dispatches = cost(["1"], []) * RUNNING * 12  # Each agent takes a new issue every five minutes.
    assert (first_poll, later_poll) == (180, 13)
    assert first_poll + later_poll * POLLS_AN_HOUR + dispatches < 5000 * (1 - RESERVE) < first_poll * POLLS_AN_HOUR


def test_what_runs_is_read_at_each_poll_and_what_waits_gets_its_turn():
    batch, schedule = largest_batch(), PollSchedule()
    everything = due(schedule, batch)
    assert [len(each) for each in everything] == [MAX_ISSUES - FINISHED + len(batch.outside), FINISHED]
    polls = [due(schedule, batch) for _ in range(40)]
    assert all({str(number) for number in range(1, RUNNING + 1)} <= set(refs) for refs, _ in polls)
    assert {ref for refs, _ in polls for ref in refs} == set(everything[0])
    assert {number for _, pulls in polls[:10] for number in pulls} == set(everything[1])
