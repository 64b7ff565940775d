"""Something in a piece of work that a person should see before it is merged."""

from collections.abc import Iterable
from enum import StrEnum

from paneward.core.model.record import Record
from paneward.core.model.text import first_few, one_line

_NAMES_SHOWN = 3


class FlagKind(StrEnum):
    TESTS = "tests"
    CHECKS = "checks"
    SECRET = "secret"
    DEPENDENCIES = "dependencies"
    LARGE_FILE = "large_file"
    LINK = "link"
    NESTED_REPO = "nested_repo"
    MAIN_CHECKOUT = "main_checkout"
    STASH = "stash"
    OLD_TESTS = "old_tests"
    UNTESTED = "untested"
    REVIEW = "review"


class Flag(Record, frozen=True):
    kind: FlagKind
    text: str
    detail: str = ""
    """Lines to be shown as they are, such as a failing check's output."""


def flag_naming(kind: FlagKind, what: str, names: Iterable[str]) -> Flag:
    """One flag for any number of things: the first few names, and then a count."""
    unique = [one_line(name, 120) for name in dict.fromkeys(names)]
    return Flag(kind, f"{what}: {first_few(unique, _NAMES_SHOWN)}")


class FileChange(Record, frozen=True):
    """One path that differs between two trees. A side is empty where the file is absent or was not read."""

    path: str
    old: str = ""
    new: str = ""
