"""tmux, through libtmux. Nothing here types into a pane."""

import os
import re
import secrets
import shutil
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from paneward.core.adapters.system.threads import SerialExecutor
from paneward.core.model.errors import RefusedError, UnavailableError
from paneward.core.model.observation import Pane
from paneward.core.model.record import Record
from paneward.core.model.text import redact

if TYPE_CHECKING:
    import libtmux

TAG = "@paneward"
SINCE = "@paneward-since"
"""When paneward first opened a window on the server. tmux's own start time has only whole seconds."""
MOST_CAPTURES = 120
"""In one call. tmux refuses a command of 17 KB."""
_FORMAT = (
    f"#{{pane_id}} #{{pane_dead}} #{{pane_active}} #{{window_active_clients}} #{{pane_pid}} #{{{TAG}}} #{{pane_title}}"
)
_NO_SERVER = re.compile(
    r"no server running|error connecting to .*\((No such file|Connection refused)|no current target"
)
_DEAD_NOTICE = re.compile(r"^(?:\x1b\[[\d;]*m)*Pane is dead\b.*", re.MULTILINE)


class PaneList(Record, frozen=True):
    panes: tuple[Pane, ...] = ()
    screens: dict[str, str] = {}
    server_since: float | None = None

    def tagged(self, token: str) -> Pane | None:
        """The pane with this tag, a living one first. A call that was given up on can leave a second, dead one."""
        return min((pane for pane in self.panes if pane.tag == token), key=lambda pane: pane.dead, default=None)


def socket_of(env: Mapping[str, str]) -> str:
    if env.get("TMUX"):
        return env["TMUX"].rsplit(",", 2)[0]
    return str(Path(env.get("TMUX_TMPDIR") or "/tmp").resolve() / f"tmux-{os.getuid()}" / "default")


