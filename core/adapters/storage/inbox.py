"""How other shells hand a command to the engine, and get its answer."""

import secrets
import time
from collections.abc import Callable

import msgspec

from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import write_atomically
from paneward.core.model.commands import Answer, Command

TAKEN_WITHIN = 20.0
ANSWERED_WITHIN = 600.0


class FileInbox:
    """Whoever removes a command's file owns it, so the engine and an impatient sender never both act on it."""

    def __init__(self, area: Area) -> None:
        self.folder = area.inbox

    def ask(self, command: Command, engine_runs: Callable[[], bool]) -> Answer | None:
        """None: the engine ended without taking the command."""
        asked = time.monotonic()
        letter = self.folder / f"{time.time_ns()}-{secrets.token_hex(4)}.command"
        reply = letter.with_suffix(".answer")
        write_atomically(letter, msgspec.json.encode(command))
        try:
            while True:
                is_alive, waited = engine_runs(), time.monotonic() - asked
                if reply.exists():
                    return msgspec.json.decode(reply.read_bytes(), type=Answer)
                if (not is_alive or waited > TAKEN_WITHIN) and self._remove(letter.name):
                    return Answer(False, "the engine does not answer, so nothing was done") if is_alive else None
                if not is_alive or waited > ANSWERED_WITHIN:
                    return Answer(False, "the engine took the command but gave no answer; see `paneward status`")
                time.sleep(0.02)
        finally:
            letter.unlink(missing_ok=True)
            reply.unlink(missing_ok=True)

    def take(self) -> list[tuple[str, Command]]:
        taken = []
        for name in sorted(path.name for path in self.folder.glob("*.command")):  # The folder may not be there yet.
            try:
                data = (self.folder / name).read_bytes()
            except FileNotFoundError:
                continue
            # One whose sender was killed long ago is no longer meant.
            if self._remove(name) and time.time_ns() - int(name.partition("-")[0]) < ANSWERED_WITHIN * 1e9:
                try:
                    taken.append((name, msgspec.json.decode(data, type=Command)))
                except msgspec.DecodeError:
                    self.answer(name, Answer(False, "the running paneward is another version; restart it"))
        return taken

    def answer(self, name: str, answer: Answer) -> None:
        write_atomically((self.folder / name).with_suffix(".answer"), msgspec.json.encode(answer))

    def _remove(self, name: str) -> bool:
        try:
            (self.folder / name).unlink()
        except FileNotFoundError:
            return False
        return True
