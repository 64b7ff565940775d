"""Task files and signal files, as people and agents write them."""

import asyncio
import json
import os
import random
from collections import Counter

import pytest

from paneward.core.adapters.storage import state_format
from paneward.core.adapters.storage.signals import SignalFiles
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area, load_config
from paneward.core.adapters.tasks import task_files
from paneward.core.config import Config
from paneward.core.model.errors import UserError

TASK = "---\ntitle: Add login\nstatus: FUTURE\ndepends_on: [3, setup]\n---\n# Heading\n"


def read(tmp_path, data):
    (tmp_path / "1.md").write_bytes(data if isinstance(data, bytes) else data.encode())
    task = task_files.read("1", tmp_path / "1.md")
    return task.title, task.status, task.depends_on


@pytest.mark.parametrize(
    "data",
    [
        TASK,
        "\ufeff" + TASK,
        TASK.replace("\n", "\r\n"),
        TASK.replace("\n", "\r"),
        "\n\n" + TASK.replace("\n", "  \n"),
        TASK.replace("[3, setup]", "3, setup"),
        TASK.replace(" [3, setup]", "\n  - 3 # the schema\n  - setup"),
        TASK.replace("depends_on", "Depends-On"),
        TASK.replace(": ", ":\xa0"),
        TASK.replace("title: Add login\n", "").replace("Heading", "Add login"),
    ],
)
def test_each_ordinary_form_is_the_same_task(tmp_path, data):
    assert read(tmp_path, data) == ("Add login", "FUTURE", ("3", "setup"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TASK.encode("utf-16"), "not UTF-8"),
        (TASK.encode("utf-16-le"), "not UTF-8"),
        (TASK.replace("login", "café").encode("cp1252"), r"not UTF-8 text \(line 2\)"),
        (TASK.replace("[3, setup]", "#3"), "takes #3 for a comment"),
        (TASK.replace("[3, setup]", "2, #3"), "takes #3 for a comment"),
        (TASK.replace(" [3, setup]", "\n- 2\n- #3"), "takes #3 for a comment"),
        (TASK.replace("[3, setup]", "{a: b}"), "must list ids"),
        (TASK.replace("Add login", "Fix: login"), "line 2"),
    ],
)
def test_an_ambiguous_task_names_its_cause(tmp_path, data, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, data)


def test_ids(tmp_path):
    for name in ("10-ten.md", "2 two.MD", "007.md", "2fa.md", "goal/GOAL.md", "README.md", ".x.md", "a.txt", "b/c.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(task_files.find(tmp_path)[0].values()) == ["2", "007", "10", "2fa", "goal"]


def test_too_many_tasks_are_refused(tmp_path):
    for number in range(5001):
        (tmp_path / f"{number}.md").touch()
    with pytest.raises(UserError, match="5,000"):
        task_files.find(tmp_path)


def test_a_config_saved_on_windows(tmp_path):
    (tmp_path / "paneward.toml").write_bytes(b"\xef\xbb\xbfparallel = 5\r\n")
    assert load_config(tmp_path).parallel == 5


@pytest.fixture
def signals(tmp_path):
    area = Area(tmp_path, "main", Config())
    area.signals.mkdir(parents=True)
    return SignalFiles(area)


def test_only_ok_is_ok_whatever_the_bytes(signals):
    rng, path = random.Random(5), signals.area.signal_file("1")
    for _ in range(300):
        space = ["".join(rng.choices(" \t\r\n", k=rng.randrange(3))).encode() for _ in range(2)]
        word = rng.choice([b"ok", b"OK", b"oK", b"ok" + rng.randbytes(2) + b"!", rng.randbytes(9)])
        path.write_bytes(rng.choice([b"", b"\xef\xbb\xbf"]) + space[0] + word + space[1])
        assert (asyncio.run(signals.read("1")).text.strip().lower() == "ok") == (len(word) == 2)


def test_a_huge_signal_is_a_short_failure_and_a_pipe_does_not_block(signals):
    path = signals.area.signal_file("1")
    path.write_text("ok" + " " * 70_000)
    assert asyncio.run(signals.read("1")).text.startswith("the signal file is larger than 64 KB")
    path.unlink()
    os.mkfifo(path)
    with pytest.raises(OSError, match="not a regular file"):
        asyncio.run(signals.read("1"))
    asyncio.run(signals.clear("1"))
    assert not path.exists()


def test_a_newer_signal_is_not_cleared_with_the_one_that_was_recorded(signals):
    path = signals.area.signal_file("1")
    path.write_text("ok")
    recorded = asyncio.run(signals.read("1"))
    path.write_text("no, wait")
    asyncio.run(signals.clear("1", only=recorded.stamp))
    assert path.read_text() == "no, wait"


def test_a_state_file_of_schema_version_1_opens_whole(signals, request):
    stored = (request.config.rootpath / "tests" / "data" / "state-v1.json").read_bytes()
    signals.area.state_file.write_bytes(stored)
    batch = FileStore(signals.area).load()
    old, new = (json.loads(data)["paneward"] for data in (stored, state_format.encode(batch, 0)))
    assert new.pop("forge")["name"] == "GitHub"  # The only one that there was.
    assert new | {"issues": {}} == old | {"issues": {}}
    for name, issue in old["issues"].items():
        assert batch.issues[name].phase == issue.pop("phase", None)
        issue["holds"] = [mark.removeprefix("merged ") for mark in issue.get("holds", {}).values()]
        assert Counter(values_in(issue)) <= Counter(values_in(new["issues"][name]))
    assert {issue.status for issue in batch.tasks} == {"blocked", "pending", "dispatched", "completed", "failed"}


def values_in(stored):
    inner = stored.values() if isinstance(stored, dict) else stored if isinstance(stored, list) else None
    return [stored] if inner is None else [value for each in inner for value in values_in(each)]


def test_the_file_of_an_older_version_is_kept_when_it_is_replaced(signals, request):
    stored = (request.config.rootpath / "tests" / "data" / "state-v1.json").read_bytes()
    signals.area.state_file.write_bytes(stored)
    batch = FileStore(signals.area).load()
    for _ in range(2):
        FileStore(signals.area).write(batch)
    assert signals.area.state_file.with_name("batch.state.v1.json").read_bytes() == stored
    assert FileStore(signals.area).load() == batch


def test_a_review_of_version_1_becomes_a_review(signals, request):
    stored = json.loads((request.config.rootpath / "tests" / "data" / "state-v1.json").read_bytes())
    review = {"id": "review-40", "title": "", "role": "review", "status": "completed", "head": "h", "phase": "parked"}
    stored["paneward"]["issues"]["review-40"] = review | {"note": "Review it"}
    batch = state_format.decode(json.dumps(stored).encode(), "main", 0)
    found = batch.reviews["review-40"]
    assert (found.pull, found.head, found.phase, found.session.note) == (40, "h", "parked", "Review it")
    assert "review-40" not in batch.issues
