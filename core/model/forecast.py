"""Conflicts that are coming."""

from paneward.core.model.record import Record


class Clash(Record, frozen=True):
    """The present work of two issues does not merge. With only one issue, it does not merge with the base."""

    issues: tuple[str, ...]
    files: tuple[str, ...]
