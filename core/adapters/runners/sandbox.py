"""Confining a command with bubblewrap: this machine's own programs, with nearly everything read-only."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from paneward.core.adapters.git.confined.git_view import Mount
from paneward.core.adapters.runners.confinement import FRESH, Confinement, layered
from paneward.core.adapters.storage.launch_files import WRAPPER
from paneward.core.model.errors import UnavailableError

_INSTALL = "install it with sudo apt install bubblewrap, or sudo dnf install bubblewrap"


def command(confinement: Confinement, argv: Sequence[str], *, has_terminal: bool) -> tuple[list[str], dict[str, str]]:
    """The command, and the environment to start it in."""
    if sys.platform != "linux":
        raise UnavailableError('the sandbox needs Linux; set runner.kind = "container"')
    if not (program := shutil.which("bwrap", path=confinement.base.get("PATH"))):
        raise UnavailableError(f"the sandbox needs bubblewrap, and bwrap is not on PATH; {_INSTALL}")
    words = [program, "--unshare-user-try", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"]
    words += ["--unshare-net"] * (not confinement.config.network)
    for target, source, is_writable in layered(confinement, _system(confinement)):
        if source == FRESH:
            words += ["--tmpfs", str(target)]
        elif source == Path(os.devnull):  # Only as a device does it read as empty.
            words += ["--dev-bind", os.devnull, str(target)]
        else:
            words += ["--bind" if is_writable else "--ro-bind", str(source), str(target)]
        if target == Path("/"):
            words += ["--dev", "/dev", "--proc", "/proc"]
    for name, value in confinement.paths.items():
        words += ["--setenv", name, value]
    words += ["--unsetenv", "TMUX", "--unsetenv", "TMUX_PANE", "--chdir", str(confinement.cwd), "--"]
    return [*words, *(*WRAPPER, "enter") * has_terminal, *argv], {**confinement.env, "PATH": os.defpath}


def _system(confinement: Confinement) -> list[Mount]:
    """A socket can be used even where it is read-only, so the folders that hold most of them are replaced."""
    base = confinement.base
    fresh = {Path(name).resolve() for name in ("/tmp", "/run", "/var/run", base.get("TMPDIR") or "/tmp")}
    needed = [*base.get("PATH", "").split(os.pathsep), base.get("HOME", ""), "/etc/resolv.conf", "/run/current-system"]
    needed += [sys.prefix, sys.base_prefix, str(Path(WRAPPER[-1]).parents[3])]
    paths = {Path(os.path.normpath(name)) for name in needed if name.startswith(os.sep)}
    kept = [
        path
        for path in paths | {path.resolve() for path in paths}
        if path.exists() and fresh.intersection(path.parents) and path not in fresh
    ]
    outermost = [path for path in kept if not set(kept).intersection(path.parents)]
    return [
        Mount(Path("/"), Path("/")),
        *(Mount(path, FRESH) for path in fresh if path.is_dir()),
        *(Mount(path, path) for path in outermost),
    ]
