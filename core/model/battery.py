"""A laptop's power."""

from paneward.core.model.record import Record

LID = "keep the lid open, since closing it puts the machine to sleep"


def cannot_stay_awake(why: Exception) -> str:
    return f"cannot be held off ({why}); switch it off in the system settings"


class Battery(Record, frozen=True):
    percent: int
    is_draining: bool

    @property
    def warning(self) -> str | None:
        return f"on battery, at {self.percent} %; plug it in before you leave" if self.is_draining else None
