"""What a confined command can see and write. The sandbox and the container both carry out this one description."""

import contextlib
import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from paneward.core.adapters.agents.profiles import built_in, confining
from paneward.core.adapters.git.confined.git_view import GitView, Mount
from paneward.core.adapters.runners import variables
from paneward.core.config import RunnerConfig
from paneward.core.model.errors import UnavailableError
from paneward.core.model.record import Record

CREDENTIALS = (
    *("~/.ssh", "~/.gnupg", "~/.netrc", "~/.git-credentials", "~/.git-credential-cache", "~/.docker", "~/.kube"),
    *("$XDG_CONFIG_HOME/gh", "$XDG_CONFIG_HOME/hub", "$XDG_CONFIG_HOME/git/credentials", "$GH_CONFIG_DIR"),
    *("~/.config/gh", "$XDG_CACHE_HOME/git/credential", "$XDG_DATA_HOME/keyrings", "$XDG_RUNTIME_DIR"),
    *("$XDG_CONFIG_HOME/tea", "~/.config/tea", "~/.tea"),
)
OWN_SECRETS = ("$XDG_CONFIG_HOME/paneward", "~/.config/paneward")
"""No setting shows these."""
FRESH = Path("tmpfs")
"""As a mount's source: an empty folder in memory, which ends with the command."""
_XDG = {"CONFIG": ".config", "CACHE": ".cache", "DATA": ".local/share", "STATE": ".local/state"}


class Daemon(Record, frozen=True):
    """What sets one Docker daemon apart from another."""

    is_rootless: bool = False
    is_in_vm: bool = False


class Order(Record, frozen=True):
    """All that it takes to confine a command of one area."""

    config: RunnerConfig
    root: str
    repo: str
    sockets: tuple[str, ...]
    """Of the tmux servers that paneward knows."""
    daemon: Daemon = Daemon()


class Confinement(NamedTuple):
    config: RunnerConfig
    daemon: Daemon
    cwd: Path
    mounts: list[Mount]
    """Of two that overlap, the deeper holds."""
    hidden: list[Path]
    own: Path
    """The folder of `own_folder`."""
    base: Mapping[str, str]
    """paneward's own environment."""
    env: dict[str, str]
    paths: dict[str, str]
    """The variables that lead to what an agent can write. No program outside may be started with them."""

    @property
    def empty(self) -> Path:
        """A folder to show in place of a hidden one."""
        return self.own / "empty"


def own_folder(repo: Path, env: Mapping[str, str]) -> Path:
    """Holds the caches of a repo's confined commands, and the files that stand in for others."""
    folder = place(
        f"$XDG_CACHE_HOME/paneward/{hashlib.sha256(os.fsencode(repo.resolve())).hexdigest()[:12]}", env, repo
    )
    assert folder
    return folder


def describe(
    order: Order, base: Mapping[str, str], env: Mapping[str, str], view: GitView | None, more: Sequence[Mount] = ()
) -> Confinement:
    """`env` is what the command would get locally. With no `view`, it has no worktree."""
    config, repo = order.config, Path(order.repo).resolve()

    def places(*names: str) -> list[Path]:
        return [path for name in names if (path := place(name, base, repo)) and can_be_reached(path)]

    own = own_folder(repo, base)
    for folder in ("empty", "caches/maven"):
        (own / folder).mkdir(parents=True, exist_ok=True)
    if missing := [name for name in config.writable if not places(name)]:
        raise UnavailableError(f"runner.writable has {missing[0]}, which is not there; make it, or take it out")
    # Only what exists can be hidden, and the tmux server or a secret may come while the command runs.
    tmux = [Path(socket).parent for socket in order.sockets if Path(socket).parent.name == f"tmux-{os.getuid()}"]
    for each in filter(None, (*tmux, place(OWN_SECRETS[0], base, repo))):
        with contextlib.suppress(PermissionError):  # Then nothing of the user's will be put there.
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
    secrets = places(*OWN_SECRETS)
    passed, paths = variables.for_inside(config, base, env, own / "caches")
    writable = [path for path in places(*config.writable) if not any(map(path.is_relative_to, secrets))]
    if "SSH_AUTH_SOCK" in passed and can_be_reached(socket := Path(passed["SSH_AUTH_SOCK"]).resolve()):
        passed["SSH_AUTH_SOCK"] = str(socket)
        writable.append(socket)
    state = places(*filter(None, (program.confined.state_file for program in built_in().values())))
    mounts = [
        Mount(own / "caches", own / "caches", True),
        Mount(variables.MAVEN_REPOSITORY, own / "caches/maven", True),
        *(Mount(path, path, path not in state) for path in writable),
        *(Mount(path, path) for path in places(order.root, order.repo)),
        *(view.mounts() if view else ()),
        *more,
    ]
    hidden = [
        *secrets,
        *(path for path in places(*CREDENTIALS, "$SSH_AUTH_SOCK") if path not in writable),
        *places(*order.sockets, *map(str, tmux), f"$TMUX_TMPDIR/tmux-{os.getuid()}", *config.hidden),
    ]
    cwd = view.worktree if view else repo
    return Confinement(config, order.daemon, cwd, mounts, list(dict.fromkeys(hidden)), own, base, passed, paths)


def settings_of(program: str, env: Mapping[str, str]) -> list[Mount]:
    """The agent's own folders, which are made if it has none yet."""
    found = [path for name in confining(program).folders if (path := place(name, env, Path.cwd()))]
    for path in found:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return [Mount(path, path, True) for path in found]


def can_be_reached(path: Path) -> bool:
    """Unlike `Path.exists`, it does not raise within a folder that is closed to this user."""
    return os.access(path, os.F_OK)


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
