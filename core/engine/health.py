"""What is wrong with the parts that all issues share, and the description of a contained error."""

import contextlib
import errno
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
        trace, now = redact(plain("".join(traceback.format_exception(error)))), self._adapters.clock()
        if (expected := _expected(error)) is not None:
            detail = trace[-6000:] if isinstance(error, TimeoutError) else ""  # Nothing else says what hung.
            fault = Fault(what, one_line(redact(expected), 400), "", detail, now, count)
        else:
            text = one_line(redact(f"{type(error).__name__}: {error}"), 400)
            fault = Fault(what, text, _position(error), trace[-6000:], now, count)
        if count <= faults.ALERT_AFTER and self.troubles.get(what) != str(fault).removeprefix(f"{what}: "):
            with contextlib.suppress(OSError):
                self._adapters.store.log_error(fault.at, str(fault), trace)
        return fault


def _expected(error: BaseException) -> str | None:
    """The words for a failure that is no bug. No source position is shown beside them."""
    if isinstance(error, UnavailableError | RefusedError | UserError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full"
    return "no answer in time" if isinstance(error, TimeoutError) else None


def _position(error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((f for f in reversed(frames) if "asyncio" not in Path(f.filename).parts), None)
    return f"{Path(frame.filename).name}:{frame.lineno}" if frame else ""
