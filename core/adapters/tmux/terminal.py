"""The agents' windows in tmux, each found by the token of its launch."""

import shlex
from collections.abc import Mapping, Sequence
from functools import partial

from paneward.core.adapters.system import process_families
from paneward.core.adapters.system.threads import in_thread
from paneward.core.adapters.tmux.server import Tmux
from paneward.core.model.activity import Run
from paneward.core.model.jobs import Termination
from paneward.core.model.observation import Listing, Pane


class TmuxTerminal:
    def __init__(self, tmux: Tmux) -> None:
        self.tmux = tmux
        self._closing: dict[Termination, list[Pane]] = {}

    async def open(self, token: str, title: str, command: Sequence[str]) -> str:
        return await self.tmux.open(token, title, command)

    async def find(self, token: str) -> str | None:
        pane = (await self.tmux.observe()).tagged(token)
        return pane.id if pane else None

    async def observe(self, runs: Mapping[str, Run], capture: Sequence[str], in_colour: str | None) -> Listing:
        wanted = [pane_id for subject in capture if (pane_id := runs[subject].pane)]
        listed = await self.tmux.observe(wanted, runs[in_colour].pane if in_colour in runs and in_colour else None)
        # A bash monitor's pane has no tag, and is known by its id. Of two with one tag, the living one counts.
        by_tag = {pane.tag or pane.id: pane for pane in sorted(listed.panes, key=lambda pane: not pane.dead)}
        panes = {subject: pane for subject, run in runs.items() if (pane := by_tag.get(run.token or run.pane or ""))}
        screens = {subject: listed.screens[pane.id] for subject, pane in panes.items() if pane.id in listed.screens}
        return Listing(panes, screens, listed.server_since)

    async def scrollback(self, run: Run, lines: int) -> str:
        return await self.tmux.scrollback(run.pane, lines) if run.pane else ""

    async def _panes_of(self, termination: Termination) -> list[Pane]:
        panes = (await self.tmux.observe()).panes
        return [p for p in panes if p.tag == termination.token and (termination.tagged or p.id == termination.pane)]

    async def transcript(self, termination: Termination) -> str | None:
        if not (panes := await self._panes_of(termination)):
            return None
        self._closing[termination] = panes
        return await self.tmux.scrollback(panes[0].id)

    async def close(self, termination: Termination) -> None:
        for pane in self._closing.pop(termination, None) or await self._panes_of(termination):
            if not (termination.tagged or pane.dead):  # No runner knows what a bash monitor started.
                await in_thread(partial(process_families.end, "", process_families.Leader(pane.pid)))
            await self.tmux.kill(pane)

    async def show(self, run: Run, name: str) -> str:
        assert run.pane
        back = f"back to paneward: {await self.tmux.way_back(run.pane)}"
        if await self.tmux.go_to(run.pane, f"{name}; {back}"):
            return f"{name} is in pane {run.pane}; {back}"
        return f"to see {name}, run: tmux -S {shlex.quote(self.tmux.socket)} attach -t {run.pane}"

    async def mark(self, needs_attention: bool) -> None:
        await self.tmux.mark(needs_attention)
