"""One launch, as a program's adapter sees it."""

from collections.abc import Sequence
from pathlib import Path

from paneward.core.adapters.agents import command_lines
from paneward.core.adapters.agents.outputs import Outputs
from paneward.core.adapters.storage.launch_files import OWN_FILES, LaunchFiles
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import write_atomically

Placeholders = dict[str, str | list[str]]
"""A list stands for any number of words."""


class LaunchSetup:
    def __init__(self, area: Area, issue_id: str, token: str, session: str, args: Sequence[str], prompt: str) -> None:
        self.area = area
        self.token = token
        self.session = session
        self.args = list(args)
        self.files = LaunchFiles(area)
        self.outputs = Outputs.of(area, issue_id)
        self.hook = self.files.hook_command(token)
        self.prompt = command_lines.as_argument(prompt, area.prompt_file(issue_id))

    def write(self, name: str, text: str) -> Path:
        """Write a file that lasts as long as the launch."""
        write_atomically(path := self.files.path(self.token, OWN_FILES) / name, text.encode())
        return path
