"""Confining a command with bubblewrap: this machine's own programs, with nearly everything read-only."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from paneward.core.adapters.git.confined.git_view import Mount
from paneward.core.adapters.runners.confinement import FRESH, Confinement, can_be_reached, layered
from paneward.core.adapters.storage.launch_files import WRAPPER
from paneward.core.adapters.system.files import read_end
from paneward.core.model.errors import UnavailableError

APPARMOR_RESTRICTS = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_INSTALL = "install it with sudo apt install bubblewrap, or sudo dnf install bubblewrap"


def command(confinement: Confinement, argv: Sequence[str], *, has_terminal: bool) -> tuple[list[str], dict[str, str]]:
    """The command, and the environment to start it in."""
    if sys.platform != "linux":
        raise UnavailableError('the sandbox needs Linux; set runner.kind = "container"')
    if not (program := shutil.which("bwrap", path=confinement.base.get("PATH"))):
        raise UnavailableError(f"the sandbox needs bubblewrap, and bwrap is not on PATH; {_INSTALL}")
    words = [program, "--unshare-user-try", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"]
    if not confinement.config.network:
        words.append("--unshare-net")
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
    if has_terminal:
        words += [*WRAPPER, "enter"]
    return [*words, *argv], {**confinement.env, "PATH": os.defpath}


def advice() -> str:
    """What to do if bubblewrap does not start."""
    if read_end(APPARMOR_RESTRICTS, 10).strip() != "1":
        return "it needs a system that lets users make namespaces: see docs/reference/runners.md"
    profile = "abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }"
    return (
        "AppArmor keeps bubblewrap from making user namespaces, as on Ubuntu 24.04. To allow it, run: "
        f"echo '{profile}' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap"
    )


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
        if can_be_reached(path) and fresh.intersection(path.parents) and path not in fresh
    ]
    outermost = [path for path in kept if not set(kept).intersection(path.parents)]
    return [
        Mount(Path("/"), Path("/")),
        *(Mount(path, FRESH) for path in fresh if path.is_dir()),
        *(Mount(path, path) for path in outermost),
    ]
