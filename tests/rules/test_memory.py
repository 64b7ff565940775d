"""How many agents start on the memory that is free."""

import pytest

from paneward.core.model.commands import Skip
from paneward.core.model.memory import Memory, Room
from paneward.core.model.observation import Placement
from paneward.core.parsing.config_file import parse_config
from paneward.core.rules.scheduling import cluster_jobs, memory, schedule
from paneward.core.rules.scheduling.memory import MEGABYTE as MB
from paneward.core.rules.transaction import Transaction
from tests.rules.scene import Scene


def advance(scene, room, parallel=6):
    tx = Transaction(scene.batch.but(parallel=parallel), scene.config, scene.now)
    schedule.advance(tx, room=room)
    scene.batch, scene.events = tx.batch, tx.events
    return [sum(map(bool, column)) for column in zip(*((w.has_slot, w.waits_for) for w in tx.batch.tasks), strict=True)]


def scene_with(running, free):
    """`running` has (seconds, megabytes) for each agent. Eight issues have six slots."""
    scene = Scene(graph=dict.fromkeys("12345678", ""), parallel=len(running))
    agents = dict(zip((work.run.token for work in scene.batch.tasks if work.run), running, strict=True))
    reading = Memory(free * MB, {token: used * MB for token, (_, used) in agents.items()})
    return scene, memory.learn(None, reading, {token: age for token, (age, _) in agents.items()})


@pytest.mark.parametrize(
    ("running", "free", "with_slot", "refused"),
    [
        ([], 0, 1, 5),  # One always runs.
        ([], 1300, 3, 3),  # By the first guess.
        ([], 99_000, 6, 0),
        ([(60, 1000)], 999, 1, 5),
        ([(60, 1000)], 1000, 2, 4),
        ([(60, 1000)], 2999, 3, 3),
        ([(60, 50)], 260, 6, 0),  # What was measured replaces the guess.
        ([(60, 1500), (60, 500)], 1000, 3, 3),
        ([(60, 1000), (2, 100)], 1899, 2, 4),  # The young one will take 900 more.
        ([(60, 1000), (2, 100)], 1900, 3, 3),
        ([(2, 10)], 500, 1, 5),  # It has not shown that agents are small,
        ([(2, 2000)], 1999, 1, 5),  # but can show that they are large.
        ([(60, 0)], 399, 1, 5),  # Nor has one whose processes cannot be seen.
    ],
)
def test_how_many_start(running, free, with_slot, refused):
    scene, room = scene_with(running, free)
    assert advance(scene, room) == [with_slot, refused]
    assert advance(scene, room) == [with_slot, refused]  # The same memory is not given out twice.
    assert not scene.events


@pytest.mark.parametrize(
    ("room", "parallel", "expected"), [(Room(Memory(99_000 * MB)), 6, [6, 0]), (None, 6, [6, 0]), (None, 1, [1, 0])]
)
def test_the_row_says_why_until_that_is_over(room, parallel, expected):
    scene, short = scene_with([(60, 1300)], 100)
    advance(scene, short)
    assert scene.batch.issues["2"].waits_for.text == "memory (an agent needs about 1.3 GB)"
    assert [event.text for event in scene.events] == [
        "no further agent starts until there is memory (an agent needs about 1.3 GB)"
    ]
    assert advance(scene, room, parallel) == expected


def test_a_crashed_agent_is_not_the_one_that_always_runs():
    scene, room = scene_with([(60, 1000)], 0)
    scene.config = parse_config("alerts.auto_retries = 0")
    assert scene.see(pane=None) == "working crash!"
    assert advance(scene, room)[0] == 1 and not scene.batch.tasks[0].has_slot


def test_a_skipped_issue_no_longer_waits_for_a_node():
    scene = Scene()
    scene.apply(lambda tx: cluster_jobs.note_waits(tx, {tx.batch.issues["1"].run.token: Placement("a node")}))
    assert scene.batch.issues["1"].waits_for.text == "a node"
    scene.ask(Skip(subject="1"))
    assert scene.batch.issues["1"].waits_for is None


def test_a_wait_is_saved_at_once_and_only_when_it_changes():
    scene = Scene()
    batch, token = scene.batch, scene.batch.issues["1"].run.token
    for waits_for, is_urgent in (("a node", True), ("a node", False), ("", True)):
        tx = Transaction(batch, scene.config, scene.now)
        cluster_jobs.note_waits(tx, {token: Placement(waits_for)})
        assert tx.moved == is_urgent
        batch = tx.batch


def test_peaks_count_and_old_agents_are_forgotten():
    room = None
    for used in (100, 900, 200):
        room = memory.learn(room, Memory(0, {"first": used}), {"first": 60})
    assert memory.need(room.peaks) == 900
    for number in range(memory.REMEMBERED + 1):
        room = memory.learn(room, Memory(0, {str(number): 50}), {str(number): 60})
    assert memory.need(room.peaks) == 50


def test_a_wait_for_a_node_never_counts_towards_a_stall_even_if_no_engine_saw_it():
    scene = Scene()
    assert scene.see(5000, placement=Placement(waits_for="a node")) == "working"
    placed = Placement(started_at=scene.now + 5000)
    assert scene.see(5599, placement=placed) == "working"
    assert scene.see(1, placement=placed) == "working stall!"


def test_only_this_batch_s_unwanted_jobs_are_strays():
    batch = Scene().batch
    token = batch.issues["1"].run.token
    assert cluster_jobs.strays(batch, [token, f"{token}0", "n-77.0", "doctor-1.0"]) == [f"{token}0", "n-77.0"]
