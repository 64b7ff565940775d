"""What a person asked to have run."""

from paneward.core.model.record import Record


class Selection(Record, frozen=True):
    words: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    milestone: str | None = None
    assignee: str | None = None
    tasks_dir: str | None = None

    @property
    def has_filter(self) -> bool:
        return bool(self.labels or self.milestone or self.assignee)

    @property
    def is_empty(self) -> bool:
        return not (self.words or self.has_filter or self.tasks_dir)
