"""A worktree's own venv on top of the user's, for a user's venv that has the repo as an editable install.

It sees all of the user's packages. Unlike PYTHONPATH, which a check may replace, it always turns imports to the
worktree; and what is installed into it leaves the user's venv as it is.
"""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from paneward.core.adapters.system.files import MEGABYTE, read_start, write_atomically

_PTH = """\
import site; site.addsitedir({site!r})
import sys; {folder!r} in sys.path or any(type(each).__name__ == "WorktreeFinder" for each in sys.meta_path) or \
exec(open({script!r}, "rb").read(), dict(__name__="sitecustomize", __file__={script!r}))
"""


def leads_into(venv: Path, checkouts: Sequence[Path]) -> bool:
    """Whether the venv has an editable install from within one of these checkouts."""
    patterns = ("*.pth", "__editable__*.py", "_editable*.py", "*.egg-link")
    files = (path for pattern in patterns for path in venv.glob(f"lib/*/site-packages/{pattern}"))
    contents = (read_start(path, MEGABYTE)[0] for path in files if path.is_file())
    return any(os.fsencode(checkout) in content for content in contents for checkout in checkouts)


def make(venv: Path, folder: Path) -> Path:
    """Make or complete the overlay within the folder that holds the worktree's sitecustomize.py."""
    own = folder / "venv"
    (own / "bin").mkdir(parents=True, exist_ok=True)
    for path in (venv / "bin").iterdir():
        if not os.path.lexists(target := own / "bin" / path.name) and path.is_file():
            _stand_in(path, target)
    if not (own / "pyvenv.cfg").exists():
        for site in venv.glob("lib/*/site-packages"):
            text = _PTH.format(site=str(site), folder=str(folder), script=str(folder / "sitecustomize.py"))
            write_atomically(own / site.relative_to(venv) / "~paneward.pth", text.encode("ascii", "backslashreplace"))
        for name, target in {"lib64": own / "lib", "share": venv / "share", "etc": venv / "etc"}.items():
            if target.is_dir() and not os.path.lexists(own / name):
                (own / name).symlink_to(target)
        write_atomically(own / "pyvenv.cfg", (venv / "pyvenv.cfg").read_bytes())
    return own


def _stand_in(program: Path, target: Path) -> None:
    """Any other program is found further on in PATH."""
    if re.fullmatch(r"(?:python|pypy)[\d.]*t?", program.name):
        target.symlink_to(program.resolve())
    elif os.access(program, os.X_OK) and re.match(
        rb"#!(?:.*|/bin/sh\n'''exec'.*)/python", read_start(program, 1000)[0]
    ):
        command = shlex.join([str(target.with_name("python")), str(program)])
        write_atomically(target, os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'))
        target.chmod(0o700)
