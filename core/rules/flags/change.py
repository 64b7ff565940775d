"""What the flag rules are given."""

from paneward.core.model.record import Record


class Change(Record, frozen=True):
    """One path that differs between two trees. A side is empty where the file is absent or was not read."""

    path: str
    old: str = ""
    new: str = ""
