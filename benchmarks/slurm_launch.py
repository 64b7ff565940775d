"""`python -m benchmarks.slurm_launch`: what Slurm adds to a launch, on the tests' idle cluster of two nodes."""

import asyncio
import os
import statistics
import tempfile
import time

from benchmarks.figures import show
from paneward.core.adapters.runners.local import LocalRunner
from paneward.core.adapters.runners.slurm import SlurmRunner
from paneward.core.adapters.storage.workspace import Area
from paneward.core.model.outcomes import Program
from paneward.core.parsing.config_file import parse_config
from tests.project import Project, wait_for
from tests.real import isolation
from tests.real.slurm import Cluster

LAUNCHES = 20


async def _median_ms(project, runner, name):
    """The median time from the call of the runner to the agent's first instruction, in a real tmux window."""
    times = []
    for number in range(LAUNCHES):
        token = f"{name}-{number}"
        stamp = project.trace / token
        agent = Program(("sh", "-c", 'date +%s.%N > "$0"; sleep 60', str(stamp)), str(project.root), project.env)
        await asyncio.sleep(1)  # So that no launch is served by the last one's listing.
        began = time.time()
        project.tmux("new-window", "-d", *await runner.wrap(token, agent))
        times.append(float(wait_for(lambda stamp=stamp: stamp.exists() and stamp.read_text())) - began)
        await runner.end(token)
    return statistics.median(times) * 1000


def launch():
    with tempfile.TemporaryDirectory() as top, Cluster() as cluster:
        os.environ["XDG_STATE_HOME"] = top
        project = Project(top)
        try:
            project.env |= cluster.env
            project.tmux("new-session", "-d")
            area = Area(project.root, "main", parse_config(cluster.toml))
            local = asyncio.run(_median_ms(project, LocalRunner(area), "local"))
            slurm = asyncio.run(_median_ms(project, SlurmRunner(area, project.env), "slurm"))
        finally:
            project.close()
    show("Slurm adds to a launch", f"{slurm - local:.0f} ms (medians of {LAUNCHES}: {slurm:.0f} and {local:.0f} ms)")


if __name__ == "__main__":
    isolation.isolate()
    launch()
