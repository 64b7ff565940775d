"""Keeping a paired phone in step with the batch, and taking its taps. The batch never waits for its server."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial

from paneward.core.engine import saver
from paneward.core.engine.commands.handler import CommandHandler
from paneward.core.engine.modes import StoppingMode
from paneward.core.engine.waiting import next_beat
from paneward.core.engine.workers import WorkerKey, WorkerKind
from paneward.core.model.commands import Retry, Skip
from paneward.core.model.errors import UnavailableError, UserError
from paneward.core.model.event import EventKind
from paneward.core.model.phone import Sent
from paneward.core.rules import holds, phone
from paneward.core.rules.holds import Hold
from paneward.core.rules.lifecycle.faults import back_off
from paneward.core.rules.phone import Channel, Due
from paneward.core.rules.scheduling.liveness import is_live

EVERY = 1.0
LAST_WORDS = 3.0
"""The longest that the server may hold up an engine's exit."""
LISTENER = WorkerKey(WorkerKind.PART, "phone listener")


class PhoneMonitor:
    def __init__(self, handler: CommandHandler) -> None:
        self._handler = handler
        self._ledger = handler.ledger
        self._workers = handler.monitor.workers
        self._port = handler.adapters.phone
        self._mode = handler.ledger.mode
        """What the engine was started for. One that does not stay must not hide the death of another."""
        self._channel: Channel | None = None
        self._sent = Sent()
        self._live_since: float | None = None
        self._held_since: dict[Hold, float] = {}
        self._troubles: dict[str, str] = {}
        self._failed_id, self._failures, self._retry_at = "", 0, 0.0
        self._sending = asyncio.Lock()

    def needs_engine(self) -> bool:
        """Whether work is live, or a button is out."""
        batch, config, now = self._ledger.batch, self._ledger.config, self._ledger.now()
        return is_live(batch, config, self._handler.poller.claimed) or phone.awaits_tap(self._sent, now)

    async def run(self) -> None:
        while True:
            if not isinstance(self._ledger.mode, StoppingMode):
                async with self._sending:
                    if channel := await self._follow_pairing():
                        if LISTENER not in self._workers:
                            self._workers.start(LISTENER, partial(self._listen, channel))
                        await self._send_all(channel, self._due)
            await next_beat(EVERY)

    async def sign_off(self) -> None:
        try:
            async with asyncio.timeout(LAST_WORDS), self._sending:
                self._failed_id = ""
                if channel := await self._follow_pairing():
                    await self._send_all(channel, self._last_words)
        except TimeoutError:
            self._ledger.log(None, "phone: its server did not answer, so it is not up to date", EventKind.ERROR)

    def _due(self, channel: Channel) -> Due:
        yield from self._news(channel)
        if self._mode.repeats:
            now = self._ledger.now()
            self._held_since = {hold: self._held_since.get(hold, now) for hold in self._holds(now)}
            if self._mode.watches and not self._handler.stopped:
                yield from phone.long_holds(channel, self._held_since, self._sent, now)
            self._live_since = (self._live_since or now) if self.needs_engine() else None
            yield from phone.sign_of_life(channel, self._ledger.batch, self._sent, self._live_since, now)

    def _holds(self, now: float) -> Iterator[Hold]:
        batch, troubles = self._ledger.batch, self._ledger.health.troubles
        if self._ledger.mode.covers_batch:
            yield from holds.with_known_end(batch, self._ledger.config, now)
        parts = {batch.forge.name: batch.forge.name, "tmux": "tmux", "runner": "the runner"}
        silent = [name for part, name in parts.items() if part in troubles]
        yield from holds.with_no_known_end(batch, silent, is_unsaved=saver.PART in troubles)

    def _news(self, channel: Channel) -> Due:
        batch, config, poller = self._ledger.batch, self._ledger.config, self._handler.poller
        yield from phone.closed_alerts(channel, batch, self._sent)
        if self._mode.watches and not self._handler.stopped:
            yield from phone.new_alerts(channel, batch, config, poller.pulls, self._sent, self._ledger.now())
            if self._ledger.mode.covers_batch:
                yield from phone.results(channel, batch, config, poller.claimed, self._sent, self._ledger.now())

    def _last_words(self, channel: Channel) -> Due:
        """Where work is left, the message that the engine has died stands, for the next engine to put off."""
        pulls = self._handler.poller.claimed if self._ledger.mode.covers_batch else ()
        is_over = not is_live(self._ledger.batch, self._ledger.config, pulls)
        if (self._mode.watches and self._mode.repeats and is_over) or self._handler.stopped:
            yield from phone.farewell(channel, self._sent)
        yield from self._news(channel)

    async def _follow_pairing(self) -> Channel | None:
        try:
            pairing = self._port.pairing()
        except UserError as error:
            self._show("pairing", str(error))
            return self._channel
        self._show("pairing", None)
        if self._channel and self._channel.pairing != pairing:
            self._workers.cancel(LISTENER)
            self._failed_id = ""
            await self._send_all(self._channel, lambda old: phone.farewell(old, self._sent))
            self._channel, self._sent, self._troubles = None, Sent(), {}
            self._ledger.health.trouble("phone", None)
        if pairing and not self._channel:
            area, sent = self._ledger.adapters.area, self._port.recall()
            self._channel = phone.channel_of(pairing, str(area.folder), area.name)
            self._sent = sent if sent.channel == self._channel.sign() else Sent(self._channel.sign())
        return self._channel

    async def _send_all(self, channel: Channel, due: Callable[[Channel], Due]) -> None:
        """Until nothing is due, or the server fails. Only what has failed waits out the back-off."""
        clock = asyncio.get_running_loop().time
        while found := next(due(channel), None):
            notification, sent = found
            if notification.id == self._failed_id and clock() < self._retry_at:
                return
            if notification.delay and self._sent.renewed_at is None:
                self._remember(self._sent.but(renewed_at=0))  # The server may take it, and its answer be lost.
            try:
                await self._port.send(channel.pairing, notification)
            except UnavailableError as error:
                self._failed_id, self._failures = notification.id, self._failures + 1
                self._retry_at = clock() + back_off(self._failures + 2)  # A rate limit lets one through in 5 s.
                self._show("sending", str(error))
                return
            self._failures = 0
            self._remember(sent.but(tapped=self._sent.tapped))
        self._show("sending", None)

    def _remember(self, sent: Sent) -> None:
        self._sent = sent.but(tapped=sent.tapped.intersection(phone.open_alerts(self._ledger.batch)))
        with self._ledger.health.containing("record of notifications"):
            self._port.remember(self._sent)

    async def _listen(self, channel: Channel) -> None:
        clock, failures = asyncio.get_running_loop().time, 0
        while True:
            began = clock()
            try:
                await self._port.listen(channel.pairing, partial(self._take, channel))
            except UnavailableError as error:
                self._show("listening", f"{error}; taps wait")
            failures = 1 if clock() - began > 60 else failures + 1
            await asyncio.sleep(back_off(failures))

    def _take(self, channel: Channel, reply: str) -> None:
        ledger = self._ledger
        if channel is not self._channel or isinstance(ledger.mode, StoppingMode):  # The next engine reads it again.
            return
        self._show("listening", None)
        command = phone.command_for(channel, ledger.batch, ledger.config, self._sent, reply, ledger.now())
        if command and (key := WorkerKey(WorkerKind.ANSWER, f"tap {command.alert_id}")) not in self._workers:
            self._workers.start(key, partial(self._answer, command))

    async def _answer(self, command: Retry | Skip) -> None:
        assert command.alert_id
        self._ledger.log(command.subject, f"{type(command).__name__} was tapped on the phone", EventKind.COMMAND)
        answer = await self._handler.handle(command)
        if not answer.ok:
            self._ledger.log(command.subject, answer.text, EventKind.FAILURE)
        self._remember(self._sent.but(tapped=self._sent.tapped | {command.alert_id}))

    def _show(self, part: str, trouble: str | None) -> None:
        """The header has one line for the phone."""
        if trouble:
            self._troubles[part] = trouble
        else:
            self._troubles.pop(part, None)
        self._ledger.health.trouble("phone", next(iter(self._troubles.values()), None))
