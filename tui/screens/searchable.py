"""The base of the screens whose text can be searched."""

from paneward.tui.screens.page import Page
from paneward.tui.screens.prompt import FilterPrompt


class Searchable(Page[None]):
    NO_MATCH = "No line holds “{}”"
    _sought = ""

    def go_to_match(self, text: str, step: int) -> bool:
        """Go to the next or the previous line that holds `text`. False if none does."""
        raise NotImplementedError

    async def action_search(self) -> None:
        def typed(text: str | None) -> None:
            if text:
                self._sought = text
                self.action_find(1)

        await self.app.push_screen(FilterPrompt(""), typed)

    def action_find(self, step: int) -> None:
        if not self._sought:
            self.pane.say("Press / first, and type what to look for", "warning")
        elif not self.go_to_match(self._sought, step):
            self.pane.say(self.NO_MATCH.format(self._sought), "warning")
