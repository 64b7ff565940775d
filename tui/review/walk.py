"""The review's way through finished work: where it is, what is left, and what became of the rest."""

from paneward.core.model.commands import Merge, Reject, Reply
from paneward.core.model.issue import Issue, Status
from paneward.core.rules.merging.landing import left_out
from paneward.core.rules.merging.readiness import is_accepted
from paneward.core.views.overview import outcome
from paneward.tui.control.acceptances import awaited_parents
from paneward.tui.control.command_sender import CommandSender
from paneward.tui.control.host import Host
from paneward.tui.text.marks import FLAG, Mark
from paneward.tui.widgets.merge_facts import merge_progress

WAITING = Mark("○", "waits for your word", "")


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
        batch, pull = view.batch, view.batch.pull_of(issue)
        if issue.branch.merged:
            left = issue.branch.left_out
            return (
                Mark("✓", f"merged; it leaves out {left_out(left)}", "yellow") if left else Mark("✓", "merged", "green")
            )
        if issue.status is Status.FAILED or isinstance(decision, Reject):
            return Mark("✗", issue.reason if issue.status is Status.FAILED else "rejected", "red")
        if alert := batch.alert_of(issue):
            return Mark("▲", alert.reason, "bold yellow")
        progress, style = merge_progress(view, issue)
        if issue.phase or isinstance(decision, Reply):
            return Mark("↺", progress or "back with its agent", "yellow")
        if issue.id in self._app.memory.held and (parents := awaited_parents(view.snapshot, issue)):
            return Mark("◌", f"accepted; held until {parents[0].label} is", "cyan")
        if isinstance(decision, Merge) or is_accepted(batch, view.config, issue):
            step = progress or (pull and pull.standing and pull.standing.next)
            return Mark("●", f"accepted; {step}" if step else "accepted", style or "cyan")
        if issue.id not in view.outline.to_review:
            return Mark("·", outcome(batch, issue), "dim")
        if problem := progress or self._app.memory.refusals.get(issue.id):
            return Mark("▲", problem, "bold yellow")
        return FLAG._replace(word=WAITING.word) if issue.branch.flags else WAITING
