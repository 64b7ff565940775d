"""A slot number and ten ports for each worktree, from one table that all of a user's repos and areas share."""

import contextlib
import errno
import fcntl
import itertools
import os
import socket
import tempfile
import time
import zlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path

import msgspec

from paneward.core.adapters.system.files import MEGABYTE, read_end, write_atomically
from paneward.core.model.errors import UnavailableError
from paneward.core.model.record import Record

BLOCK = 10
FIRST_PORTS = range(20_000, 30_000, BLOCK)
"""Above what development servers use, and below the ports that Linux and macOS give to outgoing connections."""


class Lease(Record, frozen=True):
    folder: str
    """The lease lapses when this is gone."""
    slot: int
    port: int
    is_active: bool = True
    """An inactive lease gives up its slot. It keeps its ports, which `setup` may have written into a file."""


def table_folder(env: Mapping[str, str]) -> Path:
    """Where the table is kept: with the user's state, or among the temporary files if that cannot be written."""
    state = Path(env.get("XDG_STATE_HOME") or Path(env.get("HOME") or "/", ".local", "state"))
    nearest = next(folder for folder in (state, *state.parents) if os.access(folder, os.F_OK))
    return state / "paneward" if os.access(nearest, os.W_OK) else Path(tempfile.gettempdir(), f"paneward-{os.getuid()}")


class Leases:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "leases.json"

    @cached_property
    def _active(self) -> set[str]:
        """The keys that may need releasing, so that asking about thousands of finished issues reads nothing."""
        return {key for key, lease in self._read().items() if lease.is_active}

    def take(self, key: str, folder: Path) -> Lease:
        """The key's lease, which is made or made active if need be."""
        with self._locked():
            table = self._read()
            lease = table.pop(key, None)
            if not (lease and lease.is_active):
                table = {name: other for name, other in table.items() if os.access(other.folder, os.F_OK)}
                used = {other.slot for other in table.values() if other.is_active}
                wanted = itertools.chain([lease.slot] if lease else [], itertools.count(1))
                slot = next(slot for slot in wanted if slot not in used)
                lease = Lease(str(folder), slot, lease.port if lease else _free_block(key, table))
                self._write(table | {key: lease})
        self._active.add(key)
        return lease

    def release(self, key: str) -> None:
        """Give the slot up. If that fails, later slots are only a little higher, so it raises nothing."""
        with contextlib.suppress(OSError, UnavailableError):
            if key in self._active:
                self._active.remove(key)
                with self._locked():
                    table = self._read()
                    if lease := table.pop(key, None):
                        self._write(table | {key: lease.but(is_active=False)})

    def _read(self) -> dict[str, Lease]:
        try:
            return msgspec.json.decode(read_end(self.path, 8 * MEGABYTE), type=dict[str, Lease])
        except msgspec.DecodeError:  # There is none yet, or a power cut emptied it.
            return {}

    def _write(self, table: dict[str, Lease]) -> None:
        write_atomically(self.path, msgspec.json.encode(table))

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.path.with_suffix(".lock").open("a") as file:
            for _ in range(400):
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    time.sleep(0.005)
            else:
                raise UnavailableError(f"another paneward holds {file.name}; if it is suspended, resume or end it")
            yield


def _free_block(key: str, table: dict[str, Lease]) -> int:
    """Find ten free ports that nobody has leased. Failing that, remove the longest-inactive lease and take its."""
    leased = {lease.port for lease in table.values()}
    start = zlib.crc32(os.fsencode(key)) % len(FIRST_PORTS)  # Other users have their own tables, so spread out.
    for port in itertools.chain(FIRST_PORTS[start:], FIRST_PORTS[:start]):
        if port not in leased and _is_free(port):
            return port
    for name, lease in table.items():
        if not lease.is_active and _is_free(lease.port):
            return table.pop(name).port
    raise UnavailableError(f"no {BLOCK} ports in a row are free from {FIRST_PORTS[0]} to {FIRST_PORTS.stop - 1}")


def _is_free(first: int) -> bool:
    for port, family in itertools.product(range(first, first + BLOCK), (socket.AF_INET, socket.AF_INET6)):
        try:
            with socket.socket(family) as probe:
                probe.bind(("", port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:  # Any other error is a machine without IPv6, or with no network.
                return False
    return True
