"""What a confined command can see and write. The sandbox and the container both carry out this one description."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from paneward.core.adapters.git.confined.git_view import GitView, Mount
from paneward.core.adapters.runners import variables
from paneward.core.config import RunnerConfig
from paneward.core.model.errors import UnavailableError
from paneward.core.model.record import Record

CREDENTIALS = (
    *("~/.ssh", "~/.gnupg", "~/.netrc", "~/.git-credentials", "~/.git-credential-cache", "~/.docker", "~/.kube"),
    *("$XDG_CONFIG_HOME/gh", "$XDG_CONFIG_HOME/hub", "$XDG_CONFIG_HOME/git/credentials", "$GH_CONFIG_DIR"),
    *("~/.config/gh", "$XDG_CACHE_HOME/git/credential", "$XDG_DATA_HOME/keyrings", "$XDG_RUNTIME_DIR"),
)
SETTINGS = {
    "claude": ("$CLAUDE_CONFIG_DIR", "~/.claude", "~/.claude.json"),
    "codex": ("$CODEX_HOME", "~/.codex"),
    "gemini": ("$GEMINI_CLI_HOME/.gemini", "~/.gemini"),
    "copilot": ("$COPILOT_HOME", "~/.copilot"),
    "opencode": ("$XDG_CONFIG_HOME/opencode", "$XDG_DATA_HOME/opencode", "$XDG_STATE_HOME/opencode"),
    "aider": ("~/.aider",),
}
"""Where each agent keeps its settings, its login and its sessions."""
FRESH = Path("tmpfs")
"""As a mount's source: an empty folder in memory, which ends with the command."""
_XDG = {"CONFIG": ".config", "CACHE": ".cache", "DATA": ".local/share", "STATE": ".local/state"}


class Order(Record, frozen=True):
    """All that it takes to confine a command of one area."""

    config: RunnerConfig
    root: str
    repo: str
    sockets: tuple[str, ...]
    """Of the tmux servers that paneward knows."""


class Confinement(NamedTuple):
    config: RunnerConfig
    cwd: Path
    mounts: list[Mount]
    """Of two that overlap, the deeper holds."""
    hidden: list[Path]
    empty: Path
    """A folder to show in place of a hidden one."""
    base: Mapping[str, str]
    """paneward's own environment."""
    env: dict[str, str]
    paths: dict[str, str]
    """The variables that lead to what an agent can write. No program outside may be started with them."""


def describe(
    order: Order, base: Mapping[str, str], env: Mapping[str, str], view: GitView | None, more: Sequence[Mount] = ()
) -> Confinement:
    """`env` is what the command would get locally. With no `view`, it has no worktree."""
    config, repo = order.config, Path(order.repo).resolve()

    def places(*names: str) -> list[Path]:
        return [path for name in names if (path := place(name, base, repo)) and path.exists()]

    name = hashlib.sha256(os.fsencode(repo)).hexdigest()[:12]
    own = place(f"$XDG_CACHE_HOME/paneward/{name}", base, repo)
    assert own
    for folder in ("empty", "caches"):
        (own / folder).mkdir(parents=True, exist_ok=True)
    if missing := [name for name in config.writable if not places(name)]:
        raise UnavailableError(f"runner.writable has {missing[0]}, which is not there; make it, or take it out")
    passed, paths = variables.for_inside(config, base, env, own / "caches")
    agent = places("$SSH_AUTH_SOCK") if "SSH_AUTH_SOCK" not in passed else []
    writable = [own / "caches", *places(*config.writable)]
    if "SSH_AUTH_SOCK" in passed and (socket := Path(passed["SSH_AUTH_SOCK"]).resolve()).exists():
        passed["SSH_AUTH_SOCK"] = str(socket)
        writable.append(socket)
    readable = places(order.root, order.repo)
    mounts = [
        *(Mount(path, path, True) for path in writable),
        *(Mount(path, path) for path in readable),
        *(view.mounts() if view else ()),
        *more,
    ]
    folders = [Path(socket).parent for socket in order.sockets if Path(socket).parent.name == f"tmux-{os.getuid()}"]
    for each in folders:  # Only what exists can be hidden, and the server may start with this very launch.
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    tmux = places(*order.sockets, *map(str, folders), f"$TMUX_TMPDIR/tmux-{os.getuid()}")
    secret = [path for path in places(*CREDENTIALS) if path not in writable]
    hidden = list(dict.fromkeys([*secret, *agent, *tmux, *places(*config.hidden)]))
    return Confinement(config, view.worktree if view else repo, mounts, hidden, own / "empty", base, passed, paths)


def settings_of(program: str, env: Mapping[str, str]) -> list[Mount]:
    """The agent's own folders, which are made if it has none yet."""
    found = [path for name in SETTINGS.get(Path(program).name, ()) if (path := place(name, env, Path.cwd()))]
    for path in found:
        if path.suffix != ".json":
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return [Mount(path, path, True) for path in found if path.exists()]


def place(name: str, env: Mapping[str, str], repo: Path) -> Path | None:
    """The real path for a name that may begin with ~ or a variable. None if that variable is not set."""
    first, _, rest = name.partition("/")
    home = env.get("HOME") or str(Path.home())
    if first == "~":
        return Path(home, rest).resolve()
    if not first.startswith("$"):
        return (repo / name).resolve()
    defaults = {f"XDG_{kind}_HOME": f"{home}/{folder}" for kind, folder in _XDG.items()}
    start = env.get(first[1:]) or defaults.get(first[1:])
    return (repo / start / rest).resolve() if start else None


def layered(confinement: Confinement, own: Sequence[Mount]) -> list[Mount]:
    """The mounts in the order to make them, over the engine's `own`. What is hidden is covered where it would show."""
    mounts = {mount.target: mount for mount in (*own, *confinement.mounts)}
    for path in sorted(confinement.hidden):
        holder = next((mounts[top] for top in (path, *path.parents) if top in mounts), None)
        if holder and holder.source == holder.target:
            mounts[path] = Mount(path, confinement.empty if path.is_dir() else Path(os.devnull))
    # An empty folder that is read-only has no place for what is to show inside it.
    parents = {parent for target in mounts for parent in target.parents}
    return [
        mount._replace(source=FRESH) if mount.source == confinement.empty and target in parents else mount
        for target, mount in sorted(mounts.items())
    ]
