"""What a person asked to have run, and where its tasks come from."""

from paneward.core.model.record import Record


class TaskList(Record, frozen=True, tag_field="is", tag=True):
    """A JSON file of tasks."""

    path: str
    part: str | None = None
    """Task Master's tag, or Ralph's branch. Ids repeat from one to the next, so a batch keeps to its own."""


class TaskCommand(Record, frozen=True, tag_field="is", tag=True):
    """A shell command that prints a JSON list of tasks."""

    command: str


TasksFrom = str | TaskList | TaskCommand | None
"""A text is the path of Markdown tasks. None: the issues of a forge."""


class Selection(Record, frozen=True):
    words: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    milestone: str | None = None
    assignee: str | None = None
    tasks_dir: TasksFrom = None

    @property
    def has_filter(self) -> bool:
        return bool(self.labels or self.milestone or self.assignee)

    @property
    def is_empty(self) -> bool:
        return not (self.words or self.has_filter or self.tasks_dir)
