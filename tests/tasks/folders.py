"""A folder of tasks in a test, and its plan."""

import asyncio

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.tasks.goals import GoalFiles
from paneward.core.config import Config
from paneward.core.model.batch import Batch
from paneward.core.model.notes import note_lines
from paneward.core.model.selection import Selection
from paneward.core.services.planner import settled, source_of


class Tasks:
    def __init__(self, top, files=(), place="tasks", config=None):
        self.top = top
        self.area = Area(top, "main", config or Config())
        self.goals = GoalFiles(self.area)
        for name, text in dict(files).items():
            self.write(name, text)
        tasks_from = settled(Selection(tasks_dir=str(top / place))).tasks_dir if isinstance(place, str) else place
        self.batch = Batch("main", "b", "n", 0, "main", "claude", 1, tasks_dir=tasks_from)

    def write(self, name, text):
        path = self.top / "tasks" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    @property
    def source(self):
        return source_of(self.area, self.batch, None)

    def plan(self, *words):
        return asyncio.run(self.source.read(self.batch, Selection(words)))

    def waits(self, *words):
        return {issue.id: [each.id for each in issue.task.depends_on] for issue in self.plan(*words).issues}

    def notes(self):
        return "\n".join(note_lines(self.plan().notes))

    def begin(self):
        """Put the plan into the batch, and return its issues."""
        self.batch = self.batch.but(issues={issue.id: issue for issue in self.plan().issues})
        return self.batch.issues

    def current(self, task_id):
        return asyncio.run(self.source.current(self.batch, self.batch.issues[task_id]))

    def scan(self):
        return asyncio.run(self.source.scan(self.batch, Selection()))

    def create(self, text):
        return asyncio.run(self.source.create(text))
