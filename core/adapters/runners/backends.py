"""The command that carries out a confinement, with bubblewrap or in a container."""

import os
from collections.abc import Sequence

from paneward.core.adapters.runners import container, sandbox
from paneward.core.adapters.runners.confinement import Confinement
from paneward.core.adapters.system import processes
from paneward.core.model.errors import UnavailableError
from paneward.core.model.text import one_line, redact

_TRIAL = 'true > "$2"; command -v "$1" || :'


def command_for(
    confinement: Confinement, argv: Sequence[str], token: str, *, has_terminal: bool = False
) -> tuple[list[str], dict[str, str]]:
    """The command, and the environment to start it in."""
    if confinement.config.kind == "container":
        return container.command(confinement, argv, token, has_terminal=has_terminal)
    return sandbox.command(confinement, argv, has_terminal=has_terminal)


async def try_out(confinement: Confinement, program: str = "sh") -> bool:
    """Return whether the program is found inside. Raises UnavailableError if the runner cannot start, or write."""
    kind, proof = confinement.config.kind, confinement.own / "caches" / f"trial-{os.urandom(6).hex()}"
    command, env = command_for(confinement, ["/bin/sh", "-c", _TRIAL, "paneward", program, str(proof)], "trial")
    done = await processes.run(command, cwd=confinement.cwd, env=env, timeout=50)
    has_written = proof.exists()
    proof.unlink(missing_ok=True)
    if done.code:
        said = one_line(redact(done.err), 300) or f"exit status {done.code}"
        advice = container.ADVICE if kind == "container" else sandbox.advice()
        raise UnavailableError(f"the {kind} cannot start ({said}); {advice}")
    if not has_written:
        raise UnavailableError(
            f"the {kind} cannot write to your files, such as those in {proof.parent}; use an engine on this machine, "
            'take any --user out of runner.args, and if Docker has userns-remap, put "--userns=host" in'
        )
    return bool(done.out.strip())
