"""What is wrong with the parts that all issues share, and the description of a contained error."""

import contextlib
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from paneward.core.config import FILE_NAME
from paneward.core.engine.event_log import EventLog
from paneward.core.model.alert import Fault
from paneward.core.model.errors import RefusedError, UnavailableError, UserError
from paneward.core.model.event import Event, EventKind
from paneward.core.model.text import one_line, plain, redact
from paneward.core.ports import Adapters
from paneward.core.rules.lifecycle import faults


class HealthTracker:
    def __init__(self, adapters: Adapters, events: EventLog, on_change: Callable[[], None]) -> None:
        self._adapters = adapters
        self._events = events
        self._on_change = on_change
        self.troubles: dict[str, str] = {}

    def trouble(self, part: str, reason: str | None) -> None:
        """Show what is wrong with a part, or with None that it is well again."""
        old = self.troubles.get(part)
        if reason == old:
            return
        self.troubles = {name: text for name, text in self.troubles.items() if name != part}
        if reason:
            self.troubles[part] = reason
        if reason is None or old is None or part == FILE_NAME:  # Its reasons are few, and each needs a person.
            kind = EventKind.ERROR if reason else EventKind.INFO
            self._events.add(Event(self._adapters.clock(), kind, f"{part}: {reason or 'works again'}"))
        self._on_change()

    @contextlib.contextmanager
    def containing(self, part: str) -> Iterator[None]:
        """The isolation boundary for a shared part."""
        try:
            yield
        except Exception as error:  # noqa: BLE001
            self.trouble(part, str(self.describe(part, error)).removeprefix(f"{part}: "))
        else:
            self.trouble(part, None)

    def describe(self, what: str, error: BaseException, count: int = 1) -> Fault:
        """Describe an error, and log its traceback. No local variable is shown, since one may hold a token."""
        origin = error.__cause__ if isinstance(error, TimeoutError) and error.__cause__ else error
        frames = traceback.extract_tb(origin.__traceback__)
        frame = next((f for f in reversed(frames) if "asyncio" not in Path(f.filename).parts), None)
        if isinstance(error, UnavailableError | RefusedError | UserError):
            text = str(error)
        else:
            text = "no answer in time" if isinstance(error, TimeoutError) else f"{type(error).__name__}: {error}"
        trace = redact(plain("".join(traceback.format_exception(error))))
        where = f"{Path(frame.filename).name}:{frame.lineno}" if frame else ""
        fault = Fault(what, one_line(redact(text), 400), where, trace[-6000:], self._adapters.clock(), count)
        if count <= faults.ALERT_AFTER and self.troubles.get(what) != str(fault).removeprefix(f"{what}: "):
            with contextlib.suppress(OSError):
                self._adapters.store.log_error(fault.at, str(fault), trace)
        return fault
