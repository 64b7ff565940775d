"""The base of all frozen data."""

from typing import Generic, Self, TypeVar

import msgspec

R = TypeVar("R")


class FieldsOf(Generic[R]):
    """As the type of `**changes`: any fields of R, each with its own type. tools/mypy_fields.py checks that."""


def checks_fields(method: R) -> R:
    """Mark a method that takes FieldsOf, since mypy shows the plugin only methods with a decorator."""
    return method


class Record(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel"):
    """Field names are keys in the state file: renaming one needs a migration."""

    @checks_fields
    def but(self, **changes: FieldsOf[Self]) -> Self:
        """A copy with these fields changed."""
        return msgspec.structs.replace(self, **changes)


class Unknown(Record, frozen=True):
    """An observation that could not be made. It is never a verdict."""

    reason: str
