"""Confining a command with Podman or Docker: an image's programs, and of this machine only what is mounted."""

import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from paneward.core.adapters.git.confined.git_view import Mount
from paneward.core.adapters.runners.confinement import FRESH, Confinement, layered, place
from paneward.core.adapters.system import processes
from paneward.core.model.errors import UnavailableError
from paneward.core.model.text import one_line

LABEL = "paneward.launch"
CANNOT_START = 125
_ENTER = 'PATH=${PANEWARD_PATH:+$PANEWARD_PATH:}$PATH; unset PANEWARD_PATH; exec "$@"'


def engine(env: Mapping[str, str]) -> str:
    for name in ("podman", "docker"):
        if found := shutil.which(name, path=env.get("PATH")):
            return found
    raise UnavailableError("the container runner needs podman or docker, and neither is on PATH; install one")


def command(
    confinement: Confinement, argv: Sequence[str], token: str, *, has_terminal: bool
) -> tuple[list[str], dict[str, str]]:
    """The command, and the environment to start it in."""
    config, base = confinement.config, confinement.base
    if not config.image:
        raise UnavailableError('runner.kind is "container", but runner.image is not set; name an image')
    words = [program := engine(base), "run", "--rm", "--init", "--interactive", *["--tty"] * has_terminal]
    words += ["--pull=never", f"--label={LABEL}={token}", "--cap-drop=ALL", "--security-opt=no-new-privileges"]
    # With SELinux labels on, the mounted files could be read only after they were relabelled for good.
    words += ["--security-opt=label=disable", *["--network=none"] * (not config.network)]
    is_rootless = Path(program).name == "podman" and os.getuid() != 0
    words += ["--userns=keep-id" if is_rootless else f"--user={os.getuid()}:{os.getgid()}"]
    for target, source, is_writable in layered(confinement, _system(confinement)):
        if ":" in f"{source}{target}":
            raise UnavailableError(f"a container cannot mount {target}, since the path has a colon; rename it")
        if source == FRESH:
            words += [f"--tmpfs={target}:exec,mode=1777" + ",notmpcopyup" * (Path(program).name == "podman")]
        else:
            words += [f"--volume={source}:{target}:{'rw' if is_writable else 'ro'}"]
    words += [f"--env={name}" for name in confinement.env]  # With no value, which anyone could read in `ps`.
    words += [f"--env={name}={value}" for name, value in confinement.paths.items()]
    words += [f"--workdir={confinement.cwd}", "--entrypoint=/bin/sh", *config.args, config.image]
    return [*words, "-c", _ENTER, "paneward", *argv], {**base, **confinement.env}


def _system(confinement: Confinement) -> list[Mount]:
    """A home that is empty but for git's own settings, which say who commits."""
    home = Path(confinement.paths["HOME"])
    settings = {home / ".gitconfig": "~/.gitconfig", home / ".config" / "git": "$XDG_CONFIG_HOME/git"}
    found = {target: place(name, confinement.base, home) for target, name in settings.items()}
    shown = [Mount(target, source) for target, source in found.items() if source and source.is_file()]
    shown += [
        Mount(target / name, source / name)
        for target, source in found.items()
        for name in ("config", "ignore", "attributes")
        if source and (source / name).is_file()
    ]
    return [Mount(Path("/tmp"), FRESH), Mount(home, FRESH), *shown]


async def remove(token: str, env: Mapping[str, str]) -> None:
    """End the token's containers. They are not the children of the program that started them."""

    async def call(*words: str) -> processes.Finished:
        return await processes.run([engine(env), *words], cwd=Path("/"), env=env, timeout=60)

    for ending in (("stop", "-t", "3"), ("rm", "--force"), ()):
        listed = await call("ps", "--all", "--quiet", f"--filter=label={LABEL}={token}")
        if listed.code:
            raise UnavailableError(f"the containers cannot be listed: {one_line(listed.err, 300)}")
        if not (left := listed.out.split()):
            return
        if ending:
            await call(*ending, *left)
    raise UnavailableError(f"the container {left[0]} will not end; remove it with {engine(env)} rm --force")
