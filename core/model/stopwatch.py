"""Time that counts only while it should."""

from paneward.core.model.record import Record


class Stopwatch(Record, frozen=True):
    since: float
    stopped_at: float | None = None

    def elapsed(self, now: float) -> float:
        return (now if self.stopped_at is None else self.stopped_at) - self.since

    def running(self, should_run: bool, now: float) -> "Stopwatch":
        if should_run == (self.stopped_at is None):
            return self
        return Stopwatch(now - self.elapsed(now)) if should_run else Stopwatch(self.since, now)

    def shifted(self, seconds: float, now: float) -> "Stopwatch":
        seconds = min(seconds, now - (self.stopped_at or self.since))
        return Stopwatch(self.since + seconds, None if self.stopped_at is None else self.stopped_at + seconds)
