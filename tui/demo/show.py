"""`paneward demo`: the real command on a throw-away repo, and nothing left afterwards."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import find_area, main_checkout
from paneward.core.model.batch import Batch
from paneward.core.model.commands import Stop
from paneward.core.model.flag import FlagKind
from paneward.core.model.issue import Status
from paneward.core.services import client
from paneward.tui.demo import shop

_ENDINGS = (signal.SIGHUP, signal.SIGTERM, signal.SIGINT)


def run_demo(*, headless: bool) -> int:
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory(prefix="paneward-demo-") as top:
        folder = Path(top).resolve() / "demo · scripted agents"
        main_checkout(Path(top))  # Says so if git is missing.
        shop.build(folder, is_watched=not headless)
        click.echo(
            "Scripted agents: no model runs. On purpose, task 3 is half done, 4 stalls, 5 crashes, 6 fails, "
            "8 stops early, 9 and 10 break each other, and 11 changes what a test expects."
        )
        command = [sys.executable, "-P", "-m", "paneward.tui", "run", "--tasks", "tasks"]
        child = subprocess.Popen([*command, "--headless"] if headless else command, cwd=folder)
        for number in _ENDINGS:
            signal.signal(number, lambda *_: child.terminate())
        code = child.wait()
        area = find_area(folder)
        if (batch := FileStore(area).load()) is None:
            return code
        client.send(area, os.environ, Stop())
    with contextlib.suppress(OSError):
        click.echo("The demo is over: its agents have ended and its repo is deleted. For your own: `paneward init`.")
    return int(not _went_as_scripted(batch)) if headless else code


def _went_as_scripted(batch: Batch) -> bool:
    """One task is to fail, so that is no failure of the demo. What is built on it waits, as does the flagged one."""
    unmerged = {issue.id for issue in batch.tasks if not issue.merged}
    return (
        all((issue.status is Status.COMPLETED) != (issue.id == shop.FAILS) for issue in batch.tasks)
        and unmerged == {shop.FAILS, shop.BUILT_ON_IT, shop.FLAGGED}
        and [flag.kind for flag in batch.issues[shop.FLAGGED].branch.flags] == [FlagKind.OLD_TESTS]
    )
