"""What each runner adds to a launch. Run .ci/real-runners first, with PANEWARD_REAL_TOOLS set."""

import asyncio
import statistics
import subprocess
import tempfile
import time

from benchmarks.figures import show
from paneward.core.adapters.runners.choice import open_runner
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.outcomes import Program
from paneward.core.parsing.config_file import parse_config
from tests.project import Project
from tests.real.runners import TABLES, podman_env

ROUNDS = 15


async def _times(project):
    """Time each runner's launches. They take turns, so that a busy machine slows them alike."""
    env, times, runners = project.env | podman_env(), {kind: [] for kind in TABLES}, {}
    for kind, table in TABLES.items():
        runners[kind] = open_runner(Area(project.root, "main", parse_config(table)), env)
        project.git("worktree", "add", "-q", project.root / ".workspace/worktrees/main" / kind)
    for number in range(ROUNDS + 1):
        for kind, runner in runners.items():
            folder, token = str(runner.area.worktrees / kind), f"{kind}-{number}"
            program = Program(("/bin/sh", "-c", "true"), folder, env | {"PANEWARD_ISSUE": kind})
            began = time.perf_counter()
            command = await runner.wrap(token, program)
            subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
            times[kind].append(1000 * (time.perf_counter() - began))
            await runner.end(token)
    return {kind: each[1:] for kind, each in times.items()}


def launches():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as top:
        project = Project(top)
        try:
            times = asyncio.run(_times(project))
        finally:
            project.close()
    show("A local launch", f"{statistics.median(times['local']):.0f} ms")
    for kind, target in (("sandbox", 100), ("container", None)):
        added = statistics.median(own - local for own, local in zip(times[kind], times["local"], strict=True))
        show(f"What the {kind} adds", f"{added:.0f} ms", f"{target} ms" if target else "", target and added <= target)


if __name__ == "__main__":
    launches()
