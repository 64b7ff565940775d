"""Confining a command with Podman or Docker: an image's programs, and of this machine only what is mounted."""

import os
import pwd
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from paneward.core.adapters.agents.profiles import built_in
from paneward.core.adapters.git.confined.git_view import Mount
from paneward.core.adapters.runners.confinement import FRESH, Confinement, Daemon, layered, place
from paneward.core.adapters.system import processes
from paneward.core.adapters.system.files import read_end, write_atomically
from paneward.core.model.errors import UnavailableError
from paneward.core.model.text import one_line, redact

LABEL = "paneward.launch"
CANNOT_START = 125
ADVICE = "see that the engine runs and has the image, which paneward does not pull"
_ENTER = 'PATH=${PANEWARD_PATH:+$PANEWARD_PATH:}$PATH; unset PANEWARD_PATH; exec "$@"'


def engine(env: Mapping[str, str]) -> str:
    for name in ("podman", "docker"):
        if found := shutil.which(name, path=env.get("PATH")):
            return found
    raise UnavailableError("the container runner needs podman or docker, and neither is on PATH; install one")


def _is_podman(env: Mapping[str, str]) -> bool:
    return Path(engine(env)).name == "podman"


async def ask_daemon(env: Mapping[str, str]) -> Daemon:
    if _is_podman(env):
        return Daemon(is_in_vm=sys.platform != "linux")
    fields = '{{.KernelVersion}}{{range .SecurityOptions}}{{"\\n"}}{{.}}{{end}}'
    done = await processes.run([engine(env), "info", f"--format={fields}"], cwd=Path("/"), env=env, timeout=50)
    kernel, *options = done.out.split("\n")
    if done.code or not kernel:
        raise UnavailableError(f"the container cannot start ({one_line(redact(done.err), 300)}); {ADVICE}")
    return Daemon(is_rootless="name=rootless" in options, is_in_vm=kernel != os.uname().release)


def command(
    confinement: Confinement, argv: Sequence[str], token: str, *, has_terminal: bool
) -> tuple[list[str], dict[str, str]]:
    """The command, and the environment to start it in."""
    config, base = confinement.config, confinement.base
    if not config.image:
        raise UnavailableError('runner.kind is "container", but runner.image is not set; name an image')
    words = [engine(base), "run", "--rm", "--init", "--interactive", "--pull=never", f"--label={LABEL}={token}"]
    words += ["--cap-drop=ALL", "--security-opt=no-new-privileges"]
    # With SELinux labels on, the mounted files could be read only after they were relabelled for good.
    words += ["--security-opt=label=disable", *_user_options(confinement)]
    # Its processes are not the client's children, so only this shows whose memory they use.
    words.append(f"--env={processes.MARK}={token}")
    if has_terminal:
        words.append("--tty")
    if not config.network:
        words.append("--network=none")
    fresh = "exec,mode=1777,notmpcopyup" if _is_podman(base) else "exec,mode=1777"
    for target, source, is_writable in layered(confinement, [*_system(confinement), *_accounts(confinement)]):
        if ":" in f"{source}{target}":
            raise UnavailableError(f"a container cannot mount {target}, since the path has a colon; rename it")
        if source == FRESH:
            words += [f"--tmpfs={target}:{fresh}"]
        else:
            words += [f"--volume={source}:{target}:{'rw' if is_writable else 'ro'}"]
    words += [f"--env={name}" for name in confinement.env]  # With no value, which anyone could read in `ps`.
    words += [f"--env={name}={value}" for name, value in confinement.paths.items()]
    words += [f"--workdir={confinement.cwd}", "--entrypoint=/bin/sh", *config.args, config.image]
    return [*words, "-c", _ENTER, "paneward", *argv], {**base, **confinement.env}


def _ids_inside(confinement: Confinement) -> tuple[int, int]:
    """To a rootless Docker, the user is root, and any other id is a stranger who cannot write the user's files."""
    return (0, 0) if confinement.daemon.is_rootless else (os.getuid(), os.getgid())


def _user_options(confinement: Confinement) -> list[str]:
    uid, gid = _ids_inside(confinement)
    name = _user_name(confinement.base)
    options = [f"--env=USER={name}", f"--env=LOGNAME={name}"]
    if confinement.daemon.is_rootless:
        options += [f"--env={each}" for program in built_in().values() for each in program.confined.as_root]
    return [*options, "--userns=keep-id" if uid and _is_podman(confinement.base) else f"--user={uid}:{gid}"]


def _user_name(env: Mapping[str, str]) -> str:
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return env.get("USER") or "user"


def _accounts(confinement: Confinement) -> list[Mount]:
    """Files that give the user a name and a home, without which ssh, PostgreSQL and Node's os.userInfo fail."""
    (uid, gid), name = _ids_inside(confinement), _user_name(confinement.base)
    lines = {
        "passwd": [
            f"{name}:x:{uid}:{gid}::{confinement.paths['HOME']}:/bin/sh",
            "root:x:0:0::/root:/bin/sh",
            "nobody:x:65534:65534::/:/bin/sh",
        ],
        "group": [f"{name}:x:{gid}:", "root:x:0:", "nogroup:x:65534:"],
    }
    mounts = []
    for file, entries in lines.items():
        target, source, text = Path("/etc", file), confinement.own / file, "\n".join([*entries, ""])
        if not any(str(target) in word for word in confinement.config.args):  # Docker refuses a second mount there.
            if read_end(source, 10_000) != text:
                write_atomically(source, os.fsencode(text))
                source.chmod(0o644)
            mounts.append(Mount(target, source))
    return mounts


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
