"""What a phone is told, and what a tap on it may do. It gets ids, titles and kinds, and never an alert's reason."""

import hmac
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from paneward.core.config import Config
from paneward.core.model.alert import Alert, AlertKind
from paneward.core.model.assignment import Assignment, Lack
from paneward.core.model.batch import Batch, StartHold
from paneward.core.model.commands import Retry, Skip
from paneward.core.model.durations import counted
from paneward.core.model.issue import Issue, Status
from paneward.core.model.phone import Notification, Pairing, Sent, ShownAlert, Verb
from paneward.core.model.pull_request import PullRequest
from paneward.core.model.text import joined, one_line, redact
from paneward.core.rules.holds import DISK, NO_DISK, Hold, lacks
from paneward.core.rules.preconditions import has_foreign_pane, refusal
from paneward.core.rules.pulls.progress import any_awaited
from paneward.core.rules.scheduling.schedule import can_move

RENEW_EVERY = 1800
DEAD_AFTER = 3600
"""Each renewal counts towards the hosted service's 250 messages a day."""
BRIEF = 60
"""Work on a finished batch that takes less, such as a merge by hand, is not worth two more messages."""
TAP_AWAITED = 12 * 3600
BUTTONS_LAST = 24 * 3600
MOST_SHOWN = 20
HOLDS_APART = 4 * 3600
"""A limit that is reached again and again is told no more often."""
HOLD_AGAIN = 12 * 3600
"""For a hold with no known end."""
DIED = "paneward has been silent for an hour, with work left. It has died, or its machine is off, asleep or offline."

_ANOTHER_ATTEMPT = (AlertKind.STALL, AlertKind.CRASH, AlertKind.QUESTION, AlertKind.VERIFICATION, AlertKind.ERROR)
"""The kinds for which Retry means no more than that."""
_COMMANDS: dict[Verb, type[Retry | Skip]] = {Verb.RETRY: Retry, Verb.SKIP: Skip}
_HOLDS = {StartHold.BUDGET: "the budget is used up", StartHold.DEADLINE: "the time of --until has passed"}

Due = Iterator[tuple[Notification, Sent]]
"""What is to be sent, each with what to remember if it alone gets through."""


@dataclass(frozen=True)
class Channel:
    """One area's share of a topic. Its ids and codes are derived, so each engine of the area has the same."""

    pairing: Pairing
    place: str
    """Sets it apart from all other areas of all repos."""
    name: str

    def sign(self, *words: str) -> str:
        return hmac.digest(self.pairing.key.encode(), ascii((self.place, words)).encode(), "sha256").hex()[:32]

    def code(self, alert: Alert, verb: Verb) -> str:
        # With the time, since a state that was put back from its copy can give an id out again.
        return self.sign("code", alert.id, str(alert.raised_at), verb)


def channel_of(pairing: Pairing, folder: str, area: str) -> Channel:
    repo = one_line(folder.rpartition("/")[2], 60)
    return Channel(pairing, f"{folder} {area}", repo if area in ("main", repo) else f"{repo}/{area}")


def open_alerts(batch: Batch) -> dict[str, tuple[Assignment | PullRequest, Alert]]:
    subjects: list[Assignment | PullRequest] = [*batch.assignments, *batch.pulls.values()]
    return {each.alert.id: (each, each.alert) for each in subjects if each.alert and not each.alert.dismissed}


def verbs(batch: Batch, config: Config, about: Assignment | PullRequest, now: float) -> tuple[Verb, ...]:
    """The buttons of its alert. None may accept a text, move finished work on, or need a confirmation."""
    if not isinstance(about, Issue) or about.alert is None or about.is_final or has_foreign_pane(about):
        return ()
    if now - about.alert.raised_at >= BUTTONS_LAST:
        return ()
    is_plain = about.alert.kind in _ANOTHER_ATTEMPT and about.unaccepted is None
    offered = (Verb.RETRY, Verb.SKIP) if is_plain else (Verb.SKIP,)
    return tuple(verb for verb in offered if refusal(batch, config, _COMMANDS[verb](subject=about.id)) is None)


def command_for(
    channel: Channel, batch: Batch, config: Config, sent: Sent, code: str, now: float
) -> Retry | Skip | None:
    """What a message in the reply topic asks for; None unless it is the unused code of an open alert."""
    for alert_id, (about, alert) in open_alerts(batch).items():
        for verb in () if alert_id in sent.tapped else verbs(batch, config, about, now):
            if code.isascii() and hmac.compare_digest(code, channel.code(alert, verb)):
                return _COMMANDS[verb](subject=_subject(about), alert_id=alert_id)
    return None


def awaits_tap(sent: Sent, now: float) -> bool:
    """Whether a button is out, which needs the engine. One that is ignored must not keep a laptop up for days."""
    return any(shown.verbs and now - shown.raised_at < TAP_AWAITED for shown in sent.alerts.values())


