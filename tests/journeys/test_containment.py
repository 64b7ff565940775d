"""An exception or a hang in any adapter call of one issue touches that issue alone. Real adapters, in this process."""

import asyncio
import inspect

import pytest

from paneward.core.adapters.storage.lock import AreaLock, Holder
from paneward.core.adapters.storage.workspace import find_area
from paneward.core.engine.engine import Engine
from paneward.core.engine.modes import Mode
from paneward.core.model.issue import Status
from paneward.core.model.selection import Selection
from paneward.core.rules.lifecycle import supervision
from paneward.core.rules.scheduling import schedule
from paneward.core.services import batch_loader
from paneward.core.services.wiring import open_adapters

CALLS = [
    *(
        f"worktrees.{name}"
        for name in ("prepare", "state", "agent_env", "note_files_before", "note_files_made", "obstacle")
    ),
    *(f"worktrees.{name}" for name in ("content", "commit", "push")),
    *(f"runner.{name}" for name in ("is_claimed", "wrap", "exit_code", "call_off", "end", "run")),
    *(f"agents.{name}" for name in ("program", "read")),
    *(f"signals.{name}" for name in ("read", "clear", "pipeline")),
    *(f"terminal.{name}" for name in ("open", "transcript", "close")),
    "forge.open_pull",
]
ON_GITHUB = ("worktrees.push", "forge.open_pull")
SETTINGS = 'merge = "auto"\nparallel = 40\n[verify]\ncommands = ["true"]\n[hooks]\nsetup = "true"'


async def until(condition, what):
    try:
        async with asyncio.timeout(60):
            while not condition():
                await asyncio.sleep(0.05)
    except TimeoutError:
        pytest.fail(f"never happened: {what()}")


async def start(project, selection, **options):
    area = find_area(project.root)
    lock, found = AreaLock(area), await batch_loader.open_batch(area, project.env, selection, batch_loader.Flags())
    assert lock.acquire(Holder())
    await batch_loader.record(area, project.env, found)
    return Engine(
        await open_adapters(area, lock, found.batch, project.env, found.forge), found.batch, Mode(), **options
    )


def sabotage(engine, call, victim, how, fixed):
    """A worker's name ends with its issue, which tells whose call this is."""
    adapter, name = getattr(engine.adapters, call.split(".")[0]), call.split(".")[1]
    real = getattr(adapter, name)
    assert inspect.iscoroutinefunction(real)

    async def broken(*args, **kwargs):
        if asyncio.current_task().get_name().endswith(f" {victim}") and not fixed.is_set():
            if how == "hang":
                await asyncio.Event().wait()
            raise ZeroDivisionError(f"planted in {call}")
        return await real(*args, **kwargs)

    setattr(adapter, name, broken)


@pytest.mark.parametrize("how", ["raise", "hang"])
@pytest.mark.parametrize("on_github", [False, True])
def test_the_others_finish_and_the_victim_recovers(project, hub, monkeypatch, how, on_github):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    victims = {str(number): call for number, call in enumerate(CALLS, 1) if (call in ON_GITHUB) == on_github}
    project.configure(SETTINGS)
    # In Python 3.11, formatting a traceback can break an ast.parse in a thread that imports. The step is tried again.
    project.expect_errors("no answer in time" if how == "hang" else "planted in", "AST constructor recursion depth")
    for name in [*victims, "98", "99"]:
        hub.add_issue(int(name), name, "Depends on #98" * (name == "99"))
        project.task(name, after=[98] * (name == "99"))
        if victims.get(name) in ("runner.exit_code", "agents.read", "signals.pipeline"):
            project.script(name, "gate all; work; ok")
    selection = Selection((*victims, "98", "99"), tasks_dir=None if on_github else str(project.root / "tasks"))

    async def night():
        engine = await start(project, selection, longest_deadline=6 if how == "hang" else 60)
        fixed = asyncio.Event()
        for victim, call in victims.items():
            sabotage(engine, call, victim, how, fixed)
        faults = {}

        def issues():
            faults.update(
                {i.id: i.fault for i in engine.snapshot.batch.tasks if i.fault and "broken" in i.fault.traceback}
            )
            return engine.snapshot.batch.issues

        async with engine.running():
            await until(
                lambda: issues()["99"].status is Status.COMPLETED and set(victims) <= set(faults),
                lambda: set(victims) - set(faults),
            )
            for victim, call in victims.items():
                assert faults[victim].error == (
                    "no answer in time" if how == "hang" else f"ZeroDivisionError: planted in {call}"
                )
                assert ("(test_containment.py:" in str(faults[victim])) == (how != "hang")
                assert issues()[victim].status is not Status.FAILED and issues()[victim].tries.attempt == 1
            assert "in broken" in engine.adapters.store.error_log.read_text()
            fixed.set()
            project.open_gate("all")
            await until(lambda: all(i.is_final and not i.job for i in issues().values()), issues)
        engine.adapters.claims.release()
        assert {issue.status for issue in issues().values()} == {Status.COMPLETED}

    asyncio.run(night())
    assert sorted(row[0] for row in project.launches()) == sorted([*victims, "98", "99"])


@pytest.mark.parametrize("part", ["scheduler", "watcher", "rule", "listener", "listing"])
def test_a_shared_part_that_raises_is_logged_and_starts_again(project, monkeypatch, part):
    project.task("1", "gate; work; ok"), project.task("2", after=[1])
    project.expect_errors("ZeroDivisionError")

    async def night():
        engine = await start(project, Selection(tasks_dir=str(project.root / "tasks")))
        owner, name = {
            "scheduler": (schedule, "advance"),
            "watcher": (engine.adapters.watcher, "watch"),
            "rule": (supervision, "observe"),
            "listener": (night, "listener"),
            "listing": (engine.adapters.terminal, "observe"),
        }[part]
        night.listener = lambda: None
        engine.subscribe(lambda: night.listener())
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, lambda *_, **__: 1 / 0)
            async with engine.running():
                await until(
                    lambda: any("ZeroDivisionError" in event.text for event in engine.snapshot.events), lambda: part
                )
                patch.undo()
                project.open_gate(1)
                await until(lambda: engine.is_finished, lambda: engine.snapshot)
        engine.adapters.claims.release()
        assert "1 / 0" in engine.adapters.store.error_log.read_text()

    asyncio.run(night())
    assert project.statuses() == {"1": "completed", "2": "completed"}
