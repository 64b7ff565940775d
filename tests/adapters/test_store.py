"""What an area keeps, and what keeps it safe."""

import asyncio
import fcntl
import random
import subprocess

import pytest

from paneward.core.adapters.storage import kept_config
from paneward.core.adapters.storage.inbox import FileInbox
from paneward.core.adapters.storage.lock import AreaLock, Holder
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area, find_area
from paneward.core.adapters.system import files
from paneward.core.config import Config
from paneward.core.model.event import Event, EventKind
from paneward.core.model.issue import Issue, Status, Task
from paneward.core.services.areas import open_area
from tests.rules.scene import Scene


@pytest.fixture
def area(tmp_path):
    return Area(tmp_path, "main", Config())


@pytest.mark.parametrize("damage", [b"", b"\0" * 99, b"[]", b"{}", b'{"schemaVersion": 2}', b"\xff{", b"[" * 9999])
def test_a_state_file_that_is_damaged_under_its_writer_is_set_aside(area, damage):
    store, batch = FileStore(area), Scene().batch
    store.write(batch.but(paused="an earlier step")), store.write(batch)
    area.state_file.write_bytes(damage)
    assert FileStore(area).load() == batch
    store.write(batch), store.write(batch)
    assert [path.read_bytes() for path in area.signals.glob("*damaged*")] == [damage]
    assert ["was damaged" in event.text for event in store.events()] == [True]
    assert store.load() == batch and not store.warning


def test_a_state_file_that_was_moved_away_does_not_come_back(area):
    FileStore(area).write(Scene().batch)
    area.state_file.unlink()
    assert FileStore(area).restore() == "" and FileStore(area).load() is None


def test_a_retired_task_is_read_again_only_when_its_record_has_changed(area):
    reader, writer = FileStore(area), FileStore(area)
    assert reader.retired_tasks() == {}
    writer.retire(Issue(id="1", task=Task("Basket"))), writer.retire(Issue(id="2", task=Task("Pay")))
    writer.keep_texts({"3": "Not finished"})
    before = reader.retired_tasks()
    writer.retire(Issue(id="2", task=Task("Pay by card")))
    after = reader.retired_tasks()
    assert after == {"1": Task("Basket"), "2": Task("Pay by card")} and after["1"] is before["1"]


def test_the_history_of_some_subjects_is_theirs_alone(area, monkeypatch):
    monkeypatch.setattr(files, "MEGABYTE", 500)  # So that lines straddle blocks.
    rng, names = random.Random(3), ["1", "12", "a.c", "abc", 'q"\\', "店", "pr-1", None]
    events = [Event(at, EventKind.INFO, '"subject":"1"' * rng.randrange(3), rng.choice(names)) for at in range(300)]
    store = FileStore(area)
    store.log(events), files.append(store.events_file, '{"at":1,"subject":"1"')
    for wanted in (["1", "pr-1"], ["a.c"], ['q"\\', "店"]):
        assert asyncio.run(store.history(wanted)) == [event for event in events if event.subject in wanted]
    assert asyncio.run(store.history()) == events


def test_an_inbox_that_is_not_there_yet_is_empty(area):
    assert FileInbox(area).take() == []


def test_the_lock_of_version_0_1_keeps_an_engine_out_and_is_taken(area):
    (area.root / ".git").mkdir(), area.home.mkdir(parents=True)
    lock = AreaLock(area)
    with (area.home / "lock").open("w") as old:
        fcntl.flock(old, fcntl.LOCK_EX)
        old.write('{"pid": 7}'), old.flush()
        assert not lock.acquire(Holder()) and lock.holder().pid == 7
    assert lock.holder() is None and lock.acquire(Holder())
    with (area.home / "lock").open() as old, pytest.raises(BlockingIOError):
        fcntl.flock(old, fcntl.LOCK_EX | fcntl.LOCK_NB)
    lock.release()


@pytest.mark.parametrize("root", [".", "inner"])
def test_git_clean_spares_the_workspace_with_a_tracked_file_in_it_or_from_an_outer_repo(project, root):
    area = Area(project.root / root, "main", Config())
    project.write(".workspace/notes.md", "mine"), project.git("add", ".")
    lock = AreaLock(area)
    assert lock.acquire(Holder())
    lock.release()
    kept = [area.state_file, area.signal_file("1"), area.pipelines / "issue-1.state.json", area.inbox / "1.command"]
    for path in kept:
        files.append(path, "x")
    if root == "inner":
        project.git("add", "--all")
    project.git("clean", "-fdx")
    assert all(path.exists() for path in kept)
    assert find_area(area.signals).root == area.root
    assert subprocess.run(["git", "add", "."], cwd=area.signals, capture_output=True).returncode


@pytest.mark.parametrize(
    ("status", "new_batch", "parallel"),
    [(Status.PENDING, False, 7), (Status.PENDING, True, 7), (Status.COMPLETED, False, 7), (Status.COMPLETED, True, 3)],
)
def test_settings_that_are_gone_hold_for_their_batch_only(project, status, new_batch, parallel):
    project.configure("parallel = 7")
    area, batch = find_area(project.root), Scene(parallel=0).batch
    kept_config.keep(area), FileStore(area).write(batch.but(issues={"1": batch.issues["1"].but(status=status)}))
    (project.root / "paneward.toml").unlink()
    found, warning = open_area(project.root, None, new_batch=new_batch, any_config=False)
    assert found.config.parallel == parallel and bool(warning) == (parallel == 7)
