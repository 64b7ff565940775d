"""The phone as one area's engine has it. `requests` is imported only once there is a pairing, and in a thread."""

import asyncio
import threading
from collections.abc import Callable, Mapping

import msgspec

from paneward.core.adapters.ntfy.pairing import PairingFile
from paneward.core.adapters.storage.workspace import Area
from paneward.core.adapters.system.files import write_atomically
from paneward.core.adapters.system.threads import SerialExecutor, in_thread
from paneward.core.model.errors import UnavailableError
from paneward.core.model.phone import Notification, Pairing, Sent


class NtfyPhone:
    def __init__(self, area: Area, env: Mapping[str, str]) -> None:
        self.pairing = PairingFile(env).read
        self._sent_file = area.home / "notifications.json"
        self._in_order = SerialExecutor("the ntfy server", 25)

    def recall(self) -> Sent:
        try:
            return msgspec.json.decode(self._sent_file.read_bytes(), type=Sent)
        except (OSError, ValueError):
            return Sent()

    def remember(self, sent: Sent) -> None:
        write_atomically(self._sent_file, msgspec.json.encode(sent))

    async def send(self, pairing: Pairing, notification: Notification) -> None:
        def publish() -> None:
            from paneward.core.adapters.ntfy import server

            server.publish(pairing, notification)

        await self._in_order.call(publish)

    async def listen(self, pairing: Pairing, on_reply: Callable[[str], None]) -> None:
        loop, has_left = asyncio.get_running_loop(), threading.Event()

        def read() -> None:
            from paneward.core.adapters.ntfy import server

            for reply in server.replies(pairing):
                if has_left.is_set():  # A read cannot be cancelled, so the thread ends at the next line.
                    return
                loop.call_soon_threadsafe(on_reply, reply)

        try:
            await in_thread(read, "ntfy")
        finally:
            has_left.set()
        raise UnavailableError(f"{pairing.server} has closed the connection")
