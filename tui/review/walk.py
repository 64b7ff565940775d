"""The review's way through finished work: where it is, what is left, and what became of the rest."""

from paneward.core.model.commands import Approve, Reject, Reply
from paneward.core.model.issue import Issue, Status
from paneward.core.model.text import joined
from paneward.core.views.delivery import Fate
from paneward.core.views.overview import outcome
from paneward.tui.control.command_sender import CommandSender
from paneward.tui.control.host import Host
from paneward.tui.text.marks import FLAG, Mark

WAITING = Mark("○", "waits for your approval", "")


class Walk:
    def __init__(self, app: Host, sender: CommandSender) -> None:
        self._app, self._sender = app, sender
        self._order: dict[str, None] = {}
        self.current: str | None = None
        """None once nothing is left."""

    @property
    def issues(self) -> list[Issue]:
        """An issue keeps its place once it is decided, so that its fate can be seen."""
        view = self._app.view
        self._order |= dict.fromkeys(view.outline.to_review)
        return [view.batch.issues[name] for name in self._order if name in view.batch.issues]

    def waits(self, issue: Issue) -> bool:
        return issue.id in self._app.view.outline.to_review and not self._sender.decision(issue.id)

    def ahead(self) -> list[Issue]:
        """What still waits, from the next one on, round the end."""
        issues = self.issues
        place = next((index for index, issue in enumerate(issues) if issue.id == self.current), -1)
        return [issue for issue in issues[place + 1 :] + issues[: max(place, 0)] if self.waits(issue)]

    def move_on(self) -> None:
        self.current = next((issue.id for issue in self.ahead()), None)

    def step(self, step: int) -> None:
        """Go to a neighbour, decided or not."""
        if ids := [issue.id for issue in self.issues]:
            place = ids.index(self.current) + step if self.current in ids else min(step, 0)
            self.current = ids[place % len(ids)]

    def fate(self, issue: Issue) -> Mark:
        view, decision = self._app.view, self._sender.decision(issue.id)
        status, alert = view.delivery(issue), view.batch.alert_of(issue)
        if issue.merged:
            return Mark("✓", status.text, "yellow" if issue.merged.left_out else "green")
        if issue.status is Status.FAILED or isinstance(decision, Reject):
            return Mark(
                "✗",
                issue.reason if issue.status is Status.FAILED else "rejected",
                "yellow" if issue.is_rejected or decision else "red",
            )
        if alert or status.fate is Fate.STUCK:
            return Mark("▲", alert.reason if alert else status.text, "bold yellow")
        if isinstance(decision, Reply) or issue.phase:
            return Mark("↺", status.text if status.fate is Fate.SENT_BACK else "back with its agent", "yellow")
        if status.fate is Fate.HELD:
            return Mark("◌", f"approved; {status.text}", "cyan")
        if status.fate is Fate.APPROVED or isinstance(decision, Approve):
            return Mark("●", joined(["approved", status.fate is Fate.APPROVED and status.text]), "cyan")
        if status.fate is not Fate.AWAITING_REVIEW:
            return Mark("·", outcome(view.batch, view.config, issue), "dim")
        if issue.branch.unchanged:
            return Mark("?", f"done, with no change; {status.text}", "yellow")
        mark = FLAG if issue.branch.flags else WAITING
        return Mark(mark.symbol, status.text, "yellow") if status.text else mark._replace(word=WAITING.word)
