"""The command that carries out a confinement, with bubblewrap or in a container."""

from collections.abc import Sequence

from paneward.core.adapters.runners import container, sandbox
from paneward.core.adapters.runners.confinement import Confinement
from paneward.core.adapters.system import processes
from paneward.core.model.errors import UnavailableError
from paneward.core.model.text import one_line, redact

_ADVICE = {
    "sandbox": "it needs a system that lets users make namespaces: see docs/runners.md",
    "container": "see that the engine runs and has the image, which paneward does not pull",
}
_FINDS = 'command -v "$1" || :'


def command_for(
    confinement: Confinement, argv: Sequence[str], token: str, *, has_terminal: bool = False
) -> tuple[list[str], dict[str, str]]:
    """The command, and the environment to start it in."""
    if confinement.config.kind == "container":
        return container.command(confinement, argv, token, has_terminal=has_terminal)
    return sandbox.command(confinement, argv, has_terminal=has_terminal)


async def try_out(confinement: Confinement, program: str = "sh") -> bool:
    """Return whether the program is found inside. Raises UnavailableError if the runner cannot start."""
    command, env = command_for(confinement, ["/bin/sh", "-c", _FINDS, "paneward", program], "trial")
    done = await processes.run(command, cwd=confinement.cwd, env=env, timeout=50)
    if done.code:
        kind, said = confinement.config.kind, one_line(redact(done.err), 300) or f"exit status {done.code}"
        raise UnavailableError(f"the {kind} cannot start ({said}); {_ADVICE[kind]}")
    return bool(done.out.strip())
