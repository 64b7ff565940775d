"""Running an earlier release from this clone's history, with the checkout's Python and dependencies."""

import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[1]
SCRIPT = "from paneward.tui.cli.main import main\nmain()\n"


def unpack(commit, folder):
    """Returns its command. Python looks beside a script first, so that finds the release and not the checkout."""
    (package := folder / "paneward").mkdir(parents=True)
    archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", commit, "core", "tui"])
    subprocess.run(["tar", "-x", "-C", package], input=archive, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", package], check=True)
    (folder / "run.py").write_text(SCRIPT)
    return [sys.executable, str(folder / "run.py")]