def closed_alerts(channel: Channel, batch: Batch, sent: Sent) -> Due:
    still_open = open_alerts(batch)
    for alert_id, shown in sent.alerts.items():
        if alert_id not in still_open:
            issue = batch.issues.get(shown.subject)
            text = f"Closed. The task has {issue.status}." if issue and issue.is_final else "Closed."
            others = {key: other for key, other in sent.alerts.items() if key != alert_id}
            yield Notification(channel.sign(alert_id), shown.title, text, is_quiet=True), sent.but(alerts=others)


def new_alerts(channel: Channel, batch: Batch, config: Config, pulls: Collection[int], sent: Sent, now: float) -> Due:
    """Also those whose buttons have changed. `pulls` are the pull requests that this engine shows."""
    for alert_id, (about, alert) in open_alerts(batch).items():
        before, is_tapped = sent.alerts.get(alert_id), alert_id in sent.tapped
        is_hidden = isinstance(about, PullRequest) and about.number not in pulls
        if before is None and (is_hidden or len(sent.alerts) >= MOST_SHOWN):
            continue
        offered = () if is_tapped else verbs(batch, config, about, now)
        if before and before.verbs == offered:
            continue
        title = f"{channel.name}: {one_line(about.label, 80)} {alert.kind.replace('_', ' ')}"
        lines = (
            one_line(redact(_title(about)), 200),
            is_tapped and "Your tap could not be carried out.",
            Verb.RETRY not in offered and "Read it at the computer.",
        )
        codes = {verb: channel.code(alert, verb) for verb in offered}
        notification = Notification(
            channel.sign(alert_id), title, joined(lines, "\n") or title, codes, bool(before) and not is_tapped
        )
        shown = ShownAlert(_subject(about), title, offered, alert.raised_at)
        yield notification, sent.but(alerts=sent.alerts | {alert_id: shown})


def _subject(about: Assignment | PullRequest) -> str:
    return about.subject if isinstance(about, PullRequest) else about.id


def _title(about: Assignment | PullRequest) -> str:
    if isinstance(about, PullRequest):
        return about.facts.title if about.facts else ""
    return about.title


def long_holds(channel: Channel, begun: Mapping[Hold, float], sent: Sent, now: float) -> Due:
    """One message for each, and none when it ends. `begun` has the time at which each was first seen."""
    told = {name: until for name, until in sent.holds.items() if now < until}
    for hold, since in begun.items():
        if hold.name not in told and now - since >= hold.patience:
            notification = Notification(channel.sign("hold", hold.name), f"{channel.name}: work is held up", hold.text)
            again = max(hold.until, now + HOLDS_APART) if hold.until else now + HOLD_AGAIN
            yield notification, sent.but(holds=told | {hold.name: again})


def results(channel: Channel, batch: Batch, config: Config, pulls: Collection[int], sent: Sent, now: float) -> Due:
    """One line when nothing more can happen without a person. Reviewing the work afterwards sends no other."""
    if not batch.tasks or can_move(batch, config) or any_awaited(batch, config, pulls):
        return
    left = sum(not issue.is_final for issue in batch.tasks)
    end = f"{batch.nonce} {batch.finished_at or (left, batch.held, bool(batch.paused))}"
    if is_disk_full := lacks(batch, Lack.DISK):
        end += " disk"
    if end == sent.results:
        return
    done = [issue for issue in batch.tasks if issue.status is Status.COMPLETED]
    of_those = {
        "merged": sum(issue.merged is not None for issue in done),
        "flagged": sum(bool(issue.branch.flags) for issue in done),
        "unchecked": sum(not batch.is_checked(issue, config.verify.commands) for issue in done),
    }
    detail = ", ".join(f"{count} {word}" for word, count in of_those.items() if count)
    failed, alerts = batch.counts[Status.FAILED], len(open_alerts(batch))
    parts = (
        f"{len(done)} completed" + (f" ({detail})" if detail else ""),
        failed and f"{failed} failed",
        left and f"{left} unfinished",
        alerts and counted(alerts, "open alert"),
        left and batch.paused and "dispatch is paused",
        left and batch.held and _HOLDS.get(batch.held, "nothing more starts"),
        is_disk_full and NO_DISK,
    )
    title = f"{channel.name}: " + ("the batch waits" if left or alerts else "the batch has finished")
    holds = sent.holds | {DISK.name: now + HOLD_AGAIN} if is_disk_full else sent.holds
    yield Notification(channel.sign(end), title, joined(parts, ", ")), sent.but(results=end, holds=holds)


def sign_of_life(channel: Channel, batch: Batch, sent: Sent, live_since: float | None, now: float) -> Due:
    """While work is live, keep putting off a message that the engine has died."""
    if live_since is None:
        yield from farewell(channel, sent)
        return
    if sent.renewed_at is None:
        is_due = batch.finished_at is None or now - live_since >= BRIEF
    else:
        is_due = not 0 <= now - sent.renewed_at < RENEW_EVERY
    if is_due:
        notification = Notification(channel.sign("died"), f"{channel.name}: no sign of life", DIED, delay=DEAD_AFTER)
        yield notification, sent.but(renewed_at=now)


def farewell(channel: Channel, sent: Sent) -> Due:
    """Withdraw the message that the engine has died."""
    if sent.renewed_at is not None:
        yield Notification(channel.sign("died")), sent.but(renewed_at=None)
