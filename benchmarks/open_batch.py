"""Whether a batch that stays open levels off."""

import psutil

from benchmarks.figures import project_with, show
from tests.project import wait_for

TASKS = 5000
AT_ONCE = 100


def watched_tasks():
    with project_with(0, "ok", "parallel = 4\nworktrees = false") as project:
        (project.root / "tasks").mkdir(exist_ok=True)
        engine, sizes = project.start("run", "--tasks", "tasks", "--watch"), {}
        for first in range(1, TASKS, AT_ONCE):
            names = [str(number) for number in range(first, first + AT_ONCE)]
            for name in names:
                project.task(name)
            last = first + AT_ONCE - 1
            wait_for(lambda last=last: project.output().count("  completed, ") >= last, timeout=300)
            state = project.root / ".workspace/orchestrate/main/batch.state.json"
            sizes[last] = psutil.Process(engine.pid).memory_info().rss / 2**20, state.stat().st_size / 1024
            for name in names:
                (project.root / f"tasks/{name}.md").unlink()
    (memory, state), (memory_later, state_later) = sizes[1000], sizes[TASKS]
    figure = f"{memory:.0f} → {memory_later:.0f} MB; {state:.0f} → {state_later:.0f} KB"
    is_level = memory_later <= 1.2 * memory and state_later <= 2 * state
    show("`--watch`, from 1,000 to 5,000 tasks: memory; state file", figure, "level", is_level)
