"""The base of all frozen data."""

from typing import Any, Self

import msgspec


class Record(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel"):
    """Field names are keys in the state file: renaming one needs a migration."""

    def but(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)


class Unknown(Record, frozen=True):
    """An observation that could not be made. It is never a verdict."""

    reason: str
