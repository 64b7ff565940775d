"""What a long event log costs the pane."""

import asyncio
import statistics
import time

from benchmarks.figures import project_with, show
from paneward.core.adapters.storage.lock import AreaLock
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import find_area
from paneward.core.engine.engine import Engine
from paneward.core.engine.modes import Mode
from paneward.core.model.event import Event, EventKind
from paneward.core.model.selection import Selection
from paneward.core.services import batch_loader
from paneward.core.services.wiring import open_adapters

EVENTS, ISSUES = 75_000, 50


def detail():
    with project_with(ISSUES, "hang") as project:
        held, whole = (statistics.median(each) * 1000 for each in zip(*asyncio.run(_read(project)), strict=True))
    figure = f"{held:.1f} ms on the event loop, {whole:.0f} ms in all"
    show(f"One issue's detail, at {EVENTS:,} events", figure, "≤ 5 ms on the loop", held <= 5)


async def _read(project):
    """For each of 20 readings: the CPU time of the event loop's thread, and the time that passed."""
    area, selection = find_area(project.root), Selection(tasks_dir=str(project.root / "tasks"))
    loaded = await batch_loader.open_batch(area, project.env, selection, batch_loader.Flags())
    await batch_loader.record(area, project.env, loaded)
    text = "session resumed (reminder) in pane %12"
    FileStore(area).log(Event(time.time(), EventKind.INFO, text, str(n % ISSUES + 1)) for n in range(EVENTS))
    engine = Engine(await open_adapters(area, AreaLock(area), loaded.batch, project.env, None), loaded.batch, Mode())
    samples = []
    for _ in range(20):
        cpu, began = time.thread_time(), time.perf_counter()
        found = await engine.detail("1")
        samples.append((time.thread_time() - cpu, time.perf_counter() - began))
        assert len(found.history) == EVENTS // ISSUES
    return samples
