"""Too little memory, through the real command."""

import sys

from tests.project import wait_for

WITH_FREE_FROM_A_FILE = """\
import os, pathlib, runpy
from paneward.core.adapters.runners import memory
memory.free = lambda: int(pathlib.Path(os.environ["TRACE"], "free").read_text() or 0)
runpy.run_module("paneward.tui", run_name="__main__")
"""


def test_a_second_agent_waits_for_memory_and_says_so(project):
    project.command = [sys.executable, "-c", WITH_FREE_FROM_A_FILE]
    (project.trace / "free").write_text("1")
    project.task("1", "hang"), project.task("2")
    project.start()
    project.wait_running(1)
    wait_for(lambda: project.issues()["2"]["waitsFor"], project.output)
    assert "waits for memory (an agent needs about 400 MB)" in project.run("status").stdout
    assert not project.launches("2")
    (project.trace / "free").write_text(str(2**32))
    project.wait(2, status="completed", waitsFor=None)
