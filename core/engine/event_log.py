"""The batch's events: the latest in memory, and all of them on disk."""

from collections import deque
from collections.abc import Callable

from paneward.core.model.event import Event, EventKind
from paneward.core.ports import Store

RECENT = 300


class EventLog:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.recent = deque((event for event in store.events(100_000) if event.kind is not EventKind.STAGE), RECENT)
        self.listeners: list[Callable[[Event], None]] = []
        """Called with each new event, STAGE events too."""
        self._unwritten: deque[Event] = deque(maxlen=10_000)

    @property
    def is_written(self) -> bool:
        return not self._unwritten

    def add(self, *events: Event) -> None:
        self.recent.extend(event for event in events if event.kind is not EventKind.STAGE)
        self._unwritten.extend(events)
        for event in events:
            for listener in self.listeners:
                listener(event)

    def write(self) -> None:
        if self._unwritten:
            self._store.log(self._unwritten)
            self._unwritten.clear()