class Tmux:
    def __init__(self, socket: str, session: str, own_pane: str | None = None, timeout: float = 5) -> None:
        """Windows open beside `own_pane`, or else in `session`."""
        self.socket = socket
        self.session = session
        self.own_pane = own_pane
        self.calls = 0
        self._executor = SerialExecutor("tmux", timeout)
        self._marker = secrets.token_hex(6)

    @cached_property
    def _server(self) -> "libtmux.Server":
        import libtmux  # Slow to import; this runs in the executor's thread.

        return libtmux.Server(socket_path=self.socket, tmux_bin=shutil.which("tmux"))

    async def _call(self, *commands: Sequence[str]) -> tuple[list[str], str]:
        """Run commands in one call, and return output and errors. A command that fails aborts those after it."""
        words = [word for command in commands for word in (*map(_escaped, command), ";")]
        self.calls += 1
        done = await self._executor.call(lambda: self._server.cmd("-u", *words[:-1]))
        return done.stdout, " ".join(done.stderr) or ("tmux failed" if done.returncode else "")

    async def observe(self, capture: Sequence[str] = (), in_colour: str | None = None) -> PaneList:
        """List the panes and capture these screens, in one call."""
        commands = [["list-panes", "-a", "-F", _FORMAT], ["display-message", "-p", f"#{{{SINCE}}}{self._marker}"]]
        for pane in capture[:MOST_CAPTURES]:
            commands.append(["capture-pane", "-peJ" if pane == in_colour else "-pJ", "-t", pane])
            commands.append(["display-message", "-p", self._marker])
        lines, error = await self._call(*commands)
        parts = "\n".join(lines).split(self._marker)[:-1]
        if not parts:
            if _NO_SERVER.search(error):
                return PaneList()
            raise UnavailableError(f"tmux: {error or 'no listing'}")
        *listed, started = parts[0].split("\n")
        screens = {pane: _screen(text) for pane, text in zip(capture, parts[1:], strict=False)}
        return PaneList(tuple(_pane(line) for line in listed if line), screens, float(started or "inf"))

    async def scrollback(self, pane: str, lines: int | None = None) -> str:
        output, _ = await self._call(["capture-pane", "-pJ", "-S", f"-{lines or ''}", "-t", pane])
        return _screen("\n".join(line.rstrip() for line in output))

    async def open(self, token: str, title: str, command: Sequence[str], *, keep: bool = True) -> str:
        """Open a window, and return its pane. `command` has several words, so that tmux runs it with no shell."""
        session = f"={self.session}"
        if self.own_pane:
            found, error = await self._call(["list-panes", "-t", self.own_pane, "-F", "#{session_id}"])
            session = session if error else found[0]
        window = ["-d", "-P", "-F", "#{pane_id}", "-n", token]
        target = f"{session}:={token}"
        options = {TAG: token, "remain-on-exit": "on" if keep else "off"}
        # In the same call, or a command that fails at once takes its window, and its last words, with it.
        settings = [
            ["set-option", "-s", "exit-unattached", "off"],  # Or the server, and every agent, ends with this call.
            ["set-option", "-goq", SINCE, str(time.time())],
            *(["set-option", "-p", "-t", target, *option] for option in options.items()),
            ["display-message", "-p", "-t", target, "#{pane_id}"],
            # tmux runs #(command) in a window's name.
            ["rename-window", "-t", target, re.sub(r"[^\w.-]+", "-", title).strip("-")[:24] or "agent"],
        ]
        Path(self.socket).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        beside = [["new-window", "-t", f"{session}:", *window, "--", *command]]
        alone = [
            ["new-session", "-s", self.session, "-x", "160", "-y", "48", *window, "--", *command],
            ["set-option", "-t", f"={self.session}:", "destroy-unattached", "off"],
        ]
        error = ""
        # Twice, since a session ends with its last window, which may be closing now. The launch's claim makes it safe.
        for way in (beside, alone) * 2:
            output, error = await self._call(*way, *settings)
            if panes := [line for line in output if re.fullmatch(r"%\d+", line)]:
                if panes[-1] != panes[0]:  # A hook of the user's split the window, and its pane got our options.
                    unset = [["set-option", "-pu", "-t", panes[-1], name] for name in options]
                    await self._call(*unset, *(["set-option", "-p", "-t", panes[0], *each] for each in options.items()))
                return panes[0]
        raise RefusedError(f"tmux opened no window: {error}")

    async def kill(self, pane: Pane) -> None:
        """Kill the pane if it still has its tag. tmux checks that, since ids are reused and this call may run late."""
        # Newer versions forget the process id of a pane when it dies, which may be after it was listed.
        same_process = f"#{{||:#{{==:#{{pane_pid}},{pane.pid}}},#{{==:#{{pane_pid}},}}}}"
        same = f"#{{&&:#{{==:#{{{TAG}}},{pane.tag}}},{same_process}}}"
        await self._call(["if-shell", "-F", "-t", pane.id, same, f"kill-pane -t {pane.id}"])

    async def go_to(self, pane: str, message: str) -> bool:
        """Select the pane. Returns whether a client was there to be switched."""
        _, error = await self._call(["select-window", "-t", pane], ["select-pane", "-t", pane])
        if error:
            raise RefusedError(f"pane {pane} is gone")
        if self.own_pane is None:
            return False
        _, error = await self._call(
            ["switch-client", "-t", pane], ["display-message", "-d", "6000", message.replace("#", "##")]
        )
        return not error

    async def way_back(self, pane: str) -> str:
        """The keys that lead from `pane` to paneward's own."""
        asked = [
            ["display-message", "-p", "-t", target, "#{prefix} #{session_id} #{window_id}"]
            for target in (pane, self.own_pane or pane)
        ]
        output, _ = await self._call(*asked)
        there, here = ([*line.split(), "", "", ""] for line in [*output, "", ""][:2])
        key = "L" if there[1] != here[1] else "l" if there[2] != here[2] else ";"
        return f"{(here[0] or 'C-b').replace('C-', 'Ctrl-')}, then {key}"

    async def detach(self) -> None:
        """Give the terminals that show paneward's own session back to their shells."""
        await self._call(["detach-client", "-s", f"={self.session}"])

    async def mark(self, needs_attention: bool) -> None:
        """Colour paneward's own window in the status line."""
        if self.own_pane:
            option = ["-t", self.own_pane, "window-status-style"]
            await self._call(
                ["set-option", "-w", *option, "fg=white,bg=red,bold"]
                if needs_attention
                else ["set-option", "-wu", *option]
            )


def _escaped(word: str) -> str:
    """tmux takes an argument that ends in a semicolon for the end of a command."""
    return word[:-1] + "\\;" if word.endswith(";") else word


def _pane(line: str) -> Pane:
    pane_id, dead, active, clients, pid, tag, title = [*line.split(" ", 6), "", "", ""][:7]
    return Pane(pane_id, tag, dead == "1", active == "1" and clients != "0", title, int(pid or 0))


def _screen(text: str) -> str:
    if "Pane is dead" in text:
        text = _DEAD_NOTICE.sub("", text)
    return redact(text.strip("\n").rstrip())
