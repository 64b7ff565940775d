"""Running a hook in a process of its own, which outlives the engine.

That process keeps the hook's timeout. It offers the result to the engine that started it, and writes it to the event
log itself unless that engine confirms that it has.
"""

import asyncio
import contextlib
import os
import pickle
import socket
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Mapping

import msgspec

from paneward.core.adapters.runners.shell import Shell
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system import processes
from paneward.core.adapters.system.threads import in_thread
from paneward.core.model.event import Event, EventKind
from paneward.core.model.jobs import HookCall
from paneward.core.model.outcomes import Ran
from paneward.core.model.text import keep_secret, redact, tail


async def run(area: Area, call: HookCall, env: Mapping[str, str], log: Callable[[Event], Awaitable[None]]) -> None:
    """Start the hook, and pass its result to `log`. Cancelling this leaves the hook running."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs, processes.scratch_file(pickle.dumps((area, call, dict(env)))) as order:
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                env={name: value for name, value in os.environ.items() if name != processes.MARK},
                stdin=order,
                stdout=theirs.fileno(),
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        in_thread(child.wait)
        loop, answer = asyncio.get_running_loop(), b""
        ours.setblocking(False)
        while part := await loop.sock_recv(ours, 65536):
            answer += part
        event = msgspec.json.decode(answer, type=Event) if answer else _event(call, Ran("", "was killed"))
        await log(event.but(text=redact(event.text)))
        with contextlib.suppress(OSError):
            ours.send(b"y")


def _event(call: HookCall, ran: Ran) -> Event:
    said = tail(ran.output, 1)
    text = f"hooks.{call.name} {ran.failure or 'ran'}" + (f": {said}" if said else "")
    return Event(time.time(), EventKind.ERROR if ran.failure else EventKind.INFO, text, call.issue)


def _supervise(area: Area, call: HookCall, env: dict[str, str], engine: socket.socket) -> None:
    for name, value in env.items():
        if name.endswith("_TOKEN"):
            keep_secret(value.strip())
    shell, hooks = Shell(area), area.config.hooks
    command = getattr(hooks, call.name)
    try:
        ran = asyncio.run(shell.run(f"{call.token}.0", command, area.folder, env, hooks.timeout, keep_background=True))
    except Exception as error:  # noqa: BLE001  nothing else would hear of it
        ran = Ran(command, f"could not be run ({error})")
    shell.forget(call.token)
    event = _event(call, ran)
    with contextlib.suppress(OSError):
        engine.sendall(msgspec.json.encode(event))
        engine.shutdown(socket.SHUT_WR)
        if engine.recv(1):
            return
    FileStore(area).log([event])


if __name__ == "__main__":
    area, call, env = pickle.load(sys.stdin.buffer)
    _supervise(area, call, env, socket.socket(fileno=os.dup(sys.stdout.fileno())))
