"""A project whose agent is a real one, with a throw-away home and a made-up key."""

import json
import os
import shlex
from pathlib import Path

from paneward.core.adapters.agents.programs import AgentPrograms
from paneward.core.adapters.storage.store import FileStore
from paneward.core.adapters.storage.workspace import Area
from paneward.core.config import Config
from tests.project import Project, wait_for
from tests.real import homes


class RealProject(Project):
    def __init__(self, top, folder, agent, model):
        super().__init__(top, folder)
        self.agent, self.model, self.home = agent, model, self.top / "home"
        (self.bin / agent).symlink_to(
            min(Path(os.environ["PANEWARD_REAL_TOOLS"]).resolve().glob(homes.PROGRAMS[agent]))
        )
        self.env["SHELL"] = "/bin/bash"
        self.set_up_agent(trusted=True)
        self.settle()

    def settle(self, text=""):
        self.configure(text, agent=f'name = "{self.agent}"')

    def set_up_agent(self, *, trusted):
        env, files = getattr(homes, self.agent)(self.model.url, str(self.root), trusted)
        self.env |= env
        files[".profile"] = f"PATH={shlex.quote(self.env['PATH'])}"  # Codex runs commands in a login shell.
        for name, content in files.items():
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def plays(self, task, *steps):
        self.task(task)
        self.model.plays(task, *steps)

    def heard(self, task):
        """The user's messages in the model's latest request."""
        return "\n".join(self.model.requests[task][-1].heard)

    def issue(self, task):
        return FileStore(Area(self.root, "main", Config())).load().issues[task]

    def session(self, task):
        return self.issue(task).session.id

    def records(self):
        """A new reader of the agents' records."""
        return AgentPrograms(Area(self.root, "main", Config()), self.env)

    def finishes(self, engine, code=0):
        """With no further question, which would otherwise hold the engine until the test's deadline."""
        asked = self.output().count("ALERT")
        wait_for(lambda: engine.poll() is not None or self.output().count("ALERT") > asked, self.output, timeout=200)
        assert engine.poll() == code, self.output()

    def screen(self, task):
        return self.tmux("capture-pane", "-pJ", "-t", self.issues()[task]["pane"])
